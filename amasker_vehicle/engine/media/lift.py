"""Lifts a mixed navigation prompt over the passengers' talk, which no ducking can take away."""

import numpy as np

from ...hearing.bands import A_WEIGHTED_WIDTHS_HZ
from ...hearing.sii import sii
from ..maskers.situation import Situation
from ..timing import Timing

AIM_SII = 0.72  # against talk and road alone; the neighbours' maskers take some of it
MOST_LIFT, LIFT_DB_PER_S = 10**0.9, 20.0
CAP_SHARE = 0.4
MEMORY_S, FIRST_S, PAUSE_S = 2.0, 0.3, 2.0


class Lift:
    """The gain only rises within a prompt, and each prompt starts as the head unit sent it."""

    def __init__(self, ears: np.ndarray, to_ear: np.ndarray, timing: Timing) -> None:
        """`to_ear` is the input's (ear, band) power gain, and `ears` marks those that it is for."""
        self._ears, self._to_ear, self._step_s = ears, to_ear[ears], timing.step_s
        self._rise = 10 ** (LIFT_DB_PER_S * timing.step_s / 10)
        self._prompt, self._talk = np.zeros((2, *self._to_ear.shape))
        self._heard_s, self._power_gain = 0.0, 1.0
        self._least_sii(self._talk + 1)  # compiles, which the first prompt must not wait for

    def step(self, density: np.ndarray | None, now: Situation) -> float:
        """The amplitude gain, given the input's density by band, or None between prompts."""
        talking = now.silent_s.min() < PAUSE_S
        if talking:
            talk = np.einsum("tb,teb->eb", now.step_voices.clip(0), now.to_ear[:, self._ears])
            self._talk += self._step_s / MEMORY_S * (talk - self._talk)
        if density is None:
            self._power_gain = 1.0
            return 1.0
        self._heard_s = min(self._heard_s + self._step_s, MEMORY_S)
        self._prompt += self._step_s / self._heard_s * (density * self._to_ear - self._prompt)
        room = CAP_SHARE * now.cap_pa2[self._ears] / (self._prompt @ A_WEIGHTED_WIDTHS_HZ + 1e-12)
        if (
            talking
            and self._heard_s > FIRST_S
            and self._least_sii(self._talk + now.road[self._ears]) < AIM_SII
        ):
            self._power_gain *= self._rise
        self._power_gain = max(min(self._power_gain, MOST_LIFT, room.min()), 1.0)
        return float(np.sqrt(self._power_gain))

    def _least_sii(self, noise: np.ndarray) -> float:
        """At the better ear of the seat that follows the prompt least well."""
        pairs = zip(self._power_gain * self._prompt, noise, strict=True)
        return float(np.reshape([sii(*pair) for pair in pairs], (-1, 2)).max(1).min())
