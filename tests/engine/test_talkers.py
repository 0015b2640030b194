"""Who speaks, and what is not speech."""

from dataclasses import replace

import numpy as np
import pytest

from amasker_vehicle.engine.talkers.network import Weights, estimate
from amasker_vehicle.engine.talkers.vad import Vad, detect
from amasker_vehicle.resources import resource
from amasker_vehicle.simulation.cabin import exact_calibration
from amasker_vehicle.simulation.everyday import everyday_sound
from amasker_vehicle.simulation.movement import Move, Movement
from amasker_vehicle.simulation.pose import Pose
from amasker_vehicle.simulation.random_rides import random_ride
from amasker_vehicle.simulation.ride import ride
from amasker_vehicle.simulation.speech import CLIPS, find_voices
from amasker_vehicle.simulation.weather import Weather
from tools.benchmarks import postures

from .rides import STARTED_S, TALKER, UNDECIMATED, car, drive, setting, talk, worst_sii
from .talk import switched

PERCHED = Pose(0, (0.4, -0.15, -0.1))  # towards the gap between the front seats


def test_the_kernel_gives_what_the_trained_network_gave():
    weights, reference = Weights.load(), np.load(resource("models") / "talkers-reference.npz")
    memory = np.zeros((3, weights.own.shape[1]), np.float32)
    for features, expected in zip(reference["features"], reference["estimates"], strict=True):
        estimates = np.zeros_like(expected)
        estimate(weights, features.astype(np.float32), memory, estimates)
        assert estimates == pytest.approx(expected, abs=1e-4)


def speaking_share(heard, seat):
    index = heard.layout.seat_names.index(seat)
    return np.mean([moment.report.speaking[index] for moment in heard.moments])


@pytest.mark.parametrize("name", ["pi", "sedan"])
def test_a_talker_who_leans_between_the_front_seats_is_masked_there_and_not_relayed(name):
    movement = Movement([Move(TALKER, 2.5, PERCHED)])
    heard = drive(*car(name, UNDECIMATED), 6, dba=57, speed_kph=80, movement=movement)
    assert speaking_share(heard, "driver") < 0.05 and speaking_share(heard, TALKER) > 0.8
    assert not any(moment.report.relayed_to[0] or moment.report.relayed_to[1] for moment in heard.moments)
    assert worst_sii(heard, 3, 6) <= min(0.2, heard.status(TALKER, 6).sii + 0.05)


def leaning_furthest(seed, intercom=()):
    """The outcome of that turn of a random ride, with only its talker private."""
    cabin, scene = random_ride(seed)
    turn = max(scene.turns, key=lambda each: np.hypot(*scene.movement.at(each.end_s)[each.seat].lean_m[:2]))
    controls = switched(
        cabin.layout, intercom, switched(cabin.layout, [turn.seat], private=True), intercom=True
    )
    alone = replace(scene, seconds=turn.end_s, turns=[turn], controls=controls)
    return postures.judge(ride(cabin.occupied(), exact_calibration(cabin), alone), turn)


@pytest.mark.parametrize("seed", [113, 121])
def test_a_private_talker_who_leans_under_a_partner_s_microphones_is_still_masked(seed):
    assert leaning_furthest(seed).sii < 0.3


def test_such_a_talker_does_not_reach_the_driver_through_the_partner_s_intercom():
    assert leaning_furthest(113, intercom=["seat_1_1", "seat_1_2"]).relayed_s == 0


def test_a_private_talker_who_leans_towards_the_seat_opposite_is_not_relayed_as_that_seat():
    outcome = postures.outcome_of(439, find_voices(CLIPS), moving=False, rate_hz=16_000)
    assert outcome.relayed_s == 0
    assert outcome.hopeful_sii < postures.TOO_HOPEFUL_SII


@pytest.mark.parametrize(
    ("weather", "window_open"), [(Weather(rough=1), 0), (Weather(rain=1), 0), (Weather(gusts=1), 0.6)]
)
def test_bumps_rain_and_wind_start_no_masker(weather, window_open):
    cabin, calibration = car("pi", UNDECIMATED)
    events = [(2, setting("weather", weather)), (2, setting("window_open", window_open))]
    controls = switched(cabin.layout, cabin.layout.seat_names, private=True)
    heard = drive(cabin, calibration, 10, turns=[], speed_kph=70, events=events, controls=controls)
    for seat in cabin.layout.seat_names:
        assert heard.masker_dba(seat, (STARTED_S, 10)) < heard.noise_dba(seat, (STARTED_S, 10)) - 15


def test_an_outsider_s_baby_raises_the_masker_little_and_is_not_relayed():
    vehicle = car("sedan", UNDECIMATED)
    cry = everyday_sound("crying", 4, 16_000, np.random.default_rng(0), 72)
    cradle_m = tuple(vehicle[0].head("passenger").mouth.position)
    calm = drive(*vehicle, 6)
    heard = drive(*vehicle, 6, events=[(2, lambda simulated: simulated.add_sound(cry, cradle_m))])
    assert heard.masker_dba("driver", (2, 6)) < calm.masker_dba("driver", (2, 6)) + 3
    assert not any(moment.report.relayed_to[1] for moment in heard.moments)


@pytest.mark.parametrize("dba", [48, 66])
def test_the_first_word_of_a_short_remark_is_covered(dba):
    remarks = [replace(talk(9, dba, seed, start_s=2 + 3.5 * seed)[0], longest_s=0.8) for seed in range(2)]
    heard = drive(*car("sedan", UNDECIMATED), 6.5, turns=remarks, speed_kph=0)
    assert max(worst_sii(heard, turn.start_s, turn.start_s + 0.3) for turn in remarks) <= 0.3


def test_in_random_cars_and_postures_no_private_voice_is_relayed_out_and_the_status_holds():
    outcome = postures.outcome_of(1000, find_voices(CLIPS), moving=False, rate_hz=16_000)
    assert outcome.relayed_s == 0 and outcome.hopeful_sii <= postures.TOO_HOPEFUL_SII


@pytest.mark.parametrize(
    ("probabilities", "speaking"),
    [
        ([0.2] * 4, [0, 1, 2, 3]),
        ([0.65, 0.3, 0.02, 0], [0, 1]),
        ([0.98, 0.1, 0, 0], [0]),
        ([0.3, 0.1, 0, 0], []),
    ],
)
def test_a_voice_in_doubt_is_every_likely_seat_s(probabilities, speaking):
    vad, found = Vad.of(0.008, np.ones((4, 18))), np.zeros(4, bool)
    vad.estimates[:, 0] = probabilities
    detect(vad, True, np.full(4, 9.0), np.zeros(4), found)
    assert np.flatnonzero(found).tolist() == speaking
