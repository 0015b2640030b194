"""The snapshot that steers the engine: the switches and what the car knows."""

from dataclasses import dataclass, field, replace

from ..layout.model import Layout, Level


@dataclass(frozen=True)
class VehicleState:
    """A value that is unknown or stale is None."""

    speed_kph: float | None = None
    fan_percent: float | None = None
    reversing: bool | None = None
    warning_chime: bool | None = None
    openings: dict[str, bool | None] = field(default_factory=dict)  # is each door, window, sunroof open?
    occupied: dict[str, bool | None] = field(default_factory=dict)  # by seat, where a sensor is mapped
    heads: dict[str, tuple[float, float, float] | None] = field(default_factory=dict)  # by seat, in metres
    intercom: tuple[str, ...] = ()  # the seats whose button is held, to talk to the driver


@dataclass(frozen=True)
class SeatControls:
    name: str
    zone: str
    private: bool = False
    focus: bool = False
    occupied: bool = True
    level: Level = "normal"
    relay: bool = True  # this seat wants its partners relayed
    relay_db: float = 0.0  # over the level that makes them easy to follow
    unaccepted: frozenset[str] = frozenset()  # newcomers to this seat's zone that it has not let in yet
    cues: int = 0  # the seat hears its cue each time this grows
    call: bool = False  # the seat has the phone: it hears the far end, and its speech goes up
    assistant: bool = False  # its speech goes to the voice assistant
    intercom: bool = False  # it is held open from a screen, to talk to the driver

    def is_outsider(self, other: "SeatControls") -> bool:
        return other.zone != self.zone or other.name in self.unaccepted

    def is_masked_at(self, listener: "SeatControls") -> bool:
        return self.is_outsider(listener) and (self.private or listener.focus)


@dataclass(frozen=True)
class Controls:
    seats: tuple[SeatControls, ...]  # in the layout's order
    muted: bool = False
    vehicle: VehicleState = field(default_factory=VehicleState)
    muted_by: str | None = None  # a seat that may mute only while that exposes no other

    def in_effect(self) -> "Controls":
        """The seats that have the call are a private zone of their own. Their switches wait underneath."""
        callers = {seat.name for seat in self.seats if seat.call}
        if not callers:
            return self
        zone = "call"
        while any(seat.zone == zone and not seat.call for seat in self.seats):
            zone += "+"
        seats = (
            replace(seat, zone=zone, private=True, unaccepted=seat.unaccepted & callers)
            if seat.call
            else replace(seat, unaccepted=seat.unaccepted - callers)
            for seat in self.seats
        )
        return replace(self, seats=tuple(seats))

    @classmethod
    def from_layout(cls, layout: Layout) -> "Controls":
        return cls(
            tuple(
                SeatControls(
                    seat.name,
                    seat.zone,
                    seat.private,
                    occupied=seat.occupied,
                    level=layout.privacy.level,
                    relay=seat.relay,
                    relay_db=seat.relay_db,
                )
                for seat in layout.seats
            )
        )
