"""A short causal filter for each seat, new at every frame, for what the spatial filter leaves."""

import numpy as np

from ..jit import kernel
from .estimate import Estimate
from .fir import Fir
from .frames import BINS, FRAME, SILENCE, shift_in, spectra
from .levinson import levinson

TAPS = 64
DELAY_SAMPLES = 8
WHITE_SHARE = np.float32(0.1)  # of the weights, so that quiet bins get their gain too
MOST_BOOST, KNEE = np.float32(1.1), np.float32(0.04)  # as ratios of power
# The gains serve the frame after the one that they come from, so they keep some room for a change.
LEAST_GAIN, RELEASE = np.float32(0.12), np.float32(0.5)


def _to_lags(lags: np.ndarray) -> np.ndarray:
    """The (bin, lag) matrix from a power spectrum to its correlation."""
    return np.fft.irfft(np.eye(BINS))[:, lags].astype(np.float32)


class PostFilter:
    def __init__(self, seats: int) -> None:
        self.fir = Fir(np.zeros((seats, 1, TAPS), np.float32), seats)
        self._input = np.zeros((seats, FRAME), np.float32)
        self._gains = np.zeros((seats, BINS), np.float32)
        self._weights = np.zeros((2, seats, BINS), np.float32)
        self._own_lags = _to_lags(np.arange(TAPS))
        self._wanted_lags = _to_lags(np.arange(TAPS) - DELAY_SAMPLES)

    def process(self, sound: np.ndarray) -> np.ndarray:
        shift_in(self._input, sound)
        return self.fir.process(sound)

    def pause(self) -> None:
        self.fir.clear()
        self._input[:] = 0

    def steer(self, estimate: Estimate) -> None:
        """Pass as much of each bin's power as the masks say that the seat's speech has."""
        _weigh(spectra(self._input), estimate.masks, estimate.powers, self._gains, self._weights)
        taps = levinson(self._weights[0] @ self._own_lags, self._weights[1] @ self._wanted_lags)
        self.fir.set_taps(taps[:, None])


@kernel
def _weigh(
    arriving: np.ndarray, masks: np.ndarray, heard: np.ndarray, gains: np.ndarray, weights: np.ndarray
) -> None:
    """How much each (seat, bin) counts in the fit, and then that times the gain that it should get."""
    for seat in range(len(arriving)):
        power, wanted, total = weights[0, seat], weights[1, seat], np.float32(0)
        for k in range(BINS):
            power[k] = arriving[seat, k].real ** 2 + arriving[seat, k].imag ** 2 + SILENCE
            total += power[k]
        for k in range(BINS):
            ratio = min(masks[seat, k] * heard[seat, k] / power[k], MOST_BOOST)
            power[k] = power[k] / total + WHITE_SHARE / np.float32(BINS)
            # The spatial filter has already shrunk the speech, and a Wiener gain would do so again. So the
            # gain restores the speech's power, and falls as fast as Wiener's only where it is faint.
            gain = max(ratio / np.sqrt(ratio + KNEE), LEAST_GAIN)
            gains[seat, k] = max(gain, gain + RELEASE * (gains[seat, k] - gain))
            wanted[k] = power[k] * gains[seat, k]
