import random

import pytest

from amasker_vehicle.service.shedding import Shedding

PERIOD_S = 0.004


def levels(loads_by_level, seconds, shedding=None):
    """The level in each period, on a computer whose load depends on it."""
    shedding = shedding or Shedding(PERIOD_S)
    return [shedding.update(loads_by_level[shedding.level]) for _ in range(round(seconds / PERIOD_S))]


@pytest.mark.parametrize(("loads", "level"), [((0.8, 0), 0), ((1.1, 0.7), 1), ((3, 2), 1)])
def test_it_sheds_within_two_seconds_and_no_more_than_it_must(loads, level):
    assert set(levels(loads, 120)[round(2 / PERIOD_S) :]) == {level}


@pytest.mark.parametrize("seed", range(5))
def test_stalls_on_a_fast_computer_shed_nothing(seed):
    rng, shedding = random.Random(seed), Shedding(PERIOD_S)
    loads = [rng.uniform(1, 500) if rng.random() < 0.03 else rng.uniform(0.2, 0.7) for _ in range(15_000)]
    assert not any(map(shedding.update, loads))


def test_work_comes_back_after_half_a_minute_of_calm():
    shedding = Shedding(PERIOD_S)
    assert levels((2, 2), 3, shedding)[-1] == 1
    assert levels((0.3, 0.3), 40, shedding).index(0) * PERIOD_S == pytest.approx(30, abs=1)


def test_a_computer_that_is_just_too_slow_tries_ever_more_rarely():
    ride = levels((1.2, 0.4), 1000)
    tries_s = [i * PERIOD_S for i in range(1, len(ride)) if ride[i] < ride[i - 1]]
    assert tries_s == pytest.approx([31, 92, 213, 454, 935], abs=3)
    assert max(ride) == 1
