"""The closed loop: a sound card whose microphones hear its loudspeakers, the talkers and the road."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..hearing.levels import pascals
from .cabin import AHEAD, Cabin, Pose, Received, usual_loop_delay_frames
from .convolver import PeriodConvolver
from .road import RoadNoise
from .sounds import Sound

_HISS_DB_SPL = 30.0
_LONGEST_DELAY_S = 1
_DASHBOARD_M = (0.7, 0.0, -0.2)  # from the middle of the front row's heads


@dataclass(frozen=True)
class Heard:
    """The parts of the sound in the cabin, in pascals."""

    speech: dict[str, Received]  # by talker
    playback: Received
    noise: Received  # the road, and any added sound

    @property
    def total(self) -> Received:
        first, *others = (part.everywhere for part in (*self.speech.values(), self.playback, self.noise))
        return Received(sum(others, first), self.noise.microphone_count)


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
        self._sounds: list[tuple[str | None, Sound]] = []
        self._played = np.zeros((_LONGEST_DELAY_S * layout.audio.rate, len(layout.loudspeakers)), np.float32)
        self._microphone_sockets = np.array([microphone.channel for microphone in layout.microphones])
        self._loudspeaker_sockets = np.array([loudspeaker.channel for loudspeaker in layout.loudspeakers])
        self._cabin = cabin
        self._loudspeakers = PeriodConvolver(cabin.loudspeaker_paths().everywhere, layout.audio.period_frames)
        self._fading: list[tuple[int, PeriodConvolver]] = []

    @property
    def time_s(self) -> float:
        """When the next period to be read begins."""
        return self._frames / self._layout.audio.rate

    @property
    def cabin(self) -> Cabin:
        return self._cabin

    def change_cabin(self, cabin: Cabin) -> None:
        """Slide a seat or let people in, at once. Sound that has left its source keeps its old paths."""
        paths = cabin.loudspeaker_paths().everywhere
        self._fading.append((self._frames + paths.shape[-1], self._loudspeakers))
        self._cabin, self._loudspeakers = cabin, PeriodConvolver(paths, self._layout.audio.period_frames)

    def say(self, seat: str, speech_pa: np.ndarray, pose: Pose = AHEAD) -> None:
        """Start speech now. It is given in pascals at 1 m, at the card's rate."""
        self._sounds.append((seat, Sound(speech_pa, self._cabin.mouth_paths(seat, pose).everywhere)))

    def add_sound(self, sound_pa: np.ndarray, position_m: tuple[float, float, float] | None = None) -> None:
        """Start any other sound now, given like speech. By default it comes from under the windscreen."""
        heads_m = self._cabin.heads_m
        x, y, z = np.array([heads_m[:, 0].max(), *heads_m[:, 1:].mean(0)]) + _DASHBOARD_M
        self._sounds.append(
            (None, Sound(sound_pa, self._cabin.paths_from(position_m or (x, y, z)).everywhere))
        )

    def read(self) -> np.ndarray:
        frames = self._layout.audio.period_frames
        self._road.speed_kph, self._road.window_open = self.speed_kph, self.window_open
        parts: dict[str | None, np.ndarray] = {None: self._road.take(frames).everywhere}
        for seat, sound in self._sounds:
            parts[seat] = sound.take(frames) + parts.get(seat, 0)
        self._sounds = [(seat, sound) for seat, sound in self._sounds if not sound.ended]
        received = self._cabin.received
        speech = {seat: received(part) for seat, part in parts.items() if seat is not None}
        self.heard = Heard(speech, received(self._playback_pa(frames)), received(parts[None]))
        self._frames += frames
        return self._capture(self.heard.total)

    def write(self, playback: np.ndarray) -> None:
        feeds = _clipped(playback.take(self.playback_order, 1).take(self._loudspeaker_sockets, 1))
        frames = np.arange(self._frames - len(playback), self._frames)
        self._played[frames % len(self._played)] = np.tanh(feeds) * 10 ** (self.amplifier_gain_db / 20)

    def close(self) -> None:
        """Nothing is held open."""

    def _playback_pa(self, frames: int) -> np.ndarray:
        if not frames <= self.loop_delay_frames <= len(self._played):
            raise ValueError(f"the loop delay must be from one period to {_LONGEST_DELAY_S} s")
        due = np.arange(self._frames, self._frames + frames) - self.loop_delay_frames
        cones = self._played.take(due, axis=0, mode="wrap").T
        sound_pa = self._loudspeakers.process(cones)
        self._fading = [(end, old) for end, old in self._fading if self._frames < end]
        for _, old in self._fading:
            sound_pa += old.process(np.zeros_like(cones))
        return sound_pa

    def _capture(self, sound: Received) -> np.ndarray:
        shape = self._layout.audio.capture_channels, self._layout.audio.period_frames
        sockets_pa = np.zeros(shape, np.float32)
        sockets_pa[self._microphone_sockets] = sound.microphones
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
