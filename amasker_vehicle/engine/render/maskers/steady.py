"""A masker that keeps its level through a conversation. It is calmer, but more words get through its SII."""

import numpy as np

from ....hearing.bands import BANDS
from ....hearing.cover import raise_need
from ....jit import bind, kernel, scratch
from ...cabin_model import CabinModel
from ...stage import Stage
from ...state import FIRST_LOUDNESS, State

HOLD_S = 1.5
RISE_S, FALL_S = 0.01, 0.1


class SteadyMasker(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out = out = state.masker
        out.loudness.fill(FIRST_LOUDNESS)  # so the plan allows for no swing
        self._hold = bind(
            _hold, state.talkers.silent_s, state.masker_plan.cover_density, out.swells, state.policy.aim_sii,
            state.road.density, state.listeners.masker_caps_pa2, model.timing.decay(RISE_S),
            model.timing.decay(FALL_S), out.need_density,
        )  # fmt: skip

    def process(self) -> None:
        self._hold()


@kernel
def _hold(
    silent_s: np.ndarray, cover: np.ndarray, even: np.ndarray, aim_sii: np.ndarray, road: np.ndarray,
    cap_pa2: np.ndarray, rise: float, fall: float, need: np.ndarray,
) -> None:  # fmt: skip
    wanted = scratch(need.shape, np.float64)
    for ear in range(len(need)):
        for talker in range(len(silent_s)):
            if aim_sii[talker, ear] and silent_s[talker] < HOLD_S:
                raise_need(cover[talker, ear], even, road[ear], cap_pa2[ear], wanted[ear])
        for band in range(BANDS):
            left = need[ear, band] - wanted[ear, band]
            level = wanted[ear, band] + (rise if left < 0 else fall) * left
            need[ear, band] = level if level > 1e-15 else 0.0
