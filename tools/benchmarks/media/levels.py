"""Levels on a phone line."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from amasker_vehicle.hearing.levels import a_weighting, dba
from amasker_vehicle.simulation.script import Turn
from amasker_vehicle.simulation.sounds import padded_for_fft

TAIL_S = 0.25


def during(sound: np.ndarray, turn: Turn, rate_hz: int) -> np.ndarray:
    return sound[round(turn.start_s * rate_hz) : round((turn.end_s + TAIL_S) * rate_hz)]


def level_db(sound: np.ndarray, turns: Sequence[Turn], rate_hz: int) -> float:
    """A-weighted. Digital silence reads as 94 dB under a normal voice."""
    return max(
        float(dba(padded_for_fft(np.concatenate([during(sound, t, rate_hz) for t in turns])), rate_hz)), -26
    )


def copy_db(sound: np.ndarray, source: np.ndarray, turn: Turn, rate_hz: int) -> float:
    """The level of what in the sound is a filtered copy of the source, less what chance would give."""
    size, best = round(0.064 * rate_hz), 1e-12
    weights = np.abs(a_weighting(np.fft.rfftfreq(size, 1 / rate_hz))) ** 2
    for late_s in (0.03, 0.045, 0.06):
        late = np.pad(source, (round(late_s * rate_hz), len(sound)))[: len(sound)]
        heard, sent = (
            np.fft.rfft(sliding_window_view(during(each, turn, rate_hz), size)[::size] * np.hanning(size))
            for each in (sound, late)
        )
        products, power = heard * sent.conj(), np.abs(sent) ** 2
        coherent = np.abs(products.sum(0)) ** 2 - (np.abs(products) ** 2).sum(0)
        copy = coherent / (power.sum(0) - (power**2).sum(0) / (power.sum(0) + 1e-30) + 1e-30)
        best = max(best, copy @ weights / ((np.abs(heard) ** 2).sum(0) @ weights + 1e-30))
    return level_db(sound, [turn], rate_hz) + 10 * np.log10(max(best, 1e-4))
