"""Lifts a mixed navigation prompt over the passengers' talk, which no ducking can take away."""

import numpy as np

from ...hearing.bands import A_WEIGHTED_WIDTHS_HZ
from ...hearing.sii import sii
from .. import margins
from ..cabin_model import CabinModel
from ..state import State

AIM_SII = 0.72  # against talk and road alone; the neighbours' maskers take some of it
MOST_LIFT, LIFT_DB_PER_S = 10**0.9, 20.0
MEMORY_S, FIRST_S, PAUSE_S = 2.0, 0.3, 2.0


class PromptLift:
    """The gain only rises within a prompt, and each prompt starts as the head unit sent it."""

    def __init__(self, model: CabinModel, state: State, index: int, ears: np.ndarray) -> None:
        """`ears` marks those that the media input of this index is for."""
        self._state, self._ears, self._step_s = state, ears, model.timing.step_s
        self._density = state.media_presence.signal_densities[2 * index]
        self._to_ear = model.media_to_ear[2 * index, ears]
        self._caps_pa2 = margins.PROMPT_CAP * model.planned_caps_pa2[ears]
        self._rise = 10 ** (LIFT_DB_PER_S * self._step_s / 10)
        self._prompt, self._talk = np.zeros((2, *self._to_ear.shape))
        self._heard_s, self._power_gain = 0.0, 1.0
        self._least_sii(self._talk + 1)  # loads the kernel, which the first prompt must not wait for

    def step(self, playing: bool) -> float:
        """Returns the amplitude gain."""
        state, talkers = self._state, self._state.talkers
        talking = talkers.silent_s.min() < PAUSE_S
        if talking:
            talk = np.einsum("tb,teb->eb", talkers.step_density.clip(0), state.exposure.to_ear[:, self._ears])
            self._talk += self._step_s / MEMORY_S * (talk - self._talk)
        if not playing:
            self._power_gain = 1.0
            return 1.0
        self._heard_s = min(self._heard_s + self._step_s, MEMORY_S)
        self._prompt += self._step_s / self._heard_s * (self._density * self._to_ear - self._prompt)
        room = state.loop.cap_share * self._caps_pa2 / (self._prompt @ A_WEIGHTED_WIDTHS_HZ + 1e-12)
        noise = self._talk + state.road.density[self._ears]
        if talking and self._heard_s > FIRST_S and self._least_sii(noise) < AIM_SII:
            self._power_gain *= self._rise
        self._power_gain = max(min(self._power_gain, MOST_LIFT, room.min()), 1.0)
        return float(np.sqrt(self._power_gain))

    def _least_sii(self, noise: np.ndarray) -> float:
        """At the better ear of the seat that follows the prompt least well."""
        pairs = zip(self._power_gain * self._prompt, noise, strict=True)
        return float(np.reshape([sii(*pair) for pair in pairs], (-1, 2)).max(1).min())
