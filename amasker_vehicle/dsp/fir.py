"""Banks of FIR filters whose taps can be changed without a click."""

from typing import NamedTuple

import numpy as np

from ..jit import kernel, scratch
from .samples import as_sound, copy, sounds

FADE_SAMPLES = 32
GROUP = 8  # taps that are applied in one pass over the samples


class Fir(NamedTuple):
    """Taps are (output, input, tap). Where there are more inputs than that, both are dealt into equal lots.

    So taps of the shape (channel, 1, tap) filter each channel on its own.
    """

    taps: np.ndarray
    old_taps: np.ndarray
    faded: np.ndarray  # one count of samples since the taps changed
    history: np.ndarray  # input, sample

    @classmethod
    def of(cls, taps: np.ndarray, inputs: int) -> "Fir":
        padded = np.array(np.pad(taps, [(0, 0), (0, 0), (0, -taps.shape[2] % GROUP)]), np.float32, order="C")
        history = np.zeros((inputs, padded.shape[2] - 1), np.float32)
        return cls(padded, padded.copy(), np.array([FADE_SAMPLES]), history)

    def set_taps(self, taps: np.ndarray) -> None:
        self.old_taps[:] = self.taps
        self.taps[..., : taps.shape[2]], self.faded[0] = taps, 0

    def clear(self) -> None:
        self.history.fill(0)

    def process(self, sound: np.ndarray) -> np.ndarray:
        result = np.empty((len(self.taps), sound.shape[1]), np.float32)
        filter_block(self, sound, result)
        return result


@kernel
def add_convolution(line: np.ndarray, taps: np.ndarray, total: np.ndarray) -> None:
    """`line` begins with the `len(taps) - 1` earlier samples. Groups of zero taps cost nothing."""
    for first in range(0, len(taps), GROUP):
        w, x = taps[first:], line[len(taps) - GROUP - first :]
        a, b, c, d, e, f, g, h = w[7], w[6], w[5], w[4], w[3], w[2], w[1], w[0]
        for n in range(len(total) if h or g or f or e or d or c or b or a else 0):
            early = a * x[n] + b * x[n + 1] + c * x[n + 2] + d * x[n + 3]
            total[n] += early + e * x[n + 4] + f * x[n + 5] + g * x[n + 6] + h * x[n + 7]


@kernel
def filter_block(fir: Fir, sound: np.ndarray, result: np.ndarray) -> None:
    """(output, sample) from (input, sample). Silent inputs cost nothing."""
    samples, kept, lot, faded = sound.shape[1], fir.history.shape[1], fir.taps.shape[1], fir.faded[0]
    outputs, fading = len(result) * lot // len(sound), min(FADE_SAMPLES - faded, samples)
    line, before = scratch((kept + samples,), np.float32), scratch((len(result), fading), np.float32)
    fresh = line[kept:]
    result.fill(0)
    for channel in range(len(sound)):
        copy(fir.history[channel], line)
        for n in range(samples):
            fresh[n] = as_sound(sound[channel, n])
        copy(line[samples:], fir.history[channel])
        first = channel // lot * outputs
        for output in range(first, first + outputs * sounds(line)):
            add_convolution(line, fir.taps[output, channel % lot], result[output])
            if fading:
                add_convolution(line, fir.old_taps[output, channel % lot], before[output])
    for output in range(len(result)):
        for n in range(fading):
            result[output, n] += (before[output, n] - result[output, n]) * (1 - (faded + n) / FADE_SAMPLES)
    fir.faded[0] += fading
