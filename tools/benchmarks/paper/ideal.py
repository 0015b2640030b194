"""The paper's maskers as its section 5 makes them: from clean speech, with no cabin and no delay."""

import numpy as np

from amasker_vehicle.engine.render.maskers.paper import ideal_masker, reshaped
from amasker_vehicle.hearing.bands import overlap_hz
from amasker_vehicle.separation.frames import BARK_EDGES_HZ

from .rides import RATE_HZ


def masker_for(speech: np.ndarray, window_ms: int, reshape: bool) -> np.ndarray:
    """M* or, with `reshape`, M#: each window's Bark spectrum spread evenly over its bins, in random phase."""
    size = window_ms * RATE_HZ // 1000
    spectra = np.fft.rfft(np.pad(speech, (0, -len(speech) % size)).reshape(-1, size))
    bin_hz = RATE_HZ / size
    shared_hz = overlap_hz((np.arange(size // 2 + 2) - 0.5) * bin_hz, BARK_EDGES_HZ)
    barks = np.abs(spectra) ** 2 @ shared_hz / bin_hz + 1e-30
    maskers = [ideal_masker(bark + 1e-4 * bark.max()) for bark in barks]
    powers = np.array(list(map(reshaped, maskers)) if reshape else maskers) @ (shared_hz / shared_hz.sum(0)).T
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(powers.shape))
    return np.fft.irfft(np.sqrt(powers) * phases).ravel()[: len(speech)]
