"""What every mask method takes and gives for a frame. The arrays are filled anew for each."""

from typing import NamedTuple, Protocol

import numpy as np

from ..jit import kernel
from .frames import BANDS, BINS, RUMBLE_BINS, SILENCE
from .models import VOICEPRINT_SIZE


class Frame(NamedTuple):
    spectrum: np.ndarray  # microphone, bin
    outsiders: np.ndarray  # seat, seat: the second is outside the first one's zone
    voiceprints: np.ndarray  # seat, and a vector that is zero if it is not known

    @classmethod
    def of(cls, seats: int, microphones: int) -> "Frame":
        spectrum, outsiders = np.zeros((microphones, BINS), np.complex64), np.zeros((seats, seats), bool)
        return cls(spectrum, outsiders, np.zeros((seats, VOICEPRINT_SIZE), np.float32))


class Estimate(NamedTuple):
    """Each is about the seat's reference microphone. Powers are mean squares, in the input's unit."""

    powers: np.ndarray  # seat, bin: everything that it hears
    masks: np.ndarray  # seat, bin: the share of that power which is the seat's own speech
    targets: np.ndarray  # seat, bin: the complex spectrum of that speech
    interference: np.ndarray  # seat, band: the power of speech from other zones
    speech_shares: np.ndarray  # seat: the share of all the sound above the rumble that is its own speech

    @classmethod
    def of(cls, seats: int) -> "Estimate":
        powers, masks = np.zeros((2, seats, BINS), np.float32)
        targets, interference = np.zeros((seats, BINS), np.complex64), np.zeros((seats, BANDS), np.float32)
        return cls(powers, masks, targets, interference, np.zeros(seats))


@kernel
def sum_shares(estimate: Estimate) -> None:
    for seat in range(len(estimate.masks)):
        own, total = np.float32(0), SILENCE
        for k in range(RUMBLE_BINS, BINS):
            own += estimate.masks[seat, k] * estimate.powers[seat, k]
            total += estimate.powers[seat, k]
        estimate.speech_shares[seat] = own / total


class MaskMethod(Protocol):
    estimate: Estimate

    def update(self) -> None:
        """Call when the frame that it was built with has changed."""
