"""The CAN interface is missing at start, appears, goes down and comes back. Audio never stops."""

import socket
import struct
import subprocess
import time
from contextlib import suppress

from ..bench import Bench, prepare, running, seconds_until

__all__ = ["prepare", "run"]

VEHICLE = ["vehicle.dbc=amasker", "vehicle.map=amasker", "vehicle.channel=vcan0"]
_MOTION_ID = 0x100


def run() -> None:
    with running(*(f"--set={setting}" for setting in VEHICLE)) as bench:
        seconds_until(
            lambda: bench.status()["health"]["can"]["problem"] != "starting", "the DBC is read", 600
        )
        _link("show", "lo")  # the first call reads the host's files, which stalls the VM's clock
        time.sleep(2)
        before = bench.status()
        assert before["vehicle"]["speed_kph"] is None
        print("with no interface:", before["health"]["can"]["problem"])
        _link("add", "vcan0", "up", "type", "vcan")
        print(f"the speed was known {_until_speed(bench, 50):.2f} s after the interface appeared")
        _link("set", "vcan0", "down")
        print(f"it was unknown {_until_speed(bench, None):.2f} s after the link went down")
        _link("set", "vcan0", "up")
        print(f"it was known {_until_speed(bench, 80):.2f} s after the link came back")
        _link("delete", "vcan0")
        _until_speed(bench, None)
        _link("add", "vcan0", "up", "type", "vcan")
        print(f"it was known {_until_speed(bench, 30):.2f} s after the interface was made again")
        bench.seconds_until_masker()
        xruns = bench.status()["health"]["xruns"] - before["health"]["xruns"]
        print(f"xruns meanwhile: {xruns}; in start-up: {before['health']['xruns']}")
        assert xruns == 0


def _link(*words: str) -> None:
    subprocess.run(["ip", "link", *words], check=True, stdout=subprocess.DEVNULL)


def _until_speed(bench: Bench, speed_kph: int | None) -> float:
    def shown() -> bool:
        with socket.socket(socket.AF_CAN, socket.SOCK_RAW, socket.CAN_RAW) as bus, suppress(OSError):
            bus.bind(("vcan0",))
            bus.send(struct.pack("<IB3xH6x", _MOTION_ID, 4, 100 * (speed_kph or 10)))
        time.sleep(0.1)
        status = bench.status()
        assert not status["health"]["not_playing"], status
        return status["vehicle"]["speed_kph"] == speed_kph

    return seconds_until(shown, f"the speed is {speed_kph}")
