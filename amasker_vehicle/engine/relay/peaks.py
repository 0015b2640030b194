"""Holds a relay's loud syllables under the cap. The limiter would turn every masker down with them."""

import numpy as np

from ...jit import kernel
from ..timing import Timing

AVERAGE_S = 0.04  # shorter than the limiter's, so that this acts first


class Peaks:
    def __init__(self, listeners: int, timing: Timing) -> None:
        self._decay = timing.decay(AVERAGE_S)
        self._powers, self._gains = np.zeros(listeners), np.ones(listeners)

    def hold_down(self, signals: np.ndarray, most_powers: np.ndarray) -> None:
        """Scale (listener, sample) signals in place."""
        _hold_down(signals, most_powers, self._decay, self._powers, self._gains)


@kernel
def _hold_down(
    signals: np.ndarray, most_powers: np.ndarray, decay: float, powers: np.ndarray, gains: np.ndarray
) -> None:
    listeners, samples = signals.shape
    for listener in range(listeners):
        signal, power = signals[listener], np.float32(1e-30)
        for n in range(samples):
            power += signal[n] ** 2
        powers[listener] += (1 - decay) * (power / samples - powers[listener])
        before, gains[listener] = gains[listener], np.sqrt(min(most_powers[listener] / powers[listener], 1.0))
        slope = (gains[listener] - before) / samples
        for n in range(samples if min(before, gains[listener]) < 1 else 0):
            signal[n] *= before + slope * (n + 1)
