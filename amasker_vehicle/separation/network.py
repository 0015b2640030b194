"""Masks from the trained dual-decoder network: one call a frame, with the seats as its batch."""

import numpy as np

from ..dsp.fft import power
from ..jit import bind, kernel, scratch
from .dual_decoder import MEMORY, SHARES, Weights, step
from .estimate import Estimate, Frame, sum_shares
from .features import Features, extract
from .frames import BAND_OF_BIN, BANDS, BINS, SILENCE, band_sums
from .geometry import Geometry
from .models import Layers
from .tracker import learn


class NetworkMasks:
    def __init__(self, geometry: Geometry, layers: Layers, frame: Frame) -> None:
        self.features, self.estimate = Features.of(geometry), Estimate.of(geometry.seats)
        self.state = np.zeros((geometry.seats, 2 * MEMORY), np.float32)
        self._update = bind(_update, Weights.of(layers), self.state, frame, self.features, self.estimate)

    def update(self) -> None:
        self._update()


@kernel
def _update(
    weights: Weights, state: np.ndarray, frame: Frame, features: Features, estimate: Estimate
) -> None:
    shares = scratch((len(state), SHARES, BANDS), np.float32)
    extract(features, frame.spectrum, frame.outsiders)
    step(weights, features.values, frame.voiceprints, state, shares)
    _spread(shares, frame, features.tracker.references, features.beams, estimate)
    sum_shares(estimate)
    learn(features.tracker, estimate.masks, features.noise.frames[0])


@kernel
def _spread(
    shares: np.ndarray, frame: Frame, references: np.ndarray, beams: np.ndarray, estimate: Estimate
) -> None:
    spectrum, outsiders = frame.spectrum, frame.outsiders
    band_powers = scratch((len(shares), BANDS), np.float32)
    for seat in range(len(shares)):
        for k in range(BINS):
            estimate.powers[seat, k] = power(spectrum[references[seat], k])
    band_sums(estimate.powers, band_powers)
    for seat in range(len(shares)):
        own, beam, any_outside = spectrum[references[seat]], beams[seat], outsiders[seat].any()
        for band in range(BANDS):
            if band_powers[seat, band] <= 2 * SILENCE:
                shares[seat, :, band].fill(0)
            estimate.interference[seat, band] = shares[seat, 3, band] * band_powers[seat, band] * any_outside
        for k in range(BINS):
            share = shares[seat, :, BAND_OF_BIN[k]]
            estimate.masks[seat, k] = share[0]
            estimate.targets[seat, k] = complex(
                share[1] * own[k].real + share[2] * beam[0, k], share[1] * own[k].imag + share[2] * beam[1, k]
            )
