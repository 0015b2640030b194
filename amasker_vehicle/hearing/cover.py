"""The spectrum of cover that lowers the SII most for its A-weighted power.

A band's audibility falls by the same amount for each decibel of cover, until the cover is 15 dB over the
speech. So power is best spent in proportion to each band's importance, up to that point and no further.
"""

import numpy as np

from ..jit import kernel, scratch
from .bands import A_WEIGHTED_WIDTHS_HZ, BANDS, EDGES_HZ
from .sii import IMPORTANCE, sii

# The A curve makes the lowest bands look almost free, but small loudspeakers cannot play them.
SHAPE = IMPORTANCE / np.maximum(A_WEIGHTED_WIDTHS_HZ, 0.1 * np.diff(EDGES_HZ))
FULL_COVER = 10**1.7  # 2 dB extra, since a single band's level at the ear is known only roughly
FORMANT_SHARE = 0.8  # a voice's strongest bands add little to the SII, but left clear they give words away
LARGEST_LIFT = 10.0
HALVINGS = 5
CURVE_ALLOWANCE = 0.05  # of the last interval, across which the SII is only nearly straight


@kernel
def a_weighted(density: np.ndarray) -> float:
    power = 0.0
    for band in range(BANDS):
        power += density[band] * A_WEIGHTED_WIDTHS_HZ[band]
    return power


@kernel
def _fill(budget_pa2: float, speech: np.ndarray, cap_pa2: float, cover: np.ndarray) -> None:
    """Past the cap the shape stays and only rises, so that the masker's dips fill up."""
    lift, speech_pa2 = max(budget_pa2 / cap_pa2, 1.0), a_weighted(speech)
    for band in range(BANDS):
        shape = max(SHAPE[band], FORMANT_SHARE * speech[band] / speech_pa2)
        cover[band] = min(budget_pa2 * shape, lift * FULL_COVER * speech[band])


@kernel
def add_shortfall(
    cover: np.ndarray, swing: np.ndarray, road: np.ndarray, cap_pa2: float, weight: float, total: np.ndarray
) -> None:
    """Add to `total` what the road noise lacks of `cover * swing`, held to the cap."""
    power = 0.0
    for band in range(BANDS):
        power += max(cover[band] * swing[band] - road[band], 0.0) * A_WEIGHTED_WIDTHS_HZ[band]
    if power > cap_pa2:
        weight *= cap_pa2 / power
    for band in range(BANDS):
        total[band] += weight * max(cover[band] * swing[band] - road[band], 0.0)


@kernel
def raise_need(
    cover: np.ndarray, swing: np.ndarray, road: np.ndarray, cap_pa2: float, need: np.ndarray
) -> None:
    """Raise `need` to that shortfall. One masker hides several voices, so their needs do not add."""
    wanted = scratch((BANDS,), np.float64)
    add_shortfall(cover, swing, road, cap_pa2, 1.0, wanted)
    for band in range(BANDS):
        need[band] = max(need[band], wanted[band])


@kernel
def least_cover(
    speech: np.ndarray,
    swings: np.ndarray,
    road: np.ndarray,
    cap_pa2: float,
    aim_sii: float,
    floor_pa2: float,
    cover: np.ndarray,
) -> float:
    """Fill in the least `cover` that meets the aim over these (moment, band) swings. Returns its budget."""
    low_pa2 = max(floor_pa2, 0.01 * a_weighted(speech))
    high_pa2 = max(min(1000 * a_weighted(speech), LARGEST_LIFT * cap_pa2), low_pa2)
    heard, too_high, too_low = scratch((BANDS,), np.float64), 0.0, 0.0  # the SII at each end, against the aim
    for _ in range(HALVINGS):
        budget_pa2 = np.sqrt(low_pa2 * high_pa2)
        _fill(budget_pa2, speech, cap_pa2, cover)
        for band in range(BANDS):
            heard[band] = road[band]
        for moment in range(len(swings)):
            add_shortfall(cover, swings[moment], road, cap_pa2, 1 / len(swings), heard)
        excess = sii(speech, heard) - aim_sii
        if excess > 0:
            low_pa2, too_high = budget_pa2, excess
        else:
            high_pa2, too_low = budget_pa2, -excess
    between = too_high / (too_high + too_low + 1e-9)
    budget_pa2 = low_pa2 * (high_pa2 / low_pa2) ** min(between + CURVE_ALLOWANCE, 1.0)
    _fill(budget_pa2, speech, cap_pa2, cover)
    return budget_pa2
