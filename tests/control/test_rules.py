import random
from dataclasses import replace

import pytest

from amasker_vehicle.control.access import Forbidden, Grant
from amasker_vehicle.control.messages import SeatChange
from amasker_vehicle.control.switches import Switches
from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.engine.status import seat_statuses
from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.geometry import seat_rows
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.presets import BUILT_IN_PRESETS

from .conftest import quiet_report


class Cabin:
    def __init__(self, name="sedan"):
        self.layout = load_layout(name)
        self.board = Switches(self.layout, Controls.from_layout(self.layout))

    def set(self, name, **switches):
        self.board.set_seats((name,), SeatChange(**switches))

    def __getitem__(self, name):
        return self.board.controls.seats[self.layout.seat_names.index(name)]

    def hidden_from(self, name):
        seats = seat_statuses(self.layout, self.board.controls, quiet_report(len(self.layout.seats)))
        return {other for other in seats if seats[other].occupied} - {name, *seats[name].heard_by}


@pytest.fixture
def cabin():
    cabin = Cabin()
    cabin.set("rear_left", private=True)
    return cabin


def test_a_newcomer_stays_masked_until_the_private_seat_is_told_and_accepts(cabin):
    assert cabin["rear_left"].cues == 0
    cabin.set("driver", zone="Rear")
    cabin.set("passenger", zone="rear_left")  # a seat's name stands for its zone
    assert {seat.zone for seat in cabin.board.controls.seats} == {"rear"}
    assert cabin.hidden_from("rear_left") == {"driver", "passenger"}
    assert [seat.cues for seat in cabin.board.controls.seats] == [0, 0, 2, 0]
    cabin.board.accept(("rear_left",), ["passenger"])
    assert cabin.hidden_from("rear_left") == {"driver"}


def test_a_private_seat_that_is_moved_in_among_others_must_accept_them(cabin):
    cabin.set("rear_left", zone="front")
    assert cabin.hidden_from("rear_left") == {"driver", "passenger", "rear_right"}
    assert cabin["rear_left"].cues == 1


def test_an_accepted_seat_that_leaves_and_returns_is_a_newcomer_again(cabin):
    cabin.set("rear_right", zone="alone")
    assert cabin["rear_left"].unaccepted == set()
    cabin.set("rear_right", zone="rear")
    assert cabin["rear_left"].unaccepted == {"rear_right"}


def test_turning_privacy_on_again_lets_nobody_in(cabin):
    cabin.set("driver", zone="rear")
    cabin.set("rear_left", private=True)
    assert "driver" in cabin.hidden_from("rear_left")


def test_reset_lets_no_newcomer_into_a_seat_that_the_layout_makes_private():
    taxi = Cabin("taxi")
    taxi.set("rear_right", zone="alone")
    taxi.board.reset()
    assert taxi.board.reset() == [
        "rear_left is private and stays hidden from rear_right until it accepts",
        "rear_right is private and stays hidden from rear_left until it accepts",
    ]
    assert taxi["rear_left"].unaccepted == {"rear_right"}


@pytest.mark.parametrize(
    ("change", "cues"),
    [
        (lambda board: board.set_seats(("rear_left",), SeatChange(private=False)), 1),
        (lambda board: board.set_seats(("rear_left",), SeatChange(level="normal")), 1),
        (lambda board: board.set_seats(("passenger",), SeatChange(occupied=False)), 1),
        (lambda board: board.mute(True), 0),  # a mute is silent
        (lambda board: (board.mute(True), board.mute(False)), 0),
        (lambda board: (board.mute(True), board.choose("all-off")), 0),
        (lambda board: (board.mute(True), board.choose("all-off"), board.mute(False)), 1),
        (lambda board: board.reset(), 1),
        (lambda board: board.choose("all-off"), 1),
        (lambda board: board.choose("everyone-together"), 1),
        (lambda board: board.choose("rows-apart"), 0),
        (lambda board: board.set_seats(("driver",), SeatChange(focus=True, zone="alone")), 0),
    ],
)
def test_a_seat_hears_its_cue_exactly_when_a_change_exposes_it(cabin, change, cues):
    cabin.set("rear_left", level="confidential")
    change(cabin.board)
    assert [seat.cues for seat in cabin.board.controls.seats] == [0, 0, cues, 0]


@pytest.fixture
def talking_to_the_driver():
    """The driver is the only outsider, and hears the seat for now."""
    cabin = Cabin()
    cabin.set("passenger", zone="rear")
    cabin.set("rear_left", private=True)
    cabin.board.hold_intercom(("rear_left",), True)
    return cabin


def test_a_driver_cannot_slip_in_a_mute_while_the_intercom_is_open(talking_to_the_driver):
    with pytest.raises(Forbidden, match="rear_left"):
        talking_to_the_driver.board.mute(True, Grant("driver"))


def test_an_open_intercom_does_not_hide_that_privacy_is_ended(talking_to_the_driver):
    cabin, cues = talking_to_the_driver, talking_to_the_driver["rear_left"].cues
    with pytest.raises(InputError, match="would expose rear_left"):
        cabin.board.choose("all-off", Grant(may_expose=frozenset()))
    cabin.board.choose("all-off")
    assert cabin["rear_left"].cues == cues + 1


def test_presets_follow_the_rows():
    van = Cabin("seven-seater")
    assert seat_rows(van.layout) == [0, 0, 1, 1, 1, 2, 2]
    van.board.choose("rear-private")
    assert van.hidden_from("middle_left") == van.hidden_from("rear_left") == {"driver", "passenger"}
    assert van.hidden_from("driver") == set()
    van.board.choose("rows-apart")
    assert [len(van.hidden_from(name)) for name in van.layout.seat_names] == [5, 5, 4, 4, 4, 5, 5]


@pytest.mark.parametrize("preset", BUILT_IN_PRESETS)
def test_a_preset_gives_the_same_result_whatever_came_before(preset):
    results = set()
    for earlier in BUILT_IN_PRESETS:
        van = Cabin("seven-seater")
        van.board.choose(earlier)
        van.set("driver", zone="rear_left", focus=True)
        van.board.choose(preset)
        results.add(tuple(replace(seat, cues=0) for seat in van.board.controls.seats))
    assert len(results) == 1


@pytest.mark.parametrize("seed", range(5))
def test_nothing_that_other_seats_may_do_uncovers_a_private_seat(seed):
    rng, van = random.Random(seed), Cabin("seven-seater")
    van.set("rear_left", private=True, level="confidential")
    others = [name for name in van.layout.seat_names if name != "rear_left"]

    def attempt():
        grant, name = Grant(rng.choice(others)), rng.choice(van.layout.seat_names)
        key, values = rng.choice(
            [(key, [True, False]) for key in ("private", "focus", "occupied")]
            + [("level", ["normal"]), ("zone", ["front", "rear", "new", "rear_left"])]
        )
        change = SeatChange(**{key: rng.choice(values)})
        return rng.choice(
            [
                lambda: van.board.set_seats((grant.seat,), change, grant),
                lambda: van.board.set_seats((name,), change, grant),
                lambda: van.board.accept((name,), None, grant),
                lambda: van.board.mute(rng.random() < 0.5, grant),
                lambda: van.board.choose("all-off", grant),
                lambda: van.board.reset(grant),
            ]
        )()

    def try_everything():
        refused = 0
        for _ in range(300):
            before = van.hidden_from("rear_left")
            try:
                attempt()
            except (Forbidden, InputError):
                refused += 1
            assert van.hidden_from("rear_left") >= before >= {"driver", "passenger"}
        return refused

    assert 50 < try_everything() < 280
    assert (van["rear_left"].level, van["rear_left"].cues) == ("confidential", 0)
