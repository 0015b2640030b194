"""Whether a sound stays near one microphone, as a passenger's does and a warning's seldom does.

One frequency says little, since the cabin's echoes favour some microphone at each. Over a sound's harmonics,
and along its glide, that chance averages out and nearness remains.
"""

import numpy as np

from ....jit import kernel, scratch
from .whitening import TINY

SOUNDS = 3  # all that stands out, what is new of it, and its steady lines
_DECAYS = (0.5, 0.9, 0.98)  # in a stride: for a syllable, a word and a phrase
_LEAST_WEIGHTS = (0.02, 0.01, 0.5)  # by sound; less than this says nothing
_BY_SOUND = len(_DECAYS) + 2
PLACE_FEATURES = SOUNDS * _BY_SOUND + 1


def no_leads(microphones: int) -> np.ndarray:
    """(sound, memory, microphone): weighted sums of each microphone's share of the power."""
    return np.zeros((SOUNDS, len(_DECAYS), microphones), np.float32)


@kernel
def leader(leads: np.ndarray) -> int:
    best = 0
    for row in range(len(leads)):
        best = row if leads[row] > leads[best] else best
    return best


@kernel
def judge_place(shares: np.ndarray, weights: np.ndarray, leads: np.ndarray, place: np.ndarray) -> None:
    """From (microphone, bin) shares and (sound, bin) weights. Each of `place` is from 0 to 1.

    A sound gets its unevenness for each memory, its likeness to the phrase before it, and its weight.
    """
    microphones = len(shares)
    excess = scratch(leads.shape, np.float32)  # over an even share
    for sound in range(SOUNDS):
        found = place[sound * _BY_SOUND :]
        for row in range(microphones):
            lead = TINY
            for k in range(shares.shape[1]):
                lead += weights[sound, k] * shares[row, k]
            for memory, decay in enumerate(_DECAYS):
                leads[sound, memory, row] = np.float32(decay) * leads[sound, memory, row] + lead
        for memory in range(len(_DECAYS)):
            total, unevenness = 0.0, 0.0
            for row in range(microphones):
                total += leads[sound, memory, row]
            for row in range(microphones):
                over = (leads[sound, memory, row] - total / microphones) / (total + _LEAST_WEIGHTS[sound])
                excess[sound, memory, row], unevenness = over, unevenness + over * over
            found[memory] = np.sqrt(unevenness)
            if memory == 0:
                found[_BY_SOUND - 1] = np.sqrt(total / (total + 100 * _LEAST_WEIGHTS[sound]))
        likeness = 0.0
        for row in range(microphones):
            likeness += excess[sound, 0, row] * excess[0, -1, row]
        found[_BY_SOUND - 2] = 0.5 + 0.5 * np.sign(likeness) * np.sqrt(abs(likeness))
    place[-1] = 1 / microphones
