"""The tables of a layout."""

from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from . import media_rules, position_rules, rules
from .audio import Audio
from .branding import Branding
from .buttons import resolved_buttons
from .media import MOST_INPUTS, Assistant, Call, MediaInput, input_ports, uplink_ports
from .names import find, resolve
from .parts import Loudspeaker, Microphone, Seat, Transducer
from .presets import MOST_PRESETS, Preset, check_presets
from .separation import Separation
from .sounds import MOST_SOUNDS, Sound, check_sounds, sound_names
from .table import Table, as_value_error
from .values import Text
from .vehicle import Vehicle

VERSION = 1

Level = Literal["normal", "confidential"]
SII_LIMITS: dict[Level, float] = {"normal": 0.20, "confidential": 0.10}


class Privacy(Table):
    level: Level = "normal"
    masker: Literal["adaptive", "paper", "steady"] = "adaptive"


class Limits(Table):
    passenger_dba: float = Field(default=85.0, ge=50, le=85)
    driver_dba: float = Field(default=80.0, ge=50, le=85)


class Layout(Table):
    version: Literal[1]
    name: Text
    audio: Audio
    privacy: Privacy = Privacy()
    limits: Limits = Limits()
    separation: Separation = Separation()
    sounds: tuple[Sound, ...] = Field(default=(), max_length=MOST_SOUNDS)
    seats: tuple[Seat, ...]
    microphones: tuple[Microphone, ...]
    loudspeakers: tuple[Loudspeaker, ...]
    media: tuple[MediaInput, ...] = Field(default=(), max_length=MOST_INPUTS)
    call: Call | None = None
    assistant: Assistant | None = None
    presets: tuple[Preset, ...] = Field(default=(), max_length=MOST_PRESETS)
    vehicle: Vehicle | None = None
    branding: Branding = Branding()

    @property
    def seat_names(self) -> tuple[str, ...]:
        return tuple(seat.name for seat in self.seats)

    @field_validator("seats")
    @classmethod
    def _respell_zones(cls, seats: tuple[Seat, ...]) -> tuple[Seat, ...]:
        """Each zone keeps its first spelling, so that the rest of the program can compare names with ==."""
        rules.check_seats(seats)
        spellings = [seat.name for seat in seats] + [seat.zone for seat in seats]
        return tuple(seat.model_copy(update={"zone": find(seat.zone, spellings)}) for seat in seats)

    @field_validator("seats")
    @classmethod
    def _respell_sounds(cls, seats: tuple[Seat, ...], info: ValidationInfo) -> tuple[Seat, ...]:
        if "sounds" not in info.data:
            return seats
        known = sound_names(info.data["sounds"])
        with as_value_error("a seat names an "):
            return tuple(s.model_copy(update={"sound": resolve(s.sound, known, "sound")}) for s in seats)

    @field_validator("microphones", "loudspeakers")
    @classmethod
    def _respell_seats(cls, parts: tuple[Transducer, ...], info: ValidationInfo) -> tuple[Transducer, ...]:
        if "seats" not in info.data:
            return parts  # the seats' own error is the one to report
        known = [seat.name for seat in info.data["seats"]]
        respelled = []
        for part in parts:
            with as_value_error(f"channel {part.channel} names an "):
                names = tuple(dict.fromkeys(resolve(name, known, "seat") for name in part.seats))
            respelled.append(part.model_copy(update={"seat": names if len(names) > 1 else names[0]}))
        return tuple(respelled)

    @field_validator("media")
    @classmethod
    def _name_media_seats(cls, media: tuple[MediaInput, ...], info: ValidationInfo) -> tuple[MediaInput, ...]:
        if "seats" not in info.data:
            return media
        return tuple(media_rules.with_seat_names(each, info.data["seats"]) for each in media)

    @field_validator("vehicle")
    @classmethod
    def _respell_vehicle_seats(cls, vehicle: Vehicle | None, info: ValidationInfo) -> Vehicle | None:
        if vehicle is None or "seats" not in info.data:
            return vehicle
        known = [seat.name for seat in info.data["seats"]]
        with as_value_error("a sensor (signals.seat or .head, here or in the map) or a button names an "):
            names = {typed: resolve(typed, known, "seat") for typed in vehicle.seat_references}
        sensors = {
            group: {names.get(seat, seat): signal for seat, signal in getattr(vehicle.signals, group).items()}
            for group in ("seat", "head")
        }
        signals = vehicle.signals.model_copy(update=sensors)
        seats, presets = info.data["seats"], info.data.get("presets", ())
        buttons = tuple(
            each for button in vehicle.buttons for each in resolved_buttons(button, seats, presets)
        )
        return vehicle.model_copy(update={"signals": signals, "buttons": buttons})

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        audio, microphones, loudspeakers = self.audio, self.microphones, self.loudspeakers
        rules.check_wiring("microphone", microphones, self.seats, "capture", audio.capture_channels)
        rules.check_wiring("loudspeaker", loudspeakers, self.seats, "playback", audio.playback_channels)
        media_rules.check_media(self.media, loudspeakers)
        media_rules.check_inputs(input_ports(self.media, self.call), audio, microphones)
        media_rules.check_uplinks(uplink_ports(self.call, self.assistant), audio, loudspeakers)
        check_sounds(self.sounds)
        check_presets(self.presets, self.seats)
        position_rules.check_positions(self.seats, microphones, loudspeakers)
        return self
