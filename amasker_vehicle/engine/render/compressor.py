"""Lifts a relayed voice's soft syllables and consonants towards its mean level. It turns nothing down."""

from typing import NamedTuple

import numpy as np

from ...dsp.fade import ramp
from ...dsp.samples import square
from ...hearing.bands import BANDS
from ...hearing.sii import IMPORTANCE
from ...jit import kernel
from ..timing import Timing

RATIO = 2.5
RELEASE_S = 0.01  # of the envelope, which rises at once
# The threshold is the voice's own mean, so its effort does not matter. That is soon forgotten, or a soft
# remark after a loud one would be lifted as a whole, past the cover that was planned for it.
MEAN_S = 0.6
MEAN_LIFT_S = 3.0
EMPHASIS = 0.7  # the lowest harmonics hold most of the power, and few of the words
PRESENCE = 0.02, 0.15  # the voice's share of what its microphone hears: no lift, and all of it


class Compressor(NamedTuple):
    release: float
    mean_step: float
    mean_lift_step: float
    envelopes: np.ndarray  # seat: powers
    means: np.ndarray
    gains: np.ndarray  # seat: amplitudes

    @classmethod
    def of(cls, seats: int, timing: Timing) -> "Compressor":
        steps = 1 - timing.decay(MEAN_S), 1 - timing.decay(MEAN_LIFT_S)
        return cls(timing.decay(RELEASE_S), *steps, np.zeros(seats), np.zeros(seats), np.ones(seats))


@kernel
def compress(
    compressor: Compressor, voices: np.ndarray, shares: np.ndarray, most_lifts: np.ndarray,
    mean_lifts: np.ndarray,
) -> None:  # fmt: skip
    """In place. Lifts are of power. Noise and other voices are lifted only together with the seat's own."""
    envelopes, means, gains = compressor.envelopes, compressor.means, compressor.gains
    for seat in range(len(voices)):
        voice, power, share = voices[seat], 1e-30, 0.0
        for n in range(1, len(voice)):
            power += square(voice[n] - EMPHASIS * voice[n - 1])
        for band in range(BANDS):
            share += IMPORTANCE[band] * shares[seat, band]
        envelopes[seat] = max(power, power + compressor.release * (envelopes[seat] - power))
        means[seat] += compressor.mean_step * (envelopes[seat] - means[seat])
        present = min(max((share - PRESENCE[0]) / (PRESENCE[1] - PRESENCE[0]), 0.0), 1.0)
        lift = min(max(means[seat] / envelopes[seat], 1.0) ** (1 - 1 / RATIO), most_lifts[seat]) ** present
        if most_lifts[seat] > 1:
            mean_lifts[seat] += compressor.mean_lift_step * (lift - mean_lifts[seat])
        before, gains[seat] = gains[seat], np.sqrt(lift)
        ramp(voice, before, gains[seat])
