import subprocess
import time
from contextlib import ExitStack

import numpy as np
import pytest

from amasker_vehicle.calibration.file import save_calibration
from amasker_vehicle.control.client import call
from amasker_vehicle.errors import OperationError
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration

PATIENCE_S = 240  # the first start compiles the engine


def eventually(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.03)
    return result


@pytest.fixture(scope="session")
def cabin():
    return Cabin(load_layout("pi"))


@pytest.fixture(scope="session")
def calibration_file(cabin, tmp_path_factory):
    path = tmp_path_factory.mktemp("service") / "calibration"
    save_calibration(path, cabin.layout, exact_calibration(cabin))
    return path


class Service:
    """`run` on the pipe back end, with the test as its sound card."""

    def __init__(self, process, folder, audio):
        self.process, self.audio = process, audio
        self.socket, self._log = folder / "control.sock", folder / "log"
        eventually(self._answers)

    def _answers(self):
        assert self.process.poll() is None, self.log
        try:
            return self.status()
        except OperationError:
            return None

    @property
    def log(self):
        return self._log.read_text()

    def ask(self, method, route, body=None):
        return call(self.socket, method, route, body)

    def status(self):
        return self.ask("GET", "/v1/status")

    def play(self, seconds, car=None):
        """The playback, as (frame, channel), for the car's sound or for silence."""
        frames, answers = self.audio.period_frames, []
        silence = np.zeros((frames, self.audio.capture_channels), np.float32)
        for _ in range(round(seconds * self.audio.rate / frames)):
            self.process.stdin.write((car.read() if car else silence).tobytes())
            self.process.stdin.flush()
            answer = self.process.stdout.read(4 * frames * self.audio.playback_channels)
            assert answer, self.log
            answers.append(np.frombuffer(answer, np.float32).reshape(frames, -1))
            if car:
                car.write(answers[-1])
        return np.vstack(answers)


@pytest.fixture
def start_service(command, cabin, calibration_file, tmp_path):
    def start(*options, layout="pi", env=None, under=()):
        words = [
            *under,
            command,
            "run",
            layout,
            "--calibration",
            calibration_file,
            "--audio",
            "pipe",
            *options,
        ]
        words += ["--socket", tmp_path / "control.sock", "--state", tmp_path / "state"]
        log = stack.enter_context((tmp_path / "log").open("w"))
        process = stack.enter_context(
            subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=env)
        )
        stack.callback(process.kill)
        return Service(process, tmp_path, cabin.layout.audio)

    with ExitStack() as stack:
        yield start
