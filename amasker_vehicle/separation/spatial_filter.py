"""Causal filters from all the microphones to each seat, fitted to the speech that the masks give.

Masked speech comes a frame late, so it is never played. It only teaches these filters, as the wanted
signal of a multichannel Wiener filter, and they pass the next samples with almost no delay.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.fft

from ..dsp import hermitian
from ..dsp.fft import as_complex, irfft, sine_window, split, windowed_rfft
from ..dsp.fir import Fir
from ..dsp.levinson import multichannel_levinson
from ..dsp.ring import Ring, spectra_of
from ..dsp.samples import copy
from ..jit import bind, kernel, scratch
from ..job import Job
from .estimate import Estimate
from .frames import FRAME, HOP, SILENCE, SYNTHESIS
from .geometry import Geometry

TAPS = 128
DELAY_SAMPLES = 12
LONG_FRAME, LONG_HOP = 1024, 768  # long enough to hold the cabin's reflections
HISTORY = LONG_FRAME + FRAME - HOP
MEMORY_FRAMES = 48  # long frames, counted only while somebody speaks
ENOUGH_SPEECH = 0.24  # the share of that memory which a seat must fill before its new filter is trusted
SETTLED = 0.35  # with this share filled, a filter changes slowly and is designed half as often
LOADING = 1e-4

_WINDOW = sine_window(LONG_FRAME)


@dataclass(frozen=True)
class Design:
    taps: np.ndarray  # seat, microphone, tap
    trust: np.ndarray  # seat


class SpatialFilter:
    def __init__(self, geometry: Geometry, history: Ring) -> None:
        """`history` is kept up with the last HISTORY samples of each microphone."""
        seats, microphones, bins = geometry.seats, geometry.microphones, LONG_FRAME // 2 + 1
        taps = np.zeros((seats, microphones, TAPS), np.float32)
        taps[np.arange(seats), geometry.references, DELAY_SAMPLES] = 1
        self.fir = Fir.of(taps, microphones)
        self._targets = np.zeros((seats, HISTORY + DELAY_SAMPLES), np.float32)
        self._covariance = hermitian.zeros(microphones, bins)
        self._cross = np.zeros((seats, microphones, 2, bins), np.float32)
        self._spoken = np.zeros(seats)
        self._spoke = np.zeros(seats, bool)
        self._frames = self._learned = 0
        self._design_every = max(7, microphones**2 // 12)  # a design's cost grows quickly with microphones
        self._accumulate = bind(_accumulate, history, self._targets, self._covariance, self._cross)
        design(
            self._covariance, self._cross, self._spoken
        )  # loads its kernel, which the first job would wait for

    def learn(self, estimate: Estimate, speech_shares: np.ndarray) -> list[Job]:
        """Call after each hop."""
        _overlap_add(estimate.targets, self._targets)
        self._frames += 1
        if self._frames % (LONG_HOP // HOP):
            return []
        speaking = speech_shares > 0.2
        if not speaking.any():
            return []
        self._accumulate()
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
        self.fir.set_taps(old + new.trust[:, None, None] * (new.taps - old))

    def pause(self) -> None:
        """Drop the sound under way, which would not join up with what comes after a gap."""
        self.fir.clear()
        self._targets[:] = 0


@kernel
def _overlap_add(spectra: np.ndarray, sound: np.ndarray) -> None:
    """Moves (seat, sample) sound on by a hop, and adds the frames at its end."""
    frames, later = scratch((len(spectra), FRAME), np.float32), scratch((sound.shape[1],), np.float32)
    irfft(spectra, frames)
    for seat in range(len(sound)):
        copy(sound[seat, HOP:], later)
        copy(later, sound[seat])
        end = sound[seat, -FRAME:]
        for n in range(FRAME):
            end[n] += frames[seat, n] * SYNTHESIS[n]


@kernel
def _accumulate(history: Ring, targets: np.ndarray, covariance: np.ndarray, cross: np.ndarray) -> None:
    seats, microphones, _, bins = cross.shape
    spectra = scratch((microphones + seats, bins), np.complex64)
    parts = scratch((microphones + seats, 2, bins), np.float32)
    spectra_of(history, HISTORY, _WINDOW, spectra[:microphones])
    windowed_rfft(targets, _WINDOW, spectra[microphones:])
    split(spectra, parts)
    steps = scratch((bins,), np.float32)
    steps.fill(1 / MEMORY_FRAMES)
    hermitian.blend_outer(covariance, parts[:microphones], steps)
    steps.fill(1 - 1 / MEMORY_FRAMES)
    for seat in range(seats):
        for microphone in range(microphones):
            mean, wanted = cross[seat, microphone], parts[microphones + seat]
            hermitian.scale(mean, steps, mean)
            hermitian.add_conjugate_product(mean, parts[microphone], wanted, 1 / MEMORY_FRAMES)


def design(covariance: np.ndarray, cross: np.ndarray, trust: np.ndarray) -> Design:
    microphones = cross.shape[1]
    rows, columns = np.tril_indices(microphones)
    spectra = as_complex(covariance).astype(complex).conj()
    power = spectra[rows == columns].real.mean(0) + SILENCE
    # Half the way to white: the rumble must not take all the taps.
    weights = np.convolve(power, np.ones(31), "same") ** -0.5
    spectra[rows == columns] += LOADING * (power + 0.1 * (power * weights).mean() / weights)
    lags = scipy.fft.irfft(spectra * weights).T
    correlations = np.empty((TAPS, microphones, microphones))
    correlations[:, rows, columns], correlations[:, columns, rows] = lags[:TAPS], lags[-np.arange(TAPS)]
    wanted = scipy.fft.irfft(as_complex(cross) * weights.astype(np.float32))[..., :TAPS].T.astype(float, "C")
    return Design(multichannel_levinson(correlations, wanted).T, trust)
