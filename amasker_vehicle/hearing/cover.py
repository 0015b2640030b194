"""The masker that lowers the SII most for its A-weighted power.

A band's audibility falls by the same amount for each decibel of cover, until the cover is 15 dB over the
speech. So power is best spent in proportion to each band's importance, up to that point and no further.
"""

import numpy as np

from ..jit import kernel, scratch
from .bands import A_WEIGHTED_WIDTHS_HZ, BANDS, EDGES_HZ
from .sii import IMPORTANCE, sii

# The A curve makes the lowest bands look almost free, but small loudspeakers cannot play them.
SHAPE = IMPORTANCE / np.maximum(A_WEIGHTED_WIDTHS_HZ, 0.1 * np.diff(EDGES_HZ))
# Loudness adds up over critical bands, and the outer ones carry few words. Sparing them costs 0.1 dB.
_IMPORTANCE_PER_BARK = IMPORTANCE / np.diff(26.81 * EDGES_HZ / (1960 + EDGES_HZ))
GENTLE_SHAPE = SHAPE * np.minimum(_IMPORTANCE_PER_BARK / np.median(_IMPORTANCE_PER_BARK), 1)
FULL_COVER = 10**1.7  # 2 dB extra, since a single band's level at the ear is known only roughly
FORMANT_SHARE = 0.8  # a voice's strongest bands add little to the SII, but left clear they give words away
LEAST_SHARE = 0.2  # of a band's cover, however much the road gives, so that no band comes and goes
HALVINGS = 5
CURVE_ALLOWANCE = 0.05  # of the last interval, across which the SII is only nearly straight


@kernel
def a_weighted(density: np.ndarray) -> float:
    power = 0.0
    for band in range(BANDS):
        power += density[band] * A_WEIGHTED_WIDTHS_HZ[band]
    return power


@kernel
def least_masker(
    speech: np.ndarray, road: np.ndarray, cap_pa2: float, aim_sii: float, masker: np.ndarray
) -> None:
    """Fill in the least `masker` that meets the aim together with the road, or else the best at the cap."""
    too_high, too_low = sii(speech, road) - aim_sii, 0.0  # the SII at each end of the search, against the aim
    if too_high <= 0:
        masker.fill(0)
        return
    low_pa2, high_pa2 = 0.03 * a_weighted(speech), 300 * a_weighted(speech)
    cover = scratch((BANDS,), np.float64)
    for _ in range(HALVINGS):
        budget_pa2 = np.sqrt(low_pa2 * high_pa2)
        _spend(budget_pa2, speech, road, masker)
        for band in range(BANDS):
            cover[band] = road[band] + masker[band]
        excess = sii(speech, cover) - aim_sii
        if excess > 0 and a_weighted(masker) < cap_pa2:
            low_pa2, too_high = budget_pa2, excess
        else:
            high_pa2, too_low = budget_pa2, max(-excess, 0.0)
    between = min(too_high / (too_high + too_low) + CURVE_ALLOWANCE, 1.0)
    _spend(low_pa2 * (high_pa2 / low_pa2) ** between, speech, road, masker)
    share = min(cap_pa2 / a_weighted(masker), 1.0)
    for band in range(BANDS):
        masker[band] *= share


@kernel
def _spend(budget_pa2: float, speech: np.ndarray, road: np.ndarray, masker: np.ndarray) -> None:
    """The budget is for road and masker together."""
    speech_pa2 = a_weighted(speech)
    for band in range(BANDS):
        shape = max(GENTLE_SHAPE[band], FORMANT_SHARE * speech[band] / speech_pa2)
        cover = min(budget_pa2 * shape, FULL_COVER * speech[band])
        masker[band] = max(cover - road[band], LEAST_SHARE * cover)
