"""The switches over a ride, changed by the service's own rules."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import itemgetter

from ...control import rules
from ...control.media import holders
from ...control.messages import SeatChange
from ...control.switches import Switches
from ...engine.controls import ButtonEvent, Controls
from ...layout.model import Layout
from ..user_files import blaming
from .driving import Driving
from .model import SEAT_SWITCHES, Scenario, Switch
from .steps import Steps


@dataclass(frozen=True)
class _Callers:
    names: tuple[str, ...]  # of seats or zones


class _DoorMoved:
    pass


def plan_switches(
    layout: Layout, scenario: Scenario, driving: Driving, talkers: Collection[str]
) -> Steps[Controls]:
    """Unless some switch or button says who is private, everybody who talks is."""
    controls, steps = Controls.from_layout(layout), Steps[Controls]()
    chosen = any((s.private, s.focus, s.preset) != (None, None, None) for s in scenario.switches)
    if not chosen and not any(
        button.action in ("privacy", "focus", "preset") for _, button in driving.buttons
    ):
        controls = rules.with_switches(controls, talkers, private=True)
    steps.add(0.0, controls)
    told = driving.told
    doors = pairwise([set(), *(state.open_doors for state in told.values)])
    changes: list[tuple[float, str, Switch | ButtonEvent | _Callers | _DoorMoved]] = [
        *((switch.at_s, f"switches.{index}", switch) for index, switch in enumerate(scenario.switches)),
        *((time_s, "can_log", button) for time_s, button in driving.buttons),
        *(
            (time_s, "can_log", _DoorMoved())
            for time_s, (a, b) in zip(told.times_s, doors, strict=True)
            if a != b
        ),
    ]
    for index, call in enumerate(scenario.calls):
        key = f"calls.{index}"
        changes += [(call.from_s, key, _Callers(call.seats)), (call.until_s, key, _Callers(()))]
    switches = Switches(layout, controls)
    for time_s, key, change in sorted(changes, key=itemgetter(0)):
        with blaming(key):
            match change:
                case Switch():
                    _switch(switches, change)
                case _Callers():
                    _give_call(switches, change)
                case _DoorMoved():
                    switches.door_moved()
                case _:
                    switches.press(change)
        if not time_s:  # it is how people got in, so it needs no cue and nobody's consent
            switches.controls = rules.with_switches(
                switches.controls, layout.seat_names, unaccepted=frozenset(), cues=0, cue_owed=False
            )
        steps.add(time_s, switches.controls)
    return steps


def engine_controls(switches: Steps[Controls], driving: Driving, privacy: bool) -> Steps[Controls]:
    """Without `privacy`, nobody is ever private or in focus, and all else is the same."""
    steps = Steps[Controls]()
    for time_s in sorted({*switches.times_s, *driving.told.times_s}):
        controls = replace(switches.at(time_s), vehicle=driving.told.at(time_s))
        if not privacy:
            everybody = [seat.name for seat in controls.seats]
            plain = {"private": False, "focus": False, "unaccepted": frozenset(), "cues": 0}
            controls = rules.with_switches(controls, everybody, **plain)
        steps.add(time_s, controls)
    return steps


def _switch(switches: Switches, switch: Switch) -> None:
    if switch.preset:
        switches.choose(switch.preset)
    if switch.mute is not None:
        switches.mute(switch.mute)
    names = _seats(switches, switch.seats)
    if switch.accept:
        switches.accept(names, None)
    switches.set_seats(names, SeatChange(**switch.model_dump(include=set(SEAT_SWITCHES))))


def _give_call(switches: Switches, callers: _Callers) -> None:
    names = _seats(switches, callers.names)
    switches.set_seats(names or holders(switches.controls, "call"), SeatChange(call=bool(names)))


def _seats(switches: Switches, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(seat for name in names for seat in rules.seats_called(switches.controls, name))
