"""Masks from the trained dual-decoder network: one call a frame, with the seats as its batch."""

import numpy as np

from ..dsp.fft import power
from ..jit import kernel, scratch
from .estimate import Estimate
from .features import Features, as_input, extract
from .frames import BAND_OF_BIN, BANDS, BINS, SILENCE, band_sums
from .geometry import Geometry
from .models import VOICEPRINT_SIZE, Session, Stream
from .tracker import learn


class NetworkMasks:
    def __init__(self, geometry: Geometry, session: Session) -> None:
        self.features = Features.of(geometry)
        self.inputs = np.zeros_like(self.features.ratios)
        self._voiceprints = np.zeros((geometry.seats, VOICEPRINT_SIZE), np.float32)
        self._shares = np.zeros((geometry.seats, BANDS, 4), np.float32)
        self.network = Stream(session, [self.inputs, self._voiceprints], self._shares)
        self._frames = 0

    def estimate(self, spectrum: np.ndarray, outsiders: np.ndarray, voiceprints: np.ndarray) -> Estimate:
        features, shape = self.features, (len(outsiders), BINS)
        extract(features, spectrum, outsiders)
        as_input(features.ratios, self.inputs)
        self._voiceprints[:] = voiceprints
        self.network.run()
        estimate = Estimate(
            np.empty(shape, np.float32),
            np.empty(shape, np.float32),
            np.empty(shape, np.complex64),
            np.empty((len(outsiders), BANDS), np.float32),
        )
        _spread(self._shares, outsiders, spectrum, features.tracker.references, features.beams, estimate)
        self._frames += 1
        learn(features.tracker, estimate.masks, self._frames)
        return estimate


@kernel
def _spread(
    shares: np.ndarray,
    outsiders: np.ndarray,
    spectrum: np.ndarray,
    references: np.ndarray,
    beams: np.ndarray,
    estimate: Estimate,
) -> None:
    """A band's shares are its mask, the gains on the microphone and the beam, and other zones' part."""
    band_powers = scratch((len(shares), BANDS), np.float32)
    for seat in range(len(shares)):
        for k in range(BINS):
            estimate.powers[seat, k] = power(spectrum[references[seat], k])
    band_sums(estimate.powers, band_powers)
    for seat in range(len(shares)):
        own, beam, any_outside = spectrum[references[seat]], beams[seat], outsiders[seat].any()
        for band in range(BANDS):
            if band_powers[seat, band] <= 2 * SILENCE:
                shares[seat, band].fill(0)
            estimate.interference[seat, band] = shares[seat, band, 3] * band_powers[seat, band] * any_outside
        for k in range(BINS):
            share = shares[seat, BAND_OF_BIN[k]]
            estimate.masks[seat, k] = share[0]
            estimate.targets[seat, k] = complex(
                share[1] * own[k].real + share[2] * beam[0, k], share[1] * own[k].imag + share[2] * beam[1, k]
            )
