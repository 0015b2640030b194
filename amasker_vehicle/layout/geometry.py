"""A layout's rows, and where its loudspeakers point."""

from itertools import pairwise
from statistics import fmean

from .model import Layout
from .parts import Driver, Loudspeaker
from .values import Position

ROW_GAP_M = 0.4  # more than neighbours slide apart, less than any two rows are


def seat_rows(layout: Layout) -> list[int]:
    """Each seat's row, counted from 0 at the front."""
    forward_m = sorted((seat.head[0] for seat in layout.seats), reverse=True)
    gaps_m = [x for x, behind in pairwise(forward_m) if x - behind > ROW_GAP_M]
    return [sum(x > seat.head[0] for x in gaps_m) for seat in layout.seats]


def aim_of(layout: Layout, part: Loudspeaker, driver: Driver) -> Position:
    """A direction of any length: the layout's, or else towards the heads that the part serves."""
    heads = [seat.head for seat in layout.seats if seat.name in part.seats]
    x, y, z = (fmean(head[axis] for head in heads) - driver.position[axis] for axis in range(3))
    return driver.aim or ((x, y, z) if x or y or z else (1.0, 0.0, 0.0))
