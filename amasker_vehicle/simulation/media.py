"""A head unit for the simulated car: it feeds the inputs, plays the references and takes the uplinks."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import soxr

from ..audio.files import read_audio
from ..engine.controls import Controls
from ..engine.engine import Engine
from ..engine.report import Report
from ..hearing.levels import dba
from ..layout import ports
from ..layout.media import MediaInput
from ..layout.model import Layout
from .cabin import Cabin, usual_loop_delay_frames
from .sounds import padded_for_fft

OWN_DELAY_S = 0.02  # of the head unit's processing, behind the point at which a reference is tapped
_MOST_CHANNELS = 8
_EXCERPTS = 12  # of a second each, to find a long piece's level


class HeadUnit:
    """Stands between the car and the engine: give it to `ride` as the engine.

    `sounds` are (frame, channel) at the card's rate from the ride's start, by the input's key in the
    layout: "media.NAME" or "call.far_end". What it plays of a reference is part of the ride's playback.
    """

    def __init__(
        self,
        layout: Layout,
        engine: Engine,
        sounds: Mapping[str, np.ndarray],
        own_delay_s: float = OWN_DELAY_S,
    ) -> None:
        self.engine, self._layout, self._sounds = engine, layout, sounds
        self._columns, self._width = ports.input_columns(layout), ports.input_width(layout)
        delay = [(round(own_delay_s * layout.audio.rate), 0), (0, 0)]
        self._references = [  # each sound, and the matrix that spreads it over the playback channels
            (np.pad(sounds[key], delay), feeds(layout, media, np.eye(sounds[key].shape[1])))
            for media in layout.media
            if media.kind == "reference" and (key := f"media.{media.name}") in sounds
        ]
        self._uplinks: dict[str, list[np.ndarray]] = {name: [] for name in ports.uplinks(layout)}
        self._frame = 0
        self.volume = 1.0  # of the references, behind their tap

    def process(self, capture: np.ndarray, controls: Controls, results: Sequence[object]) -> np.ndarray:
        now, self._frame = slice(self._frame, self._frame + len(capture)), self._frame + len(capture)
        capture = np.pad(capture, [(0, 0), (0, self._width - capture.shape[1])])
        for key, sound in self._sounds.items():
            capture[: len(sound[now]), self._columns[key]] = sound[now]
        playback = self.engine.process(capture, controls, results)
        for sound, spread in self._references:
            playback[: len(sound[now])] += self.volume * sound[now] @ spread
        for name, periods in self._uplinks.items():
            periods.append(self.engine.uplinks.get(name, np.zeros((len(capture), 1), np.float32)))
        return playback

    def take_jobs(self) -> list[Callable[[], object]]:
        return self.engine.take_jobs()

    def report(self) -> Report:
        return self.engine.report()

    def uplink(self, name: str) -> np.ndarray:
        """All that went up so far, from the ride's start."""
        return np.concatenate(self._uplinks[name])[:, 0]


def read_sound(path: Path, rate_hz: int, seconds: float, start_s: float = 0.0) -> np.ndarray:
    """(frame, left and right) from a file."""
    sound, file_rate_hz = read_audio(path, start_s + seconds, _MOST_CHANNELS)
    sound = sound[round(start_s * file_rate_hz) :]
    return soxr.resample(sound[:, [0, min(1, sound.shape[1] - 1)]], file_rate_hz, rate_hz)


def door_channels(layout: Layout) -> tuple[int, ...]:
    return tuple(
        part.channel
        for part in layout.loudspeakers
        if all(math.dist(part.position, seat.head) > ports.HEADREST_M for seat in layout.seats)
    )


def feeds(layout: Layout, media: MediaInput, sound: np.ndarray) -> np.ndarray:
    """(frame, playback channel): this input as it is played when nothing ducks it.

    The head unit plays its own music through the doors, where the layout has any.
    """
    if media.kind == "reference" and media.role == "media":
        media = media.model_copy(update={"loudspeakers": door_channels(layout)})
    result = np.zeros((len(sound), layout.audio.playback_channels), np.float32)
    sides = {1: sound[:, 0], -1: sound[:, -1], 0: sound.mean(1)}
    for channel, pan in ports.pans(layout, media).items():
        result[:, channel] = 10 ** (media.gain_db / 20) * sides[pan]
    return result


def at_ears(cabin: Cabin, playback: np.ndarray) -> np.ndarray:
    """(seat, ear, frame) pascals for a part of a ride's (frame, channel) playback, at the ride's times."""
    paths, delay = cabin.loudspeaker_paths().ears, usual_loop_delay_frames(cabin.layout)
    points = padded_for_fft(np.zeros(delay + len(playback) + paths.shape[-1])).shape[-1]
    total = np.zeros((*paths.shape[1:-1], points // 2 + 1), np.complex64)
    for path, loudspeaker in zip(paths, cabin.layout.loudspeakers, strict=True):
        if (feed := playback[:, loudspeaker.channel]).any():
            total += np.fft.rfft(np.pad(feed, (delay, 0)), points) * np.fft.rfft(path, points)
    return np.fft.irfft(total, points)[..., : len(playback)]


def at_level(cabin: Cabin, media: MediaInput, sound: np.ndarray, level_dba: float) -> np.ndarray:
    """The sound, scaled to give this mean level at the ears of the seats that it is for."""
    layout = cabin.layout
    heard = at_ears(cabin, feeds(layout, media, sound))[np.isin(layout.seat_names, media.seats)]
    return sound * np.float32(10 ** ((level_dba - dba(padded_for_fft(heard), layout.audio.rate).mean()) / 20))


def at_mean_level(cabin: Cabin, media: MediaInput, sound: np.ndarray, level_dba: float) -> np.ndarray:
    """As `at_level`, for a stereo piece of any length: its level is that of some of its sounding seconds."""
    seconds = np.array_split(sound, max(len(sound) // cabin.layout.audio.rate, 1))
    sounding = [second for second in seconds if second.any()] or [np.ones((1, 2), np.float32)]
    excerpt = np.concatenate(sounding[:: max(len(sounding) // _EXCERPTS, 1)])
    if len(media.channels) == 1:
        excerpt = excerpt.mean(1, keepdims=True)
    return sound * (np.abs(at_level(cabin, media, excerpt, level_dba)).max() / np.abs(excerpt).max())


def as_wired(layout: Layout, sounds: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Stereo sounds by their inputs' keys, mixed down for an input of one channel."""
    mono = {key for key, port in ports.inputs(layout).items() if len(port.channels) == 1}
    return {key: sound.mean(1, keepdims=True) if key in mono else sound for key, sound in sounds.items()}
