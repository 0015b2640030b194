"""The part of a layout that a calibration depends on, and what differs between two of them."""

import math
from collections.abc import Iterator
from typing import Self

from pydantic import BaseModel

from ..layout.model import Layout
from ..layout.names import quote
from ..layout.parts import Facing
from ..layout.values import Position

# So little is a better reading of the tape measure, and no part that has moved.
CORRECTION_M = 0.02


class _Card(BaseModel):
    rate: int
    period_frames: int
    capture_channels: int
    playback_channels: int


class _Seat(BaseModel):
    head: Position
    facing: Facing = "front"


class _Part(BaseModel):
    channel: int
    position: Position


class _Microphone(_Part):
    gain_db: float = 0.0


class _Tweeter(BaseModel):
    channel: int | None
    position: Position | None
    aim: Position | None
    crossover_hz: float


class _Loudspeaker(_Part):
    aim: Position | None = None  # only estimated ears depend on it
    tweeter: _Tweeter | None = None

    @property
    def treble(self) -> _Part:
        """Where its highest band comes from."""
        channel, position = (self.tweeter.channel, self.tweeter.position) if self.tweeter else (None, None)
        return _Part(channel=self.channel if channel is None else channel, position=position or self.position)


class Hardware(BaseModel):
    """Zones, names, switches, levels and the vehicle are left out: the acoustics do not depend on them."""

    audio: _Card
    seats: list[_Seat]
    microphones: list[_Microphone]
    loudspeakers: list[_Loudspeaker]

    @classmethod
    def of(cls, layout: Layout) -> Self:
        return cls.model_validate(layout, from_attributes=True)

    def changes(self, layout: Layout) -> Iterator[str]:
        """What makes the layout's hardware another than this."""
        now = Hardware.of(layout)
        for (key, old), (_, new) in zip(self.audio, now.audio, strict=True):
            if old != new:
                yield f"audio.{key} was {quote(old)} and is now {new}"
        for table in ("seats", "microphones", "loudspeakers"):
            olds, news = getattr(self, table), getattr(now, table)
            if len(olds) != len(news):
                yield f"there were {len(olds)} {table} and are now {len(news)}"
            elif table == "seats":
                for name, old, new in zip(layout.seat_names, olds, news, strict=True):
                    if old.facing != new.facing:
                        yield f"seat {name} faced the {old.facing} and now faces the {new.facing}"
                    yield from _moved(f"the head of seat {name}", old.head, new.head)
            else:
                for old, new in zip(olds, news, strict=True):
                    yield from _part_changes(table.removesuffix("s"), old, new)


def _part_changes(kind: str, old: _Part, new: _Part) -> Iterator[str]:
    name = f"the {kind} on channel {new.channel}"
    if old.channel != new.channel:
        yield f"{name} was on channel {quote(old.channel)}"
        return
    yield from _moved(name, old.position, new.position)
    match old, new:
        case _Microphone(gain_db=old_db), _Microphone(gain_db=new_db) if old_db != new_db:
            yield f"{name} had gain_db = {old_db:g} and now has {new_db:g}"
        case _Loudspeaker() as before, _Loudspeaker() as now if before.tweeter or now.tweeter:
            yield from _part_changes("tweeter", before.treble, now.treble)


def _moved(name: str, old: Position, new: Position) -> Iterator[str]:
    if round(math.dist(old, new), 6) > CORRECTION_M:
        yield f"{name} was at {list(old)} and is now at {list(new)}"
