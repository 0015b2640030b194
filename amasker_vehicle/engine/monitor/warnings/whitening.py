"""Removes the cabin's usual sounds from a spectrum, so that a new one stands out.

Each bin is whitened across the microphones by its own recent covariance, which flattens the road noise and
the masker's echo. The direction that has been loudest, a talker's, is then taken out altogether.
"""

import numpy as np

from ....dsp import hermitian
from ....jit import kernel, scratch

HISS_PA2 = np.float32(1e-10)  # in one bin; keeps a dead microphone from being amplified
TINY = np.float32(1e-18)  # keeps digital silence from decaying into slow, denormal numbers
_DEEPEST_NULL = 1e-3


@kernel
def take_out_the_usual(
    covariance: np.ndarray, loudest: np.ndarray, spectrum: np.ndarray, white: np.ndarray, along: np.ndarray
) -> None:
    """`along` is what was in the `loudest` direction. With two microphones, that is left in."""
    factor, removed = scratch(covariance.shape, np.float32), scratch(spectrum.shape, np.float32)
    hermitian.cholesky(covariance, _DEEPEST_NULL, float(HISS_PA2), factor)
    hermitian.whiten(factor, spectrum, white)
    if len(spectrum) <= 2:
        return
    # One step of the power iteration toward each bin's first eigenvector.
    for row in range(len(spectrum)):
        for k in range(spectrum.shape[2]):
            removed[row, 0, k] = HISS_PA2 * loudest[row, 0, k] + TINY
            removed[row, 1, k] = HISS_PA2 * loudest[row, 1, k]
        hermitian.add_row_product(removed[row], covariance, row, loudest)
    hermitian.normalise(removed, 1e-36, loudest)
    hermitian.whiten(factor, loudest, removed)
    hermitian.normalise(removed, 1e-36, removed)
    hermitian.inner_product(removed, white, along)
    for row in range(len(spectrum)):
        hermitian.add_product(white[row], along, removed[row], -1.0)
