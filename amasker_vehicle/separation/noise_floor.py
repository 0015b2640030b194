"""The steady noise under the speech, from the dips between words."""

import numpy as np

from ..jit import kernel
from .frames import SILENCE

_SMOOTHING_STEP = np.float32(0.2)
_RISE = np.float32(1.016)  # about 4 dB a second
_DEPTH = np.float32(1e-5)  # lets the floor leave digital silence at once
_SETTLING_FRAMES = 12


class NoiseFloor:
    def __init__(self, shape: tuple[int, int]) -> None:
        self.smoothed = np.full(shape, SILENCE)
        self.floor = self.smoothed.copy()
        self._frames = 0

    def update(self, powers: np.ndarray) -> None:
        self._frames += 1
        _follow(powers, self._frames > _SETTLING_FRAMES, self.smoothed, self.floor)


@kernel
def _follow(powers: np.ndarray, settled: bool, smoothed: np.ndarray, floor: np.ndarray) -> None:
    for row in range(len(powers)):
        for k in range(powers.shape[1]):
            level = smoothed[row, k] + _SMOOTHING_STEP * (powers[row, k] + SILENCE - smoothed[row, k])
            risen = max(floor[row, k] * _RISE, level * _DEPTH) if settled else level
            smoothed[row, k], floor[row, k] = level, min(risen, level)
