"""What the network is shown of each stride: twelve numbers from 0 to 1 for each frequency."""

import numpy as np

from ....dsp.fft import rfft, split
from ....jit import kernel, scratch
from .analysis import BINS, FEATURES, FIRST_BIN, Memory, analyse

SIZE, STRIDE = 1024, 512  # samples; a stride is about 32 ms
MOST_MICROPHONES = 4
_LOUDEST_PA = 200.0
_HANN = np.hanning(SIZE + 1)[:-1]
_WINDOW = (_HANN * np.sqrt(2) / _HANN.sum()).astype(np.float32)  # a tone's peak is its RMS


def chosen_microphones(microphones: int) -> np.ndarray:
    """Layouts list microphones seat by seat, so an even spread takes them from all over the cabin."""
    count = min(microphones, MOST_MICROPHONES)
    return np.arange(count) * microphones // count


class Features:
    def __init__(self, microphones: int) -> None:
        self._rows = chosen_microphones(microphones)
        self._memory = Memory.of(len(self._rows))
        self.values = np.zeros((FEATURES, BINS), np.float32)
        self.strides = 0

    def add(self, sound_pa: np.ndarray, start: int, warned: bool = False) -> np.ndarray:
        """The window begins at `start` in (microphone, sample) sound. The result is `values`, overwritten.

        While `warned`, nothing that stands out is learned as usual, so a long warning does not fade.
        """
        self.strides += 1
        _add(sound_pa, self._rows, start, self.strides, warned, self._memory, self.values)
        return self.values


@kernel
def _add(
    sound_pa: np.ndarray,
    rows: np.ndarray,
    start: int,
    stride: int,
    warned: bool,
    memory: Memory,
    values: np.ndarray,
) -> None:
    frames = scratch((len(rows), SIZE), np.float32)
    spectra = scratch((len(rows), SIZE // 2 + 1), np.complex64)
    for row in range(len(rows)):
        samples = sound_pa[rows[row], start:]
        for n in range(SIZE):  # what is not a number is kept out of the statistics
            frames[row, n] = samples[n] * _WINDOW[n] if abs(samples[n]) < _LOUDEST_PA else np.float32(0)
    rfft(frames, spectra)
    parts = scratch((len(rows), 2, BINS), np.float32)
    split(spectra[:, FIRST_BIN : FIRST_BIN + BINS], parts)
    analyse(stride, warned, parts, memory, values)
