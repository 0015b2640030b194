"""Shares out among the loudspeakers the noise that each ear needs. Each plays its own, so powers add."""

from typing import NamedTuple

import numpy as np

from ..jit import kernel, scratch
from .bands import A_WEIGHTED_WIDTHS_HZ, BANDS, EDGES_HZ

SWEEPS = 3
LARGEST_FEED_POWER = 0.05  # of full scale, which leaves 13 dB for the noise's peaks
MINOR_PART = 0.1  # of an ear's level
_WIDTHS_HZ = np.diff(EDGES_HZ.clip(max=8000))


class Loudspeakers(NamedTuple):
    to_ear: np.ndarray  # loudspeaker, ear, band
    shares: np.ndarray  # loudspeaker, ear: how much of the need it sees to; under 1 for a far one
    drives: np.ndarray  # loudspeaker, ear, band: the density that brings 1 to the ear


@kernel
def share_out(need: np.ndarray, speakers: Loudspeakers, density: np.ndarray, playing: np.ndarray) -> int:
    """Fills in the densities, and lists and counts the loudspeakers that play.

    Each starts as if it were alone, and then all give way together. Taken in turn, one of a headrest's pair
    would be left with all the work. The far ones see to their share among themselves.
    """
    count, far, most = 0, scratch((len(density),), np.bool_), scratch(density.shape, np.float64)
    needy = scratch((len(need),), np.bool_)
    for ear in range(len(need)):
        needy[ear] = need[ear].sum() > 0
    for speaker, shares in enumerate(speakers.shares):
        for ear, share in enumerate(shares):
            if share and needy[ear]:
                far[speaker] = share < 1
                for band in range(BANDS):
                    alone = share * need[ear, band] * speakers.drives[speaker, ear, band]
                    density[speaker, band] = most[speaker, band] = max(most[speaker, band], alone)
        if most[speaker].sum() > 0:
            playing[count] = speaker
            count += 1
    heard, scale = scratch((2, len(need), BANDS), np.float64), scratch((BANDS,), np.float64)
    for _ in range(SWEEPS if count else 0):
        heard.fill(1e-40)
        for speaker in playing[:count]:
            for ear in range(len(need)):
                total = heard[int(far[speaker]), ear]
                for band in range(BANDS if needy[ear] else 0):
                    total[band] += density[speaker, band] * speakers.to_ear[speaker, ear, band]
        for speaker in playing[:count]:
            scale.fill(0)
            for ear, share in enumerate(speakers.shares[speaker]):
                for band in range(BANDS if share else 0):
                    wanted, own = share * need[ear, band], heard[1, ear, band]
                    if not far[speaker]:  # a floor keeps it able to come back in the next sweep
                        wanted, own = max(wanted - own, 0.1 * wanted), heard[0, ear, band]
                    scale[band] = max(scale[band], wanted / own)
            for band in range(BANDS):
                density[speaker, band] = min(density[speaker, band] * scale[band], most[speaker, band])
    return count


@kernel
def hold_to_caps(
    to_ear: np.ndarray, safety: np.ndarray, caps_pa2: np.ndarray, playing: np.ndarray, density: np.ndarray
) -> None:
    """Turns down the loudspeakers that bring an ear too much, and any that would clip, and no others."""
    parts, levels = scratch(safety.shape, np.float64), scratch(caps_pa2.shape, np.float64)
    for speaker in playing:
        for ear in range(len(levels)):
            part = 0.0
            for band in range(BANDS):
                part += density[speaker, band] * A_WEIGHTED_WIDTHS_HZ[band] * to_ear[speaker, ear, band]
            parts[speaker, ear] = safety[speaker, ear] * part
            levels[ear] += parts[speaker, ear]
    for speaker in playing:
        power = 1e-30
        for band in range(BANDS):
            power += density[speaker, band] * _WIDTHS_HZ[band]
        scale = min(LARGEST_FEED_POWER / power, 1.0)
        for ear in range(len(levels)):
            if parts[speaker, ear] > MINOR_PART * levels[ear]:
                scale = min(scale, caps_pa2[ear] / levels[ear])
        for band in range(BANDS if scale < 1 else 0):
            density[speaker, band] *= scale
