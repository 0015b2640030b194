import re
from itertools import pairwise
from pathlib import Path

import can
import numpy as np
import pytest
import soundfile

from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout, shipped_layouts
from amasker_vehicle.simulation.report.happenings import happenings
from amasker_vehicle.simulation.scenario.files import load_scenario, scenario_text
from amasker_vehicle.simulation.scenario.switching import engine_controls
from amasker_vehicle.simulation.scenario.usual import usual_scenario

from .plans import TALK, plan_of

BUS = ("vehicle.dbc=amasker", "vehicle.map=amasker")


def private_at(plan, time_s):
    return {seat.name for seat in plan.switches.at(time_s).seats if seat.private}


@pytest.mark.parametrize("name", shipped_layouts())
def test_the_usual_scenario_has_everybody_talk_and_survives_a_file(name, tmp_path):
    layout = load_layout(name)
    usual = usual_scenario(layout)
    assert {talk.seats[0] for talk in usual.talk} == {seat.name for seat in layout.seats if seat.occupied}
    (tmp_path / "usual.toml").write_text(scenario_text(usual))
    assert load_scenario(tmp_path / "usual.toml") == usual


def test_the_manuals_example_is_valid(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "simulate.md").read_text()
    example = re.search(r"## Scenarios.*?```toml\nversion = 1\n(.*?)```", manual, re.DOTALL)[1]
    soundfile.write(tmp_path / "song.ogg", np.sin(np.arange(16_000)) / 2, 16_000)
    assert {turn.seat for turn in plan_of(tmp_path, example).turns} == {"rear_left", "rear_right", "driver"}


@pytest.mark.parametrize("seed", range(3))
def test_talk_keeps_to_its_time_and_is_raised_with_the_speed(tmp_path, seed):
    rng = np.random.default_rng(seed)
    start_s, end_s = rng.uniform(0, 3), rng.uniform(14, 18)
    text = f"""speed = [{{at_s = 4, kph = 0}}, {{at_s = 8, kph = 120}}]
        talk = [{{seats = "REAR", from_s = {start_s}, until_s = {end_s}, turn_s = 3}}]"""
    plan = plan_of(tmp_path, text, seed=seed)
    assert plan.turns[0].start_s == start_s and end_s - 2.5 < plan.turns[-1].end_s < end_s + 0.001
    assert all(a.seat != b.seat and a.end_s < b.start_s for a, b in pairwise(plan.turns))
    assert [plan.turns[0].dba, plan.turns[-1].dba] == pytest.approx([60, 65.6])
    assert plan.driving.speed_kph.at(6) == pytest.approx(60, abs=2)
    assert plan.driving.told.at(6).speed_kph is None  # this car has no bus
    assert private_at(plan, 0) == {"rear_left", "rear_right"}


def test_switches_follow_the_services_rules(tmp_path):
    text = """switches = [
        {at_s = 3, seats = "rear_left", accept = true},
        {at_s = 1, seats = "rear_left", private = true},
        {at_s = 2, seats = "passenger", zone = "rear"},
    ]"""
    plan = plan_of(tmp_path, TALK + text)
    assert [private_at(plan, time_s) for time_s in (0.9, 1)] == [set(), {"rear_left"}]
    waiting, accepted = (plan.switches.at(time_s).seats for time_s in (2.5, 3))
    assert (waiting[2].unaccepted, accepted[2].unaccepted) == ({waiting[1].name}, set())
    off = engine_controls(plan.switches, plan.driving, privacy=False).at(2.5).seats
    assert off[1].zone == "rear" and not any(seat.private for seat in off)


def test_the_report_tells_all_that_was_switched_at_one_time_and_nothing_that_was_undone(tmp_path):
    text = """switches = [
        {seats = "driver", private = false},
        {at_s = 2, seats = "rear_left", private = true},
        {at_s = 2, seats = "passenger", focus = true},
    ]"""
    plan = plan_of(tmp_path, TALK + text, "seats.driver.private=true")
    assert happenings(plan) == [(2, "focus on: passenger; privacy on: rear_left")]


def test_a_can_log_drives_the_car_and_its_last_speed_holds(tmp_path):
    with can.Logger(tmp_path / "drive.log") as log:
        for step in range(20):
            data = (3000 + 100 * step).to_bytes(2, "little") + b"\3\0"
            log.on_message_received(can.Message(1e9 + step / 10, 256, False, data=data, channel="can0"))
    driving = plan_of(tmp_path, f'seconds = 9\ncan_log = "drive.log"\n{TALK}', *BUS).driving
    assert [driving.speed_kph.at(time_s) for time_s in (1.06, 8)] == pytest.approx([40, 49])
    assert [driving.told.at(time_s).speed_kph for time_s in (1.06, 8)] == [pytest.approx(40), None]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "talk is missing"),
        (TALK + "sped = 3", "unknown key 'sped'; did you mean 'speed'"),
        (TALK + "seconds = 601", "seconds is 601, but must be at most 600"),
        (TALK + "seconds = 3", "talk.0.until_s is 4, but must be at most seconds = 3"),
        (TALK + "speed_kph = true", "speed_kph is True, but must be a number"),
        (TALK + "speed_kph = 0\ncan_log = 'a.log'", "speed_kph and can_log each set the speed"),
        (TALK + "can_log = 'a.log'", "needs a layout that maps vehicle.signals.speed"),
        (TALK + "speed = [{at_s = 2, kph = 0}, {at_s = 1, kph = 9}]", "times must rise"),
        (TALK + "switches = [{private = true}]", "`seats` must name a seat or a zone"),
        (TALK + "switches = [{seats = 'rear'}]", "switches.0: it changes nothing"),
        (
            TALK + "switches = [{seats = 'front', occupied = false}]",
            "the driver's seat, which is never empty",
        ),
        (TALK + "switches = [{at_s = 90, mute = true}]", "switches.0.at_s is 90, but the ride ends at 5.5"),
        (TALK + "music = [{file = 'none.wav'}]", "none.wav: no such file"),
        (TALK + "music = [{file = 'a.wav', input = 'radio'}]", "music.0: unknown media input 'radio'"),
        ("talk = [{seats = 'rear_lft', until_s = 4}]", "talk.0.seats: unknown seat or zone 'rear_lft'"),
        ("talk = [{seats = 'rear', until_s = 2}]", "must be at least 1 s after from_s"),
        ("talk = [{seats = 'rear', until_s = 4}, {seats = 'rear_left', until_s = 3}]", "one conversation"),
        (TALK + "postures = 'slouching'", "'upright', 'random' or 'moving'"),
        (
            TALK + "moves = [{seats = 'rear', forward_m = 12}]",
            "moves.0.forward_m is 12, but must be at most 0.5",
        ),
        (TALK + "moves = [{seats = 'rear_left', left_m = 0.4}]", "rear_left through the side of the car"),
        (TALK + "moves = [{seats = 'boot'}]", "moves.0: unknown seat or zone 'boot'"),
        (TALK + "moves = [{seats = 'rear', at_s = 70}]", "moves.0.at_s is 70, but the ride ends"),
        (TALK + "conditions = [{at_s = 1}]", "conditions.0: it changes nothing"),
        (TALK + "conditions = [{rain = 50}]", "conditions.0.rain is 50, but must be at most 1"),
        (TALK + "conditions = [{partition_open = 1}]", "needs a partition"),
        (TALK + "cabin.partition_x_m = 1.2", "the heads are at x = 0.32, 1.27"),
        (TALK + "cabin.partition_db = 10", "needs partition_x_m"),
        (TALK + "noises = [{from_s = 0, until_s = 2}]", "give either a file, or a kind"),
        (TALK + "noises = [{kind = 'crying', from_s = 0, until_s = 2}]", "needs the seat"),
        (TALK + "noises = [{kind = 'indicator', from_s = 0, until_s = 90}]", "at most 60 s after from_s"),
        (TALK + "noises = [{file = 'dog.wav', from_s = 0, until_s = 2}]", "dog.wav: no such file"),
        ("#" * 70_000, "a scenario is at most 64 KiB"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        plan_of(tmp_path, text)


def test_a_newer_version_is_told_before_its_keys(tmp_path):
    (tmp_path / "new.toml").write_text("version = 2\nweather = 'rain'")
    with pytest.raises(InputError, match=r"new\.toml: version is 2"):
        load_scenario(tmp_path / "new.toml")
