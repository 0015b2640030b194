"""A scenario's music, prompts and far ends, as the head unit sends them to the service or plays them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...engine.controls import Controls
from ...engine.engine import Engine
from ...engine.report import Report
from ...errors import InputError
from ...layout.media import MediaInput
from ...layout.model import Layout
from ...layout.names import resolve
from ...layout.ports import FAR_END
from .. import programme
from ..cabin import Cabin
from ..media import HeadUnit, as_wired, at_mean_level, feeds
from ..ride import Processor
from ..user_files import blaming
from .model import Music, Prompt, Scenario

_FADE_S = 0.02


@dataclass(frozen=True)
class Soundtrack:
    """Sounds are (frame, left and right) from the ride's start."""

    wired: dict[str, np.ndarray]  # by the input's key
    unwired: np.ndarray | None  # played without the service's knowledge

    def since(self, frame: int) -> "Soundtrack":
        wired = {key: sound[frame:] for key, sound in self.wired.items()}
        return Soundtrack(wired, None if self.unwired is None else self.unwired[frame:])

    def through(self, layout: Layout, engine: Engine) -> Processor:
        """The engine with the head unit round it."""
        processor: Processor = (
            HeadUnit(layout, engine, as_wired(layout, self.wired)) if self.wired else engine
        )
        if self.unwired is None:
            return processor
        return _Unwired(processor, self.unwired, feeds(layout, _radio(layout), np.eye(2)))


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


def input_of(layout: Layout, piece: Music | Prompt) -> MediaInput | None:
    """The one that it names, or else the first with its role."""
    by_name = {media.name: media for media in layout.media}
    if piece.input:
        return by_name[resolve(piece.input, by_name, "media input")]
    role = "media" if isinstance(piece, Music) else "navigation"
    return next((media for media in layout.media if media.role == role), None)


def plan_soundtrack(cabin: Cabin, scenario: Scenario, seconds: float) -> Soundtrack:
    layout, rate_hz = cabin.layout, cabin.layout.audio.rate
    frames = round(seconds * rate_hz)
    tracks: dict[str | None, np.ndarray] = defaultdict(lambda: np.zeros((frames, 2), np.float32))

    def add(key: str | None, start_s: float, sound: np.ndarray) -> None:
        stretch = tracks[key][round(start_s * rate_hz) :][: len(sound)]
        stretch += sound[: len(stretch)]

    def play(media: MediaInput | None, start_s: float, sound: np.ndarray, level_dba: float) -> None:
        key = f"media.{media.name}" if media else None
        add(key, start_s, _levelled(cabin, media or _radio(layout), sound, level_dba))

    for index, music in enumerate(scenario.music):
        with blaming(f"music.{index}"):
            media, length_s = input_of(layout, music), min(music.until_s, seconds) - music.from_s
            sound = _fitted(programme.music(music.file, rate_hz, length_s), length_s, rate_hz)
            play(media, music.from_s, sound, music.level_dba)
    for index, prompt in enumerate(scenario.prompts):
        with blaming(f"prompts.{index}"):
            if not (media := input_of(layout, prompt)):
                raise InputError('the layout has no [[media]] input with role = "navigation" to play it')
            play(media, prompt.at_s, programme.prompt(prompt.file, rate_hz), prompt.level_dba)
    for index, call in enumerate(scenario.calls):
        with blaming(f"calls.{index}"):
            length_s = min(call.until_s, seconds) - call.from_s
            add(
                FAR_END,
                call.from_s,
                _fitted(programme.far_end(call.file, rate_hz, length_s), length_s, rate_hz),
            )
    return Soundtrack({key: track for key, track in tracks.items() if key}, tracks.get(None))


def _radio(layout: Layout) -> MediaInput:
    return MediaInput(name="radio", kind="reference", pcm="none", seats=layout.seat_names)


def _fitted(sound: np.ndarray, length_s: float, rate_hz: int) -> np.ndarray:
    """A short recording is repeated, and a long one cut."""
    played = np.resize(sound, (round(length_s * rate_hz), 2))
    fade = np.linspace(0, 1, min(round(_FADE_S * rate_hz), len(played) // 2))[:, None]
    played[: len(fade)] *= fade
    played[::-1][: len(fade)] *= fade
    return played


def _levelled(cabin: Cabin, media: MediaInput, sound: np.ndarray, level_dba: float) -> np.ndarray:
    levelled = at_mean_level(cabin, media, sound, level_dba)
    if (peak := np.abs(levelled).max(initial=0)) > 1:
        raise InputError(
            f"level_dba is {level_dba:g}, but must be at most "
            f"{np.floor(level_dba - 20 * np.log10(peak)):g}, above which it would clip"
        )
    return levelled
