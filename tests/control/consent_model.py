"""A state machine that works the switches, and keeps its own books of who has consented to what.

The books know nothing of how the product decides. They see who acted, whose cue played, and who can hear.
"""

import tempfile
from contextlib import contextmanager
from functools import cache
from itertools import compress, product
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from amasker_vehicle.control.access import Forbidden, Grant
from amasker_vehicle.control.messages import SeatChange
from amasker_vehicle.control.rules import only_at, seats_in_zone, with_switches
from amasker_vehicle.control.store import Store
from amasker_vehicle.control.switches import Switches
from amasker_vehicle.engine.audience import audience
from amasker_vehicle.engine.controls import ButtonEvent
from amasker_vehicle.engine.status import seat_statuses
from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.presets import BUILT_IN_PRESETS
from amasker_vehicle.layout.sounds import BUILT_IN_SOUNDS
from amasker_vehicle.resources import resource

from .conftest import PHONE, quiet_report

SEATS = range(4)
CABIN, NOBODY = "the whole cabin", "nobody"
EDITS = [
    (),
    ("seats.0.zone=rear",),
    ("seats.2.zone=front",),
    ("seats.3.zone=Rear",),
    ("seats.1.occupied=false",),
    ("privacy.level=confidential",),
    ("seats.2.private=true", "seats.3.private=true"),
]

seats, flags = st.sampled_from(SEATS), st.booleans()
actors = st.sampled_from([CABIN, CABIN, CABIN, *SEATS])
zones = st.sampled_from(["front", "rear", "call", "alone"])
levels = st.sampled_from(["normal", "confidential"])
sounds = st.sampled_from(BUILT_IN_SOUNDS)
changes = st.fixed_dictionaries(
    {},
    optional={
        "private": flags,
        "zone": zones,
        "call": flags,
        "focus": flags,
        "assistant": flags,
        "occupied": flags,
        "level": levels,
        "sound": sounds,
        "bed": flags,
    },
)


@cache
def layout_with(edit, rear_left="rear_left"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "car.toml")
        path.write_text((resource("zones") / "pi.toml").read_text().replace("rear_left", rear_left))
        return load_layout(str(path), (*PHONE, *edit))


def what_gets_out(layout, controls):
    """For each private seat. A silent person sits in every seat, even in one that is marked empty."""
    plan, found = audience(layout, controls), {}
    for seat in filter(plan.private.__getitem__, SEATS):
        found[seat] = {line for line in ("call", "assistant") if getattr(plan, line)[seat]}
        for other in set(SEATS) - {seat}:
            masks = [plan.masked[seat][other], *[plan.far_end_masked[other]] * plan.call[seat]]
            if None in masks or plan.relayed[seat][other]:
                found[seat] |= {(other, "clearly"), (other, "faintly")}
            elif plan.masked[seat][other] == "normal":
                found[seat].add((other, "faintly"))
            if plan.call[seat] and plan.call[other]:
                found[seat].add((other, "the far end"))
    return found


class Cabin(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.boots, self.muter = 0, NOBODY
        self.intruders = set()  # (seat, one that came into its zone by its own token)
        self.untold = set()  # the seats that were exposed or joined in silence

    def teardown(self):
        self.folder.cleanup()

    @initialize(edit=st.sampled_from(EDITS), begun=st.tuples(*[flags] * 6))
    def start(self, edit, begun=()):
        """Each flag takes a step towards the states with most to lose, which chance alone seldom reaches."""
        self.store = Store(Path(self.folder.name), layout_with(edit), "0")
        self.switches = Switches(layout_with(edit), self.store.load())
        steps = [
            (self.mute, 0, True),
            (self.change_a_zone, CABIN, "rear", "private", True),
            (self.set_a_level, CABIN, 2, "confidential"),
            (self.change_a_zone, CABIN, "rear", "call", True),
            (self.move, CABIN, 0, "rear"),
            (self.hold_the_intercom, 2, 2, True),
        ]
        for step, *arguments in compress(steps, begun):
            step(*arguments)

    @rule(actor=actors, seat=seats, change=changes)
    def change_a_seat(self, actor, seat, change):
        seat = seat if actor == CABIN else actor
        mates = self.mates()
        with self.step(actor) as grant:
            self.switches.set_seats((self.name(seat),), SeatChange(**change), grant)
            if actor != CABIN:
                self.intruders |= {pair for pair in self.mates() - mates if pair[1] == actor}

    @rule(actor=actors, seat=seats, key=st.sampled_from(["private", "call"]), on=flags)
    def flip_a_switch(self, actor, seat, key, on):
        self.change_a_seat(actor, seat, {key: on})

    @rule(actor=actors, seat=seats, level=levels)
    def set_a_level(self, actor, seat, level):
        self.change_a_seat(actor, seat, {"level": level})

    @rule(actor=actors, seat=seats, sound=sounds, bed=flags)
    def choose_a_sound(self, actor, seat, sound, bed):
        """Only for one's own seat, and it changes nothing else."""
        expected = with_switches(self.switches.controls, [self.name(seat)], sound=sound, bed=bed)
        with self.step(actor) as grant:
            self.switches.set_seats((self.name(seat),), SeatChange(sound=sound, bed=bed), grant)
            assert actor in (seat, CABIN)
        assert actor not in (seat, CABIN) or self.switches.controls == expected

    @rule(actor=actors, seat=seats, zone=zones)
    def move(self, actor, seat, zone):
        self.change_a_seat(actor, seat, {"zone": zone})

    @rule(actor=actors, zone=zones, key=st.sampled_from(["private", "call", "assistant"]), on=flags)
    def change_a_zone(self, actor, zone, key, on):
        waiting = self.waiting()
        with self.step(actor) as grant:
            names = seats_in_zone(self.switches.controls, zone)
            self.switches.set_seats(names, SeatChange(**{key: on}), grant)
            calling = audience(self.switches.layout, self.switches.controls).call
            assert not any(calling[seat] and calling[newcomer] for seat, newcomer in waiting)

    @rule(actor=actors, seat=seats, let_in=flags)
    def answer_newcomers(self, actor, seat, let_in):
        with self.step(actor, may_let_in=let_in) as grant:
            (self.switches.accept if let_in else self.switches.refuse)((self.name(seat),), None, grant)
            self.intruders = {pair for pair in self.intruders if pair[0] != seat}

    @rule(actor=actors, seat=seats, held=flags)
    def hold_the_intercom(self, actor, seat, held):
        with self.step(actor) as grant:
            self.switches.hold_intercom((self.name(seat),), held, grant)

    @rule(seat=seats)
    def lose_the_intercoms_connection(self, seat):
        with self.step(NOBODY):
            self.switches.close_intercom(self.name(seat))

    @rule(actor=actors, muted=flags)
    def mute(self, actor, muted):
        with self.step(actor) as grant:
            self.switches.mute(muted, grant)
            if actor == CABIN or self.muter == NOBODY:
                self.muter = actor

    @rule(actor=actors, preset=st.sampled_from([*BUILT_IN_PRESETS, None]))
    def set_the_whole_cabin(self, actor, preset):
        with self.step(actor, regroups=bool(preset)) as grant:
            self.switches.choose(preset, grant) if preset else self.switches.reset(grant)
            self.intruders = set()

    @rule(seat=seats, action=st.sampled_from(["privacy", "focus"]), for_zone=flags)
    def press_a_button(self, seat, action, for_zone):
        place = self.switches.layout.seats[seat]
        name, zone = (None, place.zone) if for_zone else (place.name, None)
        with self.step(CABIN):
            self.switches.press(ButtonEvent(action, name, None, zone))

    @rule()
    def open_a_door(self):
        with self.step(NOBODY):
            self.switches.door_moved()

    @rule(edit=st.sampled_from(EDITS))
    def reload(self, edit):
        layout = layout_with(edit, self.name(2))
        with self.step(NOBODY):
            self.switches.adopt(layout, self.store.rebase(self.switches.controls, layout))

    @rule(edit=st.sampled_from(EDITS), name=st.sampled_from(["rear_left", "Rear_Left"]), new_boot=flags)
    def crash(self, edit, name, new_boot):
        self.store.save(self.switches.controls)  # as the service has after each change
        self.boots += new_boot
        self.switches.controls = with_switches(
            self.switches.controls, self.switches.layout.seat_names, cues=0
        )
        kept = self.switches.controls
        with self.step(NOBODY, ends_calls=new_boot):
            same_layout = layout_with(edit, name) is self.switches.layout
            self.store = Store(Path(self.folder.name), layout_with(edit, name), str(self.boots))
            self.switches = Switches(layout_with(edit, name), self.store.load())
            if new_boot:
                self.intruders, self.untold = set(), set()
            elif same_layout:
                assert self.switches.controls == only_at(kept, intercom=())

    @contextmanager
    def step(self, actor, may_let_in=True, regroups=False, ends_calls=False):
        earlier, (now, later), waiting = self.switches.controls, self.outlook(), self.waiting()
        try:
            yield Grant(None if actor in (CABIN, NOBODY) else self.name(actor), may_call=True)
        except (Forbidden, InputError):
            assert self.switches.controls is earlier
            return
        controls, (new_now, new_later) = self.switches.controls, self.outlook()
        self.intruders &= self.mates()
        self.muter = self.muter if controls.muted else NOBODY
        for seat in SEATS:
            told = controls.seats[seat].cues > earlier.seats[seat].cues
            everything = set(product(set(SEATS) - {seat}, ("clearly", "faintly")))
            exposed = seat in later and not new_later.get(seat, everything) <= later[seat]
            if seat in now and not (ends_calls and earlier.seats[seat].call):
                # Partners that it let in before they left for a call may come back.
                exposed |= not new_now.get(seat, everything) <= now[seat] | later.get(seat, set())
            newcomers = {pair for pair in self.waiting() if pair[0] == seat} - set(waiting)
            came = {
                other
                for _, other in newcomers
                if earlier.seats[other].name not in earlier.seats[seat].unaccepted
            }
            joined = came and seat in later
            assert not exposed or (may_let_in and actor in (seat, CABIN))
            if (exposed or joined) and actor != seat:
                self.untold.add(seat)
            if told:
                assert not controls.muted, "nobody hears a cue under mute"
                self.untold.discard(seat)
            assert controls.muted or seat not in self.untold
            if seat in new_later and seat not in later and not (regroups or controls.seats[seat].call):
                assert new_later[seat] <= new_now[seat], "it could not see this listener when it went private"
            if seat in now and controls.muted and not earlier.muted and self.is_masked(seat):
                assert actor in (seat, CABIN)

    @invariant()
    def no_intruder_hears_a_private_seat(self):
        plan = audience(self.switches.layout, self.switches.controls)
        for seat, intruder in self.intruders:
            if plan.private[seat] and plan.occupied[intruder] and not (plan.intercom[seat] and intruder == 0):
                assert plan.masked[seat][intruder] and not plan.relayed[seat][intruder]

    @invariant()
    def only_the_whole_cabin_mutes_another_seats_masker(self):
        if self.switches.controls.muted and self.muter != CABIN:
            assert not any(self.is_masked(seat) for seat in SEATS if seat != self.muter)

    @invariant()
    def heard_by_is_what_the_engine_is_told_to_play(self):
        layout, controls = self.switches.layout, self.switches.controls
        plan = audience(layout, controls)
        for seat, status in enumerate(seat_statuses(layout, controls, quiet_report(len(SEATS))).values()):
            present = [other for other in SEATS if other != seat and plan.occupied[other]]
            hearing = [other for other in present if controls.muted or not plan.masked[seat][other]]
            assert status.heard_by == tuple(map(self.name, hearing))
            assert {other for other in SEATS if plan.relayed[seat][other]} <= set(hearing)

    def outlook(self):
        """What gets out now, and what will once the call has ended and the intercom has closed."""
        layout, controls = self.switches.layout, self.switches.controls
        return what_gets_out(layout, controls), what_gets_out(layout, only_at(controls, call=(), intercom=()))

    def is_masked(self, seat):
        plan = audience(self.switches.layout, self.switches.controls)
        return plan.private[seat] and any(plan.masked[seat])

    def mates(self):
        zone_of = [seat.zone for seat in self.switches.controls.seats]
        return {(a, b) for a, b in product(SEATS, SEATS) if a != b and zone_of[a] == zone_of[b]}

    def waiting(self):
        """(seat, newcomer), as the status shows them."""
        layout = self.switches.layout
        shown = seat_statuses(layout, self.switches.controls, quiet_report(len(SEATS))).values()
        return [
            (i, layout.seat_names.index(name)) for i, seat in enumerate(shown) for name in seat.unaccepted
        ]

    def name(self, seat):
        return self.switches.layout.seat_names[seat]
