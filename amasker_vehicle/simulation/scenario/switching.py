"""The switches over a ride, changed by the service's own rules."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from operator import itemgetter

from ...control import rules
from ...control.presets import with_preset
from ...engine.controls import Controls
from ...errors import InputError
from ...layout.model import Layout
from ...vehicle.feed import ButtonEvent
from ..user_files import blaming
from .driving import Driving
from .model import SEAT_SWITCHES, Scenario, Switch
from .steps import Steps


@dataclass(frozen=True)
class _Callers:
    names: tuple[str, ...]  # of seats or zones


def plan_switches(
    layout: Layout, scenario: Scenario, driving: Driving, talkers: Collection[str]
) -> Steps[Controls]:
    """Unless some switch or button says who is private, everybody who talks is."""
    controls, steps = Controls.from_layout(layout), Steps[Controls]()
    chosen = any((s.private, s.focus, s.preset) != (None, None, None) for s in scenario.switches)
    if not chosen and not any(button.action in ("privacy", "focus") for _, button in driving.buttons):
        controls = rules.with_switches(controls, talkers, private=True)
    steps.add(0.0, controls)
    changes: list[tuple[float, str, Switch | ButtonEvent | _Callers]] = [
        *((switch.at_s, f"switches.{index}", switch) for index, switch in enumerate(scenario.switches)),
        *((time_s, "can_log", button) for time_s, button in driving.buttons),
    ]
    for index, call in enumerate(scenario.calls):
        key = f"calls.{index}"
        changes += [(call.from_s, key, _Callers(call.seats)), (call.until_s, key, _Callers(()))]
    for time_s, key, change in sorted(changes, key=itemgetter(0)):
        with blaming(key):
            match change:
                case Switch():
                    wanted = _switched(layout, controls, change)
                case _Callers():
                    wanted = _called(layout, controls, change)
                case _:
                    wanted = _pressed(layout, controls, change)
        # What is set at the start is how people got in, so it needs no cue and nobody's consent.
        controls = rules.with_cues(controls, rules.hold_newcomers(controls, wanted)) if time_s else wanted
        steps.add(time_s, controls)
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


def _switched(layout: Layout, controls: Controls, switch: Switch) -> Controls:
    if switch.preset:
        controls = with_preset(layout, controls, switch.preset)
    if switch.mute is not None:
        controls = replace(controls, muted=switch.mute)
    names = tuple(seat for name in switch.seats for seat in rules.seats_called(controls, name))
    if switch.occupied is False and any(seat.driver and seat.name in names for seat in layout.seats):
        raise InputError("occupied is false, but the driver's seat is never empty")
    settings = switch.model_dump(include=set(SEAT_SWITCHES), exclude_none=True)
    if switch.zone:
        settings["zone"] = rules.zone_called(controls, switch.zone, names)
    if switch.accept:
        settings["unaccepted"] = frozenset()
    return rules.with_switches(controls, names, **settings)


def _called(layout: Layout, controls: Controls, callers: _Callers) -> Controls:
    if not layout.call:
        raise InputError("the layout has no [call] table, which says where its sound goes")
    names = [seat for name in callers.names for seat in rules.seats_called(controls, name)]
    return rules.with_switches(rules.with_switches(controls, layout.seat_names, call=False), names, call=True)


def _pressed(layout: Layout, controls: Controls, button: ButtonEvent) -> Controls:
    if button.action == "reset":
        return Controls.from_layout(layout)
    if button.action == "mute":
        return replace(controls, muted=not controls.muted if button.on is None else button.on)
    key = "private" if button.action == "privacy" else "focus"
    seat = next(seat for seat in controls.seats if seat.name == button.seat)
    on = not getattr(seat, key) if button.on is None else button.on
    return rules.with_switches(controls, [seat.name], **{key: on})
