from itertools import islice, pairwise

import numpy as np
import pytest
import scipy.signal

from amasker_vehicle.hearing.bands import CENTRES_HZ, band_gains
from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin
from amasker_vehicle.simulation.car import SimulatedCar
from amasker_vehicle.simulation.everyday import SOUNDS, everyday_sound
from amasker_vehicle.simulation.movement import Move, Movement
from amasker_vehicle.simulation.pose import AHEAD, ORDINARY_LEAN_M, Pose
from amasker_vehicle.simulation.random_cars import random_layout
from amasker_vehicle.simulation.random_rides import random_ride
from amasker_vehicle.simulation.script import remarks

from .plans import CHEAP, RATE, level_db

FORWARD = Pose(lean_m=(0.12, 0, 0))
PERCHED = Pose(lean_m=(0.4, -0.15, -0.14))


@pytest.fixture(scope="module")
def pi():
    return Cabin(load_layout("pi", CHEAP))


def flight_m(path):
    return 343 * np.argmax(abs(path) > 0.5 * abs(path).max()) / RATE


def run(car, seconds, playback=lambda frames: 0):
    audio, heard = car.cabin.layout.audio, []
    while car.time_s < seconds:
        car.read()
        heard.append(car.heard)
        car.write(np.zeros((audio.period_frames, audio.playback_channels)) + playback(audio.period_frames))
    return heard


def test_a_listener_who_sits_forward_loses_the_headrest_and_not_the_door(cabin):
    upright, forward = (each.loudspeaker_paths() for each in (cabin, cabin.posed({"driver": FORWARD})))
    change_db = level_db(forward.ears[:, 0, 0], 48_000) - level_db(upright.ears[:, 0, 0], 48_000)
    assert -7 < change_db[0] < -4  # twice as far away
    assert abs(change_db[8]) < 2
    assert np.array_equal(forward.ears[:, 1:], upright.ears[:, 1:])


def test_a_head_on_the_headrest_hears_it_louder(pi):
    resting = pi.posed({"driver": Pose(lean_m=(-0.04, 0, 0))})
    near, far = (level_db(each.loudspeaker_paths().ears[0, 0, 0]) for each in (resting, pi))
    assert 2 < near - far < 4


def test_a_head_that_turns_left_brings_its_left_ear_to_the_headrest(pi):
    turned = pi.posed({"driver": Pose(60)}).loudspeaker_paths()
    left, right = 10 * np.log10(band_gains(turned.ears[:2, 0], RATE).sum((0, 2)))
    assert left > right + 6


def test_a_talker_who_leans_forward_comes_nearer_to_the_front_microphones(pi):
    upright, perched = (pi.posed({"rear_left": pose}).mouth_paths("rear_left") for pose in (AHEAD, PERCHED))
    assert flight_m(upright.microphones[0]) - flight_m(perched.microphones[0]) == pytest.approx(
        0.33, abs=0.05
    )
    lead_db = [
        level_db(paths.microphones[2]) - level_db(paths.microphones[0]) for paths in (upright, perched)
    ]
    assert lead_db[1] < lead_db[0] - 3


def test_a_talker_who_looks_down_is_duller_at_the_roof(pi):
    level, down = (
        band_gains(pi.mouth_paths("driver", Pose(down_deg=d)).microphones[0], RATE) for d in (0, 45)
    )
    assert 10 * np.log10(down / level)[CENTRES_HZ >= 2000].mean() < -3


def test_the_echo_changes_more_the_further_somebody_moves_and_most_at_their_own_seat(pi):
    upright = pi.loudspeaker_paths().microphones
    changes_db = [
        level_db(pi.posed({"driver": Pose(lean_m=(m, 0, 0))}).loudspeaker_paths().microphones - upright)
        - level_db(upright)
        for m in (0.01, 0.12, 0.4)
    ]
    slight, forward, far = (change_db[0, 0] for change_db in changes_db)
    assert slight < -28 < forward < far < -8
    assert changes_db[1][4, 2] < forward - 6


def test_a_pose_leaves_no_trace_in_the_cabin_that_it_was_made_from(pi):
    before = pi.loudspeaker_paths().everywhere.copy()
    first, _, again = (pi.posed({"driver": pose}).loudspeaker_paths() for pose in (FORWARD, PERCHED, FORWARD))
    assert np.array_equal(first.everywhere, again.everywhere)
    assert np.array_equal(pi.posed({"driver": AHEAD}).loudspeaker_paths().everywhere, before)


@pytest.mark.parametrize("facing, ahead", [("rear", (-1, 0)), ("left", (0, 1)), ("right", (0, -1))])
def test_mouth_ears_and_lean_follow_a_seats_facing(facing, ahead):
    cabin = Cabin(load_layout("pi", [*CHEAP, f"seats.passenger.facing={facing}"]))
    head, (x, y) = cabin.head("passenger", FORWARD), ahead
    assert head.mouth.position - cabin.heads_m[1] == pytest.approx((0.21 * x, 0.21 * y, -0.05))
    assert head.ears[0].position - head.centre_m == pytest.approx((-0.08 * y, 0.08 * x, 0))


def test_a_talker_who_faces_the_rear_is_clearer_there(pi):
    turned = Cabin(load_layout("pi", [*CHEAP, "seats.passenger.facing=rear"]))
    towards, away = (level_db(each.mouth_paths("passenger").ears[3]).max() for each in (turned, pi))
    assert towards > away + 2


def test_a_move_within_a_turn_takes_voice_and_echo_from_the_old_paths_to_the_new(pi):
    rng, car = np.random.default_rng(0), SimulatedCar(pi)
    car.movement = Movement([Move("rear_left", 0.3, PERCHED, 0.4)])
    voice_pa = rng.normal(0, 0.02, round(1.6 * RATE))
    played = rng.normal(0, 0.01, (2 * RATE, 1))
    periods = iter(played.reshape(-1, 128, 1))
    car.say("rear_left", voice_pa)
    heard = run(car, 1.5, lambda frames: next(periods))
    speech = np.hstack([each.speech["rear_left"].everywhere for each in heard])
    echo = np.hstack([each.playback.everywhere for each in heard])
    late = np.pad(played[:, 0], (car.loop_delay_frames, 0))
    for cabin, span in ((pi, slice(1600, 4800)), (pi.posed({"rear_left": PERCHED}), slice(18_000, 24_000))):
        for sound, source, paths in (
            (speech, voice_pa, cabin.mouth_paths("rear_left").everywhere),
            (echo, late, cabin.loudspeaker_paths().everywhere.sum(0)),
        ):
            expected = scipy.signal.fftconvolve(paths, source[None])[:, span]
            assert np.all(dba(sound[:, span] - expected, RATE) < dba(expected, RATE) - 50)


def test_a_move_makes_no_click(pi):
    car = SimulatedCar(pi)
    car.movement = Movement([Move("driver", 0.3, PERCHED, 0.4)])
    tone = 0.05 * np.sin(2 * np.pi * 500 * np.arange(2 * RATE) / RATE)
    periods = iter(tone.reshape(-1, 128, 1))
    car.say("driver", tone)
    heard = run(car, 1.2, lambda frames: next(periods))
    sound = np.hstack([each.speech["driver"].everywhere + each.playback.everywhere for each in heard])
    high = scipy.signal.sosfilt(scipy.signal.butter(10, 3000, "high", fs=RATE, output="sos"), sound)
    assert np.all(abs(high[:, 4000:]).max(1) < 0.001 * abs(sound).max(1))


def test_an_interrupted_move_goes_on_from_where_it_was():
    movement = Movement([Move("a", 1, Pose(60), 1), Move("a", 1.5, Pose(-60), 1)])
    turns_deg = [movement.at(time_s)["a"].turn_deg for time_s in np.arange(0, 3, 0.01)]
    assert (turns_deg[0], max(turns_deg), turns_deg[-1]) == pytest.approx((0, 30, -60))
    assert abs(np.diff(turns_deg)).max() < 1.5


@pytest.mark.parametrize("moving", [False, True])
def test_random_listeners_keep_to_ordinary_postures_and_talkers_lean_up_to_40_cm(moving):
    reaches_m = []
    for seed in range(8):
        cabin, scene = random_ride(seed, moving=moving)
        talkers = {turn.seat for turn in scene.turns}
        assert {seat.name for seat in scene.controls.seats if seat.private} >= talkers
        for time_s in np.arange(0, scene.seconds, 0.5):
            poses = scene.movement.at(time_s)
            assert set(poses) == set(cabin.layout.seat_names)
            reaches_m += [np.hypot(*poses[seat].lean_m[:2]) for seat in talkers]
            for pose in (pose for seat, pose in poses.items() if seat not in talkers):
                assert abs(pose.turn_deg) <= 60
                assert np.array_equal(np.clip(pose.lean_m, *ORDINARY_LEAN_M), pose.lean_m)
    assert 0.25 < max(reaches_m) <= 0.4


def test_a_seed_gives_one_random_ride():
    (one, scene), (same, again), (other, _) = (random_ride(seed, moving=True) for seed in (3, 3, 4))
    assert (one.layout, one.seed, one.interior) == (same.layout, same.seed, same.interior)
    assert (scene.turns, scene.movement.moves) == (again.turns, again.movement.moves)
    assert one.layout != other.layout


def test_random_layouts_are_valid_and_of_every_kind():
    layouts = [random_layout(np.random.default_rng(seed)) for seed in range(100)]
    assert {len(layout.seats) for layout in layouts} == {3, 4, 5, 6, 7}
    assert any(seat.facing == "rear" for layout in layouts for seat in layout.seats)
    assert any(len(microphone.seats) == 2 for layout in layouts for microphone in layout.microphones)
    assert {len(layout.loudspeakers) for layout in layouts if len(layout.seats) == 4} == {4, 8, 12}


def test_remarks_are_short_far_apart_and_of_many_levels():
    turns = list(islice(remarks(["driver"]), 20))
    assert all(a.end_s - a.start_s < 1.01 and b.start_s - a.end_s >= 2 for a, b in pairwise(turns))
    assert 7 < np.ptp([turn.dba for turn in turns]) <= 12


@pytest.mark.parametrize("kind", SOUNDS)
def test_an_everyday_sound_has_its_length_and_level_at_any_rate(kind):
    sound_pa = everyday_sound(kind, 2, 44_100, np.random.default_rng(0), 70)
    assert (len(sound_pa), dba(sound_pa, 44_100)) == pytest.approx((88_200, 70), abs=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_laughter_comes_in_about_five_calls_a_second_and_a_baby_wails_near_450_hz(seed):
    laugh, cry = (
        everyday_sound(kind, 6, RATE, np.random.default_rng(seed)) for kind in ("laughter", "crying")
    )
    hz, beats = scipy.signal.welch(abs(laugh), RATE, nperseg=2 * RATE)
    assert 4 <= hz[beats.argmax()] <= 6
    wail = max(cry.reshape(-1, 800), key=np.std)
    likeness = np.correlate(wail, wail, "full")[len(wail) - 1 :]
    assert 330 < RATE / (22 + likeness[22:55].argmax()) < 650 and likeness[22:55].max() > 0.5 * likeness[0]


def test_a_laugh_comes_from_its_seat_and_is_neither_speech_nor_cover(pi):
    car = SimulatedCar(pi)
    car.vocalise("rear_right", everyday_sound("laughter", 0.5, RATE, np.random.default_rng(0)))
    heard = run(car, 0.5)
    assert not any(each.speech for each in heard)
    assert dba(np.hstack([each.noise.microphones for each in heard]), RATE).max() < 43
    assert dba(np.hstack([each.outbursts.microphones for each in heard]), RATE).argmax() == 3
