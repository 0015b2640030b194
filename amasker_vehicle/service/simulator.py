"""What `demo --serve` adds to the API: the simulated car's speed, and the sound at its seats and far end.

These endpoints are built from a SimulatedCar, so no real microphone can ever be behind them.
"""

from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
from aiohttp import web
from pydantic import Field

from ..control.broadcast import Broadcast
from ..control.endpoint import Endpoint
from ..control.messages import Strict
from ..control.rules import UnknownName
from ..engine.controls import ButtonEvent, VehicleState
from ..simulation.car import Heard, SimulatedCar
from ..simulation.live_head_unit import LiveHeadUnit
from .vehicle_links import VehicleLink

FULL_SCALE_PA = 8.0
_UPLINK_PA = 1.0  # of its full scale, at which a voice is about as loud as in the cabin
_TICK_S = 0.04
_BACKLOG_S = 0.15

Period = TypeVar("Period")


class SpeedChange(Strict):
    speed_kph: float = Field(ge=0, le=140)


@dataclass(frozen=True)
class Simulation:
    speed_kph: float
    rate: int
    full_scale_pa: float
    far_end: bool  # it can be listened at


class Simulator(VehicleLink):
    def __init__(self, car: SimulatedCar, head_unit: LiveHeadUnit | None = None) -> None:
        self._car, self._layout = car, car.cabin.layout
        self._phone = head_unit if self._layout.call else None
        self.state = VehicleState(speed_kph=car.speed_kph)
        periods = round(_BACKLOG_S * self._layout.audio.rate / self._layout.audio.period_frames)
        self._unsent: list[deque[Heard]] = [deque(maxlen=periods) for _ in self._layout.seats]
        self._unsent_uplink: deque[np.ndarray] = deque(maxlen=periods)
        self._far_end = Broadcast("application/octet-stream", self._sound_at_far_end, _TICK_S)
        self._ears = {
            name: Broadcast("application/octet-stream", partial(self._sound_at, seat), _TICK_S)
            for seat, name in enumerate(self._layout.seat_names)
        }

    def advance(self, audio_s: float) -> list[ButtonEvent]:
        for unsent in self._unsent:
            unsent.append(self._car.heard)
        if self._phone:
            silence = np.zeros((self._layout.audio.period_frames, 1), np.float32)
            self._unsent_uplink.append(self._phone.uplinks.get("call", silence))
        return []

    def endpoints(self) -> list[Endpoint]:
        seat = {"seat": {"type": "string", "enum": list(self._ears)}}
        return [
            Endpoint("GET", "/v1/simulation", self.get_simulation, Simulation),
            Endpoint("PUT", "/v1/simulation", self.set_speed, Simulation, SpeedChange),
            Endpoint(
                "GET", "/v1/simulation/ears/{seat}", self.listen_at, "application/octet-stream", None, seat
            ),
            Endpoint("GET", "/v1/simulation/far-end", self.listen_at_far_end, "application/octet-stream"),
        ]

    async def get_simulation(self, request: web.Request) -> Simulation:
        """The simulated car's speed, and the format of its sound."""
        return Simulation(self._car.speed_kph, self._layout.audio.rate, FULL_SCALE_PA, bool(self._phone))

    async def set_speed(self, request: web.Request, change: SpeedChange) -> Simulation:
        """Drive the simulated car at another speed."""
        self._car.speed_kph = change.speed_kph
        self.state = VehicleState(speed_kph=change.speed_kph)
        return await self.get_simulation(request)

    async def listen_at(self, request: web.Request) -> web.StreamResponse:
        """The sound at a simulated seat's left and right ear, as interleaved little-endian 16-bit samples."""
        if not (ears := self._ears.get(request.match_info["seat"])):
            raise UnknownName(f"the seats are {', '.join(self._ears)}")
        return await ears.stream(request)

    async def listen_at_far_end(self, request: web.Request) -> web.StreamResponse:
        """The call's uplink, in the same format."""
        if not self._phone:
            raise web.HTTPNotFound(text="no call is simulated; start the demo with --play call")
        return await self._far_end.stream(request)

    def _sound_at(self, seat: int) -> bytes:
        return _samples([heard.total.ears[seat].T for heard in _drained(self._unsent[seat])])

    def _sound_at_far_end(self) -> bytes:
        return _samples([_UPLINK_PA * period.repeat(2, 1) for period in _drained(self._unsent_uplink)])


def _drained(unsent: deque[Period]) -> list[Period]:
    """The audio thread may append meanwhile."""
    return [unsent.popleft() for _ in range(len(unsent))]


def _samples(periods_pa: list[np.ndarray]) -> bytes:
    """Each period is (frame, ear)."""
    if not periods_pa:
        return b""
    return (32767 * (np.vstack(periods_pa) / FULL_SCALE_PA).clip(-1, 1)).round().astype("<i2").tobytes()
