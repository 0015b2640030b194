"""Keeps the maskers away from ears that must hear a warning, and leaves the other seats all that it can."""

from typing import NamedTuple

import numpy as np

from ...hearing.bands import BANDS
from ...jit import kernel, scratch
from ..cabin_model import CabinModel
from ..state import State


class Yielding(NamedTuple):
    to_ear: np.ndarray  # loudspeaker, ear, band
    most_density: np.ndarray  # ear, band: infinite where there is no warning to hear
    withheld_density: np.ndarray  # ear, band

    @classmethod
    def of(cls, model: CabinModel, state: State) -> "Yielding":
        return cls(model.speaker_to_ear, state.ducking.most_density, state.noise.withheld_density)


@kernel
def give_way(yielding: Yielding, density: np.ndarray) -> None:
    """Turns (loudspeaker, band) densities down. In each band, those that bring the least play on in full."""
    to_ear, most, withheld = yielding
    least = np.inf
    for ear in range(len(most)):
        least = min(least, most[ear, 0])
    if least == np.inf:
        return
    withheld.fill(0)
    shares = scratch((len(density),), np.float64)  # of the most, at the ear where that is largest
    for band in range(BANDS):
        shares.fill(1e-30)
        for speaker in range(len(density)):
            for ear in range(len(most)):
                brought = density[speaker, band] * to_ear[speaker, ear, band]
                shares[speaker] = max(shares[speaker], brought / (most[ear, band] + 1e-30))
        for speaker, share in enumerate(shares):
            left = 1.0
            for other, taken in enumerate(shares):
                left -= taken * (taken < share or (taken == share and other < speaker))
            kept = density[speaker, band] * min(max(left / share, 0.0), 1.0)
            for ear in range(len(most)):
                withheld[ear, band] += (density[speaker, band] - kept) * to_ear[speaker, ear, band]
            density[speaker, band] = kept
