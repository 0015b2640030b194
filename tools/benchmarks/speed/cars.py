"""Generated cars and their inputs. No constant of the product was chosen in them, and no model saw them."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import merge
from itertools import takewhile
from operator import attrgetter
from pathlib import Path

import can
import numpy as np
import soundfile
import tomlkit

from amasker_vehicle.calibration.file import save_calibration
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.model import Layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.device import CRUISING_KPH, TalkingCar
from amasker_vehicle.simulation.script import Turn, conversation

ROWS = {2: (1, 1), 4: (2, 2), 7: (2, 3, 2), 9: (3, 3, 3)}
TURN_S = 2.5
CAN_FRAMES_PER_S = 1000
_MOTION, _BODY, _UNMAPPED = 256, 512, 1280  # identifiers for amasker.dbc


@dataclass(frozen=True)
class Car:
    """Every seat is private, and has two microphones and two headrest loudspeakers. Each row is a zone."""

    path: Path
    calibration_path: Path
    layout: Layout
    cabin: Cabin

    @classmethod
    def generate(cls, seats: int, seed: int, folder: Path) -> "Car":
        path, calibration_path = folder / f"{seats}.toml", folder / f"{seats}.cal"
        path.write_text(tomlkit.dumps(_layout_table(ROWS[seats], np.random.default_rng([seed, seats]))))
        layout = load_layout(str(path))
        cabin = Cabin(layout, seed)
        save_calibration(calibration_path, layout, exact_calibration(cabin))
        return cls(path, calibration_path, layout, cabin)

    def turns(self, seconds: float) -> list[Turn]:
        """Every row talks at once, which is the dearest thing that the engine does."""
        zones = dict.fromkeys(seat.zone for seat in self.layout.seats)
        rows = [[seat.name for seat in self.layout.seats if seat.zone == zone] for zone in zones]
        talks = [
            conversation(row, start_s=0.5 + 0.2 * index, longest_s=TURN_S, seed=index)
            for index, row in enumerate(rows)
        ]
        return list(takewhile(lambda turn: turn.start_s < seconds, merge(*talks, key=attrgetter("start_s"))))

    def driven(self, seconds: float) -> TalkingCar:
        return TalkingCar(self.cabin.occupied(), self.turns(seconds), CRUISING_KPH)

    def periods(self, seconds: float) -> int:
        return round(seconds * self.layout.audio.rate / self.layout.audio.period_frames)

    def write_recording(self, path: Path, seconds: float) -> None:
        car, audio = self.driven(seconds), self.layout.audio
        with soundfile.SoundFile(path, "w", audio.rate, audio.capture_channels, "PCM_24") as file:
            for _ in range(self.periods(seconds)):
                file.write(car.read())


def _layout_table(rows: tuple[int, ...], rng: np.random.Generator) -> dict:
    pitch_m, half_width_m = rng.uniform(0.85, 1.05), rng.uniform(0.33, 0.4)
    to_microphone_m = np.array([rng.uniform(0.22, 0.32), 0, rng.uniform(0.18, 0.24)])
    seats, microphones, loudspeakers = [], [], []
    for row, count in enumerate(rows):
        for place, side in enumerate(np.linspace(1, -1, count) * (1.25 if count == 3 else 1)):
            name = f"seat_{row}_{place}"
            head_m = rng.normal((-row * pitch_m, side * half_width_m, 0.9), (0.03, 0.005, 0.02))
            switches = {"driver": not row and not place, "private": True}
            seats.append({"name": name, "zone": f"row_{row}", "head": head_m.round(3).tolist()} | switches)
            microphones += [(name, head_m + to_microphone_m + (ahead_m, 0, 0)) for ahead_m in (0, 0.045)]
            loudspeakers += [(name, np.add(head_m, (-0.11, left_m, 0))) for left_m in (0.13, -0.13)]
    return {
        "version": 1,
        "name": "generated",
        "audio": {"capture_channels": len(microphones), "playback_channels": len(loudspeakers)},
        "seats": seats,
        "microphones": _wired(microphones),
        "loudspeakers": _wired(loudspeakers),
    }


def _wired(parts: list[tuple[str, np.ndarray]]) -> list[dict]:
    return [
        {"channel": channel, "seat": seat, "position": position_m.round(3).tolist()}
        for channel, (seat, position_m) in enumerate(parts)
    ]


def write_can_log(path: Path, seconds: float) -> None:
    with can.Logger(path) as log:
        for frame in _can_frames(seconds):
            log.on_message_received(frame)


def _can_frames(seconds: float) -> Iterator[can.Message]:
    """A busy bus, on which a twentieth of the frames give the speed and a hundredth the doors."""
    for index in range(round(seconds * CAN_FRAMES_PER_S)):
        time_s = index / CAN_FRAMES_PER_S
        if index % 20 == 0:
            identifier, data = (
                _MOTION,
                round(6000 + 4000 * np.sin(time_s / 9)).to_bytes(2, "little") + b"\3\0",
            )
        elif index % 100 == 1:
            identifier, data = _BODY, bytes([0, 0, 0, 0, 0, round(time_s) % 100])
        else:
            identifier, data = _UNMAPPED + index % 97, index.to_bytes(8)
        yield can.Message(1e9 + time_s, identifier, is_extended_id=False, data=data, channel="can0")
