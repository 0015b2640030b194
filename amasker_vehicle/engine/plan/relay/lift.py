"""The spectrum that raises a partner's SII most for its A-weighted power."""

import numpy as np

from ....hearing.bands import A_WEIGHTED_WIDTHS_HZ, BANDS
from ....hearing.cover import SHAPE, a_weighted
from ....hearing.sii import sii
from ....jit import kernel, scratch

# The separator's changing filters smear the speech. So much of it stays clean, and so much acts as noise.
CLEAN_SHARE, DISTORTION = 0.7, 0.06
EFFORT = 12.0  # the largest budget, over the cover: past it a relay gets louder and no clearer
CLEAR = 16.0  # over the cover: a band needs no more
HALVINGS = 8


@kernel
def lift(
    direct: np.ndarray, cover: np.ndarray, speech: np.ndarray, noise: np.ndarray, most: np.ndarray,
    cap_pa2: float, aim_sii: float, gains: np.ndarray,
) -> float:  # fmt: skip
    """Fill in the least gains, up to `most`, that meet the aim. Returns the SII reached.

    `speech` and `noise` are what a gain of 1 brings to the ear.
    """
    low_pa2, high_pa2, index = 0.01 * a_weighted(cover), EFFORT * a_weighted(cover), 0.0
    heard, covered = scratch((BANDS,), np.float64), scratch((BANDS,), np.float64)
    for _ in range(HALVINGS):
        budget_pa2, power_pa2 = np.sqrt(low_pa2 * high_pa2), 0.0
        for band in range(BANDS):
            clean = CLEAN_SHARE * speech[band]
            impurity = noise[band] / clean + DISTORTION
            # From `drowned` on, the relay's own noise is louder than the cover, and more gain earns less.
            drowned = cover[band] / impurity
            room = max(drowned - direct[band], 0.0)
            best = (np.sqrt(room**2 + 4 * room * budget_pa2 * SHAPE[band]) - drowned - direct[band]) / 2
            gains[band] = min(max(min(best, CLEAR * cover[band] - direct[band]), 0.0) / clean, most[band])
            power_pa2 += gains[band] * (speech[band] + noise[band]) * A_WEIGHTED_WIDTHS_HZ[band]
            heard[band] = direct[band] + gains[band] * clean
            covered[band] = cover[band] + gains[band] * clean * impurity
        index = sii(heard, covered)
        if index < aim_sii and power_pa2 < cap_pa2:
            low_pa2 = budget_pa2
        else:
            high_pa2 = budget_pa2
    return index
