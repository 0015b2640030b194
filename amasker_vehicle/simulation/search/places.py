"""Where parts usually go, as tables of a layout that lack only a channel."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ...layout.drafts import Tables
from ...layout.parts import Seat

Mount = Literal["roof", "headrest", "door"]

# From the head, in metres: ahead, towards the nearer door, and up. The better place comes first.
_OFFSETS_M: dict[Mount, list[tuple[float, float, float]]] = {
    "roof": [(0.26, -0.03, 0.21), (0.30, -0.03, 0.21), (0.26, 0.17, 0.21)],
    "headrest": [(-0.11, 0.12, -0.02), (-0.11, -0.12, -0.02)],
    "door": [(0.55, 0.33, -0.55)],
}
_MIDDLE_M = 0.15  # a seat this near to the car's middle has no door


def usual_places(seat: Seat, seats: Sequence[Seat], mount: Mount) -> list[Tables]:
    lefts_m = [each.head[1] for each in seats]
    off_middle_m = (seat.head[1] - (min(lefts_m) + max(lefts_m)) / 2) * seat.left[1]
    if mount == "door" and abs(off_middle_m) < _MIDDLE_M:
        return []
    axes = np.array([seat.ahead, np.copysign(1, off_middle_m) * np.array(seat.left), (0, 0, 1)])
    positions_m = (seat.head + np.array(_OFFSETS_M[mount]) @ axes).round(2) + 0.0
    return [{"seat": seat.name, "position": position_m} for position_m in positions_m.tolist()]
