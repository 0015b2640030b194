"""A short causal filter for each seat, new at every frame, for what the spatial filter leaves."""

import numpy as np

from ..dsp.fft import irfft, power
from ..dsp.fir import Fir
from ..dsp.levinson import levinson
from ..dsp.ring import Ring, spectra_of
from ..jit import kernel, scratch
from .estimate import Estimate
from .frames import ANALYSIS, BINS, FRAME, SILENCE

TAPS = 64
DELAY_SAMPLES = 8
WHITE_SHARE = np.float32(0.1)  # of the weights, so that quiet bins get their gain too
MOST_BOOST, KNEE = np.float32(1.1), np.float32(0.04)  # as ratios of power
# The gains serve the frame after the one that they come from, so they keep some room for a change.
LEAST_GAIN, RELEASE = np.float32(0.12), np.float32(0.5)


class PostFilter:
    def __init__(self, seats: int) -> None:
        self.fir = Fir.of(np.zeros((seats, 1, TAPS)), seats)
        self.input = Ring.of(seats, FRAME)
        self._gains = np.zeros((seats, BINS), np.float32)
        self._taps = np.zeros_like(self.fir.taps)

    def pause(self) -> None:
        self.fir.clear()
        self.input.sound.fill(0)

    def steer(self, estimate: Estimate) -> None:
        """Pass as much of each bin's power as the masks say that the seat's speech has."""
        _design(self.input, estimate.masks, estimate.powers, self._gains, self._taps)
        self.fir.set_taps(self._taps)


@kernel
def _design(sound: Ring, masks: np.ndarray, heard: np.ndarray, gains: np.ndarray, taps: np.ndarray) -> None:
    """A weighted least-squares fit: each bin counts as much as its power."""
    seats = len(masks)
    arriving, weights = scratch((seats, BINS), np.complex64), scratch((2 * seats, BINS), np.complex64)
    spectra_of(sound, FRAME, ANALYSIS, arriving)
    powers = scratch((BINS,), np.float32)
    for seat in range(seats):
        total, held = np.float32(0), gains[seat]
        for k in range(BINS):
            powers[k] = power(arriving[seat, k]) + SILENCE
            total += powers[k]
        for k in range(BINS):
            ratio = min(masks[seat, k] * heard[seat, k] / powers[k], MOST_BOOST)
            # The spatial filter has already shrunk the speech, and a Wiener gain would do so again. So the
            # gain restores the speech's power, and falls as fast as Wiener's only where it is faint.
            gain = max(ratio / np.sqrt(ratio + KNEE), LEAST_GAIN)
            held[k] = max(gain, gain + RELEASE * (held[k] - gain))
        for k in range(BINS):
            weight = powers[k] / total + WHITE_SHARE / np.float32(BINS)
            weights[seat, k], weights[seats + seat, k] = weight, weight * held[k]
    lags, wanted = scratch((2 * seats, FRAME), np.float32), scratch((TAPS,), np.float32)
    irfft(weights, lags)
    for seat in range(seats):
        for tap in range(TAPS):
            wanted[tap] = lags[seats + seat, abs(tap - DELAY_SAMPLES)]
        levinson(lags[seat], wanted, taps[seat, 0])
