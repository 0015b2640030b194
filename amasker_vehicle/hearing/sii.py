"""The speech intelligibility index of ANSI S3.5-1997, by its one-third-octave procedure."""

import numpy as np

from ..dsp.samples import smallest
from ..jit import kernel, scratch
from .bands import BANDS, CENTRES_HZ
from .levels import REFERENCE_PA

# The standard's table 3.
IMPORTANCE = 1e-4 * np.array(
    [83, 95, 150, 289, 440, 578, 653, 711, 818, 844, 882, 898, 868, 844, 771, 527, 364, 185]
)
NORMAL_SPEECH_DB = 0.01 * np.array(
    [3241, 3448, 3475, 3398, 3459, 3427, 3206, 2830, 2501, 2300, 2015, 1732, 1318, 1155, 933, 531, 259, 113]
)
INTERNAL_NOISE_DB = 0.1 * np.array(
    [6, -17, -39, -61, -82, -97, -108, -119, -125, -135, -154, -177, -212, -242, -259, -236, -158, -71]
)

NORMAL_SPEECH_DENSITY = REFERENCE_PA**2 * 10 ** (NORMAL_SPEECH_DB / 10)  # Pa²/Hz at 1 m
_BANDWIDTH_DB = 10 * np.log10(CENTRES_HZ) - 6.353
_OCTAVES_ABOVE = 3.32 * np.log10(0.89 * CENTRES_HZ / CENTRES_HZ[:, None])  # masking band, masked band
_NEPERS = np.log(10) / 10


@kernel
def index_from_levels(
    speech_db: np.ndarray, noise_db: np.ndarray, threshold_db: np.ndarray, discount_loud_speech: bool
) -> float:
    """The index for spectrum levels in dB SPL and a hearing threshold in dB HL."""
    spread = scratch((BANDS,), np.float64)
    index, negligible_db = 0.0, smallest(noise_db) - 30
    for band in range(BANDS):
        masker_db = max(noise_db[band], speech_db[band] - 24)
        slope_db = 0.6 * (masker_db + _BANDWIDTH_DB[band]) - 80
        for above in range(band + 1, BANDS):
            spread_db = masker_db + slope_db * _OCTAVES_ABOVE[band, above]
            if spread_db < negligible_db:
                break
            spread[above] += np.exp(_NEPERS * spread_db)
        masking_db = np.log(np.exp(_NEPERS * noise_db[band]) + spread[band]) / _NEPERS if band else masker_db
        disturbance_db = max(masking_db, INTERNAL_NOISE_DB[band] + threshold_db[band])
        audibility = min(max((speech_db[band] - disturbance_db + 15) / 30, 0.0), 1.0)
        if discount_loud_speech:
            audibility *= min(1 - (speech_db[band] - NORMAL_SPEECH_DB[band] - 10) / 160, 1.0)
        index += IMPORTANCE[band] * audibility
    return index


@kernel
def sii(speech_density: np.ndarray, noise_density: np.ndarray) -> float:
    """The index for normal hearing, from band densities in Pa²/Hz.

    The standard's discount for very loud speech is left out: shouting must not count as privacy.
    """
    levels_db = scratch((3, BANDS), np.float64)
    speech_db, noise_db, threshold_db = levels_db[0], levels_db[1], levels_db[2]
    for band in range(BANDS):
        speech_db[band] = np.log(speech_density[band] / REFERENCE_PA**2 + 1e-12) / _NEPERS
        noise_db[band] = np.log(noise_density[band] / REFERENCE_PA**2 + 1e-12) / _NEPERS
    return index_from_levels(speech_db, noise_db, threshold_db, False)
