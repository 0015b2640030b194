"""A scenario's people, weather and noises, as they reach the ears of a car that plays nothing."""

import re

import numpy as np
import pytest
import soundfile

from amasker_vehicle.errors import InputError
from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.layout.load import load_layout, shipped_layouts
from amasker_vehicle.simulation.report.happenings import happenings
from amasker_vehicle.simulation.ride import Scene, ride
from amasker_vehicle.simulation.scenario.additions import with_additions
from amasker_vehicle.simulation.scenario.files import load_scenario, scenario_text
from amasker_vehicle.simulation.scenario.usual import usual_scenario
from amasker_vehicle.simulation.study.plan import Sources, make_plan

from .plans import CHEAP, RATE, TALK, plan_of

BEFORE, AFTER = (0.5, 1.9), (2.7, 4.0)


class Silent:
    def process(self, capture, controls, results):
        return np.zeros((len(capture), 8), np.float32)

    def take_jobs(self):
        return []

    def report(self):
        return None


def heard_in(folder, text):
    plan = plan_of(folder, "speed_kph = 0\n" + TALK + text)
    scene = Scene(4, plan.turns, events=plan.events, movement=plan.movement)
    return ride(plan.cabin, None, scene, Silent())


def louder_db(heard, usual):
    """The talker at the driver, before and after 2 s."""
    return [
        heard.speech_dba("rear_left", "driver", span) - usual.speech_dba("rear_left", "driver", span)
        for span in (BEFORE, AFTER)
    ]


@pytest.fixture(scope="module")
def upright(tmp_path_factory):
    return heard_in(tmp_path_factory.mktemp("upright"), "moves = [{seats = 'rear_left'}]")


def test_a_talker_who_leans_forward_in_a_turn_is_louder_in_front_from_then(tmp_path, upright):
    heard = heard_in(tmp_path, "moves = [{at_s = 2, seats = 'Rear_Left', forward_m = 0.4}]")
    before_db, after_db = louder_db(heard, upright)
    assert before_db == 0 and 2 < after_db < 8


def test_a_partition_hides_a_talker_until_it_opens(tmp_path, upright):
    text = """moves = [{seats = 'rear_left'}]
        conditions = [{at_s = 2, partition_open = 1}]
        cabin.partition_x_m = 1"""
    assert louder_db(heard_in(tmp_path, text), upright) == [
        pytest.approx(-13, abs=2),
        pytest.approx(0, abs=0.1),
    ]


def test_conditions_add_up_in_order_of_time(tmp_path):
    heard = heard_in(tmp_path, "conditions = [{at_s = 2, rain = 0}, {rain = 1}, {at_s = 1, window_open = 1}]")
    assert [heard.noise_dba("driver", span) for span in (BEFORE, AFTER)] == pytest.approx([62, 49], abs=1.5)


def test_a_baby_and_a_recording_sound_when_and_where_they_are_told_to(tmp_path):
    soundfile.write(tmp_path / "dog.wav", np.random.default_rng(0).normal(0, 0.1, 44_100), 44_100)
    text = """noises = [
        {kind = "Crying", seat = "passenger", from_s = 2, until_s = 4},
        {file = "dog.wav", from_s = 0.5, until_s = 3, level_dba = 70},
    ]"""
    heard = heard_in(tmp_path, text)
    assert not heard.outbursts_pa[..., : 2 * RATE].any()
    cry_dba = dba(heard.outbursts_pa[..., 2 * RATE :], RATE).max(1)
    assert cry_dba.argmax() == 1 and 76 < cry_dba[0] < 86
    assert heard.noise_dba("driver", (0.6, 1.4)) > 70 and heard.noise_dba("driver", AFTER) < 42


def test_a_seat_with_moves_of_its_own_is_left_out_of_the_random_ones(tmp_path):
    text = TALK + "postures = 'moving'\nmoves = [{seats = 'driver', turn_deg = 60}]"
    movement = plan_of(tmp_path, text, "seats.passenger.occupied=false").movement
    assert set(movement.at(0)) == {"driver", "rear_left", "rear_right"}
    assert {movement.at(time_s)["driver"].turn_deg for time_s in range(5)} == {60}
    assert len({movement.at(time_s)["rear_left"] for time_s in range(5)}) > 2


def test_remarks_are_short_and_spread_in_level(tmp_path):
    text = "talk = [{seats = 'rear', until_s = 30, turn_s = 0.5, pause_s = 1, spread_db = 12}]"
    turns = plan_of(tmp_path, text).turns
    assert all(turn.end_s - turn.start_s < 0.51 and abs(turn.dba - 60) <= 6 for turn in turns)
    assert np.ptp([turn.dba for turn in turns]) > 8


@pytest.mark.parametrize("name", shipped_layouts())
def test_every_addition_that_the_help_names_is_told_and_survives_a_file(name, cli, tmp_path):
    listed = re.search(r"ordinary\s+life:(.*?partition)", cli("simulate", "--help").stdout, re.DOTALL)[1]
    layout = load_layout(name, CHEAP)
    scenario = with_additions(
        layout, usual_scenario(layout), [re.sub(r"\s", "", listed.replace(" or ", ","))]
    )
    (tmp_path / "all.toml").write_text(scenario_text(scenario))
    assert load_scenario(tmp_path / "all.toml") == scenario
    told = " ".join(words for _, words in happenings(make_plan(layout, scenario, "all", Sources())))
    for word in (
        "moving",
        "laughter",
        "crying",
        "coughing",
        "indicator",
        "rain",
        "gusts",
        "rough",
        "partition",
    ):
        assert word in told


def test_nobody_moves_among_measured_responses(tmp_path):
    soundfile.write(tmp_path / "path.wav", np.eye(1, 800, 20).T, RATE)
    listing = tmp_path / "car.toml"
    listing.write_text("version = 1\nresponses = [{file = 'path.wav', loudspeaker = 0, to = 'driver.left'}]")
    with pytest.raises(InputError, match="leave out postures or --responses"):
        plan_of(tmp_path, TALK + "postures = 'random'", responses=listing)
