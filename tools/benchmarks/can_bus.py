"""What a saturated CAN bus costs the audio. Run it on an idle machine.

The service masks a talker in the simulated car, through the pipe back end and in real time, while another
process sends 8,000 frames a second. Without `--channel`, python-can's SocketCAN code reads a private Unix
socket in the kernel's place. That has no filter, so unmapped frames cost more than they do in a car.
"""

import ctypes
import itertools
import multiprocessing
import os
import socket
import struct
import tempfile
import time
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np

from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.device import PacedCar
from amasker_vehicle.simulation.script import conversation
from tools.command_line import argument_parser

from .api import Service, under_load

MOTION, BODY, UNMAPPED = 0x100, 0x200, 0x555
REVERSE, DRIVE = 1, 3
# Each condition sends these ids in turn, so many times a second.
CONDITIONS = {
    "an ordinary bus": ([MOTION, BODY], 100),
    "saturated, unmapped ids": ([MOTION, *[UNMAPPED] * 159], 8000),
    "saturated, mapped ids": ([MOTION, BODY], 8000),
    "the same, and the API under load": ([MOTION, BODY], 8000),
}
REVERSALS = 5

_STAND_IN = """
import socket
from can.interfaces.socketcan import socketcan

class StandIn(socket.socket):
    def setsockopt(self, level, *option):
        if level == socket.SOL_SOCKET:
            super().setsockopt(level, *option)

socketcan.create_socket = lambda: StandIn(socket.AF_UNIX, socket.SOCK_SEQPACKET)
socketcan.bind_socket = lambda bus, channel: bus.connect(channel)
"""


def send(bus: socket.socket, shared: Any) -> None:
    """Every mapped frame changes its values, so nothing is spared by a cache."""
    if bus.family == socket.AF_UNIX:
        bus = bus.accept()[0]
    bus.setblocking(False)
    due_s = time.monotonic()
    for count in itertools.count():
        ids, frames_per_s = list(CONDITIONS.values())[shared.condition]
        due_s += 1 / frames_per_s
        if (early_s := due_s - time.monotonic()) > 0.0005:
            time.sleep(early_s)
        id_ = ids[count % len(ids)]
        motion = struct.pack("<HB", 5000 + count % 199, shared.gear)
        data = motion if id_ == MOTION else bytes([0, 0, 0, 0, 0, count % 97])
        shared.offered += 1
        with suppress(OSError):  # a full queue loses the frame
            bus.send(struct.pack("<IB3x8s", id_, 8, data))
            shared.sent += 1


def time_to_yield_s(service: Service, car: PacedCar, shared: Any) -> float:
    """From the car's going into reverse until the driver's feeds are 20 dB down."""
    driver = next(seat.name for seat in service.layout.seats if seat.driver)
    channels = [speaker.channel for speaker in service.layout.loudspeakers if driver in speaker.seats]
    service.play(car, 1)
    for _ in range(5000):
        if (before := service.exchange(car)[1][:, channels].var()) > 1e-6:
            break
    else:
        raise SystemExit("no masker is playing")
    shared.gear, start_s = REVERSE, time.perf_counter()
    while service.exchange(car)[1][:, channels].var() > before / 100:
        pass
    shared.gear = DRIVE
    return time.perf_counter() - start_s


def cpu_time_s(service: Service) -> float:
    fields = Path(f"/proc/{service.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(service: Service, shared: Any, seconds: float) -> None:
    car = PacedCar(service.cabin.occupied(), conversation([service.talker.name]), 50)
    start_ms = 1000 * np.percentile(service.play(car, 3)[1:], [50, 99])
    print(f"the first 3 s, while the DBC is loaded: answer p50 {start_ms[0]:.2f}, p99 {start_ms[1]:.2f} ms")
    if problem := service.health()["can"]["problem"]:
        raise SystemExit(f"CAN: {problem}")
    service.hurry()
    print("| bus | frames/s | lost | answer p50, p99, p99.9 | core share | slowest to yield |")
    print("|---" * 6 + "|")
    for index, name in enumerate(CONDITIONS):
        shared.condition = index
        before = np.array([time.monotonic(), cpu_time_s(service), shared.offered, shared.sent])
        with under_load(service, seconds, quiet=True) if "API" in name else nullcontext():
            waits_ms = 1000 * np.percentile(service.play(car, seconds), [50, 99, 99.9])
        after = np.array([time.monotonic(), cpu_time_s(service), shared.offered, shared.sent])
        taken_s, cpu_s, offered, sent = after - before
        yield_s = max(time_to_yield_s(service, car, shared) for _ in range(REVERSALS))
        print(
            f"| {name} | {offered / taken_s:.0f} | {max(offered - sent, 0) / offered:.1%} "
            f"| {', '.join(f'{ms:.2f}' for ms in waits_ms)} ms "
            f"| {cpu_s / seconds:.2f} | {1000 * yield_s:.0f} ms |"
        )


class _Shared(ctypes.Structure):
    _fields_ = [(name, ctypes.c_long) for name in ("condition", "gear", "offered", "sent")]


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--layout", choices=("sedan", "pi", "seven-seater"), default="sedan")
    parser.add_argument("--seconds", type=int, choices=(5, 30, 120), default=30, help="of each condition")
    parser.add_argument(
        "--channel", choices=("vcan0", "vcan1"), help="a virtual SocketCAN interface to flood"
    )
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if channel := args.channel:
            bus = stack.enter_context(socket.socket(socket.AF_CAN, socket.SOCK_RAW, socket.CAN_RAW))
            bus.bind((channel,))
        else:
            bus = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            bus.bind(channel := str(folder / "bus"))
            bus.listen()
            (folder / "sitecustomize.py").write_text(_STAND_IN)
            os.environ["PYTHONPATH"] = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
        shared = multiprocessing.RawValue(_Shared, 0, DRIVE)
        sender = multiprocessing.get_context("fork").Process(target=send, args=(bus, shared), daemon=True)
        sender.start()
        stack.callback(sender.terminate)
        settings = ["vehicle.dbc=amasker", "vehicle.map=amasker", f"vehicle.channel={channel}"]
        options = [args.layout, "--audio", "pipe", *(f"--set={setting}" for setting in settings)]
        measure(Service(stack, folder, load_layout(args.layout), options), shared, args.seconds)


if __name__ == "__main__":
    main()
