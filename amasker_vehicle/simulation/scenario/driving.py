"""How the car is driven: by a speed, a profile or a CAN log."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...engine.controls import ButtonEvent, VehicleState
from ...errors import InputError
from ...layout.model import Layout
from ...vehicle.feed import LogFeed
from .model import FASTEST_KPH, USUAL_KPH, Scenario
from .steps import Steps

_STEP_S = 0.05


@dataclass
class Driving:
    speed_kph: Steps[float] = field(default_factory=Steps)  # the truth
    told: Steps[VehicleState] = field(default_factory=Steps)  # what the service learns of it
    buttons: list[tuple[float, ButtonEvent]] = field(default_factory=list)


def plan_driving(layout: Layout, scenario: Scenario, seconds: float) -> Driving:
    times_s = np.arange(0, seconds, _STEP_S).tolist()
    if scenario.can_log:
        return _from_log(layout, Path(scenario.can_log), times_s)
    steady_kph = USUAL_KPH if scenario.speed_kph is None else scenario.speed_kph
    points = np.array([(point.at_s, point.kph) for point in scenario.speed] or [(0, steady_kph)])
    on_the_bus = bool(layout.vehicle and layout.vehicle.signals.speed)
    driving = Driving()
    for time_s, kph in zip(times_s, np.interp(times_s, points[:, 0], points[:, 1]).tolist(), strict=True):
        driving.speed_kph.add(time_s, kph)
        driving.told.add(time_s, VehicleState(speed_kph=kph if on_the_bus else None))
    return driving


def _from_log(layout: Layout, path: Path, times_s: list[float]) -> Driving:
    """Where the log has no fresh speed, the car keeps its last one."""
    if not (layout.vehicle and layout.vehicle.signals.speed):
        raise InputError(f"{path}: a CAN log needs a layout that maps vehicle.signals.speed")
    feed, driving = LogFeed(layout.vehicle, path), Driving()
    for time_s in times_s:
        state = feed.advance(time_s)
        driving.told.add(time_s, state)
        driving.buttons += [(time_s, button) for button in feed.take_buttons()]
        if state.speed_kph is None:
            continue
        if abs(state.speed_kph) > FASTEST_KPH:
            raise InputError(
                f"{path}: the speed at {time_s:.1f} s is {state.speed_kph:.0f} km/h, and at most "
                f"{FASTEST_KPH} can be simulated; check the mapping with `amasker-vehicle vehicle`"
            )
        driving.speed_kph.add(time_s, abs(state.speed_kph))
    if not driving.speed_kph.values:
        raise InputError(
            f"{path}: {layout.vehicle.signals.speed.signal} gives no speed during the ride; "
            "check the mapping with `amasker-vehicle vehicle`"
        )
    return driving
