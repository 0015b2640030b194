"""The tables of a scenario."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from ...layout.model import Level
from ...layout.table import Table
from ...layout.values import Name, RelayDb, Text
from ..user_files import FileName, Names, Number
from .noises import Noise
from .people import MoveTable, Postures
from .surroundings import CabinTable, ConditionsTable
from .tables import LONGEST_RIDE_S, Lasting, Seconds

FASTEST_KPH = 200
MOST_TABLES = 200
MOST_SOUNDS = 20  # of each kind
MUSIC_DBA, PROMPT_DBA = 65.0, 68.0  # at the ears
USUAL_KPH = 50.0
SEAT_SWITCHES = ("private", "focus", "level", "occupied", "zone", "relay", "relay_db")

Kph = Annotated[Number, Field(ge=0, le=FASTEST_KPH)]


class Talk(Lasting):
    """These seats speak in turn."""

    seats: Names = Field(min_length=1, max_length=20)
    from_s: Seconds = 1.5
    level_dba: Number | None = Field(None, ge=40, le=90)  # at 1 m
    turn_s: Number = Field(8.0, ge=0.5, le=30)
    pause_s: Number | None = Field(None, ge=0, le=60)
    spread_db: Number = Field(0.0, ge=0, le=20)  # between the softest and the loudest turn


class Music(Lasting):
    file: FileName | None = None
    from_s: Seconds = 0.0
    until_s: Seconds = LONGEST_RIDE_S
    level_dba: Number = Field(MUSIC_DBA, ge=30, le=90)
    input: Name | None = None


class Prompt(Table):
    file: FileName | None = None
    at_s: Seconds
    level_dba: Number = Field(PROMPT_DBA, ge=30, le=90)
    input: Name | None = None


class Call(Lasting):
    """These seats have the call, and the far end talks."""

    seats: Names = Field(min_length=1, max_length=20)
    file: FileName | None = None
    from_s: Seconds = 0.0
    until_s: Seconds = LONGEST_RIDE_S


class Speed(Table):
    at_s: Seconds
    kph: Kph


class Switch(Table):
    """What the control commands can do. Whatever is left out keeps its setting."""

    at_s: Seconds = 0.0
    preset: Name | None = None
    mute: bool | None = None
    seats: Names = Field((), max_length=20)
    private: bool | None = None
    focus: bool | None = None
    level: Level | None = None
    occupied: bool | None = None
    zone: Name | None = None
    relay: bool | None = None
    relay_db: RelayDb | None = None
    accept: bool = False

    @model_validator(mode="after")
    def _check_seats(self) -> Self:
        for_seats = [
            *self.model_dump(include=set(SEAT_SWITCHES), exclude_none=True),
            *["accept"] * self.accept,
        ]
        if for_seats and not self.seats:
            raise ValueError(f"{for_seats[0]} is a seat's switch, so `seats` must name a seat or a zone")
        if not for_seats and (self.seats or (self.preset, self.mute) == (None, None)):
            choices = ", ".join([*SEAT_SWITCHES, "accept", *(() if self.seats else ("preset", "mute"))])
            raise ValueError(
                f"it changes nothing{' at these seats' * bool(self.seats)}; give one of {choices}"
            )
        return self


class Scenario(Table):
    version: Literal[1]
    name: Text | None = None
    seconds: Number | None = Field(None, ge=2, le=LONGEST_RIDE_S)
    speed_kph: Kph | None = None
    speed: tuple[Speed, ...] = Field((), max_length=1000)
    can_log: FileName | None = None
    postures: Postures = "upright"
    cabin: CabinTable = CabinTable()
    talk: tuple[Talk, ...] = Field(min_length=1, max_length=MOST_TABLES)
    switches: tuple[Switch, ...] = Field((), max_length=MOST_TABLES)
    music: tuple[Music, ...] = Field((), max_length=MOST_SOUNDS)
    prompts: tuple[Prompt, ...] = Field((), max_length=MOST_SOUNDS)
    calls: tuple[Call, ...] = Field((), max_length=MOST_SOUNDS)
    moves: tuple[MoveTable, ...] = Field((), max_length=MOST_TABLES)
    conditions: tuple[ConditionsTable, ...] = Field((), max_length=MOST_TABLES)
    noises: tuple[Noise, ...] = Field((), max_length=MOST_SOUNDS)

    def starts_s(self) -> dict[str, float]:
        """When each table but the talk takes effect, by its key."""
        timed = {"switches": "at_s", "music": "from_s", "prompts": "at_s", "calls": "from_s"}
        timed |= {"moves": "at_s", "conditions": "at_s", "noises": "from_s"}
        return {
            f"{kind}.{index}.{key}": getattr(table, key)
            for kind, key in timed.items()
            for index, table in enumerate(getattr(self, kind))
        }

    @field_validator("calls")
    @classmethod
    def _check_one_line(cls, calls: tuple[Call, ...]) -> tuple[Call, ...]:
        for earlier, later in pairwise(calls):
            if later.from_s < earlier.until_s:
                raise ValueError(
                    f"from_s = {later.from_s:g} is before the last call's until_s = {earlier.until_s:g}; "
                    "the car has one line, so calls follow each other"
                )
        return calls

    @field_validator("speed")
    @classmethod
    def _check_order(cls, points: tuple[Speed, ...]) -> tuple[Speed, ...]:
        for earlier, later in pairwise(points):
            if later.at_s <= earlier.at_s:
                raise ValueError(f"at_s = {later.at_s:g} follows at_s = {earlier.at_s:g}; times must rise")
        return points

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        given = [key for key in ("speed_kph", "speed", "can_log") if getattr(self, key) not in (None, ())]
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} each set the speed; keep one of them")
        for index, talk in enumerate(self.talk):
            if self.seconds and talk.until_s > self.seconds:
                raise ValueError(
                    f"talk.{index}.until_s is {talk.until_s:g}, "
                    f"but must be at most seconds = {self.seconds:g}"
                )
        return self
