"""What the layout's positions say about each seat's sound at the microphones."""

import numpy as np

from ..hearing import propagation
from ..hearing.postures import mouth_cells
from ..layout.model import Layout
from .frames import FRAME

WIDEST_PAIR_M = 0.2


class Geometry:
    def __init__(self, layout: Layout, rate_hz: float) -> None:
        microphones = propagation.microphones(layout)
        positions = microphones.positions_m
        self.distances_m = propagation.distances_m(propagation.mouths(layout), microphones)
        self.spacings_m = np.linalg.norm(positions[:, None] - positions, axis=-1)
        self.seats, self.microphones = self.distances_m.shape
        self.radians_per_m = 2 * np.pi * np.fft.rfftfreq(FRAME, 1 / rate_hz) / propagation.SOUND_SPEED_M_PER_S
        # (seat, microphone, cell): from every place that a talker's mouth can reach.
        reaches_m = np.linalg.norm(mouth_cells(layout)[:, None] - positions[:, None], axis=-1)
        self.flights_samples = reaches_m * rate_hz / propagation.SOUND_SPEED_M_PER_S

        own = propagation.own_microphones(layout)
        nearest_first = np.lexsort((self.distances_m, ~own))
        # A seat's speech is estimated as its nearest own microphone hears it.
        self.references = nearest_first[:, 0].copy()
        # Its next one. A console's two are a pair whichever seats they are given to. Else the same again.
        seconds = nearest_first[:, min(1, self.microphones - 1)]
        paired = (own.sum(1) > 1) | (self.spacings_m[self.references, seconds] < WIDEST_PAIR_M)
        self.partners = np.where(paired, seconds, self.references)

        # (seat, microphone, bin): the direct sound from each mouth, with a norm of 1.
        direct = np.exp(-1j * self.distances_m[..., None] * self.radians_per_m) / self.distances_m[..., None]
        self.steering = (direct / np.linalg.norm(direct, axis=1, keepdims=True)).astype(np.complex64)

    def diffuse_coherence(self) -> np.ndarray:
        """(microphone, microphone, bin) for sound that comes from all around."""
        return np.sinc(self.spacings_m[..., None] * self.radians_per_m / np.pi)

    def pair_alignment(self) -> np.ndarray:
        """(seat, bin) factors that turn the direct sound at a seat's partner into that at its reference."""
        seats = np.arange(self.seats)
        return self.steering[seats, self.references] / self.steering[seats, self.partners]
