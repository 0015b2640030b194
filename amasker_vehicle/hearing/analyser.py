"""A running analysis of several channels into band densities."""

from typing import NamedTuple

import numpy as np
import scipy.fft

from ..dsp.fft import power
from ..dsp.ring import Ring, spectra_of
from ..jit import kernel, scratch
from .bands import BANDS, band_means

WINDOW = 256
FALL = 64  # the window rises slowly and falls fast, so that an onset shows within 2 ms
_WINDOW = np.r_[np.hanning(2 * (WINDOW - FALL))[: WINDOW - FALL], np.hanning(2 * FALL)[FALL:]].astype(
    np.float32
)


class BandMeans(NamedTuple):
    """From the |FFT|² of a windowed frame to densities."""

    weights: np.ndarray  # band, bin
    spans: np.ndarray  # band: its first bin, and the one after its last

    @classmethod
    def of(cls, window: np.ndarray, rate_hz: float) -> "BandMeans":
        weights = (2 / (rate_hz * (window**2).sum()) * band_means(len(window), rate_hz)).T
        spans = [np.flatnonzero(band)[[0, -1]] + [0, 1] for band in weights]
        return cls(np.ascontiguousarray(weights, np.float32), np.array(spans, np.uint64))


class Analyser(NamedTuple):
    sound: Ring
    bands: BandMeans
    spectra: np.ndarray  # channel, bin: of the last analysis

    @classmethod
    def of(cls, channels: int, rate_hz: float) -> "Analyser":
        spectra = np.zeros((channels, WINDOW // 2 + 1), np.complex64)
        return cls(Ring.of(channels, WINDOW), BandMeans.of(_WINDOW, rate_hz), spectra)


@kernel
def to_bands(bands: BandMeans, powers: np.ndarray, densities: np.ndarray) -> None:
    for row in range(len(powers)):
        for band in range(BANDS):
            total = np.float32(0)
            for k in range(bands.spans[band, 0], bands.spans[band, 1]):
                total += bands.weights[band, k] * powers[row, k]
            densities[row, band] = total


@kernel
def powers_of(spectra: np.ndarray, powers: np.ndarray) -> None:
    for row in range(len(powers)):
        for k in range(powers.shape[1]):
            powers[row, k] = power(spectra[row, k])


@kernel
def analyse(analyser: Analyser, densities: np.ndarray) -> None:
    """The (channel, band) densities of what was last written to its ring."""
    powers = scratch(analyser.spectra.shape, np.float32)
    spectra_of(analyser.sound, WINDOW, _WINDOW, analyser.spectra)
    powers_of(analyser.spectra, powers)
    to_bands(analyser.bands, powers, densities)


def analyse_all(sound: np.ndarray, hop: int, rate_hz: float) -> np.ndarray:
    """The (hop, channel, band) densities that an analyser would give of (channel, sample) sound."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(sound, ((0, 0), (WINDOW - hop, 0))), WINDOW, 1)
    spectra = scipy.fft.rfft(frames[:, ::hop] * _WINDOW).swapaxes(0, 1)
    return (spectra.real**2 + spectra.imag**2) @ BandMeans.of(_WINDOW, rate_hz).weights.T
