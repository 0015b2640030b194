"""Each command, with an input that is `scale` times the usual one. Each yields its rows of the table."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from subprocess import Popen

import tomlkit

from amasker_vehicle.simulation.car import SimulatedCar

from .cars import CAN_FRAMES_PER_S, TURN_S, Car, write_can_log
from .process import Usage, be_sound_card, usage_of

RIDE_S = 5
CAN_LOG_S = 30

Rows = Iterator[tuple[str, Usage]]


def check(car: Car, scale: int, folder: Path) -> Rows:
    """A layout has at most nine seats, so only its comments can grow."""
    text, path = car.path.read_text(), folder / "commented.toml"
    path.write_text("".join(f"# {line}\n" * (scale - 1) + f"{line}\n" for line in text.splitlines()))
    yield "`check`" + (f", {scale} times the lines" if scale > 1 else ""), usage_of("check", path)


def calibrate(car: Car, scale: int, folder: Path) -> Rows:
    """The layout settles how much sound there is to analyse, so there is no larger input."""
    if scale == 1:
        words = ["calibrate", car.path, "--audio", "pipe", "--out", folder / "measured.cal"]
        words += ["--set", f"audio.microphone_full_scale_db_spl={car.cabin.full_scale_db_spl}"]
        yield "`calibrate`", usage_of(*words, meanwhile=partial(be_sound_card, SimulatedCar(car.cabin)))


def run(car: Car, scale: int, folder: Path) -> Rows:
    """`status` asks the service at the end of its ride."""
    seconds, socket, statuses = scale * RIDE_S, folder / "socket", []

    def ride(service: Popen) -> None:
        be_sound_card(car.driven(seconds), service, car.periods(seconds))
        statuses.append(usage_of("status", "--socket", socket))

    words = ["run", car.path, "--audio", "pipe", "--calibration", car.calibration_path]
    yield f"`run`, {seconds} s", usage_of(*words, "--socket", socket, "--state", folder, meanwhile=ride)
    yield f"`status`, after {seconds} s", statuses[0]


def separate(car: Car, scale: int, folder: Path) -> Rows:
    seconds, recording = scale * RIDE_S, folder / "recording.wav"
    car.write_recording(recording, seconds)
    yield f"`separate`, {seconds} s", usage_of("separate", car.path, recording, "--out", folder)


def simulate(car: Car, scale: int, folder: Path) -> Rows:
    """Every row talks at once, with privacy off and then on, and the report is written."""
    seconds, scenario = scale * RIDE_S, folder / "scenario.toml"
    zones = dict.fromkeys(seat.zone for seat in car.layout.seats)
    talk = [{"seats": [zone], "from_s": 0.5, "until_s": seconds, "turn_s": TURN_S} for zone in zones]
    scenario.write_text(tomlkit.dumps({"version": 1, "seconds": seconds, "talk": talk}))
    options = "--scenario", scenario, "--out", folder / "report.html", "--remedies", "0"
    usage = usage_of("simulate", car.path, *options)
    yield f"`simulate --remedies 0`, {seconds} s", usage


def vehicle(car: Car, scale: int, folder: Path) -> Rows:
    seconds, log = scale * CAN_LOG_S, folder / "drive.log"
    write_can_log(log, seconds)
    mapping = "--set", "vehicle.dbc=amasker", "--set", "vehicle.map=amasker"
    usage = usage_of("vehicle", car.path, *mapping, "--can-log", log)
    yield f"`vehicle`, {seconds * CAN_FRAMES_PER_S:,} frames", usage


COMMANDS: dict[str, Callable[[Car, int, Path], Rows]] = {
    command.__name__: command for command in (check, calibrate, run, separate, simulate, vehicle)
}
