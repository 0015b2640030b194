"""How somebody holds their head, and where that puts their mouth and ears."""

from dataclasses import dataclass

import numpy as np

from ..hearing.postures import ORDINARY_LEAN_M, ORDINARY_TURN_DEG
from ..layout.model import Seat
from .room import Point

TALKER_LEAN_M, TALKER_TURN_DEG, TALKER_DOWN_DEG = 0.4, 75.0, 45.0

_UP = np.array([0.0, 0.0, 1.0])
_HIP_TO_HEAD_M = 0.65
_HALF_HEAD_M = 0.08
_MOUTH_AHEAD_M, _MOUTH_BELOW_M = 0.09, 0.05
_MOUTH_REAR_DB = -np.array([2, 3, 5, 7, 11, 16, 21.0])
_EAR_REAR_DB = -np.array([0.5, 1.5, 3, 6, 10, 14, 18])
_HEAD_SHAPE = 1.6  # sound bends round a head, so its side has only a third of the shadow at its back


@dataclass(frozen=True)
class Pose:
    """From sitting upright at the layout's `head`, in the seat's own axes."""

    turn_deg: float = 0.0  # to the left
    lean_m: tuple[float, float, float] = (0.0, 0.0, 0.0)  # forward, left and up
    down_deg: float = 0.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Pose":
        """Somebody who talks and hardly leaves their place."""
        return cls(rng.uniform(-45, 45), (rng.uniform(0, 0.08), rng.uniform(-0.05, 0.05), 0.0))

    @classmethod
    def listening(cls, rng: np.random.Generator) -> "Pose":
        """Any ordinary posture."""
        forward_m, left_m, up_m = rng.uniform(*ORDINARY_LEAN_M).tolist()
        return cls(rng.uniform(-ORDINARY_TURN_DEG, ORDINARY_TURN_DEG), (forward_m, left_m, up_m))

    @classmethod
    def talking(cls, rng: np.random.Generator, inward: float) -> "Pose":
        """Every other talker bends forward, straight or towards the car's middle: 1 is left and -1 right."""
        lean_m = cls.listening(rng).lean_m
        if rng.random() < 0.5:
            reach_m, bearing = rng.uniform(0.1, TALKER_LEAN_M), inward * rng.uniform(0, np.pi / 4)
            drop_m = _HIP_TO_HEAD_M - np.sqrt(_HIP_TO_HEAD_M**2 - reach_m**2)
            lean_m = float(reach_m * np.cos(bearing)), float(reach_m * np.sin(bearing)), float(-drop_m)
        down_deg = rng.uniform(0, TALKER_DOWN_DEG) * (rng.random() < 0.3)
        return cls(rng.uniform(-TALKER_TURN_DEG, TALKER_TURN_DEG), lean_m, down_deg)

    def towards(self, other: "Pose", share: float) -> "Pose":
        start, end = (np.array([pose.turn_deg, *pose.lean_m, pose.down_deg]) for pose in (self, other))
        turn_deg, forward_m, left_m, up_m, down_deg = (start + share * (end - start)).tolist()
        return Pose(turn_deg, (forward_m, left_m, up_m), down_deg)


AHEAD = Pose()


@dataclass(frozen=True)
class Head:
    """In the car's axes."""

    centre_m: np.ndarray  # midway between the ears
    gaze: np.ndarray
    left: np.ndarray

    @classmethod
    def of(cls, seat: Seat, upright_m: np.ndarray, pose: Pose) -> "Head":
        ahead, left = np.array(seat.ahead), np.array(seat.left)
        turn, down = np.radians([pose.turn_deg, pose.down_deg])
        level_gaze = np.cos(turn) * ahead + np.sin(turn) * left
        return cls(
            upright_m + pose.lean_m @ np.array([ahead, left, _UP]),
            np.cos(down) * level_gaze - np.sin(down) * _UP,
            np.cos(turn) * left - np.sin(turn) * ahead,
        )

    @property
    def mouth(self) -> Point:
        crown = np.cross(self.gaze, self.left).round(12)
        position_m = self.centre_m + _MOUTH_AHEAD_M * self.gaze - _MOUTH_BELOW_M * crown
        return Point(position_m, self.gaze, _MOUTH_REAR_DB, _HEAD_SHAPE)

    @property
    def ears(self) -> list[Point]:
        """Left and right."""
        return [
            Point(self.centre_m + _HALF_HEAD_M * outward, outward, _EAR_REAR_DB, _HEAD_SHAPE)
            for outward in (self.left, -self.left)
        ]
