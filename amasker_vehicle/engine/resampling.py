"""Between the card's rate and the engine's, with minimum-phase filters for the least delay."""

import numpy as np

from ..jit import kernel
from ..separation.fir import slide_along, sounds

SPAN = 20  # of the filter, in the engine's samples


def minimum_phase(magnitudes: np.ndarray) -> np.ndarray:
    """The quickest impulse responses that have these (..., bin) magnitudes."""
    cepstrum = np.fft.irfft(np.log(magnitudes))
    half = cepstrum.shape[-1] // 2
    cepstrum[..., 1:half] *= 2
    cepstrum[..., half + 1 :] = 0
    return np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))


def low_pass(decimation: int) -> np.ndarray:
    if decimation == 1:
        return np.ones(1)
    taps = SPAN * decimation + 1
    linear = np.sinc((np.arange(taps) - taps // 2) / decimation) * np.kaiser(taps, 6)
    return minimum_phase(np.abs(np.fft.rfft(linear / linear.sum(), 8192)) + 1e-5)[:taps]


class Resampler:
    """A polyphase filter for (sample, channel) blocks."""

    def __init__(self, block: int, decimation: int, channels: int, *, up: bool) -> None:
        phases, self._stride = (decimation, 1) if up else (1, decimation)
        response = phases * low_pass(decimation)
        length = 8 * -(-len(response) // (8 * phases))  # whole vectors
        response = np.pad(response, (0, length * phases - len(response)))
        self._taps = np.ascontiguousarray(response.reshape(length, phases).T[:, ::-1], np.float32)
        self._history = np.zeros((channels, length - 1), np.float32)
        self._shape = block * phases, channels

    def process(self, block: np.ndarray) -> np.ndarray:
        result = np.zeros(self._shape, np.float32)
        _resample(block, self._taps, self._stride, self._history, result)
        return result


@kernel
def _resample(
    block: np.ndarray, taps: np.ndarray, stride: int, history: np.ndarray, result: np.ndarray
) -> None:
    (samples, channels), phases, kept = block.shape, len(taps), history.shape[1]
    line, sums = np.empty(kept + samples, np.float32), np.zeros(samples // stride, np.float32)
    fresh, last = line[kept:], line[samples:]
    for channel in range(channels):
        for n in range(kept):
            line[n] = history[channel, n]
        for n in range(samples):
            fresh[n] = block[n, channel]
        for n in range(kept):
            history[channel, n] = last[n]
        for phase in range(phases * sounds(line)):
            slide_along(line, taps[phase], stride, sums)
            for n in range(len(sums)):
                result[n * phases + phase, channel] = sums[n]


def inner_paths(paths: np.ndarray, decimation: int, *, captured: bool, late_frames: int = 0) -> np.ndarray:
    """Responses at the card's rate, as seen through the upsampler and, if captured, the downsampler."""
    filters = 2 if captured else 1
    points = paths.shape[-1] + (2 * SPAN + 1) * decimation
    points = decimation * 2 ** int(np.ceil(np.log2(points / decimation)))
    chain = np.fft.rfft(low_pass(decimation), points) ** filters
    chain *= decimation * np.exp(-2j * np.pi * np.fft.rfftfreq(points) * late_frames)
    seen = [np.fft.irfft(np.fft.rfft(each, points) * chain)[..., ::decimation] for each in paths]
    return np.array(seen, np.float32)[..., : paths.shape[-1] // decimation]


def trimmed(paths: np.ndarray, left_out_db: float) -> np.ndarray:
    """(..., tap) responses without the tail that holds so little of their energy."""
    rows = paths.reshape(-1, paths.shape[-1])
    energy = np.einsum("pt,pt->t", rows, rows, dtype=float)
    tail = energy[::-1].cumsum()[::-1]
    return paths[..., : max(int((tail > tail[0] * 10 ** (left_out_db / 10)).sum()), 1)]
