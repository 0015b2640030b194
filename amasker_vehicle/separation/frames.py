"""The frames and bands in which masks are estimated. They are counted in samples and bins at any rate."""

import numpy as np

from ..hearing.bands import overlap_hz
from ..jit import kernel

FRAME = 512
HOP = 256
FALL = 48  # of the window, so that an onset counts in the first frame that holds it
BINS = FRAME // 2 + 1
BANDS = 64
RUMBLE_BINS = 6  # where the road is louder than any voice
SILENCE = np.float32(1e-18)  # a power far under any converter's noise, which keeps ratios finite
# Zwicker's critical bands, as far as speech sampled at 16 kHz reaches.
BARK_EDGES_HZ = np.r_[
    0:500:100,
    510,
    630,
    770,
    920,
    1080,
    1270,
    1480,
    1720,
    2000,
    2320,
    2700,
    3150,
    3700,
    4400,
    5300,
    6400,
    7700,
]

_RISE = np.hanning(2 * (FRAME - FALL) + 1)[1 : FRAME - FALL + 1]
WINDOW = np.r_[_RISE, np.hanning(2 * FALL + 1)[FALL:-1]].astype(np.float32)
# A spectrum's squared magnitudes add up to the mean square of the sound.
ANALYSIS = (WINDOW * np.sqrt(2 / (FRAME * (WINDOW**2).sum()))).astype(np.float32)
SYNTHESIS = ANALYSIS / np.tile((ANALYSIS**2).reshape(-1, HOP).sum(0), FRAME // HOP)

# One bin a band up to 1 kHz, where harmonics matter most, and a constant ratio above.
SINGLE_BINS = 32
BAND_EDGES = np.r_[:SINGLE_BINS, np.geomspace(SINGLE_BINS, BINS, BANDS - SINGLE_BINS + 1).round()].astype(int)
_EDGES = BAND_EDGES.astype(np.uint64)  # an index that cannot be negative needs no test
BAND_OF_BIN = np.repeat(np.arange(BANDS), np.diff(BAND_EDGES))
BAND_SUMS = np.eye(BANDS, dtype=np.float32)[BAND_OF_BIN]


def spectra(frames: np.ndarray) -> np.ndarray:
    return np.fft.rfft(frames * ANALYSIS)


def all_spectra(sound: np.ndarray) -> np.ndarray:
    """The (..., frame, bin) spectra that streaming would give for (..., sample) sound."""
    padded = np.concatenate([np.zeros((*sound.shape[:-1], FRAME - HOP), np.float32), sound], axis=-1)
    return spectra(np.lib.stride_tricks.sliding_window_view(padded, FRAME, axis=-1)[..., ::HOP, :])


def powers(spectrum: np.ndarray) -> np.ndarray:
    return (spectrum * spectrum.conj()).real


def bark_sums(rate_hz: float) -> np.ndarray:
    """The (band, Bark band) matrix that adds powers up into critical bands."""
    edges_hz = (BAND_EDGES - 0.5).clip(0) * rate_hz / FRAME
    return (overlap_hz(edges_hz, BARK_EDGES_HZ) / np.diff(edges_hz)[:, None]).astype(np.float32)


@kernel
def band_sums(powers: np.ndarray, sums: np.ndarray) -> None:
    """(row, band) from (row, bin). No band is quite silent."""
    for row in range(len(powers)):
        for band in range(SINGLE_BINS):
            sums[row, band] = powers[row, band] + SILENCE
        for band in range(SINGLE_BINS, BANDS):
            total = SILENCE
            for k in range(_EDGES[band], _EDGES[band + 1]):
                total += powers[row, k]
            sums[row, band] = total
