"""The endpoints that read and change the cabin."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from aiohttp import web

from ..layout.geometry import seat_rows
from ..layout.sounds import BUILT_IN_SOUNDS
from .access import Grant
from .broadcast import Broadcast
from .clock import clock_s
from .endpoint import GRANT, Endpoint, to_json
from .intercom import Intercom
from .messages import (
    Choice,
    Conditions,
    Health,
    IntercomHold,
    MuteChange,
    Newcomers,
    Outcome,
    Refusals,
    SeatChange,
    SeatingPlan,
    SeatPlace,
    Status,
)
from .notes import opening_warnings, seat_notes
from .notices import notice
from .presets import presets
from .rights import refusals
from .rules import Impossible, known_name, seats_called, seats_in_zone
from .switchboard import Switchboard
from .switches import Switches

_TICK_S = 0.1


class CabinApi:
    def __init__(self, switchboard: Switchboard, status: Callable[[], Status], simulated: bool) -> None:
        self._switchboard, self._service_status, self._simulated = switchboard, status, simulated
        self._events = Broadcast("text/event-stream", self._event, _TICK_S)
        self._intercom = Intercom(switchboard.switches)

    def endpoints(self) -> list[Endpoint]:
        layout = self._switchboard.layout
        seat = _part("name", "A seat, or else a zone", layout.seat_names)
        zone = _part("name", "A zone", dict.fromkeys(each.zone for each in layout.seats))
        preset = _part("preset", "A preset", presets(layout))
        changes = [
            Endpoint("PATCH", "/v1/seats/{name}", self.change_seats, Outcome, SeatChange, seat),
            Endpoint("PATCH", "/v1/zones/{name}", self.change_zone, Outcome, SeatChange, zone),
            Endpoint("POST", "/v1/seats/{name}/accept", self.accept, Outcome, Newcomers, seat),
            Endpoint("POST", "/v1/seats/{name}/refuse", self.refuse, Outcome, Newcomers, seat),
            Endpoint("PUT", "/v1/seats/{name}/intercom", self.hold_intercom, Outcome, IntercomHold, seat),
            Endpoint("PUT", "/v1/mute", self.mute, Outcome, MuteChange),
            Endpoint("POST", "/v1/presets/{preset}", self.choose_preset, Outcome, None, preset),
            Endpoint("POST", "/v1/reset", self.reset, Outcome),
        ]
        return [
            Endpoint("GET", "/v1/status", self.get_status, Status),
            Endpoint("GET", "/v1/events", self.stream_status, "text/event-stream"),
            Endpoint("GET", "/v1/health", self.get_health, Health),
            Endpoint("GET", "/v1/cabin", self.get_cabin, SeatingPlan),
            Endpoint("GET", "/v1/rights", self.get_rights, Refusals),
            *(replace(endpoint, query=Conditions) for endpoint in changes),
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

    async def get_cabin(self, request: web.Request) -> SeatingPlan:
        """Where the seats are, which of them the caller may change, the presets and the sounds."""
        layout = self._switchboard.layout
        places = [
            SeatPlace(seat.name, seat.display_name, row, seat.head[0], seat.head[1], seat.driver)
            for seat, row in zip(layout.seats, seat_rows(layout), strict=True)
        ]
        names = [Choice(preset.name, preset.display_name) for preset in presets(layout).values()]
        sounds = [Choice(name, None) for name in BUILT_IN_SOUNDS]
        sounds += [Choice(sound.name, sound.display_name) for sound in layout.sounds]
        return SeatingPlan(layout.name, places, request[GRANT].seat, self._simulated, names, sounds)

    async def get_rights(self, request: web.Request) -> Refusals:
        """What the caller would be refused now, and why."""
        return refusals(self._switchboard.switches, request[GRANT])

    async def change_seats(self, request: web.Request, change: SeatChange) -> Outcome:
        """Set the switches of a seat, or of every seat in a zone."""
        return await self._set_seats(request, self._seats_in_path(request), change)

    async def change_zone(self, request: web.Request, change: SeatChange) -> Outcome:
        """Set the switches of every seat in a zone, even if a seat has the zone's name."""
        names = seats_in_zone(self._switchboard.controls, request.match_info["name"])
        return await self._set_seats(request, names, change)

    async def accept(self, request: web.Request, meant: Newcomers) -> Outcome:
        """Let seats that joined a private seat's zone hear it."""
        names, grant = self._seats_in_path(request), self._grant(request)
        return await self._do(lambda switches: switches.accept(names, meant.newcomers, grant))

    async def refuse(self, request: web.Request, meant: Newcomers) -> Outcome:
        """Part a private seat from seats that joined its zone."""
        names, grant = self._seats_in_path(request), self._grant(request)
        return await self._do(lambda switches: switches.refuse(names, meant.newcomers, grant))

    async def hold_intercom(self, request: web.Request, hold: IntercomHold) -> Outcome:
        """Talk to the driver for the next two seconds, or stop."""
        grant = replace(self._grant(request), may_expose=None) if hold.held else request[GRANT]
        return Outcome(self._intercom.hold(self._seats_in_path(request), hold, grant), self._status())

    async def mute(self, request: web.Request, change: MuteChange) -> Outcome:
        """Silence the service, or let it play again."""
        return await self._do(lambda switches: switches.mute(change.muted, self._grant(request)))

    async def choose_preset(self, request: web.Request) -> Outcome:
        """Set zones, privacy and focus for the whole cabin."""
        preset = request.match_info["preset"]
        return await self._do(lambda switches: switches.choose(preset, self._grant(request)))

    async def reset(self, request: web.Request) -> Outcome:
        """Return to the layout's settings."""
        return await self._do(lambda switches: switches.reset(self._grant(request)))

    async def _set_seats(self, request: web.Request, names: tuple[str, ...], change: SeatChange) -> Outcome:
        done = await self._do(lambda switches: switches.set_seats(names, change, self._grant(request)))
        return Outcome(done.notes + seat_notes(done.status, names, change), done.status)

    async def _do(self, change: Callable[[Switches], list[str]]) -> Outcome:
        return Outcome(await self._switchboard.do(change), self._status())

    def _grant(self, request: web.Request) -> Grant:
        """The caller's rights under the request's own conditions. Await nothing before the change."""
        query = request.query
        conditions = Conditions.model_validate(dict(query) | {"may_expose": query.getall("may_expose", None)})
        if conditions.deadline_s is not None and clock_s() > conditions.deadline_s:
            raise Impossible(notice("too_late"))
        if conditions.may_expose is None:
            return request[GRANT]
        seats = self._switchboard.layout.seat_names
        confirmed = frozenset(known_name(name, seats, "seat") for name in conditions.may_expose if name)
        return replace(request[GRANT], may_expose=confirmed)

    def _seats_in_path(self, request: web.Request) -> tuple[str, ...]:
        return seats_called(self._switchboard.controls, request.match_info["name"])

    def _status(self) -> Status:
        now_s, status = clock_s(), self._service_status()
        warnings = status.warnings + opening_warnings(status.vehicle["openings"])
        return replace(status, warnings=warnings, clock_s=now_s)

    def _event(self) -> bytes:
        return b"data: " + to_json(self._status()) + b"\n\n"


def _part(name: str, description: str, examples: Iterable[str]) -> dict[str, dict[str, Any]]:
    return {name: {"type": "string", "description": description, "examples": list(examples)}}
