"""A scenario's sounds that are not speech."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from ...errors import InputError
from ...layout.model import Layout
from ...layout.names import resolve
from ...layout.values import Text
from ..car import SimulatedCar
from ..everyday import SOUNDS, Kind, everyday_sound
from ..media import read_sound
from ..ride import Event
from ..sounds import at_level
from ..user_files import FileName, Number, blaming
from .tables import Lasting

LONGEST_S = 60
_FILE_DBA = 65.0


class Noise(Lasting):
    kind: Kind | None = None
    file: FileName | None = None
    seat: Text | None = None  # whose mouth it comes from; otherwise the dashboard
    level_dba: Number | None = Field(None, ge=30, le=100)  # at 1 m

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.kind is None) == (self.file is None):
            raise ValueError(f"give either a file, or a kind: {', '.join(SOUNDS)}")
        if self.kind and SOUNDS[self.kind].from_a_mouth and not self.seat:
            raise ValueError(f"{self.kind} needs the seat that it comes from")
        if self.until_s > self.from_s + LONGEST_S:
            raise ValueError(f"until_s is {self.until_s:g}, but must be at most {LONGEST_S} s after from_s")
        return self


def plan_noises(layout: Layout, noises: Sequence[Noise], seed: int) -> list[Event]:
    """Each sound is made when it is due, so that a long ride stays small."""
    events: list[Event] = []
    for index, noise in enumerate(noises):
        with blaming(f"noises.{index}"):
            seat = noise.seat and resolve(noise.seat, layout.seat_names, "seat")
            if noise.file:
                _recording_pa(noise, layout.audio.rate)
        events.append((noise.from_s, partial(_start, noise, seat, [seed, 9, index])))
    return events


def _start(noise: Noise, seat: str | None, seed: list[int], car: SimulatedCar) -> None:
    rate_hz, seconds = car.cabin.layout.audio.rate, noise.until_s - noise.from_s
    if noise.kind:
        sound_pa = everyday_sound(noise.kind, seconds, rate_hz, np.random.default_rng(seed), noise.level_dba)
    else:
        sound_pa = _recording_pa(noise, rate_hz)
    if seat:
        car.vocalise(seat, sound_pa)
    else:
        car.add_sound(sound_pa)


def _recording_pa(noise: Noise, rate_hz: int) -> np.ndarray:
    sound = read_sound(Path(str(noise.file)), rate_hz, noise.until_s - noise.from_s).mean(1)
    if not sound[1:-1].any():
        raise InputError(f"{noise.file} is silent; give a recording of a sound")
    return at_level(sound, rate_hz, noise.level_dba or _FILE_DBA)
