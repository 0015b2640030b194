"""Causal filters whose taps can be changed without a click."""

import numpy as np

from ..jit import kernel
from .frames import as_sound

FADE_SAMPLES = 32


class Fir:
    """Taps are (output, input, tap). With one input for each output, each filters its own channel."""

    def __init__(self, taps: np.ndarray, inputs: int) -> None:
        # The inputs that an output mixes are interleaved in one line, so that a sample is one long sum.
        self._lines = np.zeros((inputs // taps.shape[1], (taps.shape[2] - 1) * taps.shape[1]), np.float32)
        self.taps, self._weights = taps, _weights(taps)
        self._old_weights, self._faded = self._weights, FADE_SAMPLES

    def set_taps(self, taps: np.ndarray) -> None:
        self.taps, self._old_weights, self._weights, self._faded = taps, self._weights, _weights(taps), 0

    def clear(self) -> None:
        self._lines[:] = 0

    def process(self, sound: np.ndarray) -> np.ndarray:
        result = np.zeros((len(self.taps), sound.shape[1]), np.float32)
        self._faded = _filter(sound, self._lines, self._old_weights, self._weights, self._faded, result)
        return result


def _weights(taps: np.ndarray) -> np.ndarray:
    return np.array(taps[..., ::-1].transpose(0, 2, 1), np.float32, order="C").reshape(len(taps), -1)


@kernel
def slide_along(line: np.ndarray, weights: np.ndarray, stride: int, sums: np.ndarray) -> None:
    """Weigh the stretch of `line` that begins at each stride. Zero weights leave `sums` as they are."""
    if not sounds(weights):
        return
    last = len(sums) - 1
    for n in range(0, len(sums), 4):  # four at a time, which share each weight's load
        second, third, fourth = min(n + 1, last), min(n + 2, last), min(n + 3, last)
        w, x, y, z = (
            line[n * stride :],
            line[second * stride :],
            line[third * stride :],
            line[fourth * stride :],
        )
        a = b = c = d = np.float32(0)
        for k in range(len(weights)):
            a += weights[k] * w[k]
            b += weights[k] * x[k]
            c += weights[k] * y[k]
            d += weights[k] * z[k]
        sums[n], sums[second], sums[third], sums[fourth] = a, b, c, d


@kernel
def sounds(samples: np.ndarray) -> bool:
    total = np.float32(0)
    for n in range(len(samples)):
        total += abs(samples[n])
    return bool(total != 0)


@kernel
def _filter(
    sound: np.ndarray, lines: np.ndarray, old: np.ndarray, new: np.ndarray, faded: int, result: np.ndarray
) -> int:
    """Returns how far the fade has come."""
    samples, kept = sound.shape[1], lines.shape[1]
    inputs, outputs = len(sound) // len(lines), len(result) // len(lines)
    fading = min(FADE_SAMPLES - faded, samples)
    line, before = np.empty(kept + samples * inputs, np.float32), np.empty(fading, np.float32)
    fresh, last = line[kept:], line[samples * inputs :]
    for group in range(len(lines)):
        for n in range(kept):
            line[n] = lines[group, n]
        for channel in range(inputs):
            for n in range(samples):
                fresh[n * inputs + channel] = as_sound(sound[group * inputs + channel, n])
        for n in range(kept):
            lines[group, n] = last[n]
        for output in range(group * outputs, (group + sounds(line)) * outputs):
            slide_along(line, new[output], inputs, result[output])
            if fading:
                before.fill(0)
                slide_along(line, old[output], inputs, before)
            for n in range(fading):
                result[output, n] += (before[n] - result[output, n]) * (1 - (faded + n) / FADE_SAMPLES)
    return faded + fading
