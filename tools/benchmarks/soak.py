"""Whether the service's memory, or its time for a period, grows over a long ride.

The real service plays through the pipe back end as fast as it can, with every seat private. Each minute, the
car sets off, each seat says a sentence, two of them at once, the status is read, a switch is thrown and the
car stops. The loop is closed, with a delay long enough for many periods to pass at a time, so the harness
costs little. Times are processor times. The start is also timed by the clock, which needs an idle machine.
"""

import fcntl
import os
import subprocess
import sysconfig
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from amasker_vehicle.calibration.file import save_calibration
from amasker_vehicle.control.client import call
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.convolver import Convolver
from amasker_vehicle.simulation.device import TalkingCar
from amasker_vehicle.simulation.script import conversation
from tools.command_line import argument_parser

PARTS = 8
BATCH_S = 0.1
SPEED_KPH, SPEEDING_UP_S, TURN_S = 80.0, 3.0, 3.0
PIPE_BYTES = 2**20


@dataclass(frozen=True)
class Usage:
    processor_s: float
    memory_mb: float
    peak_mb: float

    @classmethod
    def of(cls, process: subprocess.Popen) -> "Usage":
        folder = Path("/proc", str(process.pid))
        ticks = sum(map(int, (folder / "stat").read_text().rpartition(")")[2].split()[11:13]))
        status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
        memory_mb, peak_mb = (int(status[key].split()[0]) * 1024 / 1e6 for key in ("VmRSS", "VmHWM"))
        return cls(ticks / os.sysconf("SC_CLK_TCK"), memory_mb, peak_mb)


class Ride:
    """One minute of talk and road, which comes round again with the echo of whatever the service plays."""

    def __init__(self, cabin: Cabin) -> None:
        layout = self._layout = cabin.layout
        periods = round(BATCH_S * layout.audio.rate / layout.audio.period_frames)
        self.batch_frames = periods * layout.audio.period_frames
        talk = conversation(layout.seat_names, start_s=SPEEDING_UP_S, longest_s=TURN_S)
        *turns, last = (next(talk) for _ in layout.seats)
        turns.insert(1, replace(last, start_s=turns[0].start_s + TURN_S / 2))
        self.talk_ends_s = max(turn.end_s for turn in turns)
        car, self.batches = TalkingCar(cabin.occupied(), turns), []
        corners_s = 0, SPEEDING_UP_S, self.talk_ends_s, self.talk_ends_s + SPEEDING_UP_S
        while car.time_s < 60:
            car.speed_kph = float(np.interp(car.time_s, corners_s, (0, SPEED_KPH, SPEED_KPH, 0)))
            self.batches.append(np.vstack([car.read() for _ in range(periods)]))
        self._cabin = Convolver(exact_calibration(car.cabin).microphone_paths, self.batch_frames)
        self._echo = np.zeros_like(self.batches[0])

    def play(self, service: subprocess.Popen, batch: np.ndarray) -> None:
        assert service.stdin and service.stdout
        layout = self._layout
        service.stdin.write((batch + self._echo).tobytes())
        service.stdin.flush()
        answer = service.stdout.read(4 * len(batch) * layout.audio.playback_channels)
        playback = np.frombuffer(answer, "<f4").reshape(len(batch), layout.audio.playback_channels)
        echo = self._cabin.process(playback.T[[part.channel for part in layout.loudspeakers]])
        self._echo[:, [part.channel for part in layout.microphones]] = echo.T

    def minute(self, service: subprocess.Popen, socket: Path) -> list[str]:
        """Returns each seat's privacy, and any reason, as they were at the end of the talk."""
        talking = round(self.talk_ends_s * self._layout.audio.rate / self.batch_frames)
        for batch in self.batches[:talking]:
            self.play(service, batch)
        seats = call(socket, "GET", "/v1/status")["seats"]
        for on in (True, False):
            call(socket, "PATCH", f"/v1/seats/{self._layout.seat_names[0]}", {"focus": on})
        for batch in self.batches[talking:]:
            self.play(service, batch)
        return [seat["reason"] or seat["privacy"] for seat in seats.values()]


def soak(service: subprocess.Popen, ride: Ride, socket: Path, minutes: int, periods_a_minute: float) -> None:
    """The first minute is left out, since every stage has yet to be used."""
    ride.minute(service, socket)
    usages = [Usage.of(service)]
    print(f"{1:4} min  {usages[0].memory_mb:6.1f} MB", flush=True)
    for part in np.array_split(np.arange(1, minutes) + 1, min(PARTS, minutes - 1)):
        for _ in part:
            privacy = ride.minute(service, socket)
            usages.append(Usage.of(service))
        period_us = (
            1e6 * np.diff([usage.processor_s for usage in usages[-len(part) - 1 :]]) / periods_a_minute
        )
        # Other programs only ever add time, so a part's best minute is the one to compare.
        times = f"{period_us.min():4.0f} us a period at best, {period_us.mean():4.0f} on average"
        print(f"{part[-1]:4} min  {usages[-1].memory_mb:6.1f} MB  {times}  {', '.join(privacy)}", flush=True)
    growth_mb = usages[-1].memory_mb - usages[0].memory_mb
    print(
        f"memory grew by {growth_mb:.1f} MB after the first minute, and peaked at {usages[-1].peak_mb:.0f} MB"
    )


def main() -> None:
    parser = argument_parser()
    parser.add_argument("layout", nargs="?", default="pi")
    parser.add_argument("--minutes", type=int, default=120, help="of audio, 2 or more (default: %(default)s)")
    parser.add_argument("--command", default=Path(sysconfig.get_path("scripts"), "amasker-vehicle"))
    args = parser.parse_args()
    if args.minutes < 2:
        parser.error("--minutes must be 2 or more")
    layout = load_layout(args.layout)
    cabin = Cabin(layout)
    ride = Ride(cabin)
    with tempfile.TemporaryDirectory() as folder:
        calibration, socket = Path(folder, "calibration"), Path(folder, "socket")
        save_calibration(calibration, layout, exact_calibration(cabin, ride.batch_frames))
        words = [args.command, "run", args.layout, "--audio", "pipe", "--calibration", calibration]
        words += ["--socket", socket, "--state", folder]
        words += [f"--set=seats.{name}.private=true" for name in layout.seat_names]
        started_s = time.monotonic()
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as service:
            for pipe in filter(None, (service.stdin, service.stdout)):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)  # a whole batch must fit
            ride.play(service, ride.batches[-1])
            start_s, processor_s = time.monotonic() - started_s, Usage.of(service).processor_s
            print(f"first answers after {start_s:.2f} s, and {processor_s:.2f} s of processor time")
            periods = len(ride.batches) * ride.batch_frames / layout.audio.period_frames
            soak(service, ride, socket, args.minutes, periods)


if __name__ == "__main__":
    main()
