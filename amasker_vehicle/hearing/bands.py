"""The one-third-octave bands of ANSI S3.5-1997, in which speech and maskers are described."""

import numpy as np

from .levels import a_weighting

CENTRES_HZ = np.array(
    [160, 200, 250, 315, 400, 500, 630, 800, 1000, 1250, 1600, 2000, 2500, 3150, 4000, 5000, 6300, 8000.0]
)
BANDS = len(CENTRES_HZ)
EDGES_HZ = 1000 * 10 ** ((np.arange(BANDS + 1) - 8.5) / 10)
WIDTHS_HZ = np.diff(EDGES_HZ.clip(max=8000))
A_WEIGHTED_WIDTHS_HZ = WIDTHS_HZ * np.abs(a_weighting(CENTRES_HZ)) ** 2


def overlap_hz(edges_hz: np.ndarray, other_edges_hz: np.ndarray) -> np.ndarray:
    """How many hertz each band of one scale shares with each band of another."""
    top = np.minimum(edges_hz[1:, None], other_edges_hz[1:])
    bottom = np.maximum(edges_hz[:-1, None], other_edges_hz[:-1])
    return (top - bottom).clip(0)


def band_means(points: int, rate_hz: float) -> np.ndarray:
    """The (bin, band) matrix that averages the bins of a real FFT over each band."""
    bin_edges_hz = ((np.arange(points // 2 + 2) - 0.5) * rate_hz / points).clip(0, rate_hz / 2)
    shared = overlap_hz(bin_edges_hz, EDGES_HZ)
    return shared / shared.sum(0)


def bands_to_bins(points: int, rate_hz: float) -> np.ndarray:
    """The (band, bin) matrix that draws a line through the bands' values, over the bins of a real FFT."""
    log_hz = np.log(np.fft.rfftfreq(points, 1 / rate_hz).clip(1))
    return np.array([np.interp(log_hz, np.log(CENTRES_HZ), row) for row in np.eye(BANDS)])


def band_gains(paths: np.ndarray, rate_hz: float) -> np.ndarray:
    """The power gain in each band of (..., tap) impulse responses."""
    points = max(paths.shape[-1], round(rate_hz / 16))
    return np.abs(np.fft.rfft(paths, points)) ** 2 @ band_means(points, rate_hz)


def band_densities(sound_pa: np.ndarray, rate_hz: float) -> np.ndarray:
    """The mean power for each hertz, in each band, of (..., sample) sound."""
    return band_gains(sound_pa, rate_hz) * 2 / (rate_hz * sound_pa.shape[-1])


def smearing(width_bands: float) -> np.ndarray:
    """The (band, band) matrix that averages each band with its neighbours."""
    weights = np.exp(-0.5 * ((np.arange(BANDS)[:, None] - np.arange(BANDS)) / width_bands) ** 2)
    return weights / weights.sum(0)
