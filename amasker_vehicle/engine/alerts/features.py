"""What the network is shown of each hop: twelve numbers from 0 to 1 for each frequency."""

import numpy as np

from ...jit import kernel
from .analysis import BINS, FEATURES, FIRST_BIN, KEPT_HOPS, analyse
from .harmonics import note_table

SIZE, HOP = 1024, 512  # samples; a hop is about 32 ms
MOST_MICROPHONES = 4
_LOUDEST_PA = 200.0


def chosen_microphones(microphones: int) -> np.ndarray:
    """Layouts list microphones seat by seat, so an even spread takes them from all over the cabin."""
    count = min(microphones, MOST_MICROPHONES)
    return np.arange(count) * microphones // count


class Features:
    def __init__(self, microphones: int) -> None:
        self._rows = chosen_microphones(microphones)
        microphones = len(self._rows)
        window = np.hanning(SIZE + 1)[:-1]
        self._window = (window * np.sqrt(2) / window.mean()).astype(np.float32)  # a tone's peak is its RMS
        self._windowed = np.zeros((microphones, SIZE), np.float32)
        self._spectrum: np.ndarray = np.zeros((microphones, SIZE // 2 + 1), np.complex64)
        self._raw = np.zeros((KEPT_HOPS, microphones, BINS), np.complex64)
        self._matrices = np.zeros((2, microphones, microphones, BINS), np.complex64)
        self._vectors = np.zeros((4, microphones, BINS), np.complex64)
        self._turns = np.zeros((6, BINS + 1), np.complex64)
        self._levels = np.zeros((6, BINS), np.float32)
        self._leads = np.zeros(microphones, np.float32)
        self._places, undo = note_table(FIRST_BIN, BINS)
        self._notes = np.array([undo, undo])  # the second row is room for their totals
        self.values = np.zeros((FEATURES, BINS), np.float32)
        self.hops = 0

    def add(self, sound_pa: np.ndarray, start: int, warned: bool = False) -> np.ndarray:
        """The window begins at `start` in (microphone, sample) sound. The result is `values`, overwritten.

        While `warned`, nothing that stands out is learned as usual, so a long warning does not fade.
        """
        self.hops += 1
        _cut_window(sound_pa, self._rows, start, self._window, self._windowed)
        np.fft.rfft(self._windowed, out=self._spectrum, norm="forward")  # unscaled, it is in doubles
        analyse(
            self.hops,
            warned,
            self._spectrum,
            self._raw,
            self._matrices,
            self._vectors,
            self._turns,
            self._levels,
            self._leads,
            self._places,
            self._notes,
            self.values,
        )
        return self.values


@kernel
def _cut_window(
    sound_pa: np.ndarray, rows: np.ndarray, start: int, window: np.ndarray, cut: np.ndarray
) -> None:
    """Also keeps what is not a number out of the statistics."""
    for row in range(len(rows)):
        samples = sound_pa[rows[row], start:]
        for n in range(SIZE):
            cut[row, n] = samples[n] * window[n] if abs(samples[n]) < _LOUDEST_PA else np.float32(0)
