"""A short hiss for checking the loop, where no masker plays or the relay has had to stop."""

import numpy as np

from ..hearing.bands import CENTRES_HZ
from ..hearing.sii import NORMAL_SPEECH_DENSITY
from .timing import Timing

SHAPE = (CENTRES_HZ >= 1250) & (CENTRES_HZ <= 5000)
OVER_COVER = 4.0
LONGEST_S, APART_S = 1.6, 8.0
FADE_S = 0.02


class Probe:
    def __init__(self, ears: int, timing: Timing) -> None:
        self._step_s, self._decay = timing.step_s, timing.decay(FADE_S)
        self._started_s = np.inf  # this long ago
        self._goal, self._need = np.zeros((2, ears, len(SHAPE)))
        self._sounding = False

    def step(self, listeners: np.ndarray | None, road: np.ndarray) -> None:
        """`listeners` are the seats whose loudspeakers are to be checked, or None while no check is due."""
        self._started_s += self._step_s
        if listeners is None:
            self._started_s = np.inf
        elif listeners.any() and self._started_s > APART_S:
            self._started_s = 0.0
        if self._started_s > LONGEST_S:
            self._goal.fill(0)
            self._sounding = self._sounding and self._need.max() > 1e-14
        elif listeners is not None and listeners.any():
            level = SHAPE * np.maximum(OVER_COVER * road, NORMAL_SPEECH_DENSITY)
            self._goal, self._sounding = np.maximum(self._goal, listeners.repeat(2)[:, None] * level), True

    def added_to(self, need: np.ndarray) -> np.ndarray:
        if not self._sounding:
            return need
        self._need = self._goal + self._decay * (self._need - self._goal)
        return np.maximum(need, self._need)
