"""Reading a card's mixer controls, as `amixer` shows them. Nothing here sets one.

libasound is called directly: pyalsaaudio holds the GIL while it opens a mixer, and the PortAudio back end
does not have it.
"""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from ctypes import byref, c_char_p, c_int, c_long, c_void_p
from dataclasses import dataclass
from functools import cache
from itertools import count, takewhile
from typing import Literal

from ..layout.audio import Audio
from .libraries import quiet_libraries

Side = Literal["playback", "capture"]
SIDES: tuple[Side, ...] = ("playback", "capture")
CARD_BACKENDS = ("alsa", "portaudio")  # the others have no mixer

_MOST_CHANNELS = 32  # of one control, in libasound


@dataclass(frozen=True)
class Control:
    name: str  # with ",1" after it for the second of that name
    side: Side
    kind: Literal["volume", "switch", "choice"]
    values: tuple[float, ...]  # by channel
    highest_db: float | None = None  # given only if the values are in dB
    either_side: bool = False  # the driver does not say which side it acts on

    def __str__(self) -> str:
        return f"the card's {'' if self.either_side else self.side + ' '}{self.kind} {self.name!r}"


class Mixer:
    """One side's controls. Every method raises OSError if there is no mixer, or no longer one."""

    def __init__(self, audio: Audio, side: Side) -> None:
        self._side, self._alsa, self._handle = side, _libasound(), c_void_p()
        name = mixer_name(getattr(audio, side))
        self._shares_card = mixer_name(audio.playback) == mixer_name(audio.capture)
        self._check(self._alsa.snd_mixer_open(byref(self._handle), 0))
        try:
            with quiet_libraries():
                self._check(self._alsa.snd_mixer_attach(self._handle, name.encode()))
            self._check(self._alsa.snd_mixer_selem_register(self._handle, None, None))
            self._check(self._alsa.snd_mixer_load(self._handle))
        except OSError:
            self.close()
            raise

    def read(self) -> tuple[Control, ...]:
        controls: list[Control] = []
        address = self._alsa.snd_mixer_first_elem(self._handle)
        while address:
            controls += self._controls_of(_Element(address))
            address = self._alsa.snd_mixer_elem_next(c_void_p(address))
        return tuple(controls)

    def wait_for_change(self, timeout_s: float) -> bool:
        self._check(self._alsa.snd_mixer_wait(self._handle, round(1000 * timeout_s)))
        return self._check(self._alsa.snd_mixer_handle_events(self._handle)) > 0

    def close(self) -> None:
        self._alsa.snd_mixer_close(self._handle)

    def _controls_of(self, element: "_Element") -> Iterator[Control]:
        if element.call("is_enumerated"):
            named = [side for side in SIDES if element.call(f"is_enum_{side}")]
            if self._side in named or not named:
                either = self._shares_card and len(named) != 1
                yield Control(element.name, self._side, "choice", element.choices(), None, either)
            return
        for kind in ("volume", "switch"):
            common = element.call(f"has_common_{kind}")
            if not common and not element.call(f"has_{self._side}_{kind}"):
                continue
            side = "playback" if common else self._side
            highest_db = element.highest_db(side) if kind == "volume" else None
            values = element.values(side, kind if highest_db is None else "dB")
            yield Control(
                element.name, self._side, kind, values, highest_db, self._shares_card and common > 0
            )

    def _check(self, result: int) -> int:
        if result < 0:
            raise OSError(-result, self._alsa.snd_strerror(result).decode())
        return result


class _Element:
    """What ALSA calls a simple element: the volumes and switches that share a name."""

    def __init__(self, address: int) -> None:
        self._handle = c_void_p(address)
        name, index = _libasound().snd_mixer_selem_get_name(self._handle), self.call("get_index")
        self.name = name.decode(errors="replace") + (f",{index}" if index else "")

    def call(self, function: str, *arguments: object) -> int:
        return getattr(_libasound(), f"snd_mixer_selem_{function}")(self._handle, *arguments)

    def highest_db(self, side: str) -> float | None:
        lowest, highest = c_long(), c_long()
        failed = self.call(f"get_{side}_dB_range", byref(lowest), byref(highest)) < 0
        return None if failed or lowest.value >= highest.value else highest.value / 100

    def values(self, side: str, what: str) -> tuple[float, ...]:
        value, values = c_int() if what == "switch" else c_long(), []
        for channel in range(_MOST_CHANNELS):
            if self.call(f"has_{side}_channel", channel):
                self.call(f"get_{side}_{what}", channel, byref(value))
                values.append(value.value / (100 if what == "dB" else 1))
        return tuple(values)

    def choices(self) -> tuple[float, ...]:
        item = c_int()
        channels = takewhile(lambda channel: self.call("get_enum_item", channel, byref(item)) >= 0, count())
        return tuple(float(item.value) for _ in channels)


def mixer_name(pcm: str) -> str:
    """The card in a name such as plughw:CARD=x,DEV=0. Otherwise, by custom, it is named like the PCM."""
    card = re.search(r"(?:CARD=|\b(?:(?:plug)?hw|dmix|dsnoop|(?:sys)?default):(?!\w+=))[\"']?([\w-]+)", pcm)
    return f"hw:{card[1]}" if card else pcm


def read_controls(audio: Audio) -> tuple[Control, ...]:
    """Those of both sides. A side that has no mixer has none."""
    controls: tuple[Control, ...] = ()
    for side in SIDES:
        with suppress(OSError), closing(Mixer(audio, side)) as mixer:
            controls += mixer.read()
    return controls


@cache
def _libasound() -> ctypes.CDLL:
    alsa = ctypes.CDLL("libasound.so.2")
    alsa.snd_mixer_first_elem.restype = alsa.snd_mixer_elem_next.restype = c_void_p
    alsa.snd_mixer_selem_get_name.restype = alsa.snd_strerror.restype = c_char_p
    return alsa
