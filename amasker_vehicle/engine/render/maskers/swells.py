"""Slow, shallow, random swells in each band.

In plain noise every ripple that a listener notices is speech. These swells cost no power on average, and hide
the voice's formants among false ones. As one band rises others fall, so the loudness stays the same.
They rest while a turn opens: its first word is the least covered, and could fall into a dip.
"""

import hashlib

import numpy as np

from ....hearing.bands import BANDS, smearing
from ....hearing.sii import IMPORTANCE
from ....jit import bind, kernel
from ...timing import Timing

DEPTH_DB = 4.5  # a standard deviation
PACE_HZ, DAMPING = 1.5, 0.6
WIDTH_BANDS = 0.3
LIMIT = 1.8  # standard deviations
DRAWN_AT_ONCE = 64
SMOOTH_S = 0.012
LOUDNESS_EXPONENT = 0.3  # of a band's power
EVEN_OUT_S = 0.6  # no band stays high or low for longer, so that short stretches get their share
RETURN_S = 0.2  # after a turn's opening


class Swells:
    def __init__(self, noise_key: bytes, timing: Timing, gains: np.ndarray) -> None:
        self._rng = np.random.default_rng(list(hashlib.sha256(noise_key).digest()))
        pole = complex(np.exp((1j - DAMPING) * 2 * np.pi * PACE_HZ * timing.block_s))
        drive = smearing(WIDTH_BANDS)
        self._drive = drive / np.linalg.norm(drive, axis=0) * np.sqrt(2 * (1 - abs(pole) ** 2))
        self._pushes, self._left = np.zeros((DRAWN_AT_ONCE, BANDS)), 0
        decays, resonators = (timing.decay(SMOOTH_S), timing.decay(EVEN_OUT_S)), np.zeros(BANDS, complex)
        self._depth, self._depth_decays = 1.0, (decays[0], timing.decay(RETURN_S))
        self._swell = bind(
            _swell, self._pushes, pole, decays, resonators, np.zeros(BANDS), np.ones(BANDS), gains
        )

    def process(self, opening: float) -> None:
        if not self._left:
            np.matmul(self._rng.standard_normal(self._pushes.shape), self._drive, out=self._pushes)
        self._left = (self._left - 1) % DRAWN_AT_ONCE
        excess = self._depth - (1 - opening)
        self._depth = 1 - opening + excess * self._depth_decays[excess < 0]
        self._swell(self._left, self._depth)


@kernel
def _swell(
    pushes: np.ndarray, pole: complex, decays: tuple[float, float], resonators: np.ndarray,
    smooth: np.ndarray, mean: np.ndarray, gains: np.ndarray, row: int, depth: float,
) -> None:  # fmt: skip
    """The resonators' real parts have unit variance."""
    loudness = 0.0
    for band in range(BANDS):
        resonators[band] = pole * resonators[band] + pushes[row, band]
        smooth[band] = resonators[band].real + decays[0] * (smooth[band] - resonators[band].real)
        gains[band] = np.log(10) / 10 * DEPTH_DB * min(max(smooth[band], -LIMIT), LIMIT)
        loudness += IMPORTANCE[band] * np.exp(LOUDNESS_EXPONENT * gains[band])
    for band in range(BANDS):
        power = np.exp(gains[band] - np.log(loudness) / LOUDNESS_EXPONENT)
        mean[band] = power + decays[1] * (mean[band] - power)
        gains[band] = 1 + depth * (power / mean[band] - 1)
