"""How intelligible the last seconds of each voice were at every ear, given what was really played."""

import numpy as np

from ...hearing.bands import BANDS
from ...hearing.cover import a_weighted
from ...hearing.sii import sii
from ...jit import bind, kernel, scratch
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State

WINDOW_S = 3.0
LEAST_S = 0.45  # of speech, before there is an estimate: one syllable says little of a sentence
NEAR_CAP, CAPPED_RATE = 0.4, 0.1


class Exposure(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state, self._seats = (out := state.exposure), state, model.seats
        timing, pairs, talkers = model.timing, out.sii.shape, state.talkers
        self._history = np.zeros((*pairs, timing.steps(WINDOW_S), 2, BANDS), np.float32)  # speech and cover
        self._totals, self._steps = np.zeros((*pairs, 2, BANDS)), np.zeros(pairs, int)
        self._masked, self._callers = state.policy.aim_sii > 0, state.policy.audience.call
        self._step_s, sure_cover = timing.step_s, np.zeros_like(out.cover_density)
        out.to_ear[: model.seats] = model.mouth_to_ear
        self._add_up_cover = bind(
            _add_up_cover, state.road.density, state.noise.step_density, state.noise.least_density,
            state.noise.spared_density, state.media_presence.step_density, state.listeners.masker_caps_pa2,
            np.zeros(len(out.capped)), out.capped, sure_cover, out.cover_density,
        )  # fmt: skip
        self._judge = bind(
            _judge, talkers.speaking, talkers.step_density, out.to_ear, sure_cover, timing.steps(LEAST_S),
            self._history, self._totals, self._steps, out.sii,
        )  # fmt: skip

    def step(self) -> None:
        state, to_ear = self._state, self.out.to_ear
        np.multiply(state.talkers.to_ear, state.listeners.voice_factors, out=to_ear[: self._seats])
        to_ear[: self._seats] += state.relay_plan.spill_to_ear
        to_ear[self._seats :] = state.downlink_plan.to_ear
        self._add_up_cover(min(state.talkers.silent_s.tolist()) < self._step_s)
        self._judge()

    def obey(self) -> None:
        """What was said before masking began, or to other callers, is no reason to mask harder now."""
        masked, callers = self._state.policy.aim_sii > 0, self._state.policy.audience.call
        fresh = masked & ~self._masked
        fresh[self._seats :] |= callers != self._callers
        self._masked, self._callers = masked, callers
        self._steps[fresh] = self._history[fresh] = self._totals[fresh] = 0
        self.out.sii[fresh] = np.nan


@kernel
def _add_up_cover(
    road: np.ndarray, upright: np.ndarray, masker: np.ndarray, spared: np.ndarray, media: np.ndarray,
    caps_pa2: np.ndarray, capped_share: np.ndarray, capped: np.ndarray, sure_cover: np.ndarray,
    cover: np.ndarray, speech: bool,
) -> None:  # fmt: skip
    """Claims count media only where they stood in for a masker: a loud beat hides no word between beats."""
    for ear in range(len(road)):
        for band in range(BANDS):
            sure_cover[ear, band] = road[ear, band] + masker[ear, band] + spared[ear, band]
            cover[ear, band] = road[ear, band] + upright[ear, band] + media[ear, band]
        near_cap = a_weighted(masker[ear]) + a_weighted(spared[ear]) > NEAR_CAP * caps_pa2[ear]
        capped_share[ear] += speech * CAPPED_RATE * (near_cap - capped_share[ear])
        capped[ear] = capped_share[ear] > 0.5


@kernel
def _judge(
    speaking: np.ndarray, voices: np.ndarray, to_ear: np.ndarray, cover: np.ndarray, least: int,
    history: np.ndarray, totals: np.ndarray, steps: np.ndarray, index: np.ndarray,
) -> None:  # fmt: skip
    size, means = history.shape[2], scratch((2, BANDS), np.float64)
    for talker in range(len(speaking)):
        for ear in range(len(cover) if speaking[talker] else 0):
            oldest, total = history[talker, ear, steps[talker, ear] % size], totals[talker, ear]
            steps[talker, ear] += 1
            filled = min(steps[talker, ear], size)
            for row in range(2):
                for band in range(BANDS):
                    total[row, band] -= oldest[row, band]
                    oldest[row, band] = cover[ear, band] if row else voices[talker, band]
                    total[row, band] += oldest[row, band]
                    means[row, band] = (
                        max(total[row, band], 0.0) / filled * (1 if row else to_ear[talker, ear, band])
                    )
            if filled >= least:
                index[talker, ear] = sii(means[0], means[1])
