"""The snapshot that steers the engine: the switches and what the car knows."""

from dataclasses import dataclass, field

from ..layout.model import Layout, Level
from ..layout.sounds import DEFAULT_SOUND
from ..layout.vehicle import Action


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
    head_yaws_deg: dict[str, float | None] = field(default_factory=dict)  # to the left, in the car's axes
    slides_m: dict[str, float | None] = field(default_factory=dict)  # forward, since the calibration
    intercom: tuple[str, ...] = ()  # the seats whose button is held, to talk to the driver

    @property
    def open_doors(self) -> set[str]:
        return {key for key, is_open in self.openings.items() if is_open and key.startswith("door.")}


@dataclass(frozen=True)
class ButtonEvent:
    action: Action
    seat: str | None  # for privacy and focus
    on: bool | None  # a latching switch's position; None for a push button, which toggles
    zone: str | None = None  # in place of a seat
    preset: str | None = None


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
    unaccepted: frozenset[str] = frozenset()  # zone mates not let in, who wait while it is private
    cues: int = 0  # the seat hears its cue each time this grows
    cue_owed: bool = False  # it waits for the end of a mute, which would silence it
    call: bool = False  # the seat has the phone: it hears the far end, and its speech goes up
    assistant: bool = False  # its speech goes to the voice assistant
    intercom: bool = False  # it is held open from a screen, to talk to the driver
    sound: str = DEFAULT_SOUND  # of the masker that this seat hears
    bed: bool = False  # that masker plays on while nobody speaks


@dataclass(frozen=True)
class Controls:
    seats: tuple[SeatControls, ...]  # in the layout's order
    muted: bool = False
    vehicle: VehicleState = field(default_factory=VehicleState)
    muted_by: str | None = None  # a seat that may mute only while that exposes no other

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
                    sound=seat.sound,
                    bed=seat.bed,
                )
                for seat in layout.seats
            )
        )
