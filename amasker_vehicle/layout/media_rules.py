"""What the media inputs and the uplinks must satisfy. Each check raises ValueError."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from .media import MediaInput, Port
from .names import fold, resolve
from .ports import inputs, uplinks
from .table import as_value_error

if TYPE_CHECKING:
    from .model import Layout, Seat


def with_seat_names(media: MediaInput, seats: Sequence[Seat]) -> MediaInput:
    """Zones become their seats. With none given, prompts are for the driver and the rest for everybody."""
    known = [seat.name for seat in seats] + [seat.zone for seat in seats]
    with as_value_error(f"{media.name!r} names an "):
        named = {resolve(name, known, "seat or zone") for name in media.seats}
    chosen = [
        seat.name
        for seat in seats
        if ({seat.name, seat.zone} & named if named else seat.driver or media.role != "navigation")
    ]
    return media.model_copy(update={"seats": tuple(chosen)})


def check(layout: Layout) -> None:
    names = [fold(media.name) for media in layout.media]
    fitted = [loudspeaker.channel for loudspeaker in layout.loudspeakers]
    for media in layout.media:
        if names.count(fold(media.name)) > 1:
            raise ValueError(f"media: two inputs are named {media.name!r}; give each its own name")
        if unknown := set(media.loudspeakers) - set(fitted):
            raise ValueError(
                f"media.{media.name}.loudspeakers: no loudspeaker is on channel {min(unknown)}; "
                f"choose from {', '.join(map(str, fitted))}"
            )
    _check_ports(layout, inputs(layout), "capture", "a microphone", [m.channel for m in layout.microphones])
    outputs = {f"{name}.uplink": port for name, port in uplinks(layout).items()}
    _check_ports(layout, outputs, "playback", "a loudspeaker", fitted)


def _check_ports(layout: Layout, ports: Mapping[str, Port], side: str, part: str, taken: list[int]) -> None:
    """A channel has one use: a far end that was also music would play to the whole cabin."""
    count = getattr(layout.audio, f"{side}_channels")
    users: dict[tuple[str | None, int], str] = {(None, channel): part for channel in taken}
    for key, port in ports.items():
        if port.pcm == getattr(layout.audio, side):
            raise ValueError(
                f"{key}: pcm is {port.pcm!r}, which is audio.{side}; for channels of the card, leave pcm out"
            )
        for channel in port.channels:
            if channel >= count and not port.pcm:
                raise ValueError(
                    f"{key}: channel {channel} is out of range; audio.{side}_channels is {count}, "
                    f"so channels run from 0 to {count - 1}"
                )
            if user := users.get((port.pcm, channel)):
                where = f" of {port.pcm!r}" if port.pcm else ""
                raise ValueError(f"{key}: {side} channel {channel}{where} is already used by {user}")
            users[port.pcm, channel] = key
