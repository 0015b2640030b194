"""The road noise that may be counted as masking at each ear.

The microphones see a fall in noise only in the next pause. The car's speed, fan and windows tell of it at
once, so they may lower the estimate. They never raise it: a wrong signal costs some masker and no privacy.
"""

import math
from collections import deque

import numpy as np

from ...hearing.bands import BANDS
from ...hearing.sii import IMPORTANCE
from ...jit import bind, kernel
from ..cabin_model import CabinModel
from ..controls import VehicleState
from ..margins import ROAD_AT_EAR
from ..stage import Stage
from ..state import State
from ..timing import NOISE_MEMORY_S

SPEEDS_KPH = np.arange(0.0, 201, 10)
FAN_STEPS = 3
MEMORY_SHAPE = (2, 2, FAN_STEPS, len(SPEEDS_KPH))  # (offset in dB, seconds seen), any opening, fan, speed
LEARNING_S = 30.0
STEADY_DB = 1.0
OWN_SEAT_EXCESS = 1.5


def _typical_db(opened: int, fan: int, speed_kph: float) -> float:
    """A car that has not been heard yet: tyres and wind, an open window's share, a fan and an idle."""
    moving = (speed_kph / 50) ** 2.8 * (1 + 5 * opened)
    return float(10 * np.log10(moving + 0.02 * (1, 5, 25)[fan]))


class Road(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._inputs, self._step_s = state.road, state.inputs, model.timing.step_s
        self._expected_db: deque[float] = deque(maxlen=model.timing.steps(NOISE_MEMORY_S))
        self.out.memory = np.zeros(MEMORY_SHAPE) + (
            0 if state.inputs.road_memory is None else state.inputs.road_memory
        )
        self._cabin_wide, means = np.zeros(BANDS), model.seat_means.repeat(2, 0)
        self._at_ears = bind(_at_ears, state.talkers.noise_density, means, self._cabin_wide, self.out.density)

    def step(self) -> None:
        self._at_ears()
        self.out.density *= self._fall(self._cabin_wide, self._inputs.controls.vehicle)

    def _fall(self, heard: np.ndarray, vehicle: VehicleState) -> float:
        """How far the noise should have fallen since the loudest moment that the microphones remember."""
        if vehicle.speed_kph is None or not math.isfinite(vehicle.speed_kph):
            self._expected_db.clear()
            return 1.0
        opened = int(any(vehicle.openings.values()))
        fan = sum((vehicle.fan_percent or 0) >= 100 * step / FAN_STEPS for step in range(1, FAN_STEPS))
        speed_kph = min(abs(vehicle.speed_kph), SPEEDS_KPH[-1])
        offsets_db, seen_s = self.out.memory
        typical_db, usual_db = _typical_db(opened, fan, speed_kph), self._usual_offset_db()
        trust = seen_s[opened, fan] / (seen_s[opened, fan] + 1)
        learned_db = np.interp(speed_kph, SPEEDS_KPH, trust * (offsets_db[opened, fan] - usual_db))
        self._expected_db.append(expected_db := typical_db + float(learned_db))

        loudest_db = max(self._expected_db)
        if (
            len(self._expected_db) == self._expected_db.maxlen
            and loudest_db - min(self._expected_db) < STEADY_DB
        ):
            cell = opened, fan, round(speed_kph / SPEEDS_KPH[1])
            seen_s[cell] = min(seen_s[cell] + self._step_s, LEARNING_S)
            offset_db = 10 * np.log10(heard) @ IMPORTANCE - typical_db
            offsets_db[cell] += self._step_s / seen_s[cell] * (offset_db - offsets_db[cell])
        return float(10 ** ((expected_db - loudest_db) / 10))

    def _usual_offset_db(self) -> float:
        offsets_db, seen_s = self.out.memory
        return float((offsets_db * seen_s).sum() / (seen_s.sum() + 1e-9))


@kernel
def _at_ears(noise: np.ndarray, seat_means: np.ndarray, median: np.ndarray, density: np.ndarray) -> None:
    """Wind on one microphone must not count, and neither must noise that a quiet corner does not get."""
    count = len(noise)
    median.fill(0)
    for band in range(BANDS):
        for microphone in range(count):
            level, rank = noise[microphone, band], 0
            for other in range(count):
                rank += noise[other, band] < level or (noise[other, band] == level and other < microphone)
            median[band] += level * ((rank == (count - 1) // 2) + (rank == count // 2)) / 2
        for ear in range(len(density)):
            own = 0.0
            for microphone in range(count):
                own += seat_means[ear, microphone] * noise[microphone, band]
            density[ear, band] = ROAD_AT_EAR * min(median[band], OWN_SEAT_EXCESS * own)
