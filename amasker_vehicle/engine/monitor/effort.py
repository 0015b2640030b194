"""Finds the talkers for whose raised voice the masker is loud."""

import math

import numpy as np

from ...hearing.cover import a_weighted
from ...hearing.levels import pascals
from ...jit import bind, kernel
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State

RAISED_PA2 = pascals(65.0) ** 2  # A-weighted, at 1 m; a normal voice has 60 dB
HYSTERESIS = 1.6
MEMORY_S, LEAST_S = 4.0, 1.2  # of the clock, and of speech within it


class Effort(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, step_s = state.effort, model.timing.step_s
        self._judge = bind(
            _judge, state.talkers.speaking, state.talkers.step_density, state.policy.aim_sii,
            state.noise.step_density, state.road.density, step_s, math.exp(-step_s / MEMORY_S),
            np.zeros((model.seats, 4)), self.out.needlessly_loud,
        )  # fmt: skip

    def step(self) -> None:
        self._judge()


@kernel
def _judge(
    speaking: np.ndarray, voices: np.ndarray, aim_sii: np.ndarray, masker: np.ndarray, road: np.ndarray,
    step_s: float, decay: float, sums: np.ndarray, needlessly_loud: np.ndarray,
) -> None:  # fmt: skip
    """Where the road is louder than the masker, a softer voice would spare nobody."""
    for seat in range(len(sums)):
        masker_pa2 = road_pa2 = 0.0
        for ear in range(len(masker) if speaking[seat] else 0):
            at_ear_pa2 = a_weighted(masker[ear])
            if aim_sii[seat, ear] and at_ear_pa2 > masker_pa2:
                masker_pa2, road_pa2 = at_ear_pa2, a_weighted(road[ear])
        news = (1.0, a_weighted(voices[seat]), masker_pa2, road_pa2) if masker_pa2 else (0.0, 0.0, 0.0, 0.0)
        for column in range(len(news)):
            sums[seat, column] = decay * sums[seat, column] + step_s * news[column] + 1e-30
        spoken_s, voice, masked, around = sums[seat, 0], sums[seat, 1], sums[seat, 2], sums[seat, 3]
        slack = HYSTERESIS if needlessly_loud[seat] else 1.0
        raised = slack * spoken_s > LEAST_S and slack * voice > RAISED_PA2 * spoken_s
        needlessly_loud[seat] = raised and slack * masked > around
