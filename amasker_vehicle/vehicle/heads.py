"""From VSS's positions of heads and seats, which are in mm, to the layout's. Its head is between the eyes."""

import math
from collections.abc import Mapping

from ..layout.parts import Seat
from ..layout.values import Position

AXES = ("X", "Y", "Z", "Yaw")  # the signals under a HeadPosition branch
EARS_BEHIND_EYES_M = 0.08
FURTHEST_SLIDE_M = 0.3
FURTHEST_FROM_SEAT_M = 0.5  # beyond it, the camera has lost the face or `rear_axle` is wrong


def position(seat: Seat, rear_axle: Position, values: Mapping[str, float | None]) -> Position | None:
    """Midway between the ears. `values` are by key; without a yaw, the head faces as its seat does."""
    x_mm, y_mm, z_mm, yaw_deg = (values.get(f"head.{seat.name}.{axis}") for axis in AXES)
    if x_mm is None or y_mm is None or z_mm is None:
        return None
    yaw = math.atan2(seat.ahead[1], seat.ahead[0]) if yaw_deg is None else math.radians(yaw_deg)
    head = (
        round(rear_axle[0] + x_mm / 1000 - EARS_BEHIND_EYES_M * math.cos(yaw), 3),
        round(rear_axle[1] + y_mm / 1000 - EARS_BEHIND_EYES_M * math.sin(yaw), 3),
        round(rear_axle[2] + z_mm / 1000, 3),
    )
    return head if math.dist(head, seat.head) <= FURTHEST_FROM_SEAT_M else None


def slide_m(forward_mm: float | None) -> float | None:
    return None if forward_mm is None or abs(forward_mm) > 1000 * FURTHEST_SLIDE_M else forward_mm / 1000
