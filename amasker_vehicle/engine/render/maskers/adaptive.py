"""The default masker: it plays the plan of whoever speaks, with swells, and holds it through their pauses.

Where a partner is relayed it has no swells, which would cost their words too; their voice confuses a listener
more anyway.
"""

import numpy as np

from ....hearing.bands import BANDS
from ....jit import bind, kernel, scratch
from ...cabin_model import CabinModel
from ...stage import Stage
from ...state import State
from .swells import Swells

RISE_S, FALL_S = 0.015, 0.06
HOLD_S, HANDOVER_S = 0.7, 0.2  # after a talker's last word; the second, if somebody else has spoken since
FADE_S, SILENT_S = 0.2, 2.2


class SteadyMasker(Stage):
    """Without the swells. It is calmer still, but more words get through its SII."""

    def __init__(self, model: CabinModel, state: State) -> None:
        self.out = out = state.masker
        self._play = bind(
            _play, state.masker_plan.density, state.talkers.silent_s, state.policy.aim_sii,
            (model.timing.decay(RISE_S), model.timing.decay(FALL_S)), np.zeros_like(out.need_density),
            out.swells, state.relay.listening, out.need_density,
        )  # fmt: skip

    def process(self) -> None:
        self._play()


class AdaptiveMasker(SteadyMasker):
    def __init__(self, model: CabinModel, state: State) -> None:
        super().__init__(model, state)
        self._policy, self._plan = state.policy, state.masker_plan
        self._swells = Swells(state.inputs.noise_key, model.timing, self.out.swells)

    def process(self) -> None:
        if self._policy.masking:
            self._swells.process(self._plan.opening)
        self._play()


@kernel
def _play(
    plans: np.ndarray, silent_s: np.ndarray, aim_sii: np.ndarray, decays: tuple[float, float],
    levels: np.ndarray, swells: np.ndarray, relayed_to: np.ndarray, need: np.ndarray,
) -> None:  # fmt: skip
    """One masker hides several voices, so their plans do not add."""
    goal, (rise, fall) = scratch((BANDS,), np.float64), decays
    for ear in range(len(need)):
        goal.fill(0)
        latest_s = SILENT_S
        for talker in range(len(plans)):
            if aim_sii[talker, ear]:
                latest_s = min(latest_s, silent_s[talker])
        for talker in range(len(plans)):
            if aim_sii[talker, ear] and silent_s[talker] < SILENT_S:
                hold_s = HANDOVER_S if silent_s[talker] > latest_s + HANDOVER_S else HOLD_S
                fader = np.exp(-max(silent_s[talker] - hold_s, 0.0) / FADE_S)
                for band in range(BANDS):
                    goal[band] = max(goal[band], fader * plans[talker, ear, band])
        for band in range(BANDS):
            left = levels[ear, band] - goal[band]
            # What was taken for a word and was none, a shout and a switch all end it at once.
            levels[ear, band] = (goal[band] + left * (rise if left < 0 else fall)) * (latest_s < SILENT_S)
            levels[ear, band] *= levels[ear, band] > 1e-15
            need[ear, band] = levels[ear, band] * (1.0 if relayed_to[ear] else swells[band])
