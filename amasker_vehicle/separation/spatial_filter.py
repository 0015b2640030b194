"""Causal filters from all the microphones to each seat, fitted to the speech that the masks give.

Masked speech comes a frame late, so it is never played. It only teaches these filters, as the wanted
signal of a multichannel Wiener filter, and they pass the next samples with almost no delay.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import fft

from . import hermitian
from .estimate import Estimate, Job
from .fir import Fir
from .frames import FRAME, HOP, SILENCE, SYNTHESIS, shift_in
from .geometry import Geometry
from .levinson import multichannel_levinson

TAPS = 128
DELAY_SAMPLES = 8
LONG_FRAME, LONG_HOP = 1024, 768  # long enough to hold the cabin's reflections
HISTORY = LONG_FRAME + FRAME - HOP
MEMORY_FRAMES = 48  # long frames, counted only while somebody speaks
ENOUGH_SPEECH = 0.12  # the share of that memory which a seat must fill before its new filter is trusted
SETTLED = 0.35  # with this share filled, a filter changes slowly and is designed half as often
LOADING = 1e-4

_WINDOW = np.sin(np.pi * (np.arange(LONG_FRAME) + 0.5) / LONG_FRAME).astype(np.float32)


@dataclass(frozen=True)
class Design:
    taps: np.ndarray  # seat, microphone, tap
    trust: np.ndarray  # seat


class SpatialFilter:
    def __init__(self, geometry: Geometry) -> None:
        seats, microphones, bins = geometry.seats, geometry.microphones, LONG_FRAME // 2 + 1
        taps = np.zeros((seats, microphones, TAPS), np.float32)
        taps[np.arange(seats), geometry.references, DELAY_SAMPLES] = 1
        self.fir = Fir(taps, microphones)
        self._targets = np.zeros((seats, HISTORY + DELAY_SAMPLES), np.float32)
        self._no_sound = np.zeros((seats, HOP), np.float32)
        self._covariance = np.zeros((hermitian.entry(microphones, 0), 2, bins), np.float32)
        self._cross = np.zeros((seats, microphones, bins), np.complex64)
        self._steps = np.full(bins, 1 / MEMORY_FRAMES, np.float32)
        self._spoken = np.zeros(seats)
        self._spoke = np.zeros(seats, bool)
        self._frames = self._learned = 0
        self._design_every = max(5, microphones**2 // 16)  # a design's cost grows quickly with microphones
        self._accumulate(np.zeros((microphones, HISTORY), np.float32))  # both lines only compile the kernels
        design(self._covariance, self._cross, self._spoken)

    def learn(self, history: np.ndarray, estimate: Estimate) -> list[Job]:
        """Call after each hop, with the last HISTORY samples of each microphone."""
        shift_in(self._targets, self._no_sound)
        self._targets[:, -FRAME:] += fft.irfft(estimate.targets) * SYNTHESIS
        self._frames += 1
        if self._frames % (LONG_HOP // HOP):
            return []
        speaking = estimate.speech_shares() > 0.2
        if not speaking.any():
            return []
        self._accumulate(history)
        self._spoken += (speaking - self._spoken) / MEMORY_FRAMES
        self._spoke |= speaking
        self._learned += 1
        settled = self._spoken[speaking].min() > SETTLED
        if self._learned < self._design_every * (1 + settled):
            return []
        self._learned = 0
        # A silent seat keeps its last filter, or the first word of its next turn would be lost.
        trust = self._spoke * np.minimum(self._spoken / ENOUGH_SPEECH, 1) ** 2
        self._spoke[:] = False
        return [partial(design, self._covariance.copy(), self._cross.copy(), trust)]

    def adopt(self, new: Design) -> None:
        old = self.fir.taps
        self.fir.set_taps((old + new.trust[:, None, None] * (new.taps - old)).astype(np.float32, order="C"))

    def pause(self) -> None:
        """Drop the sound under way, which would not join up with what comes after a gap."""
        self.fir.clear()
        self._targets[:] = 0

    def _accumulate(self, history: np.ndarray) -> None:
        heard = fft.rfft(history[:, :LONG_FRAME] * _WINDOW).conj()
        wanted = fft.rfft(self._targets[:, :LONG_FRAME] * _WINDOW)
        hermitian.blend(self._covariance, hermitian.outer(hermitian.split(heard)), self._steps)
        self._cross *= 1 - 1 / MEMORY_FRAMES
        self._cross += (wanted / MEMORY_FRAMES)[:, None] * heard


def design(covariance: np.ndarray, cross: np.ndarray, trust: np.ndarray) -> Design:
    microphones = cross.shape[1]
    rows, columns = np.tril_indices(microphones)
    spectra = hermitian.joined(covariance).astype(complex)
    power = spectra[rows == columns].real.mean(0) + SILENCE
    # Half the way to white: the rumble must not take all the taps.
    weights = np.convolve(power, np.ones(31), "same") ** -0.5
    spectra[rows == columns] += LOADING * (power + 0.1 * (power * weights).mean() / weights)
    lags = fft.irfft(spectra * weights).T
    correlations = np.empty((TAPS, microphones, microphones))
    correlations[:, rows, columns], correlations[:, columns, rows] = lags[:TAPS], lags[-np.arange(TAPS)]
    wanted = fft.irfft(cross * weights)[..., :TAPS].T.copy()
    return Design(multichannel_levinson(correlations, wanted).T, trust)
