"""What every mask method gives for a frame."""

from typing import NamedTuple, Protocol

import numpy as np

from ..jit import kernel
from .frames import BINS, RUMBLE_BINS, SILENCE


class Estimate(NamedTuple):
    """Each is about the seat's reference microphone. Powers are mean squares, in the input's unit."""

    powers: np.ndarray  # seat, bin: everything that it hears
    masks: np.ndarray  # seat, bin: the share of that power which is the seat's own speech
    targets: np.ndarray  # seat, bin: the complex spectrum of that speech
    interference: np.ndarray  # seat, band: the power of speech from other zones

    def speech_shares(self) -> np.ndarray:
        """For each seat, the share of the sound above the rumble that is its own speech."""
        shares = np.empty(len(self.masks))
        _speech_shares(self.masks, self.powers, shares)
        return shares


@kernel
def _speech_shares(masks: np.ndarray, powers: np.ndarray, shares: np.ndarray) -> None:
    for seat in range(len(masks)):
        own, total = np.float32(0), SILENCE
        for k in range(RUMBLE_BINS, BINS):
            own += masks[seat, k] * powers[seat, k]
            total += powers[seat, k]
        shares[seat] = own / total


class MaskMethod(Protocol):
    def estimate(self, spectrum: np.ndarray, outsiders: np.ndarray, voiceprints: np.ndarray) -> Estimate:
        """Take a (microphone, bin) frame. `outsiders[a, b]` is true when seat b is outside a's zone."""
