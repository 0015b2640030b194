"""A short hiss for checking the loop, where no masker plays or the relay has had to stop."""

import numpy as np

from ...hearing.bands import CENTRES_HZ
from ...hearing.sii import NORMAL_SPEECH_DENSITY
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import ChannelOrder, LoopState, State

SHAPE = (CENTRES_HZ >= 1250) & (CENTRES_HZ <= 5000)
# In a silent cabin it is barely heard, and rises only if that was too soft. Under speech it starts out full.
SOFT_OVER_ROAD, SOFT_S, RISE_DB_PER_S = 2.0, 0.9, 30.0
FULL_OVER_ROAD = 4.0
LONGEST_S, APART_S = 2.4, 8.0


class Probe(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state, self._step_s = state.probe, state, model.timing.step_s
        self._age_s, self._under_speech = np.inf, False

    def step(self) -> None:
        state, density = self._state, self.out.density
        self._age_s += self._step_s
        if state.loop.state < LoopState.MEASURING:
            self._age_s = np.inf
        elif state.talkers.noise_known and (listeners := self._listeners()).any():
            if self._age_s > APART_S:
                self._age_s, self._under_speech = 0.0, bool(state.talkers.speaking.any())
            level = np.maximum(FULL_OVER_ROAD * state.road.density, NORMAL_SPEECH_DENSITY)
            if not self._under_speech:
                rise = 10 ** (RISE_DB_PER_S * max(self._age_s - SOFT_S, 0) / 10)
                level = np.minimum(level, rise * SOFT_OVER_ROAD * state.road.density)
            np.maximum(density, listeners.repeat(2)[:, None] * SHAPE * level, out=density)
        if self._age_s > LONGEST_S:
            density.fill(0)

    def _listeners(self) -> np.ndarray:
        """A suspect loop is checked unasked: with the microphones out of order, no masker would start."""
        state, audience = self._state, self._state.policy.audience
        listeners = state.relay_plan.routes[state.relay_plan.open].any(0)
        if state.loop.state >= LoopState.SUSPECT:
            listeners |= state.policy.aim_sii[:, ::2].any(0)
        if state.loop.order is not ChannelOrder.RIGHT:
            listeners |= np.any([*state.relay_plan.routes, audience.call, audience.assistant], 0)
        return listeners
