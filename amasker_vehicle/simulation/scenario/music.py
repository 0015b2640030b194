"""A scenario's music, as the head unit sends it to the layout's media inputs or plays it by itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...engine.controls import Controls
from ...engine.engine import Engine
from ...engine.status import Report
from ...errors import InputError
from ...layout.media import MediaInput
from ...layout.model import Layout
from ...layout.names import resolve
from ..cabin import Cabin
from ..media import HeadUnit, at_level, feeds, read_sound
from ..ride import Processor
from ..user_files import blaming
from .model import Music

_EXCERPTS = 12  # of a second each, to find a long piece's level
_FADE_S = 0.02


@dataclass(frozen=True)
class Soundtrack:
    """Sounds are (frame, left and right) from the ride's start."""

    wired: dict[str, np.ndarray]  # by the media input's key
    unwired: np.ndarray | None  # played without the service's knowledge

    def through(self, layout: Layout, engine: Engine) -> Processor:
        """The engine with the head unit round it."""
        processor: Processor = HeadUnit(layout, engine, self._as_wired(layout)) if self.wired else engine
        if self.unwired is None:
            return processor
        return _Unwired(processor, self.unwired, feeds(layout, _radio(layout), np.eye(2)))

    def _as_wired(self, layout: Layout) -> dict[str, np.ndarray]:
        mono = {f"media.{media.name}" for media in layout.media if len(media.channels) == 1}
        return {key: s.mean(1, keepdims=True) if key in mono else s for key, s in self.wired.items()}


@dataclass
class _Unwired:
    """Music that is added to an engine's answer."""

    inner: Processor
    rest: np.ndarray  # still to be played
    spread: np.ndarray  # left and right, playback channel

    def process(self, capture: np.ndarray, controls: Controls, results: Sequence[object]) -> np.ndarray:
        playback = self.inner.process(capture, controls, results)
        now, self.rest = self.rest[: len(playback)], self.rest[len(playback) :]
        playback[: len(now)] += now @ self.spread
        return playback

    def take_jobs(self) -> list[Callable[[], object]]:
        return self.inner.take_jobs()

    def report(self) -> Report:
        return self.inner.report()


def input_of(layout: Layout, music: Music) -> MediaInput | None:
    """The one that it names, or else the first for ordinary media."""
    by_name = {media.name: media for media in layout.media}
    if music.input:
        return by_name[resolve(music.input, by_name, "media input")]
    return next((media for media in layout.media if media.role == "media"), None)


def plan_music(cabin: Cabin, pieces: Sequence[Music], seconds: float) -> Soundtrack:
    layout, rate_hz = cabin.layout, cabin.layout.audio.rate
    tracks: dict[str | None, np.ndarray] = {}
    for index, music in enumerate(pieces):
        start, end = (round(min(time_s, seconds) * rate_hz) for time_s in (music.from_s, music.until_s))
        with blaming(f"music.{index}"):
            media = input_of(layout, music)
            sound = _levelled(cabin, media or _radio(layout), music, _read(music, rate_hz, end - start))
        key = f"media.{media.name}" if media else None
        if key not in tracks:
            tracks[key] = np.zeros((round(seconds * rate_hz), 2), np.float32)
        tracks[key][start:end] += sound
    return Soundtrack({key: track for key, track in tracks.items() if key}, tracks.get(None))


def _radio(layout: Layout) -> MediaInput:
    return MediaInput(name="radio", kind="reference", pcm="none", seats=layout.seat_names)


def _read(music: Music, rate_hz: int, frames: int) -> np.ndarray:
    """A short recording is repeated."""
    stereo = read_sound(Path(music.file), rate_hz, max(frames / rate_hz, 1))
    if not stereo.any():
        raise InputError(f"{music.file} is silent; give a recording of music or talk")
    played = np.resize(stereo, (max(frames, 1), 2))
    fade = np.linspace(0, 1, min(round(_FADE_S * rate_hz), frames // 2))[:, None]
    played[: len(fade)] *= fade
    played[::-1][: len(fade)] *= fade
    return played[:frames]


def _levelled(cabin: Cabin, media: MediaInput, music: Music, sound: np.ndarray) -> np.ndarray:
    seconds = np.array_split(sound, max(len(sound) // cabin.layout.audio.rate, 1))
    sounding = [second for second in seconds if second.any()] or [np.ones((1, 2), np.float32)]
    excerpt = np.concatenate(sounding[:: max(len(sounding) // _EXCERPTS, 1)])
    if len(media.channels) == 1:
        excerpt = excerpt.mean(1, keepdims=True)
    gain = np.abs(at_level(cabin, media, excerpt, music.level_dba)).max() / np.abs(excerpt).max()
    if (peak := gain * np.abs(sound).max(initial=0)) > 1:
        raise InputError(
            f"level_dba is {music.level_dba:g}, but must be at most "
            f"{np.floor(music.level_dba - 20 * np.log10(peak)):g}, above which {music.file} would clip"
        )
    return gain * sound
