"""The [[seats]], [[microphones]] and [[loudspeakers]] tables of a layout."""

from typing import Any, Literal

from pydantic import Field, field_validator

from .names import fold
from .table import Table
from .values import DisplayName, Name, Position, RelayDb, Whole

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
    channel: Whole = Field(ge=0)
    seat: str | tuple[str, ...]
    position: Position

    @property
    def seats(self) -> tuple[str, ...]:
        return (self.seat,) if isinstance(self.seat, str) else self.seat

    @field_validator("seat", mode="before")
    @classmethod
    def _check_seat(cls, seat: Any) -> Any:
        names = seat if isinstance(seat, list | tuple) else [seat]
        if not names or not all(isinstance(name, str) for name in names):
            raise ValueError("must be a seat's name in quotes, or a list of the seats that share it")
        return seat
