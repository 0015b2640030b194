"""A short hiss for checking the loop, where no masker plays or the relay has had to stop."""

import numpy as np

from ...hearing.bands import CENTRES_HZ
from ...hearing.sii import NORMAL_SPEECH_DENSITY
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import LoopState, State

SHAPE = (CENTRES_HZ >= 1250) & (CENTRES_HZ <= 5000)
# In a silent cabin it is barely heard, and rises only if that was too soft. Under speech it starts out full.
SOFT_OVER_ROAD, SOFT_S, RISE_DB_PER_S = 2.0, 0.9, 30.0
FULL_OVER_ROAD = 4.0
LONGEST_S, APART_S = 2.4, 8.0


class Probe(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state, self._step_s = state.probe, state, model.timing.step_s
        self._age_s, self._under_speech = np.inf, False
        self._card_media = bool((model.from_card & ~model.is_reference).any())

    def step(self) -> None:
        state, out, audience = self._state, self.out, self._state.policy.audience
        lines_wait = not state.loop.in_order and (self._card_media or any(audience.call + audience.assistant))
        out.despite_mute = audience.muted and lines_wait
        paused = state.warnings.pause or state.loop.state is LoopState.SILENCED
        self._age_s += self._step_s
        if state.loop.state < LoopState.MEASURING or paused or (audience.muted and not lines_wait):
            self._age_s = np.inf
        elif state.talkers.noise_known and (listeners := self._listeners(lines_wait)).any():
            if self._age_s > APART_S:
                self._age_s, self._under_speech = 0.0, bool(state.talkers.speaking.any())
            level = np.maximum(FULL_OVER_ROAD * state.road.density, NORMAL_SPEECH_DENSITY)
            if not self._under_speech:
                rise = 10 ** (RISE_DB_PER_S * max(self._age_s - SOFT_S, 0) / 10)
                level = np.minimum(level, rise * SOFT_OVER_ROAD * state.road.density)
            np.maximum(
                out.density,
                (listeners.repeat(2) / state.listeners.upright)[:, None] * SHAPE * level,
                out=out.density,
            )
        if self._age_s > LONGEST_S:
            out.density.fill(0)

    def _listeners(self, lines_wait: bool) -> np.ndarray:
        """The order is told best from every seat, and unasked: out of order, no masker would start."""
        state, relay = self._state, self._state.relay_plan
        if not state.loop.in_order:
            return np.full(len(relay.open), lines_wait or state.policy.masking or relay.routes.any())
        suspect = state.loop.state >= LoopState.SUSPECT
        return relay.routes[relay.open].any(0) | suspect & state.policy.aim_sii[:, ::2].any(0)
