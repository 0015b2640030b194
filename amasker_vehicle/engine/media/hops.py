"""Media and calls are analysed once a hop, since a call to numpy costs more than its arithmetic."""

from ..timing import Timing

HOP_S = 0.008


def in_hops(timing: Timing) -> Timing:
    """The timing whose block is a hop: a whole number of these blocks."""
    return Timing(timing.rate_hz, timing.blocks(HOP_S) * timing.block)
