import random
from copy import copy
from itertools import product

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from amasker_vehicle.engine.audience import audience
from amasker_vehicle.engine.status import seat_statuses
from amasker_vehicle.engine.verdict import PARTIAL_SII
from amasker_vehicle.layout.presets import BUILT_IN_PRESETS

from ..engine.head_unit import PHONE, car_with, drive_with
from ..engine.rides import TALKER, talk
from .conftest import quiet_report
from .consent_model import CABIN, EDITS, SEATS, Cabin

SITUATIONS = {
    "a partner": lambda plan, seat: sum(plan.invited[seat]) == 2 and not plan.intercom[seat],
    "a newcomer": lambda plan, seat: any(plan.waiting[seat]),
    "a call": lambda plan, seat: plan.call[seat],
    "the intercom": lambda plan, seat: plan.intercom[seat] and plan.zones[0] != plan.zones[seat],
    "mute": lambda plan, seat: plan.muted,
}


def test_nobody_comes_to_hear_a_private_seat_without_consent():
    effort = settings(
        max_examples=200,
        stateful_step_count=40,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    run_state_machine_as_test(seed(1)(Cabin), settings=effort)


def single_steps():
    """Of the driver, a fare and the whole cabin, as a rule's name and its arguments."""
    for actor, seat in [(0, 0), (2, 2), (CABIN, 0), (CABIN, 2)]:
        for on in (False, True):
            yield from (("flip_a_switch", actor, seat, key, on) for key in ("private", "call", "occupied"))
            yield from ((rule, actor, seat, on) for rule in ("answer_newcomers", "hold_the_intercom"))
        yield from (("move", actor, seat, zone) for zone in ("front", "rear"))
        yield "set_a_level", actor, seat, "normal"
        yield "choose_a_sound", actor, seat, "rain", True
        yield "mute", actor, True
    yield from (("set_the_whole_cabin", CABIN, preset) for preset in (*BUILT_IN_PRESETS, None))
    yield from (("reload", edit) for edit in EDITS)


def test_no_single_step_from_a_delicate_state_exposes_a_seat_without_consent(request):
    """Random sequences take each of these only by luck."""
    for begun in product((False, True), repeat=6):
        start = Cabin()
        request.addfinalizer(start.teardown)
        start.start((), begun)
        for rule, *arguments in single_steps():
            cabin = copy(start)
            for part in ("switches", "store", "intruders", "untold"):
                setattr(cabin, part, copy(getattr(start, part)))
            getattr(cabin, rule)(*arguments)
            cabin.no_intruder_hears_a_private_seat()
            cabin.only_the_whole_cabin_mutes_another_seats_masker()


def wander(cabin, rng):
    """The machine's states along a walk that, unlike Hypothesis's own, never changes."""
    cabin.start(())
    for _ in range(2000):
        actor, seat, on = rng.choice([CABIN, *SEATS]), rng.choice(SEATS), rng.random() < 0.5
        step, *arguments = rng.choice(
            [
                (cabin.flip_a_switch, actor, seat, rng.choice(["private", "call"]), on),
                (cabin.move, actor, seat, rng.choice(["front", "rear", "alone"])),
                (cabin.answer_newcomers, actor, seat, on),
                (cabin.hold_the_intercom, actor, seat, on),
                (cabin.mute, actor, on),
                (cabin.crash, (), "rear_left", on),
            ]
        )
        step(*arguments)
        yield cabin.switches.controls


@pytest.mark.parametrize("situation", SITUATIONS)
def test_heard_by_is_who_can_follow_in_sound(situation, request):
    vehicle, cabin = car_with(more=PHONE), Cabin()
    request.addfinalizer(cabin.teardown)
    layout, talker = vehicle[0].layout, vehicle[0].layout.seat_names.index(TALKER)

    def fits(controls):
        plan = audience(layout, controls)
        hidden = plan.private[talker] and any(plan.masked[talker])
        return hidden and plan.muted == (situation == "mute") and SITUATIONS[situation](plan, talker)

    controls = next(filter(fits, wander(cabin, random.Random(0))))
    heard, _ = drive_with(vehicle, {}, 2.5, turns=talk(2.5, dba=62), controls=controls, speed_kph=30)
    sii = {name: heard.sii(TALKER, name, (0.5, 2.5)) for name in layout.seat_names if name != TALKER}
    following = tuple(name for name in sii if sii[name] > PARTIAL_SII)
    assert heard.status(TALKER, 2.5).heard_by == following
    assert seat_statuses(layout, controls, quiet_report(4))[TALKER].heard_by == following  # before it spoke
    assert all(sii[name] <= 0.20 for name in sii if name not in following)
