"""What each microphone hears now, as a spectrum and as band densities."""

import numpy as np

from ..hearing.bands import BANDS, band_means
from ..jit import kernel
from ..separation.frames import shift_in
from .timing import Timing

WINDOW = 256
FALL = 64  # the window rises slowly and falls fast, so that an onset shows within 2 ms


class Spectra:
    def __init__(self, microphones: int, timing: Timing) -> None:
        rise, fall = np.hanning(2 * (WINDOW - FALL))[: WINDOW - FALL], np.hanning(2 * FALL)[FALL:]
        self._window = np.r_[rise, fall].astype(np.float32)
        self._sound = np.zeros((microphones, WINDOW), np.float32)
        self._windowed = np.zeros_like(self._sound)
        scale = 2 * WINDOW / (timing.rate_hz * (self._window**2).sum())
        shares = band_means(WINDOW, timing.rate_hz)
        self._to_bands = _narrowed(scale * shares)
        self._to_bins = (shares / shares.sum(1, keepdims=True).clip(1e-9)).T / scale / microphones
        scale = 2 / (timing.rate_hz * timing.block)
        self._residual_to_bands = _narrowed(scale * band_means(2 * timing.block, timing.rate_hz))
        self.bins: np.ndarray = np.zeros((microphones, WINDOW // 2 + 1), np.complex64)
        self.density = np.zeros((microphones, BANDS), np.float32)  # Pa²/Hz
        self.echo_density = np.zeros_like(self.density)  # the part of it that is expected to be echo

    def process(self, cleaned: np.ndarray, residual: np.ndarray) -> None:
        self.take(cleaned)
        self.analyse(residual)

    def take(self, cleaned: np.ndarray) -> None:
        shift_in(self._sound, cleaned)

    def analyse(self, residual: np.ndarray) -> None:
        np.multiply(self._sound, self._window, out=self._windowed)
        np.fft.rfft(self._windowed, norm="ortho", out=self.bins)
        _band_powers(self.bins.view(np.float32), *self._to_bands, self.density)
        _band_means(residual, *self._residual_to_bands, self.echo_density)

    def bin_power(self, density: np.ndarray) -> np.ndarray:
        """The power that each of `bins` would have, on average, at these (microphone, band) densities."""
        return density.sum(0) @ self._to_bins


def _narrowed(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A (bin, band) matrix as (band, bin), and where each band's bins begin and end."""
    spans = [np.flatnonzero(band)[[0, -1]] + [0, 1] for band in weights.T]
    return np.ascontiguousarray(weights.T, np.float32), np.array(spans, np.uint64)


@kernel
def _band_powers(parts: np.ndarray, weights: np.ndarray, spans: np.ndarray, density: np.ndarray) -> None:
    powers = np.empty((len(parts), weights.shape[1]), np.float32)
    for row in range(len(parts)):
        for k in range(weights.shape[1]):
            powers[row, k] = parts[row, 2 * k] ** 2 + parts[row, 2 * k + 1] ** 2
    _band_means(powers, weights, spans, density)


@kernel
def _band_means(powers: np.ndarray, weights: np.ndarray, spans: np.ndarray, density: np.ndarray) -> None:
    for row in range(len(powers)):
        for band in range(BANDS):
            total = np.float32(0)
            for k in range(spans[band, 0], spans[band, 1]):
                total += weights[band, k] * powers[row, k]
            density[row, band] = total
