"""A short causal filter for each seat, new at every frame, for what the spatial filter leaves.

Its gains act on the frame after the one that they come from, so a Wiener gain would be out of date, and cut
the start of every syllable. A small network predicts them instead.
"""

import numpy as np

from ..dsp.fft import irfft, power
from ..dsp.fir import Fir
from ..dsp.levinson import levinson
from ..dsp.ring import Ring, spectra_of
from ..jit import kernel, scratch
from .estimate import Estimate
from .features import as_input
from .frames import ANALYSIS, BAND_OF_BIN, BANDS, BINS, FRAME, RUMBLE_BINS, SILENCE, band_sums
from .models import Session, Stream

TAPS = 64
DELAY_SAMPLES = 4
FEATURES = 12
WHITE_SHARE = np.float32(0.1)  # of the weights, so that quiet bins get their gain too
FAST_STEP, SLOW_STEP = np.float32(0.4), np.float32(0.08)

# The powers in each band: from the spatial filter, at the microphone, by the mask, and of the masked frame.
_POWERS = 4
_ARRIVING, _HEARD, _SPEECH, _TARGET = range(_POWERS)
_PASS = np.eye(TAPS, dtype=np.float32)[DELAY_SAMPLES]


class PostFilter:
    def __init__(self, seats: int, session: Session) -> None:
        self.fir = Fir.of(np.tile(_PASS, (seats, 1, 1)), seats)
        self.input = Ring.of(seats, FRAME)
        self.inputs = np.zeros((seats, BANDS, FEATURES), np.float32)  # the network's
        self._gains = np.zeros((seats, BANDS, 1), np.float32)
        self._network = Stream(session, [self.inputs], self._gains)
        self._bins = np.zeros((seats, _POWERS, BINS), np.float32)
        self._bands = np.full((seats, 3, _POWERS, BANDS), SILENCE)  # now, and fast and slow means
        self._taps = np.zeros_like(self.fir.taps)

    def pause(self) -> None:
        """It opens, since what ends a pause is a word."""
        self.fir.clear()
        self.fir.set_taps(_PASS[None, None])
        self.input.sound.fill(0)

    def steer(self, estimate: Estimate) -> None:
        _measure(self.input, estimate, self._bins, self._bands, self.inputs)
        as_input(self.inputs, self.inputs)
        self._network.run()
        _design(self._bins, self._bands, self._gains, self._taps)
        self.fir.set_taps(self._taps)


@kernel
def _measure(
    sound: Ring, estimate: Estimate, bins: np.ndarray, bands: np.ndarray, ratios: np.ndarray
) -> None:
    arriving = scratch((len(bins), BINS), np.complex64)
    spectra_of(sound, FRAME, ANALYSIS, arriving)
    for seat in range(len(bins)):
        own, now, fast, slow = bins[seat], bands[seat, 0], bands[seat, 1], bands[seat, 2]
        for k in range(BINS):
            own[_ARRIVING, k], own[_TARGET, k] = power(arriving[seat, k]), power(estimate.targets[seat, k])
        for k in range(BINS):
            own[_HEARD, k] = estimate.powers[seat, k]
            own[_SPEECH, k] = estimate.powers[seat, k] * estimate.masks[seat, k]
        band_sums(own, now)
        for row in range(_POWERS):
            for band in range(BANDS):
                fast[row, band] += FAST_STEP * (now[row, band] - fast[row, band])
                slow[row, band] += SLOW_STEP * (now[row, band] - slow[row, band])
        _ratios(now, fast, slow, ratios[seat])


@kernel
def _ratios(now: np.ndarray, fast: np.ndarray, slow: np.ndarray, ratios: np.ndarray) -> None:
    arriving, speech, rows = now[_ARRIVING], now[_SPEECH], scratch((FEATURES, BANDS), np.float32)
    all_speech = speech[RUMBLE_BINS:].sum()
    share, rise = all_speech / arriving[RUMBLE_BINS:].sum(), all_speech / fast[_SPEECH, RUMBLE_BINS:].sum()
    for band in range(BANDS):
        rows[0, band], rows[1, band] = speech[band] / arriving[band], speech[band] / now[_HEARD, band]
        rows[2, band] = now[_TARGET, band] / arriving[band]
    for band in range(BANDS):
        rows[3, band] = fast[_SPEECH, band] / fast[_ARRIVING, band]
        rows[4, band] = slow[_SPEECH, band] / slow[_ARRIVING, band]
        rows[5, band] = slow[_ARRIVING, band] / slow[_HEARD, band]
    for band in range(BANDS):
        rows[6, band] = arriving[band] / fast[_ARRIVING, band]
        rows[7, band] = arriving[band] / slow[_ARRIVING, band]
        rows[8, band], rows[9, band], rows[10, band] = share, rise, np.float32((band + 1) / 16) ** 2
    for band in range(BANDS):
        below, above = max(band - 1, 0), min(band + 1, BANDS - 1)
        rows[11, band] = (speech[below] + speech[above]) / (arriving[below] + arriving[above])
        for feature in range(FEATURES):
            ratios[band, feature] = min(max(rows[feature, band], np.float32(1e-3)), np.float32(1e3))


@kernel
def _design(bins: np.ndarray, bands: np.ndarray, gains: np.ndarray, taps: np.ndarray) -> None:
    """A weighted least-squares fit: each bin counts as much as its power."""
    seats = len(bins)
    weights, allowed = scratch((2 * seats, BINS), np.complex64), scratch((BANDS,), np.float32)
    for seat in range(seats):
        now, powers = bands[seat, 0], bins[seat, _ARRIVING]
        for band in range(BANDS):
            # A boost only undoes the spatial filter's loss, so a relay's loop gains nothing in the two.
            loss = max(now[_HEARD, band] / now[_ARRIVING, band], np.float32(1))
            allowed[band] = min(gains[seat, band, 0], np.sqrt(loss))
        total = now[_ARRIVING].sum()
        for k in range(BINS):
            weight = powers[k] / total + WHITE_SHARE / np.float32(BINS)
            weights[seat, k], weights[seats + seat, k] = weight, weight * allowed[BAND_OF_BIN[k]]
    lags, wanted = scratch((2 * seats, FRAME), np.float32), scratch((TAPS,), np.float32)
    irfft(weights, lags)
    for seat in range(seats):
        for tap in range(TAPS):
            wanted[tap] = lags[seats + seat, abs(tap - DELAY_SAMPLES)]
        levinson(lags[seat], wanted, taps[seat, 0])
