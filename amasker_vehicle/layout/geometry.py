"""A layout's rows."""

from itertools import pairwise

from .model import Layout

ROW_GAP_M = 0.4  # more than neighbours slide apart, less than any two rows are


def seat_rows(layout: Layout) -> list[int]:
    """Each seat's row, counted from 0 at the front."""
    forward_m = sorted((seat.head[0] for seat in layout.seats), reverse=True)
    gaps_m = [x for x, behind in pairwise(forward_m) if x - behind > ROW_GAP_M]
    return [sum(x > seat.head[0] for x in gaps_m) for seat in layout.seats]
