"""Where each listener's ears may be: in any ordinary posture, unless the car has just reported the head."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...hearing.coverage import SeatCover
from ...hearing.postures import TRACKING_ERROR_DEG, TRACKING_ERROR_M
from ...job import Job
from .. import margins
from ..cabin_model import CabinModel
from ..controls import VehicleState
from ..stage import JOB_LOST_S, Stage
from ..state import State
from .worst_posture import WorstPosture

ERRORS = np.array([*[TRACKING_ERROR_M] * 3, TRACKING_ERROR_DEG, TRACKING_ERROR_M])
WITH_NEIGHBOURS = 1.3  # their maskers add to an ear that has leaned away from its own, and little to its cap
OUTDATED = 3.0  # times the tracking error: a plan for a head that has moved further is dropped at once


class Sighting(NamedTuple):
    """What the car reports of a seat. Whatever it does not is NaN."""

    x_m: float
    y_m: float
    z_m: float
    yaw_deg: float
    slide_m: float

    def distance(self, other: "Sighting") -> float:
        """In tracking errors."""
        if not np.array_equal(np.isnan(self), np.isnan(other)):
            return np.inf
        moves = np.nan_to_num(np.subtract(self, other))
        moves[3] = (moves[3] + 180) % 360 - 180
        return float(np.linalg.norm(moves / ERRORS))


UNSEEN = Sighting(*[np.nan] * 5)


@dataclass(frozen=True)
class Tracked:
    """What its job returns."""

    seat: int
    sighting: Sighting
    cover: SeatCover


class Listeners(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._model, self._inputs = state.listeners, model, state.inputs
        self._seen, self._planned = [UNSEEN] * model.seats, [UNSEEN] * model.seats
        self._vehicle: VehicleState | None = None
        self._asked_s, self._worst = JOB_LOST_S, WorstPosture(model, state)
        for seat, cover in enumerate(model.ordinary_covers):
            self._publish(seat, UNSEEN, cover)

    def step(self) -> Job | None:
        self._worst.step()
        if (vehicle := self._inputs.controls.vehicle) is not self._vehicle:
            self._vehicle = vehicle
            self._seen = [_sighting(vehicle, name) for name in self._model.layout.seat_names]
            for seat, planned in enumerate(self._planned):
                if planned is not UNSEEN and planned.distance(self._seen[seat]) > OUTDATED:
                    self._publish(seat, UNSEEN, self._model.ordinary_covers[seat])
        self._asked_s += self._model.timing.step_s
        if self._asked_s < JOB_LOST_S or self._seen == self._planned:
            return None
        moves = list(map(Sighting.distance, self._seen, self._planned))
        if max(moves) < 0.5:
            return None
        self._asked_s, seat = 0.0, moves.index(max(moves))
        return partial(_plan, self._model, seat, self._seen[seat])

    def adopt(self, result: object) -> None:
        if isinstance(result, Tracked):
            self._asked_s = JOB_LOST_S
            if result.sighting.distance(self._seen[result.seat]) <= OUTDATED:
                self._publish(result.seat, result.sighting, result.cover)

    def _publish(self, seat: int, sighting: Sighting, cover: SeatCover) -> None:
        out, model, ears = self.out, self._model, slice(2 * seat, 2 * seat + 2)
        out.to_ear[:, ears], out.shares[:, ears], out.drives[:, ears] = cover.loudspeakers
        self._worst.take(seat, cover)
        out.upright[ears] = cover.upright_levels.sum(0)
        out.safety_factors[:, ears] = safety = cover.loudest * model.path_margins[ears]
        self._planned[seat], out.revision = sighting, out.revision + 1
        caps_pa2 = margins.LIMITER_HEADROOM * model.caps_pa2[ears]
        out.over_upright[ears] = (cover.upright_levels * cover.loudest).sum(0) / out.upright[ears]
        out.masker_caps_pa2[ears] = WITH_NEIGHBOURS * caps_pa2 / (cover.upright_levels * safety).sum(0)
        out.upright_caps_pa2[ears] = caps_pa2 / safety[model.speaker_of_ear[ears], [0, 1]]


def _sighting(vehicle: VehicleState, name: str) -> Sighting:
    """A seat that has no slide signal is taken to stay where it was calibrated."""
    head_m, slide_m = vehicle.heads.get(name), vehicle.slides_m.get(name)
    if slide_m is None and (head_m is None or name in vehicle.slides_m):
        return UNSEEN
    values = *(head_m or [None] * 3), head_m and vehicle.head_yaws_deg.get(name), slide_m
    if not np.isfinite([value or 0 for value in values]).all():
        return UNSEEN
    return Sighting(*np.array(values, float).tolist())


def _plan(model: CabinModel, seat: int, sighting: Sighting) -> Tracked:
    slide_m = float(np.nan_to_num(sighting.slide_m))
    coverage = model.coverage.slid(seat, slide_m)
    if np.isnan(sighting.x_m):
        return Tracked(seat, sighting, coverage.ordinary(seat, 0.0))
    head_m = sighting[:3] - slide_m * np.array(model.layout.seats[seat].ahead)
    yaw_deg = None if np.isnan(sighting.yaw_deg) else sighting.yaw_deg
    return Tracked(seat, sighting, coverage.tracked(seat, head_m, yaw_deg))
