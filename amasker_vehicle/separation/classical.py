"""Masks from a cue that needs no training, with the remedies for musical noise."""

import numpy as np

from ..layout.model import Layout
from .cues import CUES
from .estimate import Estimate, Frame, sum_shares
from .frames import BAND_SUMS, BINS, HOP, RUMBLE_BINS, SILENCE, powers
from .geometry import Geometry
from .noise_floor import NoiseFloor, follow_noise

NOISE_OVER_FLOOR = 4.0  # the floor follows the noise's dips, not its mean
RIVAL_RATIO = 0.6  # of a seat's level to the loudest seat's, at which it is as likely to talk as not


class ClassicalMasks:
    def __init__(self, layout: Layout, geometry: Geometry, rate_hz: float, frame: Frame) -> None:
        self._frame, self.estimate = frame, Estimate.of(geometry.seats)
        settings = layout.separation
        self._cue = CUES[settings.method](layout, geometry)
        self._references = geometry.references
        self._binary = settings.mask == "binary"
        self._floor = np.float32(10 ** (settings.floor_db / 20))
        self._step = np.float32(1 / (1 + settings.smoothing_ms / 1000 * rate_hz / HOP))
        self._noise = NoiseFloor.of((geometry.seats, BINS))
        self._masks = np.zeros((geometry.seats, BINS), np.float32)

    def update(self) -> None:
        (spectrum, outsiders, _), estimate = self._frame, self.estimate
        own = spectrum[self._references]
        heard = powers(own).copy()
        present = self._presence(heard)
        odds = self._cue.odds(spectrum, present > 0.7)
        masks = present * odds / (1 + odds)  # a sigmoid of the cue in decibels
        if self._binary:
            masks = (odds > 1) & (present > 0.5)
        self._masks = self._masks + self._step * (np.maximum(masks, self._floor) - self._masks)
        # With no second decoder, other zones' speech is the part that their own masks claim.
        claimed = np.minimum(
            outsiders.astype(np.float32) @ (self._masks - self._floor).clip(0), 1 - self._masks
        )
        estimate.powers[:], estimate.masks[:], estimate.targets[:] = heard, self._masks, self._masks * own
        estimate.interference[:] = (claimed * heard) @ BAND_SUMS
        sum_shares(estimate)

    def _presence(self, heard: np.ndarray) -> np.ndarray:
        """A close pair tells little at low frequencies, so alone it would give a silent seat both the
        road and its neighbour. Levels rule those out."""
        follow_noise(self._noise, heard)
        speech = np.maximum(heard - np.float32(NOISE_OVER_FLOOR) * self._noise.floor, 0)
        levels = self._noise.smoothed[:, RUMBLE_BINS:].sum(1, keepdims=True)
        odds = (levels / levels.max() / np.float32(RIVAL_RATIO)) ** 6
        return speech / (heard + SILENCE) * odds / (1 + odds)
