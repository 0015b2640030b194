"""Finding how late a sound comes back."""

from collections.abc import Iterable

import numpy as np
from scipy import fft


def correlations(cross_spectra: Iterable[np.ndarray], lags: np.ndarray) -> np.ndarray:
    """(source, receiver, lag), from each source's (receiver, bin) cross-spectra over a band.

    One source at a time, since all the lags of all the paths would take tens of megabytes.
    """
    return np.array([fft.ifft(each)[:, lags] for each in cross_spectra])


def arrivals(responses: np.ndarray, profile: np.ndarray, lead: int = 0) -> np.ndarray:
    """For each lag, how much the energy of (source, receiver, lag) responses looks like an arrival.

    An arrival is a quiet stretch as long as `profile`, `lead` lags of doubt, and then that profile. Sent and
    heard sound swell together, which lifts the noise near the true delay, so the quiet stretch is taken off.
    """
    template = np.r_[np.full(len(profile), -profile.mean()), np.zeros(lead), profile]
    return np.correlate((np.abs(responses) ** 2).sum((0, 1)), template, "valid")
