"""What the media inputs and the uplinks must satisfy. Each check raises ValueError."""

from collections.abc import Mapping, Sequence

from .audio import Audio
from .media import MediaInput, Port
from .names import fold, members
from .parts import Seat, Transducer
from .table import as_value_error


def with_seat_names(media: MediaInput, seats: Sequence[Seat]) -> MediaInput:
    """Zones become their seats. With none given, prompts are for the driver and the rest for everybody."""
    with as_value_error(f"{media.name!r} names an "):
        named = members(media.seats, {seat.name: seat.zone for seat in seats})
    usual = tuple(seat.name for seat in seats if seat.driver or media.role != "navigation")
    return media.model_copy(update={"seats": named or usual})


def check_media(inputs: Sequence[MediaInput], loudspeakers: Sequence[Transducer]) -> None:
    names = [fold(media.name) for media in inputs]
    fitted = [loudspeaker.channel for loudspeaker in loudspeakers]
    for media in inputs:
        if names.count(fold(media.name)) > 1:
            raise ValueError(f"media: two inputs are named {media.name!r}; give each its own name")
        if unknown := set(media.loudspeakers) - set(fitted):
            raise ValueError(
                f"media.{media.name}.loudspeakers: no loudspeaker is on channel {min(unknown)}; "
                f"choose from {', '.join(map(str, fitted))}"
            )


def check_inputs(ports: Mapping[str, Port], audio: Audio, microphones: Sequence[Transducer]) -> None:
    _check_ports(audio, ports, "capture", "a microphone", microphones)


def check_uplinks(ports: Mapping[str, Port], audio: Audio, loudspeakers: Sequence[Transducer]) -> None:
    by_key = {f"{name}.uplink": port for name, port in ports.items()}
    _check_ports(audio, by_key, "playback", "a loudspeaker", loudspeakers)


def _check_ports(
    audio: Audio, ports: Mapping[str, Port], side: str, kind: str, parts: Sequence[Transducer]
) -> None:
    """A channel has one use: a far end that was also music would play to the whole cabin."""
    count = getattr(audio, f"{side}_channels")
    users: dict[tuple[str | None, int], str] = {
        (None, channel): kind for part in parts for channel in part.channels
    }
    for key, port in ports.items():
        if port.pcm == getattr(audio, side):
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
