"""Short-time spectra of the sound at an ear, and how much of it is a copy of a voice."""

from functools import cache

import numpy as np
import scipy.fft

from ..hearing.bands import EDGES_HZ, band_means
from ..hearing.levels import a_weighting
from ..layout.model import Audio, Layout
from .cabin import usual_loop_delay_frames

PIECE_HOPS = 32  # a relay's gain and its talker's pose hold for about this long

_HOP_S = 0.064  # shorter frames would miss the part of a spill that the cabin has delayed
_RELAY_ADDS_S = 0.003  # to the loop's delay, for the flight and the filters
_TOP_HZ = 1.2 * EDGES_HZ[-1]  # speech, roads and maskers have next to nothing above
_LEAST_SPREAD = 0.03  # a voice that sounds in one frame alone cannot be told from chance


class Framing:
    """Frames of two hops, which give every sample the same weight. A hop is a whole number of periods.

    A `measure` has a column for each band's density in Pa²/Hz, and a last one for A-weighted Pa².
    """

    def __init__(self, rate_hz: int, period_frames: int, hop_s: float = _HOP_S) -> None:
        self.hop = period_frames * round(hop_s * rate_hz / period_frames)
        size = 2 * self.hop
        hz = np.fft.rfftfreq(size, 1 / rate_hz)
        window = np.sin(np.pi * (np.arange(size) + 0.5) / size)
        self._window = (window * np.sqrt(2 / (rate_hz * window @ window))).astype(np.float32)
        columns = np.c_[band_means(size, rate_hz), hz[1] * np.abs(a_weighting(hz)) ** 2]
        self._columns = columns[hz <= _TOP_HZ].astype(np.float32)

    @staticmethod
    @cache
    def of(audio: Audio) -> "Framing":
        return Framing(audio.rate, audio.period_frames)

    def spectra(self, sound_pa: np.ndarray) -> np.ndarray:
        """(..., sample) to (..., frame, bin)"""
        frames = np.lib.stride_tricks.sliding_window_view(sound_pa, 2 * self.hop, -1)[..., :: self.hop, :]
        return scipy.fft.rfft(frames * self._window, overwrite_x=True)[..., : len(self._columns)]

    def measure(self, spectra: np.ndarray) -> np.ndarray:
        return _power(spectra) @ self._columns

    def copied(self, played: np.ndarray, voice: np.ndarray) -> np.ndarray:
        """The measure, summed over frames, of what in (..., frame, bin) is a filtered (frame, bin) voice.

        Only products of two different frames count, so sound that merely follows the voice's loudness
        gives zero on average, and at times less. Neighbouring frames share samples and are kept apart.
        """
        total = np.zeros(played.shape[:-2] + played.shape[-1:])
        for frames in (slice(0, None, 2), slice(1, None, 2)):
            strength = _power(voice[frames]).sum(0) + np.float32(1e-30)
            unit = voice[frames] / np.sqrt(strength)
            products = played[..., frames, :] * unit.conj()
            spread = (1 - (_power(unit) ** 2).sum(0)).clip(_LEAST_SPREAD)
            total += (_power(products.sum(-2)) - _power(products).sum(-2)) / spread
        return total @ self._columns


def relay_delay_s(layout: Layout) -> float:
    """About how late a copy of a voice is. A millisecond or two either way cost little."""
    return usual_loop_delay_frames(layout) / layout.audio.rate + _RELAY_ADDS_S


def _power(spectra: np.ndarray) -> np.ndarray:
    return spectra.real**2 + spectra.imag**2
