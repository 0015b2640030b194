"""Masks from the trained dual-decoder network: one call a frame, with the seats as its batch."""

import numpy as np

from ..jit import kernel
from .estimate import Estimate
from .features import Features
from .frames import BAND_EDGES, BANDS, SILENCE
from .geometry import Geometry
from .models import Session


class NetworkMasks:
    def __init__(self, geometry: Geometry, session: Session) -> None:
        self.features = Features(geometry)
        self._references = geometry.references
        self._session = session
        state_size = next(port.shape[1] for port in session.get_inputs() if port.name == "state")
        self._state = np.zeros((geometry.seats, state_size), np.float32)

    def estimate(self, spectrum: np.ndarray, outsiders: np.ndarray, voiceprints: np.ndarray) -> Estimate:
        features = self.features
        self.inputs = features.extract(spectrum, outsiders)
        feed = {"features": self.inputs, "voiceprint": voiceprints, "state": self._state}
        shares, self._state = self._session.run(None, feed)
        masks, targets = (
            np.empty(features.powers.shape, np.float32),
            np.empty(features.powers.shape, np.complex64),
        )
        interference = np.empty_like(features.band_powers)
        _spread(
            shares,
            features.band_powers,
            outsiders,
            spectrum,
            self._references,
            features.beams,
            masks,
            targets,
            interference,
        )
        features.tracker.learn(masks)
        return Estimate(features.powers, masks, targets, interference)


@kernel
def _spread(
    shares: np.ndarray,
    band_powers: np.ndarray,
    outsiders: np.ndarray,
    spectrum: np.ndarray,
    references: np.ndarray,
    beams: np.ndarray,
    masks: np.ndarray,
    targets: np.ndarray,
    interference: np.ndarray,
) -> None:
    """A band's shares are its mask, the gains on the microphone and the beam, and other zones' part."""
    for seat in range(len(shares)):
        for band in range(BANDS):
            sounding = np.float32(band_powers[seat, band] > 2 * SILENCE)
            mask, on_microphone = sounding * shares[seat, band, 0], sounding * shares[seat, band, 1]
            on_beam, others = sounding * shares[seat, band, 2], sounding * shares[seat, band, 3]
            interference[seat, band] = others * band_powers[seat, band] * outsiders[seat].any()
            for k in range(BAND_EDGES[band], BAND_EDGES[band + 1]):
                beam = complex(beams[seat, 0, k], beams[seat, 1, k])
                masks[seat, k] = mask
                targets[seat, k] = on_microphone * spectrum[references[seat], k] + on_beam * beam
