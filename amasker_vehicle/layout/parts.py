"""The [[seats]], [[microphones]] and [[loudspeakers]] tables of a layout."""

import math
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from .names import fold
from .sounds import DEFAULT_SOUND
from .table import Table
from .values import Band, Decibels, Direction, DisplayName, Hertz, Name, Position, RelayDb, Whole

FURTHEST_TWEETER_M = 0.8  # from low in a door to the foot of its mirror

Facing = Literal["front", "rear", "left", "right"]
_AHEAD: dict[Facing, Position] = {
    "front": (1.0, 0.0, 0.0),
    "rear": (-1.0, 0.0, 0.0),
    "left": (0.0, 1.0, 0.0),
    "right": (0.0, -1.0, 0.0),
}


class Seat(Table):
    name: Name
    display_name: DisplayName | None = None
    zone: Name = Field(default_factory=lambda seat: seat.get("name", ""))
    head: Position
    facing: Facing = "front"
    driver: bool = Field(default_factory=lambda seat: fold(seat.get("name", "")) == "driver")
    private: bool = False
    occupied: bool = True
    relay: bool = True
    relay_db: RelayDb = 0.0
    sound: Name = DEFAULT_SOUND
    bed: bool = False

    @property
    def ahead(self) -> Position:
        """The unit vector along which the occupant looks, in the car's axes."""
        return _AHEAD[self.facing]

    @property
    def left(self) -> Position:
        """The unit vector towards the occupant's own left."""
        x, y, _ = self.ahead
        return -y, x, 0.0


class Transducer(Table):
    name: Name | None = None
    channel: Whole = Field(ge=0)
    seat: str | tuple[str, ...]
    position: Position

    @property
    def seats(self) -> tuple[str, ...]:
        return (self.seat,) if isinstance(self.seat, str) else self.seat

    @property
    def channels(self) -> tuple[int, ...]:
        return (self.channel,)

    @field_validator("seat", mode="before")
    @classmethod
    def _check_seat(cls, seat: Any) -> Any:
        names = seat if isinstance(seat, list | tuple) else [seat]
        if not names or not all(isinstance(name, str) for name in names):
            raise ValueError("must be a seat's name in quotes, or a list of the seats that share it")
        return seat


class Microphone(Transducer):
    gain_db: Decibels = Field(default=0.0, ge=-20, le=20)  # over that of an input with the card's full scale

    @property
    def gain(self) -> float:
        return 10 ** (self.gain_db / 20)


class Tweeter(Table):
    """What it leaves out is its woofer's."""

    channel: Whole | None = Field(default=None, ge=0)
    position: Position | None = None
    aim: Direction | None = None
    crossover_hz: Hertz = Field(default=3000.0, ge=500, le=6000)


@dataclass(frozen=True)
class Driver:
    """One cone or dome. An edge of its band is None where the layout does not give it."""

    channel: int
    position: Position
    aim: Position | None
    low_hz: float | None
    high_hz: float | None


class Loudspeaker(Transducer):
    """With its tweeter it is one source: both get the same feed, and their paths are measured together."""

    aim: Direction | None = None  # it faces its seats' heads by default
    band_hz: Band | None = None
    tweeter: Tweeter | None = None

    @property
    def drivers(self) -> tuple[Driver, ...]:
        low_hz, high_hz = self.band_hz or (None, None)
        if not (tweeter := self.tweeter):
            return (Driver(self.channel, self.position, self.aim, low_hz, high_hz),)
        channel = self.channel if tweeter.channel is None else tweeter.channel
        position, aim = tweeter.position or self.position, tweeter.aim or self.aim
        return (
            Driver(self.channel, self.position, self.aim, low_hz, tweeter.crossover_hz),
            Driver(channel, position, aim, tweeter.crossover_hz, high_hz),
        )

    @property
    def channels(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(driver.channel for driver in self.drivers))

    @model_validator(mode="after")
    def _check_tweeter(self) -> Self:
        if (gap_m := math.dist(self.position, self.drivers[-1].position)) > FURTHEST_TWEETER_M:
            raise ValueError(
                f"the tweeter is {gap_m:.2f} m from its woofer, and may be {FURTHEST_TWEETER_M} m at most; "
                "its position is in the car's axes, like any other"
            )
        if (
            self.tweeter
            and self.band_hz
            and not self.band_hz[0] < self.tweeter.crossover_hz < self.band_hz[1]
        ):
            raise ValueError(
                f"tweeter.crossover_hz is {self.tweeter.crossover_hz:g}, and must lie inside band_hz, "
                "which is the band of the woofer and the tweeter together"
            )
        return self
