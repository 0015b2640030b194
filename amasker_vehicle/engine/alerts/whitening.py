"""Kernels that remove the cabin's usual sounds from a spectrum, so that a new one stands out.

Each bin is whitened across the microphones by its own recent covariance, which flattens the road noise and
the masker's echo. The direction that has been loudest, a talker's, is then taken out altogether.
Spectra are (microphone, bin). Bins are the innermost loop everywhere, so that it vectorises.
"""

import numpy as np

from ...jit import kernel

HISS_PA2 = np.float32(1e-10)  # in one bin; keeps a dead microphone from being amplified
TINY = np.float32(1e-18)  # keeps digital silence from decaying into slow, denormal numbers
_DEEPEST_NULL = np.float32(1e-3)


@kernel
def learn(raw: np.ndarray, rates: np.ndarray, covariance: np.ndarray, factor: np.ndarray) -> None:
    """Updates the covariance, and Cholesky's lower triangle with the diagonal stored as its reciprocal."""
    microphones, bins = raw.shape
    for row in range(microphones):
        for column in range(row + 1):
            mean, rest = covariance[row, column], factor[row, column]
            for k in range(bins):
                mean[k] += rates[k] * (raw[row, k] * raw[column, k].conjugate() + TINY - mean[k])
                rest[k] = mean[k]
            for inner in range(column):
                for k in range(bins):
                    rest[k] -= factor[row, inner, k] * factor[column, inner, k].conjugate()
            if column < row:
                for k in range(bins):
                    rest[k] *= factor[column, column, k].real
                    covariance[column, row, k] = mean[k].conjugate()
            else:
                for k in range(bins):
                    loading = _DEEPEST_NULL * mean[k].real + HISS_PA2
                    rest[k] = np.float32(1) / np.sqrt(abs(rest[k].real) + loading)


@kernel
def whiten(factor: np.ndarray, raw: np.ndarray, white: np.ndarray) -> None:
    microphones, bins = raw.shape
    for row in range(microphones):
        for k in range(bins):
            white[row, k] = raw[row, k]
        for column in range(row):
            for k in range(bins):
                white[row, k] -= factor[row, column, k] * white[column, k]
        for k in range(bins):
            white[row, k] *= factor[row, row, k].real


@kernel
def inner_products(first: np.ndarray, second: np.ndarray, products: np.ndarray) -> None:
    for k in range(first.shape[1]):
        products[k] = 0
    for row in range(first.shape[0]):
        for k in range(first.shape[1]):
            products[k] += first[row, k] * second[row, k].conjugate()


@kernel
def normalise(vectors: np.ndarray, units: np.ndarray, spare: np.ndarray) -> None:
    inner_products(vectors, vectors, spare)
    for row in range(vectors.shape[0]):
        for k in range(vectors.shape[1]):
            units[row, k] = vectors[row, k] * (np.float32(1) / np.sqrt(spare[k].real + TINY * TINY))


@kernel
def follow_loudest(
    covariance: np.ndarray, factor: np.ndarray, loudest: np.ndarray, removed: np.ndarray, spare: np.ndarray
) -> None:
    """One step of the power iteration toward each bin's first eigenvector. `removed` is it, whitened."""
    microphones, bins = loudest.shape
    for row in range(microphones):
        for k in range(bins):
            removed[row, k] = HISS_PA2 * loudest[row, k] + TINY
        for column in range(microphones):
            for k in range(bins):
                removed[row, k] += covariance[row, column, k] * loudest[column, k]
    normalise(removed, loudest, spare)
    whiten(factor, loudest, removed)
    normalise(removed, removed, spare)
