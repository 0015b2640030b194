"""The closed loop: a sound card whose microphones hear its loudspeakers, the talkers and the road."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

import numpy as np

from ..hearing.levels import pascals
from .cabin import Cabin, Received, usual_loop_delay_frames
from .convolver import Crossfader, PeriodConvolver
from .movement import Movement
from .pose import Pose
from .road import RoadNoise
from .room import PATH_S
from .sounds import Sound
from .weather import FAIR

_HISS_DB_SPL = 30.0
_LONGEST_DELAY_S = 1
_DASHBOARD_M = (0.7, 0.0, -0.2)  # from the middle of the front row's heads


@dataclass(frozen=True)
class Heard:
    """The parts of the sound in the cabin, in pascals."""

    speech: dict[str, Received]  # by talker
    playback: Received
    noise: Received  # the road, and any added sound
    outbursts: Received | None = None  # laughs and cries, which may stop at any moment and so hide nothing

    @property
    def total(self) -> Received:
        parts = *self.speech.values(), self.playback, self.noise, self.outbursts
        first, *others = (part.everywhere for part in parts if part)
        return Received(sum(others, first), self.noise.microphone_count)


class _Part(Enum):
    NOISE = auto()
    OUTBURSTS = auto()


@dataclass(frozen=True)
class _Source:
    part: str | _Part  # a talker, or another part of what is heard
    sound: Sound
    paths_in: Callable[[Cabin], Received]


class SimulatedCar:
    """An audio.device.Device. Between periods, a caller may change any public attribute that is set below.

    `ear_channels` names, for a seat, the capture channels of measurement microphones at its left and
    right ear, or None for an ear without. They take the place of whatever else is on those channels.
    """

    live = False
    heard: Heard  # during the period that was read last

    def __init__(
        self,
        cabin: Cabin,
        speed_kph: float = 0.0,
        *,
        loop_delay_frames: int | None = None,
        ear_channels: Mapping[str, Sequence[int | None]] | None = None,
        seed: int = 0,
    ) -> None:
        layout = cabin.layout
        self.speed_kph = speed_kph
        self.window_open = 0.0  # 0 to 1
        self.weather = FAIR
        self.movement: Movement | None = None
        self.partition_open: float | None = None  # 0 to 1; None leaves it as the cabin has it
        self.loop_delay_frames = loop_delay_frames or usual_loop_delay_frames(layout)
        self.amplifier_gain_db: float | np.ndarray = 0.0  # for all loudspeakers, or for each
        self.capture_order = list(range(layout.audio.capture_channels))  # the socket behind each channel
        self.playback_order = list(range(layout.audio.playback_channels))  # the channel behind each socket
        self.dead_microphones: set[int] = set()  # in the layout's order
        self.ear_channels = dict(ear_channels or {})
        self.full_scale_db_spl = cabin.full_scale_db_spl

        self._layout = layout
        self._frames = 0
        self._rng = np.random.default_rng([seed, 4])
        self._road = RoadNoise(cabin, speed_kph, seed)
        self._sources: list[_Source] = []
        self._played = np.zeros((_LONGEST_DELAY_S * layout.audio.rate, len(layout.loudspeakers)), np.float32)
        self._microphone_sockets = np.array([microphone.channel for microphone in layout.microphones])
        self._microphone_gains = np.array([[part.gain] for part in layout.microphones], np.float32)
        self._loudspeaker_sockets = np.array([loudspeaker.channel for loudspeaker in layout.loudspeakers])
        self._cabin = cabin
        self._loudspeakers = Crossfader(
            partial(PeriodConvolver, period_frames=layout.audio.period_frames),
            cabin.loudspeaker_paths().everywhere,
        )
        # Paths follow people in steps, each faded into the next. A Sound can change once in this time.
        self._step_frames = round(PATH_S * layout.audio.rate)
        self._next_step = 0

    @property
    def time_s(self) -> float:
        """When the next period to be read begins."""
        return self._frames / self._layout.audio.rate

    @property
    def cabin(self) -> Cabin:
        return self._cabin

    def change_cabin(self, cabin: Cabin) -> None:
        """Slide a seat or let people in, at once. A sound that has begun keeps its old paths."""
        self._cabin = cabin
        self._loudspeakers.change(cabin.loudspeaker_paths().everywhere)

    def say(self, seat: str, speech_pa: np.ndarray, pose: Pose | None = None) -> None:
        """Start speech now. It is given in pascals at 1 m, at the card's rate.

        `pose` places the mouth of somebody whom neither the cabin nor the movement has given one.
        """
        self._start(seat, speech_pa, lambda cabin: cabin.mouth_paths(seat, cabin.poses.get(seat, pose)))

    def vocalise(self, seat: str, sound_pa: np.ndarray) -> None:
        """Start a laugh, a cry or anything else from a mouth that does not count as speech."""
        self._start(_Part.OUTBURSTS, sound_pa, lambda cabin: cabin.mouth_paths(seat))

    def add_sound(self, sound_pa: np.ndarray, position_m: tuple[float, float, float] | None = None) -> None:
        """Start any other sound now, given like speech. By default it comes from under the windscreen."""
        heads_m = self._cabin.heads_m
        x, y, z = np.array([heads_m[:, 0].max(), *heads_m[:, 1:].mean(0)]) + _DASHBOARD_M
        self._start(_Part.NOISE, sound_pa, lambda cabin: cabin.paths_from(position_m or (x, y, z)))

    def read(self) -> np.ndarray:
        frames = self._layout.audio.period_frames
        if self._frames >= self._next_step:
            self._step()
        road = self._road
        road.speed_kph, road.window_open, road.weather = self.speed_kph, self.window_open, self.weather
        parts: dict[str | _Part, np.ndarray] = {_Part.NOISE: road.take(frames).everywhere}
        for source in self._sources:
            parts[source.part] = source.sound.take(frames) + parts.get(source.part, 0)
        self._sources = [source for source in self._sources if not source.sound.ended]
        heard = {part: self._cabin.received(sound_pa) for part, sound_pa in parts.items()}
        speech = {seat: sound for seat, sound in heard.items() if isinstance(seat, str)}
        playback = self._cabin.received(self._playback_pa(frames))
        self.heard = Heard(speech, playback, heard[_Part.NOISE], heard.get(_Part.OUTBURSTS))
        self._frames += frames
        return self._capture(self.heard.total)

    def write(self, playback: np.ndarray) -> None:
        feeds = _clipped(playback.take(self.playback_order, 1).take(self._loudspeaker_sockets, 1))
        frames = np.arange(self._frames - len(playback), self._frames)
        self._played[frames % len(self._played)] = np.tanh(feeds) * 10 ** (self.amplifier_gain_db / 20)

    def close(self) -> None:
        """Nothing is held open."""

    def _start(self, part: str | _Part, sound_pa: np.ndarray, paths_in: Callable[[Cabin], Received]) -> None:
        self._sources.append(_Source(part, Sound(sound_pa, paths_in(self._cabin).everywhere), paths_in))

    def _step(self) -> None:
        """Let the cabin catch up with its people and its partition."""
        self._next_step = self._frames + self._step_frames
        cabin, partition = self._cabin, self._cabin.interior.partition
        if self.partition_open is not None and self.partition_open != (partition and partition.open):
            cabin = cabin.opened(self.partition_open)
        if self.movement and (poses := {**cabin.poses, **self.movement.at(self.time_s)}) != cabin.poses:
            cabin = cabin.posed(poses)
        if cabin is not self._cabin:
            self._cabin = cabin
            self._loudspeakers.change(cabin.loudspeaker_paths().everywhere, self._step_frames)
            for source in self._sources:
                source.sound.move(source.paths_in(cabin).everywhere)

    def _playback_pa(self, frames: int) -> np.ndarray:
        if not frames <= self.loop_delay_frames <= len(self._played):
            raise ValueError(f"the loop delay must be from one period to {_LONGEST_DELAY_S} s")
        due = np.arange(self._frames, self._frames + frames) - self.loop_delay_frames
        return self._loudspeakers.process(self._played.take(due, axis=0, mode="wrap").T)

    def _capture(self, sound: Received) -> np.ndarray:
        shape = self._layout.audio.capture_channels, self._layout.audio.period_frames
        sockets_pa = np.zeros(shape, np.float32)
        sockets_pa[self._microphone_sockets] = self._microphone_gains * sound.microphones
        for microphone in self.dead_microphones:
            sockets_pa[self._microphone_sockets[microphone]] = 0
        for seat, channels in self.ear_channels.items():
            for channel, ear_pa in zip(
                channels, sound.ears[self._layout.seat_names.index(seat)], strict=False
            ):
                if channel is not None:
                    sockets_pa[channel] = ear_pa
        sockets_pa += pascals(_HISS_DB_SPL) * self._rng.standard_normal(shape, np.float32)
        capture = sockets_pa.take(self.capture_order, 0) / pascals(self.full_scale_db_spl)
        return np.ascontiguousarray(_clipped(capture).T)


def _clipped(period: np.ndarray) -> np.ndarray:
    """On so few samples, `clip` spends most of its time on its arguments."""
    return np.minimum(np.maximum(period, -1), 1)
