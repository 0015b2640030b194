"""Showing an installer what a mapping decodes to."""

import asyncio
import json
import time
from dataclasses import asdict
from pathlib import Path

from ..engine.controls import VehicleState
from ..layout.vehicle import Vehicle
from .decoder import Decoder
from .feed import LiveFeed
from .logs import read_log
from .reading import Reading
from .state import ButtonEvent, state_json


class Printer:
    """Prints each change, and on each tick. As text, a change of speed alone waits for the tick."""

    def __init__(self, as_json: bool, live: bool) -> None:
        self._as_json, self._live = as_json, live
        self._shown: dict | None = None  # without the speed

    def change(self, time_s: float, state: VehicleState) -> None:
        if self._as_json or vars(state) | {"speed_kph": None} != self._shown:
            self.tick(time_s, state)

    def tick(self, time_s: float, state: VehicleState) -> None:
        self._shown = vars(state) | {"speed_kph": None}
        if self._as_json:
            print(json.dumps({"time_s": round(time_s, 3), **state_json(state)}), flush=self._live)
        else:
            print(f"{time_s:8.2f} s  {_in_words(state)}", flush=self._live)

    def button(self, time_s: float, state: VehicleState, event: ButtonEvent) -> None:
        if self._as_json:
            line = {"time_s": round(time_s, 3), **state_json(state), "button": asdict(event)}
            print(json.dumps(line), flush=self._live)
        else:
            position = {None: "pressed", True: "on", False: "off"}[event.on]
            print(
                f"{time_s:8.2f} s  button: {event.action} {event.seat or 'all'} {position}", flush=self._live
            )


def show_log(vehicle: Vehicle, path: Path, as_json: bool) -> None:
    decoder, printer = Decoder(vehicle), Printer(as_json, live=False)
    state, tick_s, time_s = decoder.state(0.0), 1, 0.0
    for time_s, frame in read_log(path, vehicle.log_channel):
        while tick_s < time_s:
            printer.tick(tick_s, state := decoder.state(tick_s))
            tick_s += 1
        mapped = (frame.arbitration_id, frame.is_extended_id) in decoder.by_frame
        if mapped:
            decoder.take([frame], time_s)
        if decoder.state(time_s) is not state:
            printer.change(time_s, state := decoder.state(time_s))
        for event in decoder.take_buttons() if mapped else ():
            printer.button(time_s, state, event)
    printer.tick(time_s, state)
    if not as_json:
        print("", *map(_summary, decoder.readings), sep="\n")


async def show_live(vehicle: Vehicle, as_json: bool) -> None:
    printer, start_s = Printer(as_json, live=True), time.monotonic()
    feed: LiveFeed = LiveFeed(
        vehicle,
        lambda state: printer.change(time.monotonic() - start_s, state),
        lambda event: printer.button(time.monotonic() - start_s, feed.state, event),
    )
    running = asyncio.create_task(feed.run())
    while not (await asyncio.wait([running], timeout=1))[0]:
        printer.tick(time.monotonic() - start_s, feed.state)
    running.result()


def _in_words(state: VehicleState) -> str:
    parts = ["speed unknown" if state.speed_kph is None else f"{state.speed_kph:5.1f} km/h"]
    parts += [] if state.fan_percent is None else [f"fan {state.fan_percent:.0f}%"]
    parts += [] if state.reversing is None else ["REVERSE" if state.reversing else "not in reverse"]
    parts += [] if state.warning_chime is None else ["CHIME" if state.warning_chime else "no chime"]
    for label, flags, wanted in (
        ("open", state.openings, True),
        ("occupied", state.occupied, True),
        ("empty", state.occupied, False),
        ("unknown", state.openings | state.occupied, None),
    ):
        if names := [name for name, flag in flags.items() if flag is wanted]:
            parts.append(f"{label}: {' '.join(names)}")
    if state.openings and all(flag is False for flag in state.openings.values()):
        parts.append("all shut")
    return ", ".join(parts)


def _summary(reading: Reading) -> str:
    heading = f"{reading.key} = {reading.name}"
    if not reading.frames:
        return f"{heading}: never seen. Is id 0x{reading.frame[0]:X} on this bus, and long enough?"
    advice = f", so raise fresh_s from {reading.fresh_s:g}" if reading.longest_gap_s > reading.fresh_s else ""
    return f"{heading}: {reading.frames} frames, at most {reading.longest_gap_s:.2f} s apart{advice}"
