"""Where a head can be. Offsets are from the layout's `head`, in the seat's own axes: forward, left and up."""

from itertools import product

import numpy as np

from ..layout.model import Layout, Seat
from .propagation import EAR_FROM_HEAD_M, UP, Aimed, mouths

# A listener sits anywhere from resting on the headrest to well forward, with the head turned either way.
ORDINARY_LEAN_M = (-0.04, -0.05, -0.05), (0.12, 0.05, 0.05)
ORDINARY_TURN_DEG = 60.0
# Postures are rows of offsets and a turn to the left in degrees. These are the edge of that range, with its
# corners rounded off: all the extremes at once cost 1 dB more, which the aim's margin takes up.
ORDINARY = np.array(
    [
        (forward_m, left_m, up_m, side * turn_deg)
        for forward_m, turn_deg in ((0.12, 15), (0.09, 45), (0.06, 60), (0.0, 60), (-0.04, 20))
        for left_m, up_m, side in product((-0.04, 0.04), (-0.04, 0.04), (-1, 1))
    ]
)
UPRIGHT, TURNED = np.zeros((1, 4)), np.outer([-1, -0.5, 0.5, 1], [0, 0, 0, ORDINARY_TURN_DEG])
TRACKING_ERROR_M, TRACKING_ERROR_DEG = 0.01, 5.0

# A talker may bend 40 cm forward, and the further they do, the further aside.
MOUTH_CELL_M = 0.08
MOUTH_OFFSETS_M = MOUTH_CELL_M * np.array(
    [
        (forward, left, up)
        for forward in range(-1, 6)
        for left in range(-3, 4)
        for up in (0.25, -1)
        if abs(left) <= 1.5 + 0.5 * max(forward, 0)
    ]
)


def axes(seat: Seat) -> np.ndarray:
    """(axis, coordinate)"""
    return np.array((seat.ahead, seat.left, UP), float)


def mouth_cells(layout: Layout) -> np.ndarray:
    """(seat, cell, coordinate): every place that a talker's mouth can reach."""
    return mouths(layout).positions_m[:, None] + MOUTH_OFFSETS_M @ np.array([axes(s) for s in layout.seats])


def tracked_postures(seat: Seat, head_m: np.ndarray, yaw_deg: float | None) -> np.ndarray:
    """The postures that a head may have when a camera reports it so. The yaw is in the car's axes."""
    offset_m, errors_m = axes(seat) @ (head_m - seat.head), TRACKING_ERROR_M * np.eye(3)
    if yaw_deg is None:
        turns_deg = ORDINARY_TURN_DEG * np.array([-1, 0, 1])
    else:
        facing_deg = np.degrees(np.arctan2(seat.ahead[1], seat.ahead[0]))
        turns_deg = yaw_deg - facing_deg + TRACKING_ERROR_DEG * np.array([-1, 1])
    return np.array(
        [(*(offset_m + error_m), turn) for error_m in (*errors_m, *-errors_m) for turn in turns_deg]
    )


def posed_ears(seat: Seat, postures: np.ndarray) -> Aimed:
    """The left ear in every posture, and then the right."""
    turns = np.radians(postures[:, 3])
    left = np.c_[-np.sin(turns), np.cos(turns), 0 * turns] @ axes(seat)
    sides = np.r_[left, -left]
    return Aimed(np.tile(seat.head + postures[:, :3] @ axes(seat), (2, 1)) + EAR_FROM_HEAD_M * sides, sides)
