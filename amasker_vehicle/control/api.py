"""The endpoints that read and change the cabin."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast, get_args

from aiohttp import web

from ..layout.geometry import seat_rows
from .broadcast import Broadcast
from .endpoint import GRANT, Endpoint, to_json
from .messages import Acceptance, Cabin, Health, MuteChange, Outcome, SeatChange, SeatPlace, Status
from .notes import focus_notes, opening_warnings, privacy_notes
from .presets import Preset
from .rules import UnknownName, seats_called
from .switchboard import Switchboard

_TICK_S = 0.1


class CabinApi:
    def __init__(self, switchboard: Switchboard, status: Callable[[], Status], simulated: bool) -> None:
        self._switchboard, self._service_status, self._simulated = switchboard, status, simulated
        self._events = Broadcast("text/event-stream", self._event, _TICK_S)

    def endpoints(self) -> list[Endpoint]:
        seats = list(self._switchboard.layout.seat_names)
        name = {"name": {"type": "string", "description": "A seat, or else a zone", "examples": seats}}
        preset = {"preset": {"type": "string", "enum": list(get_args(Preset))}}
        return [
            Endpoint("GET", "/v1/status", self.get_status, Status),
            Endpoint("GET", "/v1/events", self.stream_status, "text/event-stream"),
            Endpoint("GET", "/v1/health", self.get_health, Health),
            Endpoint("GET", "/v1/cabin", self.get_cabin, Cabin),
            Endpoint("PATCH", "/v1/seats/{name}", self.change_seats, Outcome, SeatChange, name),
            Endpoint("POST", "/v1/seats/{name}/accept", self.accept, Outcome, Acceptance, name),
            Endpoint("PUT", "/v1/mute", self.mute, Outcome, MuteChange),
            Endpoint("POST", "/v1/presets/{preset}", self.choose_preset, Outcome, None, preset),
            Endpoint("POST", "/v1/reset", self.reset, Outcome),
        ]

    async def get_status(self, request: web.Request) -> Status:
        """What the service is doing."""
        return self._status()

    async def stream_status(self, request: web.Request) -> web.StreamResponse:
        """The status ten times a second, as server-sent events."""
        return await self._events.stream(request)

    async def get_health(self, request: web.Request) -> Health:
        """The health part of the status."""
        return self._status().health

    async def get_cabin(self, request: web.Request) -> Cabin:
        """Where the seats are, and which of them the caller may change."""
        layout = self._switchboard.layout
        places = [
            SeatPlace(seat.name, seat.display_name, row, seat.head[0], seat.head[1], seat.driver)
            for seat, row in zip(layout.seats, seat_rows(layout), strict=True)
        ]
        return Cabin(layout.name, places, request[GRANT].seat, self._simulated)

    async def change_seats(self, request: web.Request, change: SeatChange) -> Outcome:
        """Set the switches of a seat, or of every seat in a zone."""
        names = self._seats_in_path(request)
        notes = await self._switchboard.change_seats(names, change, request[GRANT])
        status = self._status()
        if change.private or change.call:
            notes += privacy_notes(self._switchboard.controls.in_effect(), status.seats, names)
            notes += opening_warnings(status.vehicle["openings"])
        if change.focus:
            notes += focus_notes(self._switchboard.controls, status.seats, names)
        if change.occupied is not None:
            overruled = [name for name in names if status.seats[name].occupied != change.occupied]
            notes += [f"a seat sensor or a voice overrules this for {name}" for name in overruled]
        return Outcome(notes, status)

    async def accept(self, request: web.Request, acceptance: Acceptance) -> Outcome:
        """Let seats that joined a private seat's zone hear it."""
        names = self._seats_in_path(request)
        return self._outcome(await self._switchboard.accept(names, acceptance.newcomers, request[GRANT]))

    async def mute(self, request: web.Request, change: MuteChange) -> Outcome:
        """Silence the service, or let it play again."""
        return self._outcome(await self._switchboard.mute(change.muted, request[GRANT]))

    async def choose_preset(self, request: web.Request) -> Outcome:
        """Set zones and privacy for the whole cabin."""
        preset = request.match_info["preset"]
        if preset not in get_args(Preset):
            raise UnknownName(f"no preset is called {preset!r}; use {', '.join(get_args(Preset))}")
        return self._outcome(await self._switchboard.choose(cast(Preset, preset), request[GRANT]))

    async def reset(self, request: web.Request) -> Outcome:
        """Return to the layout's settings."""
        return self._outcome(await self._switchboard.reset(request[GRANT]))

    def _seats_in_path(self, request: web.Request) -> tuple[str, ...]:
        return seats_called(self._switchboard.controls, request.match_info["name"])

    def _status(self) -> Status:
        status = self._service_status()
        return replace(status, warnings=status.warnings + opening_warnings(status.vehicle["openings"]))

    def _outcome(self, notes: list[str]) -> Outcome:
        return Outcome(notes, self._status())

    def _event(self) -> bytes:
        return b"data: " + to_json(self._status()) + b"\n\n"
