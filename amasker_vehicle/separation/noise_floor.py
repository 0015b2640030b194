"""The steady noise under the speech, from the dips between words."""

from typing import NamedTuple

import numpy as np

from ..dsp.noise_floor import follow_floor
from ..jit import kernel
from .frames import SILENCE

_SMOOTHING_STEP = np.float32(0.2)
_RISE = 1.016  # about 4 dB a second
_DEPTH = 1e-5
_SETTLING_FRAMES = 12


class NoiseFloor(NamedTuple):
    smoothed: np.ndarray
    floor: np.ndarray
    frames: np.ndarray  # one count

    @classmethod
    def of(cls, shape: tuple[int, int]) -> "NoiseFloor":
        return cls(np.full(shape, SILENCE), np.full(shape, SILENCE), np.zeros(1, int))


@kernel
def follow_noise(noise: NoiseFloor, powers: np.ndarray) -> None:
    noise.frames[0] += 1
    smoothed, floor = noise.smoothed, noise.floor
    depth = _DEPTH if noise.frames[0] > _SETTLING_FRAMES else 1.0
    for row in range(len(powers)):
        for k in range(powers.shape[1]):
            smoothed[row, k] += _SMOOTHING_STEP * (powers[row, k] + SILENCE - smoothed[row, k])
            floor[row, k] = follow_floor(floor[row, k], smoothed[row, k], _RISE, depth)
