"""The acoustics of a car that is built round a layout."""

import copy
from dataclasses import dataclass

import numpy as np

from ..calibration.model import Calibration
from ..hearing.levels import pascals
from ..layout.model import Layout
from .room import Point, Room

FULL_SCALE_DB_SPL = 112.0  # of the simulated microphones, unless the layout gives its own

_FORWARD, _LEFT, _UP = np.eye(3)
_MOUTH_REAR_DB = -np.array([2, 3, 5, 7, 11, 16, 21.0])
_EAR_REAR_DB = -np.array([0.5, 1.5, 3, 6, 10, 14, 18])
_HEAD_SHAPE = 1.6  # sound bends round a head, so its side has only a third of the shadow at its back
_CONE_REAR_DB = -np.array([3, 5, 8, 11, 15, 20, 24.0])
_HALF_HEAD_M = 0.08
_HEADREST_REACH_M = 0.35
# The low cut in Hz, and the level 1 m ahead in dB SPL for playback whose RMS is 1.0.
_HEADREST = (160.0, 90.0)
_DOOR = (70.0, 100.0)


@dataclass(frozen=True)
class Pose:
    turn_deg: float = 0.0  # to the left
    lean_m: tuple[float, float, float] = (0.0, 0.0, 0.0)

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Pose":
        """How somebody may sit for one turn of a conversation."""
        return cls(rng.uniform(-45, 45), (rng.uniform(0, 0.08), rng.uniform(-0.05, 0.05), 0.0))


AHEAD = Pose()


@dataclass(frozen=True)
class Received:
    """A sound or a path as (..., receiver, sample): the microphones, then each seat's left and right ear."""

    everywhere: np.ndarray
    microphone_count: int

    @property
    def microphones(self) -> np.ndarray:
        """(..., microphone, sample)"""
        return self.everywhere[..., : self.microphone_count, :]

    @property
    def ears(self) -> np.ndarray:
        """(..., seat, ear, sample)"""
        ears = self.everywhere[..., self.microphone_count :, :]
        return ears.reshape(*ears.shape[:-2], -1, 2, ears.shape[-1])


class Cabin:
    """The seed draws the box's size, its trim and the parts' tolerances. A rate defaults to the layout's."""

    def __init__(self, layout: Layout, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        self.layout = layout
        self.seed = seed
        self.full_scale_db_spl = layout.audio.microphone_full_scale_db_spl or FULL_SCALE_DB_SPL
        self.heads_m = np.array([seat.head for seat in layout.seats])
        self.microphones_m = np.array([microphone.position for microphone in layout.microphones])
        self.loudspeakers_m = np.array([loudspeaker.position for loudspeaker in layout.loudspeakers])
        self._room = Room.box(*self._fit_box(rng), rng)
        self._loudspeaker_db = rng.uniform(-1.5, 1.5, len(self.loudspeakers_m))
        self.receiver_gains = np.ones((len(self.microphones_m) + 2 * len(self.heads_m), 1), np.float32)
        self.receiver_gains[: len(self.microphones_m), 0] += rng.uniform(-0.08, 0.08, len(self.microphones_m))
        self._loudspeaker_paths: dict[int, Received] = {}

    def occupied(self, amount: float = 1.0) -> "Cabin":
        """This cabin with people in it: the same direct sound, and somewhat different reflections."""
        cabin = self._copy()
        cabin._room = self._room.disturbed(amount, np.random.default_rng([self.seed, 1]))
        return cabin

    def slid(self, seat: str, forward_m: float) -> "Cabin":
        """This cabin with one seat moved. Its head and headrest go with it; the microphones stay."""
        index = self.layout.seat_names.index(seat)
        on_headrest = np.linalg.norm(self.loudspeakers_m - self.heads_m[index], axis=1) < _HEADREST_REACH_M
        on_headrest &= [seat in loudspeaker.seats for loudspeaker in self.layout.loudspeakers]
        cabin = self._copy()
        cabin.heads_m[index, 0] += forward_m
        cabin.loudspeakers_m[on_headrest, 0] += forward_m
        return cabin

    def mouth_paths(self, seat: str, pose: Pose = AHEAD, rate_hz: int | None = None) -> Received:
        """Pascals for each pascal of speech at 1 m. The pose moves the mouth alone, and no ears."""
        turn = np.radians(pose.turn_deg)
        facing = np.cos(turn) * _FORWARD + np.sin(turn) * _LEFT
        head_m = self.heads_m[self.layout.seat_names.index(seat)] + pose.lean_m
        mouth = Point(head_m + 0.09 * facing - 0.05 * _UP, facing, _MOUTH_REAR_DB, _HEAD_SHAPE)
        return self.received(self._paths(mouth, 70.0, rate_hz))

    def paths_from(self, position_m: tuple[float, float, float], rate_hz: int | None = None) -> Received:
        """Pascals for each pascal at 1 m from a source that sounds alike in every direction."""
        return self.received(self._paths(_all_round(np.array(position_m)), 70.0, rate_hz))

    def loudspeaker_paths(self, rate_hz: int | None = None) -> Received:
        """(loudspeaker, receiver, tap): pascals for each unit of playback."""
        rate_hz = rate_hz or self.layout.audio.rate
        if rate_hz not in self._loudspeaker_paths:
            paths = [self._loudspeaker_path(index, rate_hz) for index in range(len(self.loudspeakers_m))]
            self._loudspeaker_paths[rate_hz] = self.received(np.array(paths, np.float32))
        return self._loudspeaker_paths[rate_hz]

    def receivers(self) -> list[Point]:
        ears = [
            Point(head_m + side * _HALF_HEAD_M * _LEFT, side * _LEFT, _EAR_REAR_DB, _HEAD_SHAPE)
            for head_m in self.heads_m
            for side in (1, -1)
        ]
        return [*map(_all_round, self.microphones_m), *ears]

    def received(self, everywhere: np.ndarray) -> Received:
        return Received(everywhere, len(self.microphones_m))

    def _paths(self, source: Point, low_cut_hz: float, rate_hz: int | None) -> np.ndarray:
        rate_hz = rate_hz or self.layout.audio.rate
        return self._room.paths(source, self.receivers(), low_cut_hz, rate_hz) * self.receiver_gains

    def _loudspeaker_path(self, index: int, rate_hz: int) -> np.ndarray:
        # Its kind and its aim come from the layout, so sliding a seat changes neither.
        fitted = self.layout.loudspeakers[index]
        to_heads_m = np.array([s.head for s in self.layout.seats if s.name in fitted.seats]) - fitted.position
        aim_m = to_heads_m.mean(0)
        low_cut_hz, db_spl = (
            _HEADREST if np.linalg.norm(to_heads_m, axis=1).min() < _HEADREST_REACH_M else _DOOR
        )
        cone = Point(self.loudspeakers_m[index], aim_m if aim_m.any() else _FORWARD, _CONE_REAR_DB)
        return self._paths(cone, low_cut_hz, rate_hz) * pascals(db_spl + self._loudspeaker_db[index])

    def _fit_box(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The corner and size of a box with room for every passenger, and every part just inside."""
        parts_m = np.vstack([self.microphones_m, self.loudspeakers_m])
        low_m = np.minimum(self.heads_m.min(0) - (0.45, 0.33, 0.85), parts_m.min(0) - 0.02)
        high_m = np.maximum(self.heads_m.max(0) + np.array([0.95, 0.33, 0.22]), parts_m.max(0) + 0.02)
        low_m -= rng.uniform(0, (0.15, 0.05, 0.08))
        high_m += rng.uniform(0, (0.2, 0.05, 0.03))
        return low_m, high_m - low_m

    def _copy(self) -> "Cabin":
        cabin = copy.copy(self)
        cabin.heads_m, cabin.loudspeakers_m = self.heads_m.copy(), self.loudspeakers_m.copy()
        cabin._loudspeaker_paths = {}
        return cabin


def _all_round(position_m: np.ndarray) -> Point:
    return Point(position_m, _FORWARD, np.zeros_like(_EAR_REAR_DB))


def usual_loop_delay_frames(layout: Layout) -> int:
    """Two periods of buffering, and the converters."""
    return 2 * layout.audio.period_frames + round(0.0006 * layout.audio.rate)


def exact_calibration(cabin: Cabin, loop_delay_frames: int | None = None) -> Calibration:
    """What a flawless measurement of this cabin would give, ears included."""
    paths = cabin.loudspeaker_paths()
    full_scale_pa = pascals(cabin.full_scale_db_spl)
    return Calibration(
        loop_delay_frames=loop_delay_frames or usual_loop_delay_frames(cabin.layout),
        microphone_paths=paths.microphones / full_scale_pa,
        ear_paths=paths.ears / full_scale_pa,
        ears_measured=(True,) * len(cabin.heads_m),
        full_scale_db_spl=cabin.full_scale_db_spl,
    )
