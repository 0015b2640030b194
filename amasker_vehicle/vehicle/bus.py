"""The only place where a CAN bus is opened. It can receive, and offers no way to send."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import can

from ..errors import InputError
from ..layout.vehicle import Vehicle
from .can_signal import FrameFilter
from .database import did_you_mean

log = logging.getLogger(__name__)

WAIT_S = 0.1  # how late a silent bus's signals may be found stale
# The service's event loop runs only in the gaps between periods, and a batch must end within its gap.
BATCH_S = 0.0005

# A CAN controller acknowledges frames and signals errors unless it is told to stay silent.
LISTEN_ONLY: dict[str, dict[str, Any]] = {
    "cantact": {"monitor": True},
    "kvaser": {"driver_mode": False},
    "nixnet": {"listen_only": True},
    "pcan": {"state": can.BusState.PASSIVE},
    "seeedstudio": {"operation_mode": "silent"},
    "slcan": {"listen_only": True},
    "systec": {"state": can.BusState.PASSIVE},
    "vector": {"listen_only": True},
}
# These have no controller, or one that is set up outside the program.
_NOTHING_TO_SILENCE = ("socketcan", "socketcand", "udp_multicast", "virtual")


def bus_settings(vehicle: Vehicle, wanted: Iterable[FrameFilter]) -> dict[str, Any]:
    """The arguments of `can.Bus`, for receiving these frames."""
    interface = vehicle.interface.lower()
    if interface not in can.VALID_INTERFACES:
        raise InputError(
            f"vehicle.interface = {vehicle.interface!r} must be one of "
            f"{', '.join(sorted(can.VALID_INTERFACES))}{did_you_mean(interface, can.VALID_INTERFACES)}"
        )
    settings: dict[str, Any] = {"bitrate": vehicle.bitrate, **({"fd": True} if vehicle.fd else {})}
    settings |= vehicle.options
    settings |= {"interface": interface, "channel": vehicle.channel, "ignore_config": True}
    if interface == "socketcan":
        # Elsewhere python-can filters in Python, and a frame that it drops looks like an empty queue.
        filters = [frames._asdict() for frames in dict.fromkeys(wanted)]
        settings |= {"can_filters": filters, "fd": True, "ignore_rx_error_frames": True}
    if vehicle.listen_only:
        settings |= LISTEN_ONLY.get(interface, {})
        if interface not in (*LISTEN_ONLY, *_NOTHING_TO_SILENCE):
            log.warning(
                "CAN: python-can has no listen-only mode for %s, which may acknowledge frames", interface
            )
    return settings


class Receiver:
    """Drivers may block, so they are called on one worker thread. SocketCAN is read on the loop."""

    def __init__(self, vehicle: Vehicle, wanted: Iterable[FrameFilter]) -> None:
        logging.getLogger("can").setLevel(logging.CRITICAL)  # python-can would log again at every retry
        self.name = f"{vehicle.interface} {vehicle.channel}"
        self._settings = bus_settings(vehicle, wanted)
        self._bus: can.BusABC | None = None
        self._worker = ThreadPoolExecutor(1, "can")
        self.behind = False  # the last batch ran out of time

    async def receive(self) -> list[can.Message]:
        """The frames that have come, maybe none. After a failure, the next call opens the bus again."""
        loop = asyncio.get_running_loop()
        try:
            bus = self._bus or await loop.run_in_executor(self._worker, self._open)
            if self._settings["interface"] != "socketcan":
                return await loop.run_in_executor(self._worker, self._drain, bus, WAIT_S)
            await _readable(bus.fileno())
            return self._drain(bus, 0)
        except Exception:
            await loop.run_in_executor(self._worker, self._shut)
            raise

    def close(self) -> None:
        self._worker.submit(self._shut)
        self._worker.shutdown(wait=False)

    def _drain(self, bus: can.BusABC, wait_s: float) -> list[can.Message]:
        frames, frame, self.behind = [], bus.recv(0), False
        if frame is None:
            # A wait may end in the midst of a period, so the frames after this one are left for a gap.
            return [frame] if wait_s and (frame := bus.recv(wait_s)) is not None else []
        ends_s = time.monotonic() + BATCH_S
        while frame is not None:
            frames.append(frame)
            self.behind = time.monotonic() > ends_s
            frame = None if self.behind else bus.recv(0)
        return frames

    def _open(self) -> can.BusABC:
        self._bus = can.Bus(**self._settings)
        return self._bus

    def _shut(self) -> None:
        bus, self._bus = self._bus, None
        if bus:
            with contextlib.suppress(can.CanError, OSError):  # the adapter may be gone
                bus.shutdown()


async def _readable(descriptor: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    timer = loop.call_later(WAIT_S, ready.set)
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)
        timer.cancel()
