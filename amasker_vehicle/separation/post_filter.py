"""A short causal filter for each seat, new at every frame, for what the spatial filter leaves.

Its gains act on the frame after the one that they come from, so a Wiener gain would be out of date, and cut
the start of every syllable. A small network predicts them instead.
"""

import numpy as np

from ..dsp.fft import irfft, power
from ..dsp.fir import Fir
from ..dsp.lanes import LANES, aligned, load, store
from ..dsp.layers import LINEAR, RECTIFIED, Shared, apply, sigmoid
from ..dsp.levinson import levinson
from ..dsp.ring import Ring, spectra_of
from ..dsp.samples import copy
from ..jit import bind, kernel, scratch
from .estimate import Estimate
from .features import as_input
from .frames import ANALYSIS, BAND_OF_BIN, BANDS, BINS, FRAME, RUMBLE_BINS, SILENCE, band_sums
from .models import Layers

TAPS = 48
DELAY_SAMPLES = 4
FEATURES, WIDTH = 22, 32
MOST_GAIN = 1.5
WHITE_SHARE = np.float32(0.1)  # of the weights, so that quiet bins get their gain too
FAST_STEP, SLOW_STEP = np.float32(0.4), np.float32(0.08)

# The powers in each band: from the spatial filter, at the microphone, by the mask, and of the masked frame.
_POWERS = 4
_ARRIVING, _HEARD, _SPEECH, _TARGET = range(_POWERS)
_PASS = np.eye(TAPS, dtype=np.float32)[DELAY_SAMPLES]


class PostFilter:
    def __init__(self, estimate: Estimate, layers: Layers) -> None:
        seats = len(estimate.masks)
        self.fir = Fir.of(np.tile(_PASS, (seats, 1, 1)), seats)
        self.input = Ring.of(seats, FRAME)
        self.inputs = aligned(np.zeros((seats, FEATURES, BANDS)))  # the network's
        self.weights = np.zeros((seats, BINS), np.float32)  # how much each bin counts in the fit
        self.most_gains = np.zeros((seats, BANDS), np.float32)
        bands = np.full((seats, 3, _POWERS, BANDS), SILENCE)  # now, and fast and slow means
        self._measure = bind(
            _measure, self.input, estimate, bands, self.weights, self.most_gains, self.inputs
        )
        network = tuple(
            Shared.of(layers[f"layers.{n}.weight"], layers[f"layers.{n}.bias"], BANDS) for n in range(3)
        )
        self._design = bind(_design, network, self.inputs, self.weights, self.most_gains, self.fir)

    def pause(self) -> None:
        """It opens, since what ends a pause is a word."""
        self.fir.clear()
        self.fir.set_taps(_PASS[None, None])
        self.input.sound.fill(0)

    def steer(self) -> None:
        self._measure()
        self._design()


@kernel
def _measure(
    sound: Ring, estimate: Estimate, bands: np.ndarray, weights: np.ndarray, most_gains: np.ndarray,
    inputs: np.ndarray,
) -> None:  # fmt: skip
    arriving, own = scratch((len(bands), BINS), np.complex64), scratch((_POWERS, BINS), np.float32)
    spectra_of(sound, FRAME, ANALYSIS, arriving)
    for seat in range(len(bands)):
        now, fast, slow = bands[seat, 0], bands[seat, 1], bands[seat, 2]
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
        total = _total(now[_ARRIVING], 0)
        for k in range(BINS):
            weights[seat, k] = own[_ARRIVING, k] / total + WHITE_SHARE / np.float32(BINS)
        for band in range(BANDS):
            # A boost only undoes the spatial filter's loss, so a relay's loop gains nothing in the two.
            most_gains[seat, band] = np.sqrt(max(now[_HEARD, band] / now[_ARRIVING, band], np.float32(1)))
    for seat in range(len(bands)):
        _features(bands, seat, inputs[seat])


@kernel
def _total(powers: np.ndarray, first: int) -> np.float32:
    total = np.float32(0)
    for band in range(first, BANDS):
        total += powers[band]
    return total


@kernel
def _features(bands: np.ndarray, seat: int, inputs: np.ndarray) -> None:
    now, fast, slow = bands[seat, 0], bands[seat, 1], bands[seat, 2]
    rows, others = scratch((FEATURES, BANDS), np.float32), scratch((3, BANDS), np.float32)
    arriving, speech, rival, claimed, contested = (
        now[_ARRIVING],
        now[_SPEECH],
        others[0],
        others[1],
        others[2],
    )
    rival_lately = SILENCE
    for other in range(len(bands)):
        if other != seat:
            theirs = bands[other, 0]
            rival_lately = max(rival_lately, _total(bands[other, 1, _SPEECH], RUMBLE_BINS))
            for band in range(BANDS):
                rival[band] = max(rival[band], theirs[_SPEECH, band])
                claimed[band] += theirs[_SPEECH, band] / theirs[_HEARD, band]
    for band in range(BANDS):
        contested[band] = claimed[band] * speech[band]
    all_speech, all_arriving = _total(speech, RUMBLE_BINS), _total(arriving, RUMBLE_BINS)
    rows[0].fill(all_speech / all_arriving)
    rows[1].fill(all_speech / _total(fast[_SPEECH], RUMBLE_BINS))
    rows[2].fill(_total(slow[_TARGET], RUMBLE_BINS) / _total(slow[_ARRIVING], RUMBLE_BINS))
    for band in range(BANDS):
        rows[3, band], rows[4, band] = speech[band] / arriving[band], speech[band] / now[_HEARD, band]
        rows[5, band], rows[6, band] = now[_TARGET, band] / arriving[band], rival[band] / arriving[band]
    for band in range(BANDS):
        rows[7, band] = fast[_SPEECH, band] / fast[_ARRIVING, band]
        rows[8, band] = slow[_SPEECH, band] / slow[_ARRIVING, band]
        rows[9, band] = slow[_ARRIVING, band] / slow[_HEARD, band]
    for band in range(BANDS):
        rows[10, band] = arriving[band] / fast[_ARRIVING, band]
        rows[11, band] = arriving[band] / slow[_ARRIVING, band]
        rows[12, band] = np.float32(BANDS) * arriving[band] / all_arriving
        rows[13, band] = np.float32((band + 1) / 16) ** 2
    for band in range(BANDS):
        below, above = max(band - 1, 0), min(band + 1, BANDS - 1)
        beside = arriving[below] + arriving[above]
        rows[14, band], rows[15, band] = (speech[below] + speech[above]) / beside, arriving[band] / beside
    # A voice whose place is in doubt is claimed by two seats, in the same bands. Two voices seldom are.
    rows[16].fill(_total(fast[_SPEECH], RUMBLE_BINS) / rival_lately)
    rows[17].fill(_total(contested, RUMBLE_BINS) / all_speech)
    for band in range(BANDS):
        rows[18, band], rows[19, band] = claimed[band], now[_TARGET, band] / fast[_TARGET, band]
    for band in range(BANDS):
        below, above = max(band - 1, 0), min(band + 1, BANDS - 1)
        rows[20, band] = now[_TARGET, below] / arriving[below]
        rows[21, band] = now[_TARGET, above] / arriving[above]
    as_input(rows, 1e3, inputs)


@kernel
def _gains(
    network: tuple[Shared, ...], inputs: np.ndarray, most_gains: np.ndarray, gains: np.ndarray
) -> None:
    first, second = scratch((WIDTH, BANDS), np.float32), scratch((WIDTH, BANDS), np.float32)
    apply(network[0], inputs, RECTIFIED, first)
    apply(network[1], first, RECTIFIED, second)
    apply(network[2], second, LINEAR, first)
    for k in range(0, BANDS, LANES):
        store(gains, k, min(MOST_GAIN * sigmoid(load(first, (0, k))), load(most_gains, k)))


@kernel
def _design(
    network: tuple[Shared, ...], inputs: np.ndarray, weights: np.ndarray, most_gains: np.ndarray, fir: Fir
) -> None:
    """The causal filter that comes nearest to the gains, by weighted least squares."""
    seats = len(weights)
    spectra, gains = scratch((2 * seats, BINS), np.complex64), scratch((BANDS,), np.float32)
    for seat in range(seats):
        _gains(network, inputs[seat], most_gains[seat], gains)
        for k in range(BINS):
            spectra[seat, k] = weights[seat, k]
            spectra[seats + seat, k] = weights[seat, k] * gains[BAND_OF_BIN[k]]
    lags, wanted = scratch((2 * seats, FRAME), np.float32), scratch((TAPS,), np.float32)
    irfft(spectra, lags)
    for seat in range(seats):
        for tap in range(TAPS):
            wanted[tap] = lags[seats + seat, abs(tap - DELAY_SAMPLES)]
        copy(fir.taps[seat, 0], fir.old_taps[seat, 0])
        levinson(lags[seat], wanted, fir.taps[seat, 0])
    fir.faded[0] = 0
