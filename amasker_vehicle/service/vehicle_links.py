"""Where the service gets the car's state and its hardware buttons from."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..control.rules import Impossible
from ..engine.controls import ButtonEvent, VehicleState
from ..errors import InputError
from ..layout.model import Layout
from ..layout.parts import Seat
from ..layout.vehicle import Vehicle
from ..vehicle.feed import LiveFeed, LogFeed, check_installed

log = logging.getLogger(__name__)

LOADING_S = 2  # how long an early report waits for the database

OnButton = Callable[[ButtonEvent], object]


class VehicleLink:
    """A car that tells nothing. Any thread may read `state`, which is replaced and never altered."""

    state = VehicleState()
    warnings: Sequence[str] = ()

    async def listen(self, on_button: OnButton, on_loaded: Callable[[], object]) -> None:
        """Runs on the asyncio thread."""
        on_loaded()

    def advance(self, audio_s: float) -> list[ButtonEvent]:
        """Called on the audio thread after each write, with the time of the next period."""
        return []

    async def report(self, values: Mapping[str, object]) -> dict[str, str]:
        """Take VSS values by path. Gives those that were of no use, each with the reason."""
        raise Impossible('the service takes no VSS signals; set vehicle.map = "vss", and give no --can-log')

    def health(self) -> dict[str, Any] | None:
        return None


class LogLink(VehicleLink):
    def __init__(self, vehicle: Vehicle, path: Path) -> None:
        self._feed = LogFeed(vehicle, path)
        self.warnings = _left_out(self._feed.faults)

    def advance(self, audio_s: float) -> list[ButtonEvent]:
        self.state = self._feed.advance(audio_s)
        return self._feed.take_buttons()

    def health(self) -> dict[str, Any]:
        return self._feed.health()


class LiveLink(VehicleLink):
    def __init__(self, vehicle: Vehicle, seats: Sequence[Seat], on_audio_time: bool) -> None:
        if vehicle.dbc and not Path(vehicle.dbc).is_file():
            raise InputError(f"vehicle.dbc names {vehicle.dbc}, which is not a file")
        check_installed(vehicle)
        self._vehicle, self._seats = vehicle, seats
        self._on_audio_time, self._audio_s = on_audio_time, 0.0
        self._feed: LiveFeed | None = None
        self._loaded = asyncio.Event()
        self._failure: str | None = None

    async def listen(self, on_button: OnButton, on_loaded: Callable[[], object]) -> None:
        """A bad database is found only once sound is playing, and is no reason to stop masking."""

        def on_state(state: VehicleState) -> None:
            self.state = state
            if not self._loaded.is_set():
                self.warnings = [self._failure] if self._failure else _left_out(feed.faults)
                self._loaded.set()
                on_loaded()

        clock = (lambda: self._audio_s) if self._on_audio_time else time.monotonic
        self._loop = asyncio.get_running_loop()
        self._feed = feed = LiveFeed(self._vehicle, on_state, on_button, self._seats, clock)
        try:
            await feed.run()
        except Exception as error:
            self._failure = f"CAN is off, so reverse and chimes on the bus go unnoticed: {error}"
            log.error("vehicle_off: %s", self._failure, exc_info=not isinstance(error, InputError))
            self._loaded.clear()
            on_state(VehicleState())

    def advance(self, audio_s: float) -> list[ButtonEvent]:
        self._audio_s = audio_s
        if self._on_audio_time and not self._failure and self._feed and self._feed.may_have_expired:
            # Waited for, so that a value ends at its own frame however fast the audio comes.
            asyncio.run_coroutine_threadsafe(self._feed.expire(), self._loop).result()
        return []

    async def report(self, values: Mapping[str, object]) -> dict[str, str]:
        if not self._vehicle.vss_signals:
            return await super().report(values)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._loaded.wait(), LOADING_S)
        if self._failure or not (self._feed and self._loaded.is_set()):
            raise Impossible(self._failure or "the service is still starting")
        return self._feed.report(values)

    def health(self) -> dict[str, Any] | None:
        if not self._feed:
            return None
        health = self._feed.health()
        return health | {"problem": self._failure or health["problem"]}


def _left_out(faults: list[str]) -> list[str]:
    return [f"a signal of the car goes unnoticed: {fault}" for fault in faults]


def open_vehicle_link(layout: Layout, can_log: Path | None, on_audio_time: bool = False) -> VehicleLink:
    """A log always follows the audio's time. With `on_audio_time`, live values go stale by it too."""
    if layout.vehicle and can_log:
        return LogLink(layout.vehicle, can_log)
    if layout.vehicle:
        return LiveLink(layout.vehicle, layout.seats, on_audio_time)
    if can_log:
        raise InputError("--can-log needs a [vehicle] table in the layout, to say what its frames mean")
    return VehicleLink()
