"""The tables of a layout."""

from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from . import geometry, media_rules, rules
from .media import MOST_INPUTS, Assistant, Call, MediaInput
from .names import find, fold, resolve
from .separation import Separation
from .table import Table, as_value_error
from .values import Name, Position, RelayDb, Text, Whole
from .vehicle import Vehicle

VERSION = 1
MOST_CHANNELS = 32
PERIOD_RANGE_MS = (2, 8)

Level = Literal["normal", "confidential"]
SII_LIMITS: dict[Level, float] = {"normal": 0.20, "confidential": 0.10}


def _decimation(rate: int) -> int:
    return round(rate / 16_000)


class Audio(Table):
    rate: Literal[16_000, 44_100, 48_000] = 48_000
    capture_channels: Whole = Field(ge=1, le=MOST_CHANNELS)
    playback_channels: Whole = Field(ge=1, le=MOST_CHANNELS)
    microphone_full_scale_db_spl: float | None = Field(default=None, ge=60, le=160)
    capture: Text = "default"
    playback: Text = "default"
    period_frames: Whole = Field(default_factory=lambda audio: 64 * _decimation(audio["rate"]))

    @property
    def decimation(self) -> int:
        """Card frames for each of the engine's samples, which run at or just under 16 kHz."""
        return _decimation(self.rate)

    @model_validator(mode="after")
    def _check_period(self) -> Self:
        shortest_ms, longest_ms = PERIOD_RANGE_MS
        allowed = [
            frames
            for frames in range(0, longest_ms * self.rate // 1000 + 1, self.decimation)
            if 1000 * frames >= shortest_ms * self.rate
        ]
        if self.period_frames not in allowed:
            step = f" and a multiple of {self.decimation}" if self.decimation > 1 else ""
            raise ValueError(
                f"period_frames is {self.period_frames}; at {self.rate} Hz it must be from {allowed[0]} to "
                f"{allowed[-1]} ({shortest_ms} to {longest_ms} ms){step}"
            )
        return self


class Privacy(Table):
    level: Level = "normal"
    masker: Literal["adaptive", "paper", "steady"] = "adaptive"


class Limits(Table):
    passenger_dba: float = Field(default=85.0, ge=50, le=85)
    driver_dba: float = Field(default=80.0, ge=50, le=85)


class Seat(Table):
    name: Name
    zone: Name = Field(default_factory=lambda seat: seat.get("name", ""))
    head: Position
    driver: bool = Field(default_factory=lambda seat: fold(seat.get("name", "")) == "driver")
    private: bool = False
    occupied: bool = True
    relay: bool = True
    relay_db: RelayDb = 0.0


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


class Layout(Table):
    version: Literal[1]
    name: Text
    audio: Audio
    privacy: Privacy = Privacy()
    limits: Limits = Limits()
    separation: Separation = Separation()
    seats: tuple[Seat, ...]
    microphones: tuple[Transducer, ...]
    loudspeakers: tuple[Transducer, ...]
    media: tuple[MediaInput, ...] = Field(default=(), max_length=MOST_INPUTS)
    call: Call | None = None
    assistant: Assistant | None = None
    vehicle: Vehicle | None = None

    @property
    def seat_names(self) -> tuple[str, ...]:
        return tuple(seat.name for seat in self.seats)

    @field_validator("seats")
    @classmethod
    def _respell_zones(cls, seats: tuple[Seat, ...]) -> tuple[Seat, ...]:
        """Each zone keeps its first spelling, so that the rest of the program can compare names with ==."""
        rules.check_seats(seats)
        spellings = [seat.name for seat in seats] + [seat.zone for seat in seats]
        return tuple(seat.model_copy(update={"zone": find(seat.zone, spellings)}) for seat in seats)

    @field_validator("microphones", "loudspeakers")
    @classmethod
    def _respell_seats(cls, parts: tuple[Transducer, ...], info: ValidationInfo) -> tuple[Transducer, ...]:
        if "seats" not in info.data:
            return parts  # the seats' own error is the one to report
        known = [seat.name for seat in info.data["seats"]]
        respelled = []
        for part in parts:
            with as_value_error(f"channel {part.channel} names an "):
                names = tuple(dict.fromkeys(resolve(name, known, "seat") for name in part.seats))
            respelled.append(part.model_copy(update={"seat": names if len(names) > 1 else names[0]}))
        return tuple(respelled)

    @field_validator("media")
    @classmethod
    def _name_media_seats(cls, media: tuple[MediaInput, ...], info: ValidationInfo) -> tuple[MediaInput, ...]:
        if "seats" not in info.data:
            return media
        return tuple(media_rules.with_seat_names(each, info.data["seats"]) for each in media)

    @field_validator("vehicle")
    @classmethod
    def _respell_vehicle_seats(cls, vehicle: Vehicle | None, info: ValidationInfo) -> Vehicle | None:
        if vehicle is None or "seats" not in info.data:
            return vehicle
        known = [seat.name for seat in info.data["seats"]]
        with as_value_error("an occupancy sensor (signals.seat, here or in the map) or a button names an "):
            names = {typed: resolve(typed, known, "seat") for typed in vehicle.seat_references}
        sensors = {names.get(seat, seat): signal for seat, signal in vehicle.signals.seat.items()}
        signals = vehicle.signals.model_copy(update={"seat": sensors})
        buttons = tuple(b.model_copy(update={"seat": b.seat and names[b.seat]}) for b in vehicle.buttons)
        return vehicle.model_copy(update={"signals": signals, "buttons": buttons})

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        rules.check_wiring(self)
        media_rules.check(self)
        geometry.check_positions(self)
        return self
