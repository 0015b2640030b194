"""The installed command in a process of its own, and what it used."""

import subprocess
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import NamedTuple

import numpy as np

from amasker_vehicle.simulation.car import SimulatedCar

COMMAND = Path(sysconfig.get_path("scripts"), "amasker-vehicle")
_LAUNCHER = Path(__file__).with_name("launcher.py")


class Usage(NamedTuple):
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.cpu_s:.2f} s, {self.peak_mb:.0f} MB"


def usage_of(*words: object, meanwhile: Callable[[subprocess.Popen], object] | None = None) -> Usage:
    """Start-up is included. `meanwhile` may use the process's standard input and output."""
    with NamedTemporaryFile("r") as report, TemporaryFile("w+") as errors:
        launch = [sys.executable, "-I", "-S", str(_LAUNCHER), report.name, str(COMMAND), *map(str, words)]
        streams = subprocess.PIPE if meanwhile else subprocess.DEVNULL
        with subprocess.Popen(launch, stdin=streams, stdout=streams, stderr=errors) as process:
            if meanwhile:
                meanwhile(process)
            process.communicate()
        if process.returncode:
            errors.seek(0)
            raise SystemExit(f"`{' '.join(map(str, words))}` failed:\n{errors.read()}")
        cpu_s, peak_kb = map(float, report.read().split())
    return Usage(cpu_s, peak_kb * 1024 / 1e6)


def be_sound_card(car: SimulatedCar, process: subprocess.Popen, periods: int = sys.maxsize) -> None:
    """For the `pipe` back end, so that the simulator is not counted. Stops early if the command does."""
    assert process.stdin and process.stdout
    audio = car.cabin.layout.audio
    for _ in range(periods):
        try:
            process.stdin.write(car.read().tobytes())
            process.stdin.flush()
        except BrokenPipeError:
            return
        if not (playback := process.stdout.read(4 * audio.period_frames * audio.playback_channels)):
            return
        car.write(np.frombuffer(playback, "<f4").reshape(audio.period_frames, audio.playback_channels))
