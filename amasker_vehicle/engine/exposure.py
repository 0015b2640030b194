"""How intelligible the last seconds of each seat's speech were at every ear, given what was really played."""

import numpy as np

from ..hearing.bands import BANDS
from ..hearing.sii import sii
from ..jit import kernel
from .timing import Timing

WINDOW_S = 3.0
LEAST_S = 0.15  # of speech, before there is an estimate


class Exposure:
    def __init__(self, seats: int, timing: Timing) -> None:
        size = timing.steps(WINDOW_S)
        self._history = np.zeros((seats, 2 * seats, size, 2, BANDS), np.float32)  # speech, and what covers it
        self._totals = np.zeros((seats, 2 * seats, 2, BANDS))
        self._steps = np.zeros((seats, 2 * seats), int)
        self._least = timing.steps(LEAST_S)
        self.sii = np.full((seats, 2 * seats), np.nan)  # talker, ear

    def forget(self, pairs: np.ndarray) -> None:
        """Start afresh for these (talker, ear) pairs."""
        self._steps[pairs] = self._history[pairs] = self._totals[pairs] = 0
        self.sii[pairs] = np.nan

    def step(self, speaking: np.ndarray, voices: np.ndarray, to_ear: np.ndarray, cover: np.ndarray) -> None:
        _step(
            speaking, voices, to_ear, cover, self._least, self._history, self._totals, self._steps, self.sii
        )


@kernel
def _step(
    speaking: np.ndarray,
    voices: np.ndarray,
    to_ear: np.ndarray,
    cover: np.ndarray,
    least: int,
    history: np.ndarray,
    totals: np.ndarray,
    steps: np.ndarray,
    index: np.ndarray,
) -> None:
    size = history.shape[2]
    means = np.empty((2, BANDS))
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
