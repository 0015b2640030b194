"""What the API takes and gives."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..engine.status import SeatStatus
from ..layout.media import Kind, Role
from ..layout.model import Level
from ..layout.names import quote
from ..layout.values import Name, RelayDb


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
    call: bool | None = Field(
        None, description="True gives the call to these seats, and takes it from others"
    )
    assistant: bool | None = Field(None, description="The same for the voice assistant's uplink")


class Acceptance(Strict):
    """Names the seats to let in, so that one which joined a moment ago is not let in unseen. Null: all."""

    newcomers: Annotated[list[str], Field(max_length=9)] | None = None


class MuteChange(Strict):
    muted: bool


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


@dataclass(frozen=True)
class Outcome:
    """The status after a change, and what the person who made it should know."""

    notes: list[str]
    status: Status


@dataclass(frozen=True)
class SeatPlace:
    name: str
    display_name: str | None
    row: int
    forward_m: float
    left_m: float
    driver: bool


@dataclass(frozen=True)
class Cabin:
    name: str
    seats: list[SeatPlace]
    token_seat: str | None  # the only seat that the caller may change
    simulated: bool


@dataclass(frozen=True)
class Problem:
    error: str


def first_problem(error: ValidationError) -> str:
    problem = error.errors(include_url=False)[0]
    place = ".".join(map(str, problem["loc"]))
    reason = problem["msg"].removeprefix("Value error, ")
    return f"{quote(place)}: {reason}" if place else reason
