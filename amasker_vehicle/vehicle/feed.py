"""The two sources of vehicle state. Importing this module loads neither python-can nor cantools.

From a log, on the audio thread:

    feed = LogFeed(layout.vehicle, path)       # loads the DBC; InputError for bad files
    state = feed.advance(audio_time_s)         # each period; the same object until something changes
    for event in feed.take_buttons(): ...      # from any one thread

Live, on the event loop:

    feed = LiveFeed(layout.vehicle, on_state, on_button)
    task = asyncio.create_task(feed.run())     # cancel it to stop

Both have `state`, and a `health()` that any thread may call:

    {"source": "socketcan can0", "problem": None,
     "signals": {"speed": {"signal": "SPEED.SPEED", "fresh": True, "age_s": 0.02, "limit_s": 1.5}}}

`state_json(state)` is the status's "vehicle" object.
"""

import asyncio
import itertools
import logging
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..engine.controls import VehicleState
from ..errors import InputError
from ..layout.vehicle import Vehicle
from .state import ButtonEvent, state_json

if TYPE_CHECKING:
    from .bus import Receiver
    from .decoder import Decoder

__all__ = ["ButtonEvent", "LiveFeed", "LogFeed", "state_json"]

log = logging.getLogger(__name__)

RETRY_S = 0.5
BATCH_PAUSE_S = 0.005  # so that an ordinary bus does not wake the loop for each frame


class LogFeed:
    """The log's first frame is at time zero. When it ends or is damaged, its signals go stale."""

    def __init__(self, vehicle: Vehicle, path: str | Path) -> None:
        from .decoder import Decoder
        from .logs import read_log

        self._path = Path(path)
        self._decoder = Decoder(vehicle)
        self._frames = read_log(self._path, vehicle.log_channel)
        self._next_s, self._next_frame = next(self._frames)
        if self._path.suffix.lower() == ".db":
            # SQLite serves only the thread that opened it, so `advance` opens it again.
            self._frames = itertools.islice(read_log(self._path, vehicle.log_channel), 1, None)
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
                log.warning("CAN: %s", self._problem)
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
    ) -> None:
        self._vehicle = vehicle
        self._on_state, self._on_button = on_state, on_button
        self._source = f"{vehicle.interface} {vehicle.channel}"
        self._decoder: Decoder | None = None
        self._problem: str | None = "starting"
        self.state = VehicleState()

    async def run(self) -> None:
        """Raises InputError for a bad DBC, mapping or interface name. Trouble on the bus never ends it."""
        decoder, receiver = await asyncio.to_thread(self._load)
        self._decoder = decoder
        try:
            self._publish(decoder)
            if not decoder.readings:
                self._note("no signals are mapped")
                await asyncio.Event().wait()
            while True:
                try:
                    frames = await receiver.receive()
                except Exception as error:  # drivers raise anything from OSError to NameError
                    self._note(str(error) or type(error).__name__)
                    frames = []
                else:
                    self._note(None)
                decoder.take(frames, time.monotonic())
                self._publish(decoder)
                await asyncio.sleep(RETRY_S if self._problem else 0 if receiver.behind else BATCH_PAUSE_S)
        finally:
            receiver.close()

    def health(self) -> dict[str, Any]:
        signals = self._decoder.freshness(time.monotonic()) if self._decoder else {}
        return {"source": self._source, "problem": self._problem, "signals": signals}

    def _load(self) -> tuple["Decoder", "Receiver"]:
        from .bus import Receiver, bus_settings
        from .decoder import Decoder

        # python-can would log again at every retry; `_note` says it once.
        logging.getLogger("can").setLevel(logging.CRITICAL)
        decoder = Decoder(self._vehicle)
        return decoder, Receiver(bus_settings(self._vehicle, decoder.by_frame))

    def _publish(self, decoder: "Decoder") -> None:
        if (state := decoder.state(time.monotonic())) is not self.state:
            self.state = state
            self._on_state(state)
        for event in decoder.take_buttons():
            self._on_button(event)

    def _note(self, problem: str | None) -> None:
        if problem != self._problem:
            self._problem = problem
            level = logging.WARNING if problem else logging.INFO
            log.log(level, "CAN %s: %s", self._source, problem or "listening")
