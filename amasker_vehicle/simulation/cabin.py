"""The acoustics of a car that is built round a layout."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ..calibration.model import Calibration
from ..hearing.levels import pascals
from ..layout.model import Layout
from ..layout.ports import HEADREST_M
from .bodies import scattered, scatterer
from .cones import Cone, cones_of
from .interior import USUAL_INTERIOR, Interior
from .pose import AHEAD, Head, Pose
from .room import Point, Room

FULL_SCALE_DB_SPL = 112.0  # of the simulated microphones, unless the layout gives its own

_VOICE_LOW_CUT_HZ = 70.0
# The room that a passenger takes round their head: ahead, behind, to either side, above and below.
_LEGS_M, _BACK_M, _SHOULDER_M, _ABOVE_M, _BELOW_M = 0.95, 0.45, 0.33, 0.22, 0.85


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


@dataclass(frozen=True)
class _Passenger:
    """One passenger's part in the loudspeakers' paths, as (loudspeaker, receiver, tap)."""

    ears: np.ndarray
    echo: np.ndarray  # off their head, to the microphones


class Cabin:
    """The seed draws the box's size, its trim and the parts' tolerances. A rate defaults to the layout's."""

    def __init__(self, layout: Layout, seed: int = 0, interior: Interior = USUAL_INTERIOR) -> None:
        rng = np.random.default_rng(seed)
        self.layout = layout
        self.seed = seed
        self.interior = interior
        self.poses: Mapping[str, Pose] = {}  # whoever is left out sits upright
        self.full_scale_db_spl = layout.audio.microphone_full_scale_db_spl or FULL_SCALE_DB_SPL
        self.heads_m = np.array([seat.head for seat in layout.seats])  # upright
        self.microphones_m = np.array([microphone.position for microphone in layout.microphones])
        self.loudspeakers_m = np.array([loudspeaker.position for loudspeaker in layout.loudspeakers])
        self._corner_m, self._size_m = self._fit_box(rng)
        self._room = Room.box(self._corner_m, self._size_m, interior.reverberation, rng)
        self._loudspeaker_db = rng.uniform(-1.5, 1.5, len(self.loudspeakers_m))
        self.receiver_gains = np.ones((len(self.microphones_m) + 2 * len(self.heads_m), 1), np.float32)
        self.receiver_gains[: len(self.microphones_m), 0] += rng.uniform(-0.08, 0.08, len(self.microphones_m))
        self._forget_paths()

    def occupied(self, amount: float = 1.0) -> "Cabin":
        """This cabin with people in it: the same direct sound, and somewhat different reflections."""
        cabin = self._copy()
        cabin._room = self._room.disturbed(amount, np.random.default_rng([self.seed, 1]))
        return cabin

    def slid(self, seat: str, forward_m: float) -> "Cabin":
        """This cabin with one seat moved. Its head and headrest go with it; the microphones stay."""
        index = self.layout.seat_names.index(seat)
        on_headrest = np.linalg.norm(self.loudspeakers_m - self.heads_m[index], axis=1) < HEADREST_M
        on_headrest &= [seat in loudspeaker.seats for loudspeaker in self.layout.loudspeakers]
        cabin = self._copy()
        cabin.heads_m[index, 0] += forward_m
        cabin.loudspeakers_m[on_headrest, 0] += forward_m
        return cabin

    def posed(self, poses: Mapping[str, Pose]) -> "Cabin":
        """This cabin with people sitting so. That moves their mouths and ears, and changes the echo."""
        cabin = copy.copy(self)
        cabin.poses, cabin._loudspeaker_paths = dict(poses), {}
        return cabin

    def opened(self, share: float) -> "Cabin":
        """This cabin with that share of its partition open."""
        if self.interior.partition is None:
            raise ValueError("this cabin has no partition")
        cabin = self._copy()
        cabin.interior = replace(self.interior, partition=replace(self.interior.partition, open=share))
        return cabin

    def head(self, seat: str, pose: Pose | None = None) -> Head:
        """By default, as its owner sits in this cabin."""
        index = self.layout.seat_names.index(seat)
        head = Head.of(self.layout.seats[index], self.heads_m[index], pose or self.poses.get(seat, AHEAD))
        if partition := self.interior.partition:
            return replace(head, centre_m=partition.stop(head.centre_m, self.heads_m[index]))
        return head

    def has_room_for(self, head: Head) -> bool:
        inside_m = np.array([point.position for point in (head.mouth, *head.ears)]) - self._corner_m
        return bool(np.all((inside_m > 0) & (inside_m < self._size_m)))

    def mouth_paths(self, seat: str, pose: Pose | None = None, rate_hz: int | None = None) -> Received:
        """Pascals for each pascal of speech at 1 m. A pose that is given here moves the mouth alone."""
        return self._paths_to_all(self.head(seat, pose).mouth, rate_hz)

    def paths_from(self, position_m: tuple[float, float, float], rate_hz: int | None = None) -> Received:
        """Pascals for each pascal at 1 m from a source that sounds alike in every direction."""
        return self._paths_to_all(Point.all_round(np.array(position_m)), rate_hz)

    def loudspeaker_paths(self, rate_hz: int | None = None) -> Received:
        """(loudspeaker, receiver, tap): pascals for each unit of playback."""
        rate_hz = rate_hz or self.layout.audio.rate
        if rate_hz not in self._upright_paths:
            each_path = [self._loudspeaker_path(index, rate_hz) for index in range(len(self.loudspeakers_m))]
            self._upright_paths[rate_hz] = np.array(each_path, np.float32)
        if rate_hz not in self._loudspeaker_paths:
            upright_paths = self._upright_paths[rate_hz]
            paths = self.received(upright_paths.copy() if self.poses else upright_paths)
            for index, seat in enumerate(self.layout.seat_names):
                if (pose := self.poses.get(seat, AHEAD)) != AHEAD:
                    moved, upright = (self._passenger(seat, each, rate_hz) for each in (pose, AHEAD))
                    paths.ears[:, index] = moved.ears
                    # An upright head is already among the cabin's reflections.
                    paths.microphones[:] += moved.echo - upright.echo
            self._loudspeaker_paths[rate_hz] = paths
        return self._loudspeaker_paths[rate_hz]

    def receivers(self, pose: Pose | None = None) -> list[Point]:
        """With everybody in this pose, or else each in their own."""
        direct = 10 ** (self.interior.direct_db / 20)
        ears = [ear for seat in self.layout.seat_names for ear in self.head(seat, pose).ears]
        return [*(Point.all_round(position_m, direct) for position_m in self.microphones_m), *ears]

    def received(self, everywhere: np.ndarray) -> Received:
        return Received(everywhere, len(self.microphones_m))

    def _paths_to_all(self, source: Point, rate_hz: int | None) -> Received:
        paths = self._paths(source, self.receivers(), _VOICE_LOW_CUT_HZ, rate_hz or self.layout.audio.rate)
        return self.received(paths * self.receiver_gains)

    def _paths(self, source: Point, receivers: list[Point], low_cut_hz: float, rate_hz: int) -> np.ndarray:
        if not (partition := self.interior.partition):
            return self._room.paths(source, receivers, low_cut_hz, rate_hz)
        beyond = [(self._room.filtered(partition.passes), source)]
        beside = [(self._room, source), (self._room.filtered(partition.reflects), partition.image(source))]
        return np.vstack(
            [
                sum(
                    room.paths(image, [receiver], low_cut_hz, rate_hz)
                    for room, image in (
                        beyond if partition.separates(source.position, receiver.position) else beside
                    )
                )
                for receiver in receivers
            ]
        )

    def _loudspeaker_path(self, index: int, rate_hz: int) -> np.ndarray:
        """With everybody upright."""
        channels = self.layout.loudspeakers[index].channels
        return np.sum([self._channel_path(index, channel, rate_hz) for channel in channels], 0)

    def _channel_path(self, index: int, channel: int, rate_hz: int) -> np.ndarray:
        cones = [cone for cone in self._cones(index) if cone.channel == channel]
        return self._cone_paths(cones, self.receivers(AHEAD), rate_hz) * self.receiver_gains

    def _cones(self, index: int) -> list[Cone]:
        return cones_of(self.layout, index, self.loudspeakers_m[index], self._loudspeaker_db[index])

    def _cone_paths(self, cones: list[Cone], receivers: list[Point], rate_hz: int) -> np.ndarray:
        each_path = [c.played(self._paths(c.point, receivers, c.low_cut_hz, rate_hz), rate_hz) for c in cones]
        return np.sum(each_path, 0)

    def _passenger(self, seat: str, pose: Pose, rate_hz: int) -> _Passenger:
        """A seat's upright and latest poses are kept, so that one person's move costs only their share."""
        key = seat, pose == AHEAD, rate_hz
        if key not in self._passengers or self._passengers[key][0] != pose:
            head, fitted = self.head(seat, pose), [self._cones(i) for i in range(len(self.loudspeakers_m))]
            ears = np.array([self._cone_paths(cones, head.ears, rate_hz) for cones in fitted])
            self._passengers[key] = pose, _Passenger(ears, self._echo_off(head, fitted, rate_hz))
        return self._passengers[key][1]

    def _echo_off(self, head: Head, fitted: list[list[Cone]], rate_hz: int) -> np.ndarray:
        sphere, microphones = scatterer(head), self.receivers()[: len(self.microphones_m)]
        onward = self._paths(sphere, microphones, _VOICE_LOW_CUT_HZ, rate_hz)
        by_cone = iter(scattered(sphere.position, [cone.point for cone in chain(*fitted)], onward, rate_hz))
        echo = np.array([sum(cone.played(next(by_cone), rate_hz) for cone in cones) for cones in fitted])
        if partition := self.interior.partition:
            beyond = [partition.separates(place_m, sphere.position) for place_m in self.loudspeakers_m]
            echo[beyond] *= partition.passes.mean()
        return echo

    def _fit_box(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The corner and size of a box with room for every passenger, and every part just inside."""
        ahead = np.array([seat.ahead for seat in self.layout.seats])
        around_m = _SHOULDER_M * np.abs([seat.left for seat in self.layout.seats])
        passengers_m = [
            self.heads_m + (reach_m * ahead + side * around_m + (0, 0, up_m))
            for reach_m, up_m in ((_LEGS_M, -_BELOW_M), (-_BACK_M, _ABOVE_M))
            for side in (1, -1)
        ]
        drivers_m = [driver.position for part in self.layout.loudspeakers for driver in part.drivers]
        parts_m = np.vstack([self.microphones_m, drivers_m])
        inside_m = np.vstack([*passengers_m, parts_m - 0.02, parts_m + 0.02])
        low_m = inside_m.min(0) - rng.uniform(0, (0.15, 0.05, 0.08))
        high_m = inside_m.max(0) + rng.uniform(0, (0.2, 0.05, 0.03))
        return low_m, high_m - low_m

    def _copy(self) -> "Cabin":
        cabin = copy.copy(self)
        cabin.heads_m, cabin.loudspeakers_m = self.heads_m.copy(), self.loudspeakers_m.copy()
        cabin._forget_paths()
        return cabin

    def _forget_paths(self) -> None:
        """All are by rate. Cabins that differ only in their poses share the first two."""
        self._upright_paths: dict[int, np.ndarray] = {}
        self._passengers: dict[tuple[str, bool, int], tuple[Pose, _Passenger]] = {}
        self._loudspeaker_paths: dict[int, Received] = {}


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
