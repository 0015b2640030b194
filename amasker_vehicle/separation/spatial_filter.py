"""Causal filters from all the microphones to each seat, fitted to the speech that the masks give.

Masked speech comes a frame late, so it is never played. It only teaches these filters, as the wanted
signal of a multichannel Wiener filter, and they pass the next samples with almost no delay.

The fit is in Laguerre functions: a chain of all-passes in place of a chain of delays. They reach far back for
low sounds, which ring longest, so a third as many terms serve, and a fit is cheap enough to follow a head.
"""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from ..dsp import hermitian
from ..dsp.fft import as_parts, irfft, sine_window, split, windowed_rfft
from ..dsp.fir import Fir
from ..dsp.levinson import multichannel_levinson
from ..dsp.ring import Ring, spectra_of
from ..dsp.samples import copy
from ..jit import bind, kernel, scratch
from ..job import Job
from .estimate import Estimate
from .frames import FRAME, HOP, SILENCE, SYNTHESIS
from .geometry import Geometry

TAPS, TERMS, WARP = 160, 48, 0.5
DELAY_SAMPLES = 12
LONG_FRAME, LONG_HOP = 1024, 768  # long enough to hold the cabin's reflections
HISTORY = LONG_FRAME + FRAME - HOP
MEMORY_FRAMES = 64  # long frames, counted only while somebody speaks
ENOUGH_SPEECH = 0.24  # the share of that memory which a seat must fill before its new filter is trusted
SETTLED = 0.35  # with this share filled, a filter changes slowly and is designed half as often
YOUNG_MEMORY_SHARE = 1 / 3  # of all the frames so far: the masks of a cold start are soon forgotten
LOADING = 1e-5
DESIGN_EVERY = 4  # long frames

_WINDOW = sine_window(LONG_FRAME)
_DELAY = np.exp(-2j * np.pi * np.fft.rfftfreq(LONG_FRAME))
_LAGUERRE = (
    np.sqrt(1 - WARP**2)
    / (1 - WARP * _DELAY)
    * ((_DELAY - WARP) / (1 - WARP * _DELAY)) ** np.arange(TERMS)[:, None]
)
_TERMS_TO_TAPS = np.fft.irfft(_LAGUERRE)[:, :TAPS]
_BOTH_SIDES = np.r_[0.5, np.ones(LONG_FRAME // 2 - 1), 0.5]
_TO_TERMS = as_parts(_LAGUERRE * _BOTH_SIDES).reshape(TERMS, -1)
_LAGS = _LAGUERRE * _LAGUERRE[0].conj() * _BOTH_SIDES
_TO_EVEN_LAGS, _TO_ODD_LAGS = _LAGS.real.copy(), _LAGS.imag.copy()
_lower_triangle = cache(np.tril_indices)


@dataclass(frozen=True)
class Design:
    taps: np.ndarray  # seat, microphone, tap
    trust: np.ndarray  # seat


class SpatialFilter:
    def __init__(self, geometry: Geometry, history: Ring, estimate: Estimate) -> None:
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
        self._frames = self._accumulated = self._learned = 0
        # A design's cost grows quickly with microphones.
        self._design_every = max(DESIGN_EVERY, microphones**2 // 20)
        self._speech_shares = estimate.speech_shares
        self._overlap_add = bind(overlap_add, estimate.targets, self._targets)
        self._accumulate = bind(_accumulate, history, self._targets, self._covariance, self._cross)
        # This loads its kernel, which the first job would wait for.
        design(self._covariance, self._cross, self._spoken)

    def learn(self) -> list[Job]:
        """Call after each hop."""
        self._overlap_add()
        self._frames += 1
        if self._frames % (LONG_HOP // HOP):
            return []
        speaking = self._speech_shares > 0.2
        if not speaking.any():
            return []
        self._accumulate(1 / min(1 + YOUNG_MEMORY_SHARE * self._accumulated, MEMORY_FRAMES))
        self._accumulated += 1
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
def overlap_add(spectra: np.ndarray, sound: np.ndarray) -> None:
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
def _accumulate(
    history: Ring, targets: np.ndarray, covariance: np.ndarray, cross: np.ndarray, step: float
) -> None:
    seats, microphones, _, bins = cross.shape
    spectra = scratch((microphones + seats, bins), np.complex64)
    parts = scratch((microphones + seats, 2, bins), np.float32)
    spectra_of(history, HISTORY, _WINDOW, spectra[:microphones])
    windowed_rfft(targets, _WINDOW, spectra[microphones:])
    split(spectra, parts)
    steps = scratch((bins,), np.float32)
    steps.fill(step)
    hermitian.blend_outer(covariance, parts[:microphones], steps)
    steps.fill(1 - step)
    for seat in range(seats):
        for microphone in range(microphones):
            mean, wanted = cross[seat, microphone], parts[microphones + seat]
            hermitian.scale(mean, steps, mean)
            hermitian.add_conjugate_product(mean, parts[microphone], wanted, step)


def design(covariance: np.ndarray, cross: np.ndarray, trust: np.ndarray) -> Design:
    seats, microphones = cross.shape[:2]
    rows, columns = _lower_triangle(microphones)
    power = covariance[rows == columns, 0].mean(0, dtype=float) + SILENCE
    # Half the way to white: the rumble must not take all the terms.
    weights = np.convolve(power, np.ones(31), "same") ** -0.5
    real, imaginary = covariance[:, 0] * weights, covariance[:, 1] * weights
    real[rows == columns] += LOADING * (power * weights + 0.1 * (power * weights).mean())
    even, odd = _TO_EVEN_LAGS @ real.T, _TO_ODD_LAGS @ imaginary.T
    correlations = np.empty((TERMS, microphones, microphones))
    correlations[:, rows, columns], correlations[:, columns, rows] = even - odd, even + odd
    wanted = _TO_TERMS @ (cross * weights.astype(np.float32)).reshape(seats * microphones, -1).T
    terms = multichannel_levinson(correlations, wanted.reshape(TERMS, seats, -1).mT.astype(float))
    return Design(terms.T @ _TERMS_TO_TAPS, trust)
