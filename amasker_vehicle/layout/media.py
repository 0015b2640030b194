"""The [[media]], [call] and [assistant] tables of a layout."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from .table import Table
from .values import Decibels, Name, Text, Whole, listed

MOST_INPUTS = 6
MOST_PCM_CHANNELS = 8

Kind = Literal["mixed", "reference"]
Role = Literal["media", "navigation", "safety"]


Channels = Annotated[tuple[Annotated[Whole, Field(ge=0)], ...], BeforeValidator(listed)]


class Port(Table):
    """Channels of the card, or of another ALSA PCM."""

    pcm: Text | None = None
    channels: Channels = Field(default_factory=lambda port: (0,) if port.get("pcm") else ())

    @model_validator(mode="after")
    def _check_channels(self) -> Self:
        if not self.channels:
            raise ValueError("give `channels` of the card, or a `pcm` with the name of another ALSA PCM")
        if len(self.channels) > 2 or len(set(self.channels)) < len(self.channels):
            raise ValueError(f"channels is {list(self.channels)}; give one, or two different ones")
        if self.pcm and max(self.channels) >= MOST_PCM_CHANNELS:
            raise ValueError(
                f"channels is {list(self.channels)}; a PCM's run from 0 to {MOST_PCM_CHANNELS - 1}"
            )
        return self


class MediaInput(Port):
    channels: Channels = Field(default_factory=lambda port: (0, 1) if port.get("pcm") else ())
    name: Name
    role: Role = "media"
    kind: Kind = Field(
        default_factory=lambda media: "reference" if media.get("role") == "safety" else "mixed"
    )
    seats: Annotated[tuple[str, ...], BeforeValidator(listed)] = ()
    loudspeakers: Channels = ()
    gain_db: Decibels = Field(default=0.0, ge=-60, le=12)
    silence_dbfs: Decibels = Field(default=-60.0, ge=-90, le=-20)

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if self.role == "safety" and self.kind == "mixed":
            raise ValueError(
                'a safety sound must not depend on this service, so its kind must be "reference"; '
                "let the head unit play it"
            )
        if self.kind == "reference" and (self.loudspeakers or self.gain_db):
            raise ValueError("the service does not play a reference, so it takes no loudspeakers or gain_db")
        return self


class Call(Table):
    far_end: Port
    uplink: Port


class Assistant(Table):
    uplink: Port


def input_ports(media: Sequence[MediaInput], call: Call | None) -> dict[str, Port]:
    """By their keys in the layout: the media, and then the far end."""
    ports: dict[str, Port] = {f"media.{each.name}": each for each in media}
    return ports | ({"call.far_end": call.far_end} if call else {})


def uplink_ports(call: Call | None, assistant: Assistant | None) -> dict[str, Port]:
    """By the switch that opens each."""
    return {name: table.uplink for name, table in {"call": call, "assistant": assistant}.items() if table}
