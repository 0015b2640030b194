"""What `design` is given: a layout whose microphones and loudspeakers are only places where one may go."""

import copy
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, get_args

import tomlkit
from pydantic import ValidationError

from ...errors import InputError
from ...layout.audio import MOST_CHANNELS, Audio
from ...layout.drafts import Add, Draft, Parts, Set, Tables
from ...layout.load import validate_layout
from ...layout.media import Assistant, Call, MediaInput, Port, input_ports, uplink_ports
from ...layout.messages import describe_failure
from ...layout.model import Layout, Seat, Transducer
from ...layout.names import find
from ...layout.table import Table
from .places import Mount, usual_places

_USUAL: dict[Parts, tuple[Mount, ...]] = {"microphones": ("roof",), "loudspeakers": ("headrest", "door")}
_SAME_PLACE_M = 0.1


@dataclass(frozen=True)
class Place:
    table: Parts
    part: Transducer  # its channels are only its numbers among the places
    to_head_m: float = field(compare=False)

    def __str__(self) -> str:
        kind, seats = self.table.removesuffix("s"), " and ".join(self.part.seats)
        return self.part.name or f"{kind} for {seats} at {list(self.part.position)}"


class _Frame(Table):
    """The tables that must be read before there are any parts."""

    audio: Audio
    seats: tuple[Seat, ...]
    media: tuple[MediaInput, ...] = ()
    call: Call | None = None
    assistant: Assistant | None = None


@dataclass(frozen=True)
class Brief:
    draft: Draft  # with no parts
    seats: tuple[str, ...]
    places: list[Place]
    channels: dict[Parts, list[int]]  # those of the card that nothing else uses

    def fits(self, chosen: Collection[Place]) -> bool:
        """Every seat has each kind of part, and the card has the channels."""
        for table, channels in self.channels.items():
            parts = [place.part for place in chosen if place.table == table]
            served = {seat for part in parts for seat in part.seats}
            if len(served) < len(self.seats) or sum(len(part.channels) for part in parts) > len(channels):
                return False
        return True

    def edits(self, chosen: Collection[Place]) -> list[Add]:
        """Channels are given out in the order of the places."""
        free = {table: iter(channels) for table, channels in self.channels.items()}
        parts = [(place.table, _tables(place.part)) for place in self.places if place in chosen]
        return [Add(table, _numbered(part, free[table])) for table, part in parts]

    def layout(self, chosen: Collection[Place]) -> Layout:
        return self.draft.layout(self.edits(chosen))

    def with_every_channel(self) -> "Brief":
        """For asking what a part would buy that the card has no room for."""
        keys: dict[Parts, str] = {"microphones": "capture_channels", "loudspeakers": "playback_channels"}
        audio = _frame(self.draft).audio
        channels = {
            t: [*self.channels[t], *range(getattr(audio, key), MOST_CHANNELS)] for t, key in keys.items()
        }
        text = self.draft.edited([Set("audio", key, MOST_CHANNELS) for key in keys.values()])
        return replace(self, draft=replace(self.draft, text=text), channels=channels)


def read_brief(draft: Draft, add_usual: bool = False) -> Brief:
    """The usual places stand in for a kind of part that has none."""
    frame, document = _frame(draft), tomlkit.parse(draft.text)
    if named := next((media.name for media in frame.media if media.loudspeakers), None):
        raise InputError(
            f"{draft.label}: media.{named}.loudspeakers names channels that are yet to be chosen"
        )
    listed: dict[Parts, Any] = {}
    for table in get_args(Parts):
        key = find(table, draft.tables) or table
        listed[table] = copy.deepcopy(draft.tables.get(key, []))
        document.pop(key, None)
    seats = [seat.model_dump(include={"name", "head", "driver"}) for seat in frame.seats]
    usual = {table: _usual(frame, table) for table in listed}
    everywhere = _everywhere(draft, seats, {table: listed[table] or usual[table] for table in listed})
    if add_usual:
        for table in listed:
            parts = getattr(everywhere, table)
            free = [new for new in usual[table] if all(_apart(new, part) for part in parts)]
            listed[table] = [*map(_tables, parts), *free]
        everywhere = _everywhere(draft, seats, listed)
    heads = {seat.name: seat.head for seat in everywhere.seats}
    places = [
        Place(table, part, max(math.dist(part.position, heads[seat]) for seat in part.seats))
        for table in listed
        for part in getattr(everywhere, table)
    ]
    return Brief(
        replace(draft, text=document.as_string()), everywhere.seat_names, places, _free_channels(frame)
    )


def _frame(draft: Draft) -> _Frame:
    tables = {key: value for key, value in draft.tables.items() if find(key, _Frame.model_fields)}
    try:
        return _Frame.model_validate(tables, context={"folder": draft.folder})
    except ValidationError as failure:
        raise InputError(f"{draft.label}: {describe_failure(failure, tables)}") from None


def _usual(frame: _Frame, table: Parts) -> list[Tables]:
    return [
        p for seat in frame.seats for mount in _USUAL[table] for p in usual_places(seat, frame.seats, mount)
    ]


def _apart(place: Tables, part: Transducer) -> bool:
    return math.dist(place["position"], part.position) > _SAME_PLACE_M


def _everywhere(draft: Draft, seats: list[Tables], places: dict[Parts, Any]) -> Layout:
    """A layout with a part in every place, so that the places are checked as parts are."""
    tables: Tables = {"version": 1, "name": "places", "seats": seats}
    tables["audio"] = {"capture_channels": MOST_CHANNELS, "playback_channels": MOST_CHANNELS}
    for table, parts in places.items():
        numbers = count()
        tables[table] = [_numbered(part, numbers) for part in parts] if isinstance(parts, list) else parts
        if next(numbers) > MOST_CHANNELS:
            raise InputError(
                f"{draft.label}: the places for {table} need over {MOST_CHANNELS} channels in all"
            )
    return validate_layout(tables, f"{draft.label} (with its places as channels 0, 1, 2...)", draft.folder)


def _tables(part: Transducer) -> Tables:
    return part.model_dump(mode="json", exclude_unset=True, exclude_none=True)


def _numbered(part: Any, channels: Iterator[int]) -> Any:
    """A tweeter that has a channel of its own gets the next. What is no table is left for the validation."""
    if not isinstance(part, dict):
        return part
    numbered = {"channel": next(channels)} | {k: v for k, v in part.items() if not find(k, ["channel"])}
    key = find("tweeter", part) or ""
    if isinstance(tweeter := part.get(key), dict) and find("channel", tweeter):
        numbered[key] = _numbered(tweeter, channels)
    return numbered


def _free_channels(frame: _Frame) -> dict[Parts, list[int]]:
    def free(count: int, ports: dict[str, Port]) -> list[int]:
        taken = {channel for port in ports.values() if not port.pcm for channel in port.channels}
        return [channel for channel in range(count) if channel not in taken]

    return {
        "microphones": free(frame.audio.capture_channels, input_ports(frame.media, frame.call)),
        "loudspeakers": free(frame.audio.playback_channels, uplink_ports(frame.call, frame.assistant)),
    }
