"""Frames in, neutral state and button presses out. Time is passed in, so logs and buses share this."""

import itertools
import math
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any

import can

from ..engine.controls import VehicleState
from ..layout.vehicle import Vehicle
from .reading import Reading, bind_readings
from .state import ButtonEvent

UNTAKEN_PRESSES = 64


class Decoder:
    def __init__(self, vehicle: Vehicle) -> None:
        self.readings = bind_readings(vehicle)
        self.by_frame: dict[tuple[int, bool], list[Reading]] = {}
        for reading in self.readings:
            self.by_frame.setdefault(reading.frame, []).append(reading)
        self._sensors = [reading for reading in self.readings if reading.kind != "buttons"]
        self._buttons = vehicle.buttons
        self._pressed: dict[str, bool] = {}
        self._events: deque[ButtonEvent] = deque(maxlen=UNTAKEN_PRESSES)
        self._state = VehicleState()
        self._valid_until_s = -math.inf

    def take(self, frames: Iterable[can.Message], now_s: float) -> None:
        """Of frames that came together, a sensor reads only its newest. A button misses none."""
        payloads = defaultdict(list)
        for frame in frames:
            key = frame.arbitration_id, frame.is_extended_id
            if key in self.by_frame and not (frame.is_error_frame or frame.is_remote_frame):
                payloads[key].append(frame.data)
        for key, datas in payloads.items():
            for reading in self.by_frame[key]:
                if reading.kind == "buttons":
                    self._read_button(reading, datas, now_s)
                    continue
                for data in reversed(datas):
                    if (raw := reading.extract(data)) is not None:
                        if reading.take(raw, now_s):
                            self._valid_until_s = -math.inf
                        break

    def state(self, now_s: float) -> VehicleState:
        """The same object for as long as nothing changes."""
        if now_s > self._valid_until_s:
            ends_s = [r.stale_after_s for r in self._sensors if r.current(now_s) is not None]
            self._valid_until_s = min(ends_s, default=math.inf)
            if (state := self._assemble(now_s)) != self._state:
                self._state = state
        return self._state

    def take_buttons(self) -> list[ButtonEvent]:
        return [self._events.popleft() for _ in range(len(self._events))]

    def freshness(self, now_s: float) -> dict[str, dict[str, Any]]:
        return {
            reading.key: {
                "signal": reading.name,
                "fresh": now_s <= reading.stale_after_s,
                "age_s": round(max(now_s - reading.seen_s, 0), 2) if reading.frames else None,
                "limit_s": reading.fresh_s,
            }
            for reading in self.readings
        }

    def _assemble(self, now_s: float) -> VehicleState:
        single: dict[str, Any] = {}
        openings, occupied, chimes = {}, {}, []
        for reading in self._sensors:
            value: Any = reading.current(now_s)
            if reading.kind in ("door", "window", "sunroof"):
                openings[reading.key] = value
            elif reading.kind == "seat":
                occupied[reading.place] = value
            elif reading.kind == "warning_chime":
                chimes.append(value)
            else:
                single[reading.kind] = value
        return VehicleState(
            speed_kph=single.get("speed"),
            fan_percent=single.get("fan_speed"),
            reversing=single.get("gear"),
            warning_chime=True if any(chimes) else False if chimes and None not in chimes else None,
            openings=openings,
            occupied=occupied,
        )

    def _read_button(self, reading: Reading, datas: list[bytearray], now_s: float) -> None:
        for data, _ in itertools.groupby(datas):
            if (raw := reading.extract(data)) is not None and reading.take(raw, now_s):
                self._note_button(reading)

    def _note_button(self, reading: Reading) -> None:
        before, pressed = self._pressed.get(reading.key), bool(reading.value)
        if reading.value is None or pressed == before:
            return
        self._pressed[reading.key] = pressed
        button = self._buttons[int(reading.place)]
        if button.latching and button.action != "reset":
            self._events.append(ButtonEvent(button.action, button.seat, pressed))
        elif pressed and before is not None:  # a stuck button must not flip a switch at every start
            self._events.append(ButtonEvent(button.action, button.seat, None))
