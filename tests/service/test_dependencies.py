"""What a head unit must have installed, and what it may leave out."""

import json
import os
import pty
import select
import subprocess

import numpy as np
import pytest

from ..vehicle.bench import frame


@pytest.fixture
def lean(tmp_path):
    """An environment in which the simulator's libraries are not installed."""
    (tmp_path / "sitecustomize.py").write_text(
        "import sys; sys.modules.update(pyroomacoustics=None, jinja2=None, PIL=None)"
    )
    return os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ.get('PYTHONPATH', tmp_path)}"}


def test_the_service_and_its_page_need_none_of_the_simulators_libraries(
    cli, lean, calibration_file, tmp_path
):
    sound = np.random.default_rng(0).normal(0, 1e-3, (192 * 50, 8)).astype("<f4").tobytes()
    options = "--calibration", calibration_file, "--socket", tmp_path / "socket", "--state", tmp_path
    result = cli("run", "pi", "--audio=pipe", "--http=0", *options, input=sound, text=False, env=lean)
    assert result.returncode == 0, result.stderr
    assert len(result.stdout) == len(sound)


def test_nor_does_calibrating(cli, lean, tmp_path):
    result = cli("calibrate", "pi", "--audio=pipe", "--out", tmp_path / "car.cal", env=lean)
    assert "input ended" in result.stderr


def test_a_command_that_needs_one_of_them_names_it(cli, lean, tmp_path):
    result = cli("demo", "--out", tmp_path / "out", env=lean)
    assert result.returncode == 1
    assert (
        result.stderr == "amasker-vehicle: this needs the library pyroomacoustics, which is not installed\n"
    )


def test_a_serial_can_adapter_is_heard_and_told_only_to_listen(command):
    adapter, port = pty.openpty()
    settings = {"dbc": "amasker", "map": "amasker", "interface": "slcan", "channel": os.ttyname(port)}
    words = [command, "vehicle", "pi", "--json", "--set=vehicle.options.sleep_after_open=0"]
    words += [f"--set=vehicle.{key}={value}" for key, value in settings.items()]
    message, told, speeds = frame("MOTION", SPEED=50), b"", [None]
    with subprocess.Popen(words, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            while speeds[-1] is None and len(speeds) < 100:
                speeds.append(json.loads(process.stdout.readline())["speed_kph"])
                told += os.read(adapter, 1000) if select.select([adapter], [], [], 0)[0] else b""
                if b"L\r" in told:
                    os.write(
                        adapter, f"t{message.arbitration_id:03X}{message.dlc}{message.data.hex()}\r".encode()
                    )
        finally:
            process.kill()
            os.close(adapter)
            os.close(port)
    assert speeds[-1] == 50
    assert b"O\r" not in told
