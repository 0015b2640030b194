"""`--play`: a head unit that keeps playing music, a prompt and a caller in the simulated car."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..errors import InputError
from ..layout import ports
from ..layout.media import Call, MediaInput, Port, Role
from ..layout.media_rules import with_seat_names
from ..layout.model import Layout
from ..layout.names import resolve
from . import programme
from .car import SimulatedCar
from .media import OWN_DELAY_S, as_wired, at_mean_level, feeds
from .scenario.model import MUSIC_DBA, PROMPT_DBA
from .scenario.tables import LONGEST_RIDE_S

PROMPTS_APART_S = 20.0
_ROLES: dict[str, Role] = {"music": "media", "prompt": "navigation"}

Playlist = Mapping[str, str | None]  # music, prompt or call, and its file unless it is the built-in one


def parse_playlist(options: Sequence[str]) -> Playlist:
    """Each option is KIND or KIND=FILE."""
    playlist: dict[str, str | None] = {}
    for typed, _, file in (option.partition("=") for option in options):
        if (kind := resolve(typed, [*_ROLES, "call"], "sound to play")) in playlist:
            raise InputError(f"--play {kind} is given twice; keep one")
        playlist[kind] = file or None
    return playlist


def with_inputs_for(layout: Layout, playlist: Playlist) -> Layout:
    """Whatever the playlist needs and the layout lacks is added, so that any layout can be tried."""
    media = list(layout.media)
    for kind, role in _ROLES.items():
        if kind in playlist and role not in [each.role for each in media]:
            added = MediaInput(name=f"simulated {kind}", role=role, pcm=f"simulated {kind}")
            media.append(with_seat_names(added, layout.seats))
    line = Port(pcm="simulated call")
    call = layout.call or (Call(far_end=line, uplink=line) if "call" in playlist else None)
    return layout.model_copy(update={"media": tuple(media), "call": call})


class LiveHeadUnit:
    """An audio.device.DeviceWithPcms round the car, so no real PCM is opened.

    The far end talks all the time, as the service plays it only while a seat has the call.
    """

    live = False

    def __init__(self, car: SimulatedCar, playlist: Playlist) -> None:
        self._car, self._layout, self._frame = car, car.cabin.layout, 0
        self._columns, self._width = ports.input_columns(self._layout), ports.input_width(self._layout)
        self._sounds = as_wired(self._layout, dict(self._sound(*item) for item in playlist.items()))
        self._references = [
            (self._sounds[key], feeds(self._layout, media, np.eye(len(media.channels))))
            for media in self._layout.media
            if media.kind == "reference" and (key := f"media.{media.name}") in self._sounds
        ]
        self.problems: dict[str, str] = {}
        self.uplinks: Mapping[str, np.ndarray] = {}  # the open ones' latest period

    def read(self) -> np.ndarray:
        capture = self._car.read()
        period = np.zeros((len(capture), self._width), np.float32)
        period[:, : capture.shape[1]] = capture
        for key, sound in self._sounds.items():
            period[:, self._columns[key]] = self._now(sound)
        return period

    def write(self, playback: np.ndarray) -> None:
        delay = round(OWN_DELAY_S * self._layout.audio.rate)
        self._car.write(
            playback + sum(self._now(sound, delay) @ spread for sound, spread in self._references)
        )
        self._frame += len(playback)

    def send(self, uplinks: Mapping[str, np.ndarray]) -> None:
        self.uplinks = {name: sound.copy() for name, sound in uplinks.items()}

    def close(self) -> None:
        self._car.close()

    def _now(self, sound: np.ndarray, delay_frames: int = 0) -> np.ndarray:
        frames = self._frame - delay_frames + np.arange(self._layout.audio.period_frames)
        return sound[frames % len(sound)]

    def _sound(self, kind: str, file: str | None) -> tuple[str, np.ndarray]:
        rate_hz, cabin = self._layout.audio.rate, self._car.cabin
        if kind == "call":
            return ports.FAR_END, programme.far_end(file, rate_hz, LONGEST_RIDE_S)
        media = next(each for each in self._layout.media if each.role == _ROLES[kind])
        if kind == "music":
            sound = at_mean_level(cabin, media, programme.music(file, rate_hz, LONGEST_RIDE_S), MUSIC_DBA)
        else:
            sound = at_mean_level(cabin, media, programme.prompt(file, rate_hz), PROMPT_DBA)
            sound = np.pad(sound, [(round(PROMPTS_APART_S / 2 * rate_hz),) * 2, (0, 0)])
        return f"media.{media.name}", sound / max(np.abs(sound).max(), 1)
