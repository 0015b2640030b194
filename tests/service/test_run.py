import os
from importlib.metadata import version

import pytest

from amasker_vehicle.calibration.file import load_calibration


def test_it_answers_before_any_input_and_ends_with_the_input(start_service, cabin, calibration_file, cli):
    service = start_service(env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    early = service.ask("PATCH", "/v1/seats/rear", {"private": True})["status"]
    assert early["seats"]["rear_left"]["privacy"] == "exposed"
    assert early["seats"]["rear_left"]["reason"] == early["health"]["not_playing"]
    service.play(0.2)
    status = service.status()
    assert status["seats"]["rear_left"]["privacy"] == "ready"
    assert status["vehicle"]["speed_kph"] is None
    checksum = load_calibration(calibration_file, cabin.layout).provenance.checksum
    assert (status["release"], status["calibration"]["checksum"]) == (version("amasker-vehicle"), checksum)
    named = f"release {status['release']}, calibration {checksum}"
    assert named in cli("status", "--socket", service.socket).stdout and named in service.log
    assert not any("simulation" in path for path in service.ask("GET", "/v1/openapi.json")["paths"])

    assert service.process.communicate(timeout=60)[0] == b""
    assert service.process.returncode == 0
    assert not service.socket.exists()
    assert "the page is at" not in service.log
    imported = {line.rpartition("|")[2].strip() for line in service.log.splitlines()}
    assert "numba" in imported
    assert not imported & {"cantools", "can", "pyroomacoustics", "scipy.signal"}


def test_switches_survive_a_kill_and_sigterm_ends_it_cleanly(start_service):
    crashed = start_service()
    crashed.ask("PATCH", "/v1/seats/rear_left", {"private": True, "level": "confidential"})
    crashed.ask("PATCH", "/v1/seats/driver", {"zone": "rear", "focus": True})
    before = crashed.ask("PUT", "/v1/mute", {"muted": True})["status"]
    crashed.process.kill()
    crashed.process.wait()

    service = start_service()
    service.play(0.02)
    after = service.status()
    assert (after["seats"], after["muted"]) == (before["seats"], True)
    assert after["seats"]["rear_left"]["unaccepted"] == ["driver"]
    service.process.terminate()  # while it waits for input
    assert service.process.wait(60) == 0
    assert not service.socket.exists()
    assert "Traceback" not in service.log


def test_a_second_service_is_kept_out_of_the_state_folder(start_service, cli, calibration_file, tmp_path):
    first = start_service()
    first.ask("PATCH", "/v1/seats/rear_left", {"private": True})
    saved = (tmp_path / "state/switches.json").read_bytes()
    (tmp_path / "alias").symlink_to("state")
    places = ["--calibration", calibration_file, "--socket", "other.sock", "--state", "alias"]
    second = cli("run", "pi", "--audio", "pipe", *places, cwd=tmp_path)
    assert second.returncode == 1 and "another service keeps its state in alias" in second.stderr
    assert (tmp_path / "state/switches.json").read_bytes() == saved


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--can-log", "drive.log"], "needs a [vehicle] table"),
        (["--tokens", "tokens.toml"], "need --http"),
        (["--calibration", "absent"], "absent"),
        (["--set", "vehicle.dbc=absent.dbc"], "absent.dbc"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(cli, calibration_file, tmp_path, options, message):
    places = ["--socket", "control.sock", "--state", "state"]
    result = cli(
        "run", "pi", "--calibration", calibration_file, "--audio", "pipe", *places, *options, cwd=tmp_path
    )
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr and "Traceback" not in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_it_leaves_no_telemetry_in_the_home_folder(start_service, tmp_path):
    (tmp_path / "home").mkdir()
    env = {key: text for key, text in os.environ.items() if not key.startswith(("ORT_", "XDG_"))}
    start_service(env=env | {"HOME": str(tmp_path / "home")}).play(0.02)
    assert not list((tmp_path / "home").rglob("*onnxruntime*"))
