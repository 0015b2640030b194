import numpy as np
import pytest

from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin
from amasker_vehicle.simulation.car import SimulatedCar
from amasker_vehicle.simulation.interior import Interior, Partition
from amasker_vehicle.simulation.pose import Pose

from .plans import CHEAP, RATE, level_db

LAYOUT = load_layout("pi", CHEAP)
SCREEN = Interior(partition=Partition(x_m=1.0))


def test_a_partition_takes_its_loss_between_the_rows_and_none_within_one():
    plain, shut = Cabin(LAYOUT), Cabin(LAYOUT, 0, SCREEN)
    voice_db = level_db(shut.mouth_paths("rear_left").ears) - level_db(plain.mouth_paths("rear_left").ears)
    assert voice_db[:2] == pytest.approx(-15, abs=1.5)
    assert np.all((voice_db[3] > 0) & (voice_db[3] < 3))  # it reflects
    masker_db = level_db(shut.loudspeaker_paths().ears[0]) - level_db(plain.loudspeaker_paths().ears[0])
    assert masker_db[2:] == pytest.approx(-15, abs=1.5)


def test_an_open_partition_passes_sound_in_proportion_to_its_area():
    shut, plain = Cabin(LAYOUT, 0, SCREEN), Cabin(LAYOUT).mouth_paths("rear_left")
    assert np.allclose(shut.opened(1).mouth_paths("rear_left").everywhere, plain.everywhere)
    quarter = shut.opened(0.25).mouth_paths("rear_left")
    assert level_db(quarter.ears[0]) - level_db(plain.ears[0]) == pytest.approx(-5.6, abs=0.4)


def test_a_partition_that_opens_within_a_turn_lets_the_rest_of_it_through():
    car, heard = SimulatedCar(Cabin(LAYOUT, 0, SCREEN)), []
    car.say("rear_left", np.random.default_rng(0).normal(0, 0.02, 2 * RATE))
    while car.time_s < 1.2:
        car.partition_open = float(car.time_s > 0.4)
        car.read()
        heard.append(car.heard.speech["rear_left"].ears[0, 0])
    shut_dba, _, open_dba = dba(np.concatenate(heard)[:19_200].reshape(3, -1), RATE)
    assert 13 < open_dba - shut_dba < 19


def test_nobody_leans_through_a_partition():
    cabin = Cabin(LAYOUT, 0, Interior(partition=Partition(x_m=0.7)))
    assert 0.6 < cabin.head("rear_left", Pose(lean_m=(0.4, 0, 0))).mouth.position[0] < 0.7


def test_a_covered_microphone_gets_less_direct_sound_and_the_same_reflections():
    usual, covered = (Cabin(LAYOUT, 0, Interior(direct_db=db)).mouth_paths("driver") for db in (0, -6))
    first = abs(usual.microphones[0]).argmax()
    assert covered.microphones[0, first] / usual.microphones[0, first] == pytest.approx(0.5, abs=0.1)
    assert np.allclose(covered.microphones[0, first + 160 :], usual.microphones[0, first + 160 :], atol=0.003)
    assert np.array_equal(covered.ears, usual.ears)


def test_a_harder_trim_rings_longer():
    def decay_db(reverberation):
        paths = Cabin(LAYOUT, 0, Interior(reverberation)).mouth_paths("driver").ears[2:]
        return (level_db(paths[..., 160:480]) - level_db(paths[..., 480:800])).mean()

    assert decay_db(1) / decay_db(1.5) == pytest.approx(1.5, abs=0.25)


@pytest.mark.parametrize("x_m", [0.5, 0.8, 1.1])
def test_no_reflection_off_a_partition_comes_before_the_way_to_it_and_back(x_m):
    """A mirror image can lie outside a long car, whose walls would then fold it back too near."""
    layout = load_layout("seven-seater", CHEAP)
    plain = Cabin(layout)
    x_m += plain.heads_m[:, 0].min() + 0.45
    shut = Cabin(layout, 0, Interior(partition=Partition(x_m)))
    source_m = plain.heads_m[-1] + (0, 0, -0.2)
    added = shut.paths_from(tuple(source_m)).microphones - plain.paths_from(tuple(source_m)).microphones
    image_m = source_m * (-1, 1, 1) + (2 * x_m, 0, 0)
    for microphone_m, path in zip(plain.microphones_m, added, strict=True):
        if microphone_m[0] < x_m:
            first_m = 343 * np.argmax(abs(path) > 0.15 * abs(path).max()) / RATE
            assert first_m > np.linalg.norm(image_m - microphone_m)
