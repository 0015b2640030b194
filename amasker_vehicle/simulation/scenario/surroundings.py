"""A scenario's cabin, and its weather, window and partition over the ride."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Annotated, Self

from pydantic import Field, model_validator

from ...engine.controls import VehicleState
from ...errors import InputError
from ...layout.model import Layout
from ...layout.table import Table
from ..car import SimulatedCar
from ..interior import HEAD_CLEARANCE_M, PARTITION_DB, Interior, Partition
from ..ride import Event
from ..user_files import Number
from ..weather import Weather
from .steps import Steps
from .tables import Seconds

Share = Annotated[Number, Field(ge=0, le=1)]


class CabinTable(Table):
    reverberation: Number = Field(1.0, ge=0.5, le=2)
    direct_db: Number = Field(0.0, ge=-20, le=0)
    partition_x_m: Number | None = None
    partition_db: Number = Field(PARTITION_DB, ge=1, le=40)

    @model_validator(mode="after")
    def _check_partition(self) -> Self:
        if "partition_db" in self.model_fields_set and self.partition_x_m is None:
            raise ValueError("partition_db needs partition_x_m, which says where the partition stands")
        return self


class ConditionsTable(Table):
    """Whatever is left out stays as it was."""

    at_s: Seconds = 0.0
    rain: Share | None = None
    gusts: Share | None = None
    rough: Share | None = None
    window_open: Share | None = None
    partition_open: Share | None = None

    @property
    def changes(self) -> dict[str, float]:
        return self.model_dump(exclude={"at_s"}, exclude_none=True)

    @model_validator(mode="after")
    def _check_changes(self) -> Self:
        if not self.changes:
            raise ValueError(
                "it changes nothing; give one of rain, gusts, rough, window_open, partition_open"
            )
        return self


@dataclass(frozen=True)
class _Conditions:
    rain: float = 0.0
    gusts: float = 0.0
    rough: float = 0.0
    window_open: float = 0.0
    partition_open: float | None = None

    def __call__(self, car: SimulatedCar) -> None:
        car.weather = Weather(self.rain, self.gusts, self.rough)
        car.window_open, car.partition_open = self.window_open, self.partition_open


def plan_interior(layout: Layout, table: CabinTable) -> Interior:
    if (x_m := table.partition_x_m) is None:
        return Interior(table.reverberation, table.direct_db)
    heads_m = sorted({seat.head[0] for seat in layout.seats})
    if not heads_m[0] < x_m < heads_m[-1] or min(abs(x_m - head_m) for head_m in heads_m) < HEAD_CLEARANCE_M:
        raise InputError(
            f"cabin.partition_x_m is {x_m:g}, but must be between two rows and at least {HEAD_CLEARANCE_M} m "
            f"from every head; the heads are at x = {', '.join(f'{head_m:g}' for head_m in heads_m)}"
        )
    return Interior(table.reverberation, table.direct_db, Partition(x_m, table.partition_db))


def plan_conditions(
    interior: Interior, tables: Sequence[ConditionsTable], told: Steps[VehicleState]
) -> list[Event]:
    """Any door, window or sunroof that the CAN log has open lets the wind in too."""
    for index, table in enumerate(tables):
        if table.partition_open is not None and not interior.partition:
            raise InputError(f"conditions.{index}.partition_open needs a partition; give cabin.partition_x_m")
    given, met = Steps([0.0], [_Conditions()]), Steps[_Conditions]()
    for table in sorted(tables, key=attrgetter("at_s")):
        given.add(table.at_s, replace(given.values[-1], **table.changes))
    for time_s in sorted({*given.times_s, *told.times_s}):
        opened = any(told.at(time_s).openings.values())
        met.add(time_s, replace(given.at(time_s), window_open=1.0) if opened else given.at(time_s))
    return list(zip(met.times_s, met.values, strict=True))
