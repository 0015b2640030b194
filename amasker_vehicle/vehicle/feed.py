"""The two feeds of vehicle state. Importing this module loads no CAN or gRPC library.

From a log, on the audio thread:

    feed = LogFeed(layout.vehicle, path)       # loads the DBC; InputError for bad files
    state = feed.advance(audio_time_s)         # each period; the same object until something changes
    for event in feed.take_buttons(): ...      # from any one thread

Live, from the bus, a KUKSA databroker and reports, on the event loop:

    feed = LiveFeed(layout.vehicle, on_state, on_button, layout.seats)
    task = asyncio.create_task(feed.run())     # cancel it to stop
    feed.report({"Vehicle.Speed": 53.1})

Both have `state`, `faults` (of signals that cannot be read), and a `health()` that any thread may call:

    {"source": "socketcan can0", "problem": None,
     "signals": {"speed": {"signal": "SPEED.SPEED", "fresh": True, "age_s": 0.02, "limit_s": 1.5}}}

`state_json(state)` is the status's "vehicle" object.
"""

import asyncio
import itertools
import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..engine.controls import ButtonEvent, VehicleState
from ..errors import InputError
from ..layout.parts import Seat
from ..layout.vehicle import Vehicle
from .decoder import Decoder
from .state import state_json

if TYPE_CHECKING:
    from .bus import Receiver
    from .kuksa import Broker, Sample

__all__ = ["LiveFeed", "LogFeed", "check_installed", "state_json"]

log = logging.getLogger(__name__)

REPORTS = "the API"
RETRY_S = 0.5
EXPIRY_S = 0.1  # how late a VSS signal may be found stale
BATCH_PAUSE_S = 0.005  # so that an ordinary bus does not wake the loop for each frame


class LogFeed:
    """The log's first frame is at time zero. When it ends or is damaged, its signals go stale."""

    def __init__(self, vehicle: Vehicle, path: str | Path) -> None:
        from .logs import read_log

        self._path = Path(path)
        self._decoder = Decoder(vehicle)
        self.faults = _logged(self._decoder.faults)
        frames = partial(read_log, self._path, vehicle.log_channel, self._decoder.messages)
        self._frames = frames()
        self._next_s, self._next_frame = next(self._frames)
        if self._path.suffix.lower() == ".db":
            # SQLite serves only the thread that opened it, so `advance` opens it again.
            self._frames = itertools.islice(frames(), 1, None)
        self._now_s = 0.0
        self._problem: str | None = None
        self.state = self._decoder.state(0.0)

    def advance(self, time_s: float) -> VehicleState:
        """Never raises. `time_s` must not go back."""
        while self._next_s <= time_s:
            self._decoder.take([self._next_frame], self._next_s)
            try:
                self._next_s, self._next_frame = next(self._frames)
            except (StopIteration, InputError) as error:
                self._next_s, self._problem = math.inf, str(error) or "the log has ended"
                log.warning("vehicle_link: CAN: %s", self._problem)
        self._now_s = time_s
        self.state = self._decoder.state(time_s)
        return self.state

    def take_buttons(self) -> list[ButtonEvent]:
        return self._decoder.take_buttons()

    def health(self) -> dict[str, Any]:
        signals = self._decoder.freshness(self._now_s)
        return {"source": self._path.name, "problem": self._problem, "signals": signals}


class LiveFeed:
    """Both callbacks run on the event loop. `on_state` is called once the DBC is read, then on change."""

    def __init__(
        self,
        vehicle: Vehicle,
        on_state: Callable[[VehicleState], object],
        on_button: Callable[[ButtonEvent], object],
        seats: Sequence[Seat] = (),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._vehicle, self._seats, self._clock = vehicle, seats, clock
        self._on_state, self._on_button = on_state, on_button
        self._decoder: Decoder | None = None
        self._problems: dict[str, str | None] = {}  # by source
        self.state = VehicleState()
        self.faults: list[str] = []

    async def run(self) -> None:
        """Raises InputError for a bad interface name, or if no signal can be read. Nothing later ends it."""
        decoder, receiver, broker = await asyncio.to_thread(self._load)
        self._decoder, self.faults = decoder, _logged(decoder.faults)
        self._publish(decoder)
        async with asyncio.TaskGroup() as sources:
            if receiver:
                sources.create_task(self._listen_to_bus(decoder, receiver))
            if broker:
                sources.create_task(self._follow_broker(decoder, broker))
            while decoder.vss_readings:
                await asyncio.sleep(EXPIRY_S)
                self._publish(decoder)
            await asyncio.Event().wait()

    def report(self, values: Mapping[str, object]) -> dict[str, str]:
        """Take VSS values by path, after the first `on_state`. Gives the useless ones, with the reasons."""
        assert self._decoder
        ignored = self._decoder.take_values(values, self._clock(), REPORTS)
        self._publish(self._decoder)
        return ignored

    @property
    def may_have_expired(self) -> bool:
        """Any thread may ask."""
        return self._decoder is not None and self._clock() > self._decoder.valid_until_s

    async def expire(self) -> None:
        """Drop stale values at once, for a clock that runs too fast to be polled."""
        if self._decoder:
            self._publish(self._decoder)

    def health(self) -> dict[str, Any]:
        signals = self._decoder.freshness(self._clock()) if self._decoder else {}
        problems = dict(self._problems) or {REPORTS: None if signals else "no signals are mapped"}
        problem = "; ".join(filter(None, problems.values())) if self._decoder else "starting"
        return {"source": ", ".join(problems), "problem": problem or None, "signals": signals}

    def _load(self) -> tuple[Decoder, "Receiver | None", "Broker | None"]:
        decoder, receiver, broker = Decoder(self._vehicle, self._seats), None, None
        if decoder.can_readings:
            from .bus import Receiver

            receiver = Receiver(self._vehicle, [reading.signal.frames for reading in decoder.can_readings])
            self._problems[receiver.name] = "starting"
        if self._vehicle.kuksa and decoder.vss_readings:
            from .kuksa import Broker

            broker = Broker(self._vehicle.kuksa, [reading.name for reading in decoder.vss_readings])
            self._problems[broker.name] = "starting"
        return decoder, receiver, broker

    async def _listen_to_bus(self, decoder: Decoder, receiver: "Receiver") -> None:
        with closing(receiver):
            while True:
                try:
                    frames, problem = await receiver.receive(), None
                except Exception as error:  # drivers raise anything from OSError to NameError
                    frames, problem = [], str(error) or type(error).__name__
                self._note(receiver.name, problem)
                decoder.take(frames, self._clock())
                self._publish(decoder)
                await asyncio.sleep(RETRY_S if problem else 0 if receiver.behind else BATCH_PAUSE_S)

    async def _follow_broker(self, decoder: Decoder, broker: "Broker") -> None:
        mistyped: dict[str, str] = {}

        def take(samples: "list[Sample]") -> None:
            for age_s, values in samples:
                for path, reason in decoder.take_values(values, self._clock() - age_s, broker.name).items():
                    mistyped.setdefault(path, f"{path} {reason}")
            refused = [f"the broker does not give {', '.join(broker.refused)}"] if broker.refused else []
            self._note(broker.name, "; ".join([*refused, *mistyped.values()]) or None)
            self._publish(decoder)

        while True:
            mistyped.clear()
            try:
                await broker.follow(take)
            except Exception as error:  # of gRPC, of TLS, or of the token's file
                self._note(broker.name, str(error) or type(error).__name__)
            await asyncio.sleep(RETRY_S)

    def _publish(self, decoder: Decoder) -> None:
        if (state := decoder.state(self._clock())) is not self.state:
            self.state = state
            self._on_state(state)
        for event in decoder.take_buttons():
            self._on_button(event)

    def _note(self, source: str, problem: str | None) -> None:
        if problem != self._problems[source]:
            self._problems[source] = problem
            log.log(logging.WARNING if problem else logging.INFO, "%s: %s", source, problem or "listening")


def check_installed(vehicle: Vehicle) -> None:
    if vehicle.kuksa and not find_spec("kuksa_client"):
        raise InputError('vehicle.kuksa needs the kuksa extra; run `pip install ".[kuksa]"` in the project')


def _logged(faults: list[str]) -> list[str]:
    for fault in faults:
        log.warning("vehicle_signal: %s", fault)
    return faults
