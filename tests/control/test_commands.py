import json
import signal
import subprocess
from dataclasses import replace

import pytest

from amasker_vehicle.control import paths
from amasker_vehicle.engine.controls import VehicleState
from amasker_vehicle.engine.reasons import Reason


@pytest.fixture
def say(api, cli):
    def run(words, status=0):
        result = cli(*(words.split() if isinstance(words, str) else words), "--socket", api.socket)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result.stderr if status else result.stdout

    return run


def test_turning_on_one_seat_says_that_its_partner_stays_audible(api, say):
    assert "rear_right stay audible" in say("privacy rear_left on")
    assert (api.seat("rear_left").private, api.seat("rear_right").private) == (True, False)


def test_a_zone_stands_for_its_seats_in_any_letter_case(api, say):
    assert say("privacy REAR On") == ""
    say("focus front on")
    say("level rear confidential")
    seats = json.loads(say("status --json"))["seats"].values()
    assert [(seat["private"], seat["focus"], seat["level"]) for seat in seats] == [
        *[(False, True, "normal")] * 2,
        *[(True, False, "confidential")] * 2,
    ]


def test_it_says_when_nobody_is_outside(say):
    say("preset everyone-together")
    assert "nobody is outside" in say("privacy rear_left on")
    assert "nobody is outside" in say("focus driver on")


def test_a_newcomer_is_let_in_by_accept(api, say):
    say("privacy rear_left on")
    assert "hidden from passenger until it accepts" in say("zone passenger rear")
    assert "rear_left has not accepted passenger" in say("status")
    say("accept rear_left")
    assert api.status().seats["rear_left"].heard_by == ("passenger", "rear_right")


def test_mute_exposes_and_reset_returns_to_the_layout(api, say):
    say("occupied passenger off")
    say("mute on")
    assert "not private now: the service is muted" in say("privacy rear on")
    table = say("status").splitlines()
    assert table[0].split()[:4] == ["SEAT", "ZONE", "PRIVACY", "SII"]
    assert table[3].split()[:3] == ["rear_left", "rear", "exposed"]
    say("reset")
    assert (api.status().muted, api.seat("rear_left").private, api.seat("passenger").occupied) == (
        False,
        False,
        True,
    )


def test_a_listener_chooses_a_sound_and_a_bed(api, say):
    say("sound front Rain")
    say("bed driver on")
    assert "Choose from: default, rain, stream, airflow" in say("sound driver thunder", status=2)
    assert [row.split()[8] for row in say("status").splitlines()[1:4]] == ["rain+bed", "rain", "default"]


def test_a_relay_keeps_its_volume_while_it_is_off(api, say):
    say("relay rear -4.5")
    say("relay rear OFF")
    assert (api.seat("rear_left").relay, api.seat("rear_left").relay_db) == (False, -4.5)
    say("relay rear_right +6")
    api.report = replace(api.report, relayed_to={2: (3,)}, relay_limits={2: Reason("relay_noise")})
    table = say("status").splitlines()
    assert [row[table[0].index("RELAY") :][:5].strip() for row in table[1:5]] == ["+0 dB"] * 2 + [
        "off",
        "+6 dB",
    ]
    assert "rear_left is relayed to rear_right" in table
    assert "rear_left may be hard to hear: the road is too loud at the talker's microphone" in "".join(table)


@pytest.mark.parametrize("volume", [6.1, -13, True, "3", float("nan"), 10**400])
def test_the_api_refuses_a_relay_volume_out_of_range(api, volume):
    status, answer = api.ask("PATCH", "/v1/seats/driver", {"relay_db": volume})
    assert (status, api.seat("driver").relay_db) == (400, 0)
    assert "relay_db" in answer["error"]


def test_status_tells_of_open_windows_and_of_seats_that_a_sensor_empties(api, say):
    shut = {"door.driver": False, "sunroof": None}
    api.vehicle = VehicleState(openings=shut, occupied={"passenger": None})
    assert not any(words in say("status") for words in ("outside", "sensor", "empty"))
    api.vehicle = VehicleState(
        openings=shut | {"window.rear_left": True}, occupied={"passenger": False, "rear_right": False}
    )
    api.hear(rear_right=0.5)  # a voice overrules the sensor
    warning = "people outside may hear through the open rear_left window"
    table = say("status").splitlines()
    assert f"warning: {warning}" in table
    assert [line.split()[0] for line in table if "seat sensor" in line] == ["passenger"]
    assert warning in say("privacy rear on")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("privacy rear_lfet on", "did you mean 'rear_left'"),
        ("relay driver 7", "less than or equal to 6"),
        ("relay driver loud", "not on, off or a number from -12 to +6"),
        ("occupied driver off", "never empty"),
        (["privacy", "{a/b} é", "on"], "unknown seat or zone '{a/b} é'"),
        (["privacy", "", "on"], "unknown seat or zone ''"),
        (["zone", "driver", "\x1b[2J"], "control character"),
    ],
)
def test_bad_input_names_its_cause(say, words, message):
    assert message in say(words, status=2)


def test_watch_prints_each_change_and_ends_with_ctrl_c(api, command):
    in_background = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]  # where a shell ignores SIGINT
    words = [*in_background, command, "status", "--watch", "--json", "--socket", api.socket]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as watcher:
        assert not json.loads(watcher.stdout.readline())["muted"]
        api.ask("PUT", "/v1/mute", {"muted": True})
        assert any(json.loads(watcher.stdout.readline())["muted"] for _ in range(100))
        watcher.send_signal(signal.SIGINT)
        assert watcher.wait(10) == 0


def test_no_service_is_a_failure_that_names_the_socket(cli, tmp_path):
    result = cli("status", "--socket", tmp_path / "absent.sock")
    assert result.returncode == 1
    assert f"no service is listening at {tmp_path}/absent.sock" in result.stderr


def test_commands_look_where_run_listens(monkeypatch):
    for name in ("RUNTIME_DIRECTORY", "STATE_DIRECTORY", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", "/home/u")
    assert str(paths.default_state_folder()) == "/home/u/.local/state/amasker-vehicle"
    assert paths.sockets_to_try()[0] == paths.default_socket()
    monkeypatch.setenv("XDG_RUNTIME_DIR", "/run/user/7")
    users_places = paths.sockets_to_try()
    assert str(users_places[0]) == str(paths.default_socket()) == "/run/user/7/amasker-vehicle/control.sock"
    monkeypatch.setenv("RUNTIME_DIRECTORY", "/run/amasker-vehicle")
    monkeypatch.setenv("STATE_DIRECTORY", "/var/lib/amasker-vehicle:/var/lib/other")
    assert paths.default_socket() in users_places
    assert str(paths.default_state_folder()) == "/var/lib/amasker-vehicle"
