"""What the API takes and gives."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..engine.status import Coded, SeatStatus
from ..layout.media import Kind, Role
from ..layout.model import Level
from ..layout.names import quote
from ..layout.values import Name, RelayDb
from .notices import coded


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class SeatChange(Strict):
    """Switches that are left out or null keep their setting."""

    private: bool | None = None
    focus: bool | None = None
    level: Level | None = None
    occupied: bool | None = None
    zone: Name | None = None
    relay: bool | None = None
    relay_db: RelayDb | None = None
    sound: Name | None = Field(None, description="What this seat's masker sounds like; /v1/cabin lists them")
    bed: bool | None = Field(None, description="True keeps that masker playing while nobody speaks")
    call: bool | None = Field(
        None, description="True gives the call to these seats, and takes it from others"
    )
    assistant: bool | None = Field(None, description="The same for the voice assistant's uplink")


class Newcomers(Strict):
    """Names the seats, so that one which joined a moment ago is not let in unseen. Null: all."""

    newcomers: Annotated[list[str], Field(max_length=9)] | None = None


class MuteChange(Strict):
    muted: bool


class IntercomHold(Strict):
    held: bool
    press: int | None = Field(None, description="New for each press, so that no late renewal reopens it")


class Conditions(BaseModel):
    """The query of a change."""

    deadline_s: float | None = Field(
        None, allow_inf_nan=False, description="Do nothing once the status's clock_s is past this"
    )
    may_expose: list[str] | None = Field(
        None, description="Do nothing that exposes a private seat but these. An empty value stands for none"
    )


@dataclass(frozen=True)
class Health:
    not_playing: str | None  # why no sound leaves the service
    load: float  # the mean share of a period that its answer took, over the last second
    peak_load: float
    periods: int
    xruns: int
    limiter_db: float
    echo_removed_db: float | None
    can: dict[str, Any] | None  # the source, its problem, and each signal's freshness
    shed: str = "nothing"  # the work that is left out because the computer is too slow


@dataclass(frozen=True)
class MediaStatus:
    kind: Kind
    role: Role
    seats: tuple[str, ...]
    playing: bool
    ducked_at: tuple[str, ...]
    problem: str | None


@dataclass(frozen=True)
class UplinkStatus:
    open: bool
    seats: tuple[str, ...]  # whose speech it carries
    problem: str | None


@dataclass(frozen=True)
class CalibrationStatus:
    """What an older file does not say is null."""

    checksum: str | None = None
    made: str | None = None
    release: str | None = None
    vehicle: str | None = None


@dataclass(frozen=True)
class Status:
    seats: dict[str, SeatStatus]
    muted: bool
    warnings: list[str]
    vehicle: dict[str, Any]
    health: Health
    media: dict[str, MediaStatus] = field(default_factory=dict)
    uplinks: dict[str, UplinkStatus] = field(default_factory=dict)
    release: str | None = None
    calibration: CalibrationStatus = CalibrationStatus()
    clock_s: float | None = None  # on which a request's deadline is given
    coded_warnings: list[Coded] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "coded_warnings", list(map(coded, self.warnings)))


@dataclass(frozen=True)
class Outcome:
    """The status after a change, and what the person who made it should know."""

    notes: list[str]
    status: Status
    coded_notes: list[Coded] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "coded_notes", list(map(coded, self.notes)))


@dataclass(frozen=True)
class SeatPlace:
    name: str
    display_name: str | None
    row: int
    forward_m: float
    left_m: float
    driver: bool


@dataclass(frozen=True)
class Choice:
    name: str
    display_name: str | None


@dataclass(frozen=True)
class SeatingPlan:
    name: str
    seats: list[SeatPlace]
    token_seat: str | None  # the only seat that the caller may change
    simulated: bool
    presets: list[Choice]
    sounds: list[Choice]


@dataclass(frozen=True)
class Refusals:
    """Why the caller would be refused each of these now. What it may do is null."""

    other_seats: Coded | None = None
    presets: Coded | None = None  # and reset
    empty: Coded | None = None
    mute: Coded | None = None
    call: Coded | None = None
    assistant: Coded | None = None
    zones: dict[str, Coded] = field(default_factory=dict)  # those that its seat may not move into


@dataclass(frozen=True)
class Problem:
    error: str
    code: str
    parameters: dict[str, Any]

    @classmethod
    def of(cls, text: str) -> Self:
        why = coded(text)
        return cls(why.text, why.code, why.parameters)


def first_problem(error: ValidationError) -> str:
    problem = error.errors(include_url=False)[0]
    place = ".".join(map(str, problem["loc"]))
    reason = problem["msg"].removeprefix("Value error, ")
    return f"{quote(place)}: {reason}" if place else reason
