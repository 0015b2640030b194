"""What the network sees of each stride: numbers from 0 to 1 for each frequency, and a few for the whole."""

from typing import NamedTuple

import numpy as np

from ....dsp.fft import rfft, split
from ....jit import kernel, scratch
from .analysis import BINS, FEATURES, FIRST_BIN, Memory, analyse
from .place import PLACE_FEATURES

SIZE, STRIDE = 1024, 512  # samples; a stride is about 32 ms
MOST_MICROPHONES = 4
_LOUDEST_PA = np.float32(200)
_HANN = np.hanning(SIZE + 1)[:-1]
_WINDOW = (_HANN * np.sqrt(2) / _HANN.sum()).astype(np.float32)  # a tone's peak is its RMS


def chosen_microphones(microphones: int) -> np.ndarray:
    """Layouts list microphones seat by seat, so an even spread takes them from all over the cabin."""
    count = min(microphones, MOST_MICROPHONES)
    return np.arange(count) * microphones // count


class Features(NamedTuple):
    rows: np.ndarray  # the microphones that are analysed
    memory: Memory
    by_bin: np.ndarray  # feature, bin
    place: np.ndarray

    @classmethod
    def of(cls, microphones: int) -> "Features":
        rows = chosen_microphones(microphones)
        by_bin, place = np.zeros((FEATURES, BINS), np.float32), np.zeros(PLACE_FEATURES, np.float32)
        return cls(rows, Memory.of(len(rows)), by_bin, place)


@kernel
def extract(features: Features, sound_pa: np.ndarray, start: int, stride: int, warned: bool) -> None:
    """The window begins at `start` in (microphone, sample) sound. Strides count from 1.

    While `warned`, nothing that stands out is learned as usual, so a long warning does not fade.
    """
    rows = features.rows
    frames = scratch((len(rows), SIZE), np.float32)
    spectra = scratch((len(rows), SIZE // 2 + 1), np.complex64)
    for row in range(len(rows)):
        samples = sound_pa[rows[row], start:]
        for n in range(SIZE):  # what is not a number is kept out of the statistics
            frames[row, n] = (samples[n] if abs(samples[n]) < _LOUDEST_PA else np.float32(0)) * _WINDOW[n]
    rfft(frames, spectra)
    parts = scratch((len(rows), 2, BINS), np.float32)
    split(spectra[:, FIRST_BIN : FIRST_BIN + BINS], parts)
    analyse(stride, warned, parts, features.memory, features.by_bin, features.place)
