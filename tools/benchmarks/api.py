"""What the API costs the audio. Run it on an idle machine.

It starts its own service, on loopback and a free port, and measures it without and with a load of 20
streaming clients, one of them stalled, and 50 requests a second. By default the service plays into the
simulated car through the pipe back end, paced in real time. `--jack` counts xruns on the clock of a private
dummy JACK server instead, through the ALSA back end; that needs jackd2 and libasound2-plugins. The
microphones then hear the car's talk and road but no echo, so the engine masks and keeps checking its loop.
"""

import asyncio
import fcntl
import multiprocessing
import os
import re
import socket
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import aiohttp
import numpy as np

from amasker_vehicle.audio.realtime import raise_priority
from amasker_vehicle.calibration.file import save_calibration
from amasker_vehicle.control.client import call
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.model import Layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.device import PacedCar, TalkingCar
from amasker_vehicle.simulation.script import conversation
from tools.command_line import argument_parser

COMMAND = Path(sysconfig.get_path("scripts"), "amasker-vehicle")
TALK_S = 15
STREAMS, REQUESTS_A_SECOND, TAPS, COMMANDS = 20, 50, 10, 20


class Service:
    def __init__(self, stack: ExitStack, folder: Path, layout: Layout, options: list[str]) -> None:
        self.layout, self.cabin, self.socket = layout, Cabin(layout), folder / "control.sock"
        save_calibration(folder / "calibration", layout, exact_calibration(self.cabin))
        words = [str(COMMAND), "run", *options, "--http", "0", "--calibration", "calibration"]
        log = stack.enter_context((folder / "log").open("w"))
        words += ["--socket", self.socket.name, "--state", "."]
        self.process = stack.enter_context(ending(words, folder, log.fileno()))
        while not (found := re.search(r"127\.0\.0\.1:(\d+)/#token=(\S+)\n", (folder / "log").read_text())):
            if self.process.poll() is not None:
                raise SystemExit((folder / "log").read_text())
            time.sleep(0.1)
        self.port, self.token = int(found[1]), found[2]
        self.talker = layout.seats[-1]
        self.set_private(True)

    def hurry(self) -> None:
        """As on a sound card. Or the load's own processes, which a car does not have, would set the times."""
        if raise_priority():
            os.sched_setscheduler(self.process.pid, os.sched_getscheduler(0), os.sched_getparam(0))
        else:
            print("without real-time priority")

    def set_private(self, private: bool) -> None:
        call(self.socket, "PATCH", f"/v1/seats/{self.talker.name}", {"private": private})

    def health(self) -> dict:
        return call(self.socket, "GET", "/v1/health")

    def exchange(self, car: PacedCar) -> tuple[float, np.ndarray]:
        """One period: the seconds until its answer had come, and the answer."""
        assert self.process.stdin and self.process.stdout
        capture, audio = car.read(), self.layout.audio
        sent_s = time.perf_counter()
        self.process.stdin.write(capture.tobytes())
        self.process.stdin.flush()
        answer = self.process.stdout.read(4 * audio.period_frames * audio.playback_channels)
        waited_s = time.perf_counter() - sent_s
        car.write(playback := np.frombuffer(answer, np.float32).reshape(audio.period_frames, -1))
        return waited_s, playback

    def play(self, car: PacedCar, seconds: float) -> np.ndarray:
        periods = round(seconds * self.layout.audio.rate / self.layout.audio.period_frames)
        return np.array([self.exchange(car)[0] for _ in range(periods)])


@contextmanager
def ending(words: list[str], folder: Path, log: int) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(
        words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, cwd=folder
    ) as child:
        try:
            yield child
        finally:
            child.terminate()


async def _load(port: int, token: str, seat: str, seconds: float) -> str:
    events = 0

    async def stream() -> None:
        nonlocal events
        async with session.get("/v1/events") as response:
            async for line in response.content:
                events += line.startswith(b"data:")

    async def ask(number: int) -> None:
        if number % 5:
            await (await session.get("/v1/status")).read()
        else:  # a real change, which is also saved
            await (await session.patch(f"/v1/seats/{seat}", json={"focus": bool(number % 10)})).read()

    headers = {"Authorization": f"Bearer {token}"}
    async with aiohttp.ClientSession(
        f"http://127.0.0.1:{port}", headers=headers, raise_for_status=True
    ) as session:
        with socket.create_connection(("127.0.0.1", port)) as stalled:
            request = f"GET /v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n"
            stalled.sendall(request.encode())
            streams = [asyncio.create_task(stream()) for _ in range(STREAMS - 1)]
            started_s, count = time.monotonic(), round(seconds * REQUESTS_A_SECOND)
            for number in range(count):
                await asyncio.sleep(started_s + number / REQUESTS_A_SECOND - time.monotonic())
                await ask(number)
            taken_s = time.monotonic() - started_s
            for task in streams:
                task.cancel()
    return (
        f"{count / taken_s:.1f} requests/s, {events / taken_s / len(streams):.1f} statuses/s to each reader"
    )


def load(port: int, token: str, seat: str, seconds: float) -> str:
    return asyncio.run(_load(port, token, seat, seconds))


@contextmanager
def under_load(service: Service, seconds: float, *, quiet: bool = False) -> Iterator[None]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        served = pool.submit(load, service.port, service.token, service.layout.seats[0].name, seconds)
        yield
        rates = served.result()
        if not quiet:
            print(f"  served: {rates}")


def time_answers(service: Service, seconds: float) -> None:
    def show(name: str, waits_s: np.ndarray) -> None:
        p50, p99, p999 = 1000 * np.percentile(waits_s, [50, 99, 99.9])
        print(f"{name}: answer p50 {p50:.2f} ms, p99 {p99:.2f} ms, p99.9 {p999:.2f} ms")

    car = PacedCar(service.cabin.occupied(), conversation([service.talker.name]), 50)
    service.play(car, 3)
    service.hurry()
    show("no load", service.play(car, seconds))
    with under_load(service, seconds):
        show("load", service.play(car, seconds))
    taps_ms = [1000 * time_a_tap(service, car) for _ in range(TAPS)]
    print(f"privacy on until masker: median {np.median(taps_ms):.0f} ms, worst {max(taps_ms):.0f} ms")


def time_a_tap(service: Service, car: PacedCar) -> float:
    """From the request, sent during speech, until an outsider's feed is within 10 dB of its usual level."""
    outsiders = {seat.name for seat in service.layout.seats if seat.zone != service.talker.zone}
    channels = [speaker.channel for speaker in service.layout.loudspeakers if outsiders & set(speaker.seats)]
    usual = np.median([service.exchange(car)[1][:, channels].var() for _ in range(500)])
    service.set_private(False)
    service.play(car, 1.5)
    while not any(voice.ears.std() > 0.01 for voice in car.heard.speech.values()):
        service.exchange(car)
    with ThreadPoolExecutor(1) as finger:
        tapped_s = time.perf_counter()
        finger.submit(service.set_private, True)
        while service.exchange(car)[1][:, channels].var() < usual / 10 and time.perf_counter() < tapped_s + 5:
            pass
        return time.perf_counter() - tapped_s


def count_xruns(service: Service, seconds: float) -> None:
    def show(name: str) -> None:
        before = service.health()
        time.sleep(seconds)
        after = service.health()
        xruns, periods = (after[key] - before[key] for key in ("xruns", "periods"))
        print(f"{name}: {xruns} xruns in {periods} periods; load {after['load']}, shedding {after['shed']}")

    for _ in range(1200):
        if service.health()["periods"] > 500:
            break
        time.sleep(0.1)
    else:
        raise SystemExit(f"not playing: {service.health()['not_playing']}")
    show("no load")
    with under_load(service, seconds):
        show("load")


def time_commands(service: Service) -> None:
    times_ms = []
    for _ in range(COMMANDS):
        started_s = time.perf_counter()
        subprocess.check_output([COMMAND, "status", "--socket", service.socket])
        times_ms.append(1000 * (time.perf_counter() - started_s))
    print(f"`status`: median {np.median(times_ms):.0f} ms, worst {max(times_ms):.0f} ms")


def keep_talking(stack: ExitStack, fifo: Path, layout: Layout) -> None:
    """ALSA's file plugin puts what it reads here in the place of each captured period."""
    car = TalkingCar(Cabin(layout).occupied(), conversation([layout.seats[-1].name]), 50)
    periods = round(TALK_S * layout.audio.rate / layout.audio.period_frames)
    talk = np.array([car.read() for _ in range(periods)]).tobytes()
    os.mkfifo(fifo)
    pipe = stack.enter_context(os.fdopen(os.open(fifo, os.O_RDWR), "wb"))
    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)

    def write() -> None:
        while True:
            pipe.write(talk)

    writer = multiprocessing.get_context("fork").Process(target=write)
    writer.start()
    stack.callback(writer.kill)


def start_jack(stack: ExitStack, folder: Path, layout: Layout) -> None:
    audio, name = layout.audio, f"bench-api-{os.getpid()}"

    def ports(kind: str, count: int) -> str:
        return " ".join(f"{channel} system:{kind}_{channel + 1}" for channel in range(count))

    (folder / "asound.conf").write_text(
        f"pcm.server {{ type jack; capture_ports {{ {ports('capture', audio.capture_channels)} }} "
        f"playback_ports {{ {ports('playback', audio.playback_channels)} }} }}\n"
        f'pcm.talk {{ type file; slave.pcm server; file "/dev/null"; infile "{folder}/talk"; format raw }}\n'
        "pcm.default { type asym; capture.pcm talk; playback.pcm server }"
    )
    os.environ.update(
        ALSA_CONFIG_PATH=f"{folder}/asound.conf", JACK_DEFAULT_SERVER=name, JACK_NO_START_SERVER="1"
    )
    words = f"jackd -n {name} -R -P 50 -S -d dummy -r {audio.rate} -p {audio.period_frames}".split()
    words += ["-C", str(audio.capture_channels), "-P", str(audio.playback_channels)]
    stack.enter_context(ending(words, folder, subprocess.DEVNULL))
    subprocess.run(["jack_wait", "--wait", "--timeout", "10"], check=True, capture_output=True)


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--layout", choices=("sedan", "pi", "seven-seater"), default="sedan")
    parser.add_argument(
        "--seconds", type=int, choices=(5, 30, 120, 600), default=30, help="of each condition"
    )
    parser.add_argument("--jack", action="store_true", help="count xruns on a real clock")
    args = parser.parse_args()
    layout = load_layout(args.layout)
    print(f"{layout.name}, periods of {1000 * layout.audio.period_frames / layout.audio.rate:g} ms")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if args.jack:
            keep_talking(stack, folder / "talk", layout)
            start_jack(stack, folder, layout)
        service = Service(stack, folder, layout, [args.layout, "--audio", "alsa" if args.jack else "pipe"])
        (count_xruns if args.jack else time_answers)(service, args.seconds)
        time_commands(service)


if __name__ == "__main__":
    main()
