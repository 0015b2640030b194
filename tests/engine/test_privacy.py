from dataclasses import replace

import pytest

from amasker_vehicle.engine.verdict import PARTIAL_SII
from amasker_vehicle.simulation.ride import Scene, ride

from .rides import after_the_start, obstacles
from .rides import talk as sentences
from .talk import FRONT, REAR, car, switched, talk, turns


@pytest.fixture(scope="module")
def layout():
    return car()[0].layout


@pytest.fixture(scope="module")
def confided(layout):
    """The heads are tracked, so the plan and the status are for these upright listeners alone."""
    return talk(car(), turns(REAR), switched(layout, REAR, private=True), after_s=3.6, tracked=True)


@pytest.mark.parametrize("talker", REAR)
def test_the_front_row_cannot_follow_the_rear(confided, talker):
    ((start_s, _),) = confided.spans(talker)
    for listener in FRONT:
        assert confided.sii(talker, listener) <= 0.20
        assert confided.sii(talker, listener, (start_s, start_s + 0.3)) <= 0.30


def test_the_masker_stays_near_the_voices_level_and_leaves_the_partner_alone(confided):
    for talker, partner in (REAR, REAR[::-1]):
        masker_dba = confided.masker_dba("driver", *confided.spans(talker))
        assert masker_dba - confided.speech_dba(talker, "driver") < 10
        assert confided.sii(talker, partner) > 0.55


def test_the_status_tells_the_sii_that_was_reached(confided):
    for turn in confided.turns:
        status = confided.status(turn.seat, turn.end_s - 0.05)
        reached = max(confided.sii(turn.seat, seat, (turn.end_s - 3, turn.end_s)) for seat in FRONT)
        assert (status.privacy, status.speaking) == ("private", True)
        assert status.sii == pytest.approx(reached, abs=0.06)
        assert set(status.heard_by) == set(REAR) - {turn.seat}


def test_it_is_silent_before_and_after_the_talk(confided):
    rate_hz, end_s = confided.layout.audio.rate, confided.turns[-1].end_s
    assert confided.masker_dba("driver", (0, 0.55)) < 40  # only the check of the new stream
    assert not confided.playback[int((end_s + 3) * rate_hz) :].any()
    assert confided.status("rear_left", 0.3).privacy == "ready"
    assert confided.status("rear_right", end_s + 3.5).privacy == "ready"


def test_confidential_halves_the_sii(layout):
    heard = talk(car(), turns(REAR, 1), switched(layout, REAR, private=True, level="confidential"))
    assert max(heard.sii("rear_left", listener) for listener in FRONT) <= 0.10


def test_a_talker_who_is_not_private_is_not_masked(layout):
    heard = talk(car(), turns(REAR), switched(layout, FRONT, private=True))
    assert not after_the_start(heard).any()
    assert heard.status("rear_left", 3).heard_by == (*FRONT, "rear_right")


def test_masking_starts_within_100_ms_of_the_switch(layout):
    off, on = switched(layout), switched(layout, REAR, private=True)
    heard = talk(car(), turns(REAR, 1), lambda time_s: on if time_s >= 2 else off, tracked=True)
    assert heard.masker_dba("driver", (1, 2)) < 0
    assert heard.masker_dba("driver", (2.06, 2.1)) > heard.speech_dba("rear_left", "driver")


def test_focus_masks_at_that_seat_alone(layout):
    heard = talk(car(), turns(REAR, 1), switched(layout, ["driver"], focus=True), tracked=True)
    assert heard.sii("rear_left", "driver") <= 0.20
    assert heard.sii("rear_left", "passenger") > PARTIAL_SII


def test_a_newcomer_stays_masked_until_accepted(layout):
    controls = switched(
        layout, ["passenger"], switched(layout, REAR, private=True), zone=layout.seats[2].zone
    )
    waiting = switched(layout, REAR, controls, unaccepted=frozenset({"passenger"}))
    heard = talk(car(), turns(REAR[:1]), lambda time_s: waiting if time_s < 4.2 else controls)
    first, second = heard.spans("rear_left")
    assert heard.sii("rear_left", "passenger", first) <= 0.20
    assert heard.sii("rear_left", "passenger", second) > 0.45


def test_road_noise_counts_as_masking(layout):
    controls = switched(layout, REAR, private=True, relay=False)
    parked, moving = (talk(car(), turns(REAR, 1), controls, speed_kph=kph) for kph in (0, 120))
    [(start_s, end_s)] = parked.spans("rear_left")
    settled = start_s + 1, end_s  # the turn's loud opening takes both maskers to the cap
    assert moving.sii("rear_left", "driver") <= 0.20
    assert moving.masker_dba("driver", settled) < parked.masker_dba("driver", settled) - 5


def test_a_shout_is_let_through_within_300_ms_and_reported(layout):
    (shout,) = turns(REAR, 1, dba=86)
    heard = talk(car(), [shout], switched(layout, REAR, private=True))
    assert heard.sii("rear_left", "driver", (shout.start_s + 0.3, shout.start_s + 0.8)) > 0.7
    status = heard.status("rear_left", shout.start_s + 0.3)
    assert status.privacy == "exposed"
    assert "loud" in status.reason


def test_a_loud_voice_is_hidden_again_soon_after_one_shout(layout):
    shout = replace(turns(REAR, 1, dba=86)[0], longest_s=1.0)
    script = [shout, *sentences(10, dba=72, start_s=1.8)]
    heard = ride(*car(), Scene(10, script, switched(layout, REAR, private=True), tracked=True))
    assert heard.status("rear_left", 1.5).coded_reason.code == "shout"
    assert obstacles(heard, 7) == {None}
    assert heard.sii("rear_left", "driver", (7.5, 10)) <= 0.3


def test_a_low_cap_is_kept_and_the_status_names_it():
    vehicle = car("pi", "limits.driver_dba=55")
    heard = talk(vehicle, turns(REAR, 1), switched(vehicle[0].layout, REAR, private=True))
    status = heard.status("rear_left", 3.5)
    assert heard.loudest_second_dba("driver") <= 55
    assert status.privacy in ("partial", "exposed")
    assert status.reason == "the masker at driver is at its level cap"


def test_mute_is_silent_at_once_and_never_private(layout):
    controls = switched(layout, REAR, private=True)
    muted = replace(controls, muted=True)
    heard = talk(car(), turns(REAR, 1), lambda time_s: muted if time_s >= 2 else controls)
    assert heard.masker_dba("driver", (1.5, 2)) > 50
    assert not heard.playback[int(2.025 * layout.audio.rate) :].any()
    assert heard.status("rear_left", 2.1).privacy == "exposed"
