"""Frames and VSS values in, neutral state and button presses out. Time is passed in, so logs can use it."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..engine.controls import ButtonEvent, VehicleState
from ..errors import InputError
from ..layout.parts import Seat
from ..layout.vehicle import Vehicle
from . import heads
from .buttons import Buttons
from .can_readings import CanReading, bind_to_database
from .meaning import Value
from .reading import Reading, leading
from .vss import bind_to_paths

if TYPE_CHECKING:
    import can


class Decoder:
    def __init__(self, vehicle: Vehicle, seats: Sequence[Seat] = ()) -> None:
        """Raises InputError only if none of the mapped signals can be read. `seats` are needed for heads."""
        self.can_readings, self.messages, can_faults = bind_to_database(vehicle)
        self.vss_readings, vss_faults = bind_to_paths(vehicle.vss_signals)
        self.readings: list[Reading] = [*self.can_readings, *self.vss_readings]
        self.faults = can_faults + vss_faults  # of the signals that are left out
        if self.faults and not self.readings:
            raise InputError(self.faults[0])
        self.carried_by = functools.lru_cache(4096)(self._carried_by)  # a bus has few ids, and repeats them
        self._by_path: dict[str, list[Reading]] = {}
        for reading in self.vss_readings:
            self._by_path.setdefault(reading.name, []).append(reading)
        self._sensors = [reading for reading in self.readings if reading.kind != "buttons"]
        self._tracked = [seat for seat in seats if vehicle.signals.head.get(seat.name)]
        self._rear_axle = vehicle.rear_axle or (0.0, 0.0, 0.0)
        self._buttons = Buttons(vehicle.buttons)
        self._state = VehicleState()
        self.valid_until_s = -math.inf  # until then, only a new value can change the state

    def take(self, frames: Iterable["can.Message"], now_s: float) -> None:
        """Of frames that came together, a sensor reads only its newest. A button misses none."""
        payloads = defaultdict(list)
        for frame in frames:
            key = frame.arbitration_id, frame.is_extended_id
            if self.carried_by(*key) and not (frame.is_error_frame or frame.is_remote_frame):
                payloads[key].append(frame.data)
        for key, datas in payloads.items():
            for reading in self.carried_by(*key):
                is_button = reading.kind == "buttons"
                for data, _ in itertools.groupby(datas if is_button else reversed(datas)):
                    if (raw := reading.signal.raw(data)) is not None:
                        self._note(reading, reading.meaning(raw), now_s, key)
                        if not is_button:
                            break

    def take_values(self, values: Mapping[str, object], seen_s: float, sender: str) -> dict[str, str]:
        """VSS values by path. Gives the paths that were of no use, each with the reason."""
        ignored = {path: "is not mapped" for path in values if path not in self._by_path}
        for path, sent in values.items():
            for reading in self._by_path.get(path, ()):
                try:
                    value = reading.meaning(sent)
                except ValueError as error:
                    value, ignored[path] = None, str(error)
                self._note(reading, value, seen_s, sender)
        for reading in self.vss_readings:
            if reading.on_change and reading.sender == sender and reading.seen_s < seen_s:
                self._note(reading, reading.value, seen_s, sender)  # a sender that is alive would have told
        self.valid_until_s = -math.inf  # `seen_s` may lie in the past, where `_note` cannot tell a change
        return ignored

    def state(self, now_s: float) -> VehicleState:
        """The same object for as long as nothing changes."""
        if now_s > self.valid_until_s:
            lasting = [*self._sensors, *self._buttons.hold_to_talk]
            ends_s = [r.stale_after_s for r in lasting if r.current(now_s) is not None]
            self.valid_until_s = min(ends_s, default=math.inf)
            if (state := self._assemble(now_s)) != self._state:
                self._state = state
        return self._state

    def take_buttons(self) -> list[ButtonEvent]:
        return self._buttons.take_events()

    def freshness(self, now_s: float) -> dict[str, dict[str, Any]]:
        return {
            key: {
                "signal": reading.name,
                "fresh": now_s <= reading.stale_after_s,
                "age_s": round(max(now_s - reading.seen_s, 0), 2) if reading.count else None,
                "limit_s": reading.fresh_s,
            }
            for key, reading in leading(self.readings, now_s).items()
        }

    def _carried_by(self, can_id: int, extended: bool) -> list[CanReading]:
        return [reading for reading in self.can_readings if reading.signal.frames.accepts(can_id, extended)]

    def _note(self, reading: Reading, value: Value, now_s: float, sender: object) -> None:
        if reading.take(value, now_s, sender):
            if reading.kind == "buttons":
                self._buttons.note(reading)
            self.valid_until_s = -math.inf

    def _assemble(self, now_s: float) -> VehicleState:
        values: dict[str, Any] = {}
        openings, occupied, slides_m, chimes = {}, {}, {}, []
        for key, reading in leading(self._sensors, now_s).items():
            values[key] = reading.current(now_s)
            if reading.kind in ("door", "window", "sunroof"):
                openings[key] = values[key]
            elif reading.kind == "seat":
                occupied[reading.place] = values[key]
            elif reading.kind == "slide":
                slides_m[reading.place] = heads.slide_m(values[key])
            elif reading.kind == "warning_chime":
                chimes.append(values[key])
        return VehicleState(
            speed_kph=values.get("speed"),
            fan_percent=values.get("fan_speed"),
            reversing=values.get("gear"),
            warning_chime=True if any(chimes) else False if chimes and None not in chimes else None,
            openings=openings,
            occupied=occupied,
            heads={seat.name: heads.position(seat, self._rear_axle, values) for seat in self._tracked},
            head_yaws_deg={seat.name: values.get(f"head.{seat.name}.Yaw") for seat in self._tracked},
            slides_m=slides_m,
            intercom=self._buttons.intercom(now_s),
        )
