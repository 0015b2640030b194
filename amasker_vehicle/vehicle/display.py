"""Showing an installer what a mapping decodes to."""

import asyncio
import json
import logging
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from ..engine.controls import ButtonEvent, VehicleState
from ..errors import InputError
from ..layout.parts import Seat
from ..layout.vehicle import Vehicle
from .can_readings import CanReading
from .decoder import Decoder
from .feed import LiveFeed, check_installed
from .logs import read_log
from .state import state_json

log = logging.getLogger(__name__)

_EVER_CHANGING = dict.fromkeys(("speed_kph", "heads", "head_yaws_deg", "slides_m"))


class Printer:
    """Prints each change, and on each tick. As text, a change of speed or of a head waits for the tick."""

    def __init__(self, as_json: bool, live: bool) -> None:
        self._as_json, self._live = as_json, live
        self._shown: dict | None = None

    def change(self, time_s: float, state: VehicleState) -> None:
        if self._as_json or vars(state) | _EVER_CHANGING != self._shown:
            self.tick(time_s, state)

    def tick(self, time_s: float, state: VehicleState) -> None:
        self._shown = vars(state) | _EVER_CHANGING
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
            target = event.seat or event.zone or event.preset or "all"
            print(f"{time_s:8.2f} s  button: {event.action} {target} {position}", flush=self._live)


def show_log(vehicle: Vehicle, path: Path, as_json: bool) -> None:
    """A wrong signal is raised as bad input only once the others have been shown."""
    decoder, printer = Decoder(vehicle), Printer(as_json, live=False)
    state, tick_s, time_s = decoder.state(0.0), 1, 0.0
    buses = _BusWatch(path)
    for time_s, frame in read_log(path, vehicle.log_channel, decoder.messages):
        while tick_s < time_s:
            printer.tick(tick_s, state := decoder.state(tick_s))
            tick_s += 1
        if mapped := decoder.carried_by(frame.arbitration_id, frame.is_extended_id):
            decoder.take([frame], time_s)
            buses.note(mapped[0].name, frame.channel)
        if decoder.state(time_s) is not state:
            printer.change(time_s, state := decoder.state(time_s))
        for event in decoder.take_buttons() if mapped else ():
            printer.button(time_s, state, event)
    printer.tick(time_s, state)
    if not as_json:
        seen = {reading.key for reading in decoder.can_readings if reading.count}
        print("", *(_summary(r) for r in decoder.can_readings if r.count or r.key not in seen), sep="\n")
    if decoder.faults:
        raise InputError("\n".join(decoder.faults))


class _BusWatch:
    """One id can mean different things on two buses of a car."""

    def __init__(self, path: Path) -> None:
        self._path, self._has_warned = path, False
        self._channels: dict[str, object] = {}

    def note(self, signal: str, channel: object) -> None:
        if (first := self._channels.setdefault(signal, channel)) != channel and not self._has_warned:
            self._has_warned = True
            text = "%s: %s comes on the buses %r and %r; vehicle.log_channel picks one"
            log.warning(text, self._path, signal, first, channel)


async def show_live(vehicle: Vehicle, seats: Sequence[Seat], as_json: bool) -> None:
    check_installed(vehicle)
    printer, start_s = Printer(as_json, live=True), time.monotonic()
    feed: LiveFeed = LiveFeed(
        vehicle,
        lambda state: printer.change(time.monotonic() - start_s, state),
        lambda event: printer.button(time.monotonic() - start_s, feed.state, event),
        seats,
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
        ("intercom", dict.fromkeys(state.intercom, True), True),
        ("open", state.openings, True),
        ("occupied", state.occupied, True),
        ("empty", state.occupied, False),
        ("unknown", state.openings | state.occupied, None),
    ):
        if names := [name for name, flag in flags.items() if flag is wanted]:
            parts.append(f"{label}: {' '.join(names)}")
    if state.openings and all(flag is False for flag in state.openings.values()):
        parts.append("all shut")
    parts += [
        f"{seat}'s head {f'at {list(head)}' if head else 'unknown'}" for seat, head in state.heads.items()
    ]
    parts += [
        f"{seat}'s slide {'unknown' if slide_m is None else f'{slide_m:+.2f} m'}"
        for seat, slide_m in state.slides_m.items()
    ]
    return ", ".join(parts)


def _summary(reading: CanReading) -> str:
    heading = f"{reading.key} = {reading.name}"
    if not reading.count:
        frames = reading.signal.frames
        question = f"{heading}: never seen. Is id 0x{frames.can_id:X} on this bus, and long enough?"
        if frames.extended and not reading.signal.is_j1939:
            return f'{question} To match J1939 by PGN, add the line BA_ "ProtocolType" "J1939"; to the DBC'
        return question
    advice = f", so raise fresh_s from {reading.fresh_s:g}" if reading.longest_gap_s > reading.fresh_s else ""
    return f"{heading}: {reading.count} frames, at most {reading.longest_gap_s:.2f} s apart{advice}"
