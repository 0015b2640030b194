import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from amasker_vehicle.errors import InputError
from amasker_vehicle.vehicle.feed import LogFeed

from .bench import SHIPPED, frame, vehicle, write_log

START_S = 1_700_000_000
SETTINGS = ("--set", "vehicle.dbc=amasker", "--set", "vehicle.map=amasker")


def drive(*times_and_speeds):
    return [frame("MOTION", START_S + time_s, SPEED=speed) for time_s, speed in times_and_speeds]


@pytest.mark.parametrize("suffix", ["log", "asc", "blf", "csv", "db", "trc", "log.gz", "csv.gz"])
def test_a_log_follows_the_audio_thread_s_time(tmp_path, suffix):
    feed = LogFeed(vehicle(), write_log(tmp_path / f"a.{suffix}", drive((0, 10), (0.5, 10), (1, 30))))
    with ThreadPoolExecutor(1) as audio:
        states = list(audio.map(feed.advance, (0, 0.9, 1.01, 2.4, 2.6)))
    assert [state.speed_kph for state in states] == [10, 10, 30, 30, None]
    assert states[0] is states[1]
    assert feed.health()["signals"]["speed"] == {
        "signal": "MOTION.SPEED",
        "fresh": False,
        "age_s": 1.6,
        "limit_s": 1.5,
    }


def test_damage_later_in_a_log_makes_the_state_stale_and_stops_nothing(tmp_path):
    (tmp_path / "a.log").write_text("(0.0) can0 100#88130000\n(0.1) ca\n")
    feed = LogFeed(vehicle(), tmp_path / "a.log")
    assert [feed.advance(time_s).speed_kph for time_s in (1, 2)] == [50, None]
    assert "line 2" in feed.health()["problem"]


def test_one_bus_of_several_can_be_chosen(tmp_path):
    (tmp_path / "a.log").write_text("(0.0) can1 100#88130000\n(0.1) can0 100#00000000\n")
    assert LogFeed(vehicle(SHIPPED + 'log_channel = "can1"'), tmp_path / "a.log").advance(1).speed_kph == 50
    with pytest.raises(InputError, match="log_channel 'can2'"):
        LogFeed(vehicle(SHIPPED + 'log_channel = "can2"'), tmp_path / "a.log")


def test_the_command_prints_every_second_and_null_for_stale(cli, tmp_path):
    log = write_log(tmp_path / "a.log", drive((0, 10), (0.25, 99), (0.5, 20), (5.5, 30)))
    lines = map(
        json.loads, cli("vehicle", "sedan", *SETTINGS, "--can-log", log, "--json").stdout.splitlines()
    )
    speeds = {line["time_s"]: line["speed_kph"] for line in lines}
    assert speeds == {0: 10, 0.25: 99, 0.5: 20, 1: 20, 2: 20, 3: None, 4: None, 5: None, 5.5: 30}


def test_the_command_tells_an_installer_what_is_missing(cli, tmp_path):
    log = write_log(tmp_path / "a.log", drive((0, 10), (2, 20)))
    text = cli("vehicle", "sedan", *SETTINGS, "--can-log", log).stdout
    assert "20.0 km/h" in text
    assert "fan_speed = BODY.FAN: never seen" in text
    assert "2.00 s apart, so raise fresh_s from 1.5" in text


def test_the_command_finds_candidates(cli, tmp_path):
    log = write_log(tmp_path / "a.log", drive((0, 10), (2, 20)))
    lines = cli("vehicle", "sedan", *SETTINGS, "--can-log", log, "--find").stdout.splitlines()
    assert "MOTION.SPEED" in lines[1] and "in the log: 10 to 20" in lines[1]
    lines = cli("vehicle", "sedan", *SETTINGS, "--find", "seats", "rear").stdout.splitlines()
    assert [line.split()[0] for line in lines[1:]] == ["SEATS.REAR_LEFT", "SEATS.REAR_RIGHT"]


def test_the_command_refuses_a_jump_of_the_clock(cli, tmp_path):
    log = write_log(tmp_path / "a.log", drive((0, 10), (1e8, 20)))
    result = cli("vehicle", "sedan", *SETTINGS, "--can-log", log)
    assert result.returncode == 2
    assert "time jumps" in result.stderr and "Traceback" not in result.stderr


def test_the_command_shows_the_other_signals_and_then_names_the_wrong_one(cli, tmp_path):
    log = write_log(tmp_path / "a.log", [frame("MOTION", GEAR="Reverse")])
    result = cli(
        "vehicle", "sedan", *SETTINGS, "--set", "vehicle.signals.speed=MOTION.SPED", "--can-log", log
    )
    assert "REVERSE" in result.stdout
    assert result.returncode == 2 and "did you mean MOTION.SPEED" in result.stderr


def test_the_command_points_out_one_id_on_two_buses(cli, tmp_path):
    (tmp_path / "a.log").write_text("(0.0) can1 100#88130000\n(0.1) can0 100#00000000\n")
    result = cli("vehicle", "sedan", *SETTINGS, "--can-log", tmp_path / "a.log")
    assert "on the buses 'can1' and 'can0'" in result.stderr
