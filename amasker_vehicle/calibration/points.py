"""Where the microphones of one call are: in the cabin as the layout says, or at somebody's ears."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..hearing import propagation
from ..layout.model import Layout, Transducer
from ..layout.names import quote, resolve

CLOSEST_M = 0.05
SIDES = ("left", "right")

Ear = tuple[int, int]  # seat, side
EarChannels = Mapping[Ear, int]


@dataclass(frozen=True)
class Receiver:
    """A capture channel that carries either one of the layout's microphones or one at an ear."""

    channel: int
    position_m: np.ndarray
    name: str
    microphone: int | None = None
    ear: Ear | None = None
    gain: float = 1.0  # what it hears is divided by this, so that one full scale serves all


def parse_ears(words: Sequence[str], layout: Layout) -> dict[Ear, int]:
    """Reads SEAT=LEFT,RIGHT, SEAT=LEFT and SEAT=,RIGHT."""
    ears: dict[Ear, int] = {}
    for word in words:
        typed_seat, _, numbers = word.partition("=")
        channels = [number.strip() for number in numbers.split(",")]
        if len(channels) > 2 or not any(channels) or not all(map(_is_channel_or_blank, channels)):
            raise InputError(
                f"--ears {quote(word)}: write SEAT=LEFT,RIGHT with capture channels' numbers, "
                "or SEAT=LEFT or SEAT=,RIGHT for one ear"
            )
        seat = layout.seat_names.index(resolve(typed_seat, layout.seat_names, "seat"))
        for side, channel in ((side, int(number)) for side, number in enumerate(channels) if number):
            if channel >= layout.audio.capture_channels:
                raise InputError(
                    f"--ears {quote(word)}: there is no capture channel {channel}; "
                    f"the layout has channels 0 to {layout.audio.capture_channels - 1}"
                )
            if (seat, side) in ears:
                raise InputError(f"--ears {quote(word)}: {ear_name(layout, (seat, side))} is given twice")
            if channel in ears.values():
                raise InputError(
                    f"--ears {quote(word)}: capture channel {channel} is given for two ears; "
                    "to move one microphone, call `calibrate` once for each ear"
                )
            ears[seat, side] = channel
    return ears


def _is_channel_or_blank(number: str) -> bool:
    return not number or (number.isdecimal() and len(number) <= 4)


def receivers(layout: Layout, ears: EarChannels) -> list[Receiver]:
    """A microphone whose channel is borrowed for an ear is left out."""
    cabin = [
        Receiver(part.channel, np.array(part.position), microphone_name(layout, index), index, gain=part.gain)
        for index, part in enumerate(layout.microphones)
        if part.channel not in ears.values()
    ]
    places_m = ear_positions_m(layout)
    return cabin + [
        Receiver(channel, places_m[ear], f"capture channel {channel} ({ear_name(layout, ear)})", ear=ear)
        for ear, channel in ears.items()
    ]


def ear_positions_m(layout: Layout) -> np.ndarray:
    """(seat, side, 3)"""
    return propagation.ears(layout).positions_m.reshape(-1, 2, 3)


def distances_m(layout: Layout, places_m: np.ndarray) -> np.ndarray:
    """(loudspeaker, ...) for (..., 3) places, from the nearer of a woofer and its tweeter."""
    distances = [
        np.min([np.linalg.norm(places_m - driver.position, axis=-1) for driver in part.drivers], 0)
        for part in layout.loudspeakers
    ]
    return np.array(distances).clip(CLOSEST_M)


def to_nearest_ear_m(layout: Layout) -> np.ndarray:
    return distances_m(layout, ear_positions_m(layout)).min((1, 2))


def ear_name(layout: Layout, ear: Ear) -> str:
    return f"{layout.seat_names[ear[0]]}'s {SIDES[ear[1]]} ear"


def microphone_name(layout: Layout, index: int) -> str:
    part = layout.microphones[index]
    return f"capture channel {part.channel} ({_called('microphone', part)})"


def loudspeaker_name(layout: Layout, index: int) -> str:
    part = layout.loudspeakers[index]
    return f"playback channel {' and '.join(map(str, part.channels))} ({_called('loudspeaker', part)})"


def _called(kind: str, part: Transducer) -> str:
    return part.name or f"{kind} of {' and '.join(part.seats)}"
