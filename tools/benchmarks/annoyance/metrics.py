"""Zwicker's psychoacoustic annoyance and its four parts. It needs the `annoyance` extra."""

from functools import cache
from typing import NamedTuple

import numpy as np
import soxr

from amasker_vehicle.hearing.levels import pascals

RATE_HZ, LOUDNESS_RATE_HZ = 48_000, 500  # mosqito's own
SETTLING_S = 0.25
MOST_FLUCTUATING_HZ = 4.0
FAINT_SONE_PER_BARK = 0.05
DEPTH_EXPONENT = 1.7


class Quality(NamedTuple):
    loudness_sone: float  # N5, which is exceeded 5% of the time
    sharpness_acum: float
    roughness_asper: float
    fluctuation_vacil: float

    @property
    def annoyance(self) -> float:
        loudness, sharpness, roughness, fluctuation = self
        sharp = 0.25 * max(sharpness - 1.75, 0) * np.log10(loudness + 10)
        restless = 2.18 / loudness**0.4 * (0.4 * fluctuation + 0.6 * roughness)
        return float(loudness * (1 + np.hypot(sharp, restless)))


def quality(sound_pa: np.ndarray, rate_hz: int) -> Quality:
    """Loudness by ISO 532-1, sharpness by DIN 45692, and roughness by Daniel and Weber's model."""
    import mosqito

    sound_pa = soxr.resample(sound_pa.astype(float), rate_hz, RATE_HZ)
    loudness, specific = _loudness(sound_pa)
    return Quality(
        float(np.percentile(loudness, 95)),
        float(mosqito.sharpness_din_from_loudness(loudness, specific).mean()),
        float(mosqito.roughness_dw(sound_pa, RATE_HZ, overlap=0)[0].mean()),
        _fluctuation(specific) / _one_vacil(),
    )


def _loudness(sound_pa: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In all, and by (tenth of a Bark, moment)."""
    import mosqito

    total, specific = mosqito.loudness_zwtv(sound_pa, RATE_HZ, field_type="diffuse")[:2]
    settled = round(SETTLING_S * LOUDNESS_RATE_HZ)
    return total[settled:], specific[:, settled:]


def _fluctuation(specific: np.ndarray) -> float:
    """mosqito has no fluctuation strength, so this estimates it from the swings of the specific loudness."""
    pace = np.fft.rfftfreq(specific.shape[1], 1 / LOUDNESS_RATE_HZ) / MOST_FLUCTUATING_HZ
    swings = np.fft.irfft(np.fft.rfft(specific) * 2 * pace / (1 + pace**2))
    return float(np.sum((swings.std(1) / (specific.mean(1) + FAINT_SONE_PER_BARK)) ** DEPTH_EXPONENT))


@cache
def _one_vacil() -> float:
    """The unit's definition: 1 kHz at 60 dB, fully modulated four times a second."""
    turns = 2 * np.pi * np.arange(round((1 + SETTLING_S) * RATE_HZ)) / RATE_HZ
    tone = (1 + np.sin(MOST_FLUCTUATING_HZ * turns)) * np.sin(1000 * turns)
    return _fluctuation(_loudness(pascals(60) * tone / tone.std())[1])
