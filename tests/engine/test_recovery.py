"""Faults of the sound card and the amplifier, in the closed loop."""

from dataclasses import replace

import numpy as np
import pytest

from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.random_rides import random_ride
from amasker_vehicle.simulation.ride import ride

from .rides import (
    LISTENERS,
    NEAREST,
    TALKER,
    car,
    drive,
    new_engine,
    obstacles,
    setting,
    with_the_driver,
    within_caps,
    worst_sii,
)

FAULT_S, MENDED_S = 1.5, 4.0
FULL_CARD = ("audio.capture_channels=4",)  # a rotation then leaves no microphone silent


def rotated(channels, by=1):
    return list(np.roll(range(channels), by))


def is_private(heard, start_s, end_s):
    claimed = heard.status(TALKER, end_s).privacy == "private"
    return claimed and obstacles(heard, start_s, end_s) == {None} and worst_sii(heard, start_s, end_s) <= 0.2


def says(heard, words, start_s, end_s):
    told = all(words in (reason or "") for reason in obstacles(heard, start_s, end_s))
    return told and heard.status(TALKER, end_s).privacy == "exposed"


@pytest.mark.parametrize(
    ("name", "seed", "speed_kph", "slid_m"),
    [
        ("pi", 0, 0, 0.12),
        ("pi", 1, 50, -0.12),
        ("pi", 2, 120, 0),
        ("doors", 0, 0, -0.12),
        ("doors", 0, 120, 0),
    ],
)
def test_an_ordinary_ride_raises_no_fault(name, seed, speed_kph, slid_m):
    cabin, calibration = car(name, seed=seed)
    cabin = cabin.slid("driver", slid_m).slid("passenger", slid_m)
    engine = new_engine(cabin, calibration)
    restarts = [(time_s, lambda _: engine.stream_restarted()) for time_s in (0, 1.5, 2.5)]  # each is checked
    heard = drive(cabin, calibration, 3.5, engine=engine, speed_kph=speed_kph, seed=seed, events=restarts)
    assert obstacles(heard) == {None}


@pytest.mark.parametrize(
    ("jump_ms", "told"), [(0.7, False), (-4, True), (40, False), (250, False), (250, True)]
)
def test_a_new_delay_is_found(jump_ms, told):
    cabin, calibration = car()
    engine, restarted_s = new_engine(cabin, calibration), [FAULT_S] * told
    events = [(FAULT_S, setting("loop_delay_frames", calibration.loop_delay_frames + round(48 * jump_ms)))]
    events += [(time_s, lambda _: engine.stream_restarted()) for time_s in restarted_s]
    heard = drive(cabin, calibration, FAULT_S + 3, engine=engine, events=events)
    assert obstacles(heard) == {None}
    assert is_private(heard, FAULT_S + 1, FAULT_S + 3)
    assert engine._state.loop.delay_frames == pytest.approx(
        calibration.loop_delay_frames + 48 * jump_ms, abs=4.5
    )


@pytest.mark.parametrize("sides", [("capture",), ("playback",), ("playback", "capture")])
def test_rotated_channels_silence_the_masker_until_they_are_right_again(sides):
    cabin, calibration = car(settings=FULL_CARD)
    engine, channels = new_engine(cabin, calibration), {"capture": 4, "playback": 8}
    events = [(FAULT_S, setting(f"{side}_order", rotated(channels[side]))) for side in sides]
    events += [(MENDED_S, setting(f"{side}_order", rotated(channels[side], 0))) for side in sides]
    if len(sides) == 1:  # a restart ends the pause; without one, the engine tries again by itself
        events.append((MENDED_S, lambda _: engine.stream_restarted()))
    end_s = MENDED_S + (3.5 if len(sides) == 1 else 7)
    heard = drive(cabin, calibration, end_s, engine=engine, events=events)
    assert says(heard, f"{' and '.join(sides)} channels are not in the order", FAULT_S + 1, MENDED_S - 0.1)
    assert max(heard.masker_dba(seat, (FAULT_S + 1.6, MENDED_S)) for seat in LISTENERS) < 30
    assert obstacles(heard, end_s - 2) == {None}
    assert worst_sii(heard, end_s - 2, end_s) <= 0.2
    assert within_caps(heard)


@pytest.mark.parametrize(
    ("attribute", "broken", "mended", "words", "within_s"),
    [
        ("amplifier_gain_db", 10, 0, "dB louder than calibrated", 1),
        ("amplifier_gain_db", -10, 0, "loudspeakers are silent, or much quieter", 1),
        ("amplifier_gain_db", np.r_[0, -200, np.zeros(6)], 0, "loudspeaker on channel 1 is silent", 2),
        ("dead_microphones", {0}, set(), "microphone on channel 0 is silent", 2),
        ("dead_microphones", {2}, set(), "microphone on channel 2 is silent", 2),
    ],
)
def test_a_fault_is_named_and_its_end_is_noticed(attribute, broken, mended, words, within_s):
    events = [(FAULT_S, setting(attribute, broken)), (MENDED_S, setting(attribute, mended))]
    heard = drive(*car(), MENDED_S + 3.5, events=events)
    assert says(heard, words, FAULT_S + within_s, MENDED_S - 0.1)
    assert obstacles(heard, MENDED_S + 1.5) == {None}
    assert worst_sii(heard, MENDED_S + 1.5, MENDED_S + 3.5) <= 0.2
    assert within_caps(heard)


@pytest.mark.parametrize(
    "fault",
    [setting("amplifier_gain_db", 10), setting("playback_order", rotated(8, 6))],
    ids=["gain", "order"],
)
def test_the_caps_hold_when_a_fault_strikes_a_masker_that_is_near_its_cap(fault):
    heard = drive(*with_the_driver(NEAREST), 3.5, dba=74, events=[(2.0, fault)])
    assert heard.loudest_second_dba("driver", (0, 2)) > 77
    assert within_caps(heard)
    assert heard.status(TALKER, 3.5).privacy == "exposed"


def test_the_caps_hold_while_the_volume_is_slowly_turned_up():
    knob = [(1 + step / 10, setting("amplifier_gain_db", step / 5)) for step in range(50)]
    heard = drive(*car(), 6, dba=70, events=knob, tracked=True)
    assert says(heard, "louder than calibrated", 4.5, 6)
    assert within_caps(heard)


def test_a_far_louder_amplifier_silences_the_service_until_it_is_turned_down():
    events = [(FAULT_S, setting("amplifier_gain_db", 20)), (MENDED_S, setting("amplifier_gain_db", 0))]
    heard = drive(*car(), 10.5, events=events, tracked=True)
    assert says(heard, "louder than calibrated", FAULT_S + 1, MENDED_S)
    assert heard.masker_dba("driver", (FAULT_S + 1, MENDED_S)) < 30
    assert is_private(heard, 8.5, 10.5)
    assert within_caps(heard)


def test_an_amplifier_that_was_turned_down_a_little_is_made_up_for():
    usual, low = (
        drive(*car(), 3.5, events=[(0, setting("amplifier_gain_db", db))], tracked=True) for db in (0, -4)
    )
    assert is_private(low, 1.5, 3.5)
    assert low.masker_dba("driver", (1.5, 3.5)) == pytest.approx(
        usual.masker_dba("driver", (1.5, 3.5)), abs=1.2
    )


def test_the_caps_follow_an_amplifier_that_was_turned_up_a_little():
    heard = drive(*with_the_driver(NEAREST), 3, dba=74, events=[(0, setting("amplifier_gain_db", 3))])
    assert obstacles(heard, 2) == {None}
    assert 77 < heard.loudest_second_dba("driver", (1.8, 3)) < 80


@pytest.mark.parametrize("slid", [LISTENERS, (*LISTENERS, TALKER, "rear_right")], ids=["front", "all"])
@pytest.mark.parametrize(("slid_m", "by"), [(0.12, 0), (-0.12, 0), (0.12, 2), (-0.12, 1)])
def test_the_channel_order_is_told_with_the_seats_slid(slid, slid_m, by):
    cabin, calibration = car(settings=FULL_CARD)
    for seat in slid:
        cabin = cabin.slid(seat, slid_m)
    heard = drive(cabin, calibration, 1.7, turns=[], events=[(0, setting("capture_order", rotated(4, by)))])
    assert all(moment.report.uplink_problem for moment in heard.moments) == bool(by)
    assert bool(heard.moments[-1].report.obstacles[2]) == bool(by)


def test_one_microphone_is_enough_for_the_check():
    seats = '{name="a", head=[0, 0, 1], private=true, driver=true}, {name="b", head=[0, 0.8, 1]}'
    microphone = '{channel=0, seat=["a", "b"], position=[0.3, 0.4, 1.2]}'
    speakers = '{channel=0, seat="a", position=[-0.1, 0, 1]}, {channel=1, seat="b", position=[-0.1, 0.8, 1]}'
    cabin = Cabin(
        load_layout("pi", [f"seats=[{seats}]", f"microphones=[{microphone}]", f"loudspeakers=[{speakers}]"])
    )
    heard = drive(cabin.occupied(), exact_calibration(cabin), 2.5, turns=[])
    assert heard.moments[-1].report.uplink_problem is None


@pytest.mark.parametrize("seed", [2010, 2012])
def test_speech_during_the_first_check_is_no_fault(seed):
    """Some loudspeakers then play a masker and the others a faint hiss, so their checks' noise differs."""
    cabin, scene = random_ride(seed)
    talking = replace(scene, seconds=1.5, turns=[replace(scene.turns[0], start_s=0.0)], movement=None)
    heard = ride(cabin.occupied(), exact_calibration(cabin), talking)
    assert {obstacle for moment in heard.moments for obstacle in moment.report.obstacles} == {None}
