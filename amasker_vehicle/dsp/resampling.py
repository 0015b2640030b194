"""Between a card's rate and a lower one, with minimum-phase polyphase filters for the least latency."""

import numpy as np

from ..jit import kernel, scratch
from .fft import minimum_phase
from .fir import Fir, filter_block
from .samples import within_full_scale

SPAN = 20  # of the filter, in samples at the lower rate


def low_pass(decimation: int) -> np.ndarray:
    if decimation == 1:
        return np.ones(1)
    taps = SPAN * decimation + 1
    linear = np.sinc((np.arange(taps) - taps // 2) / decimation) * np.kaiser(taps, 6)
    return minimum_phase(np.abs(np.fft.rfft(linear / linear.sum(), 8192)) + 1e-5)[:taps]


def decimator(decimation: int, channels: int, gain: float | np.ndarray = 1.0) -> Fir:
    phases = _phases(np.r_[np.zeros(decimation - 1), low_pass(decimation)], decimation)[::-1]
    return Fir.of(np.multiply.outer(np.broadcast_to(gain, channels), phases), channels * decimation)


def interpolator(decimation: int, channels: int) -> Fir:
    phases = _phases(decimation * low_pass(decimation), decimation)
    return Fir.of(np.tile(phases, (channels, 1))[:, None], channels)


def _phases(response: np.ndarray, decimation: int) -> np.ndarray:
    return np.pad(response, (0, -len(response) % decimation)).reshape(-1, decimation).T


@kernel
def decimate(fir: Fir, period: np.ndarray, columns: np.ndarray, sound: np.ndarray) -> None:
    """(channel, sample) from these columns of a (frame, column) period, which may hold any values."""
    samples = sound.shape[1]
    decimation = len(period) // samples
    phases = scratch((len(columns) * decimation, samples), np.float32)
    for row in range(len(phases)):
        source = period[row % decimation :: decimation, columns[row // decimation]]
        for n in range(samples):
            phases[row, n] = source[n]
        for n in range(samples):
            phases[row, n] = within_full_scale(phases[row, n])
    filter_block(fir, phases, sound)


@kernel
def interpolate(fir: Fir, sound: np.ndarray, columns: np.ndarray, period: np.ndarray) -> None:
    """The way back. It is clipped to full scale, and leaves the other columns as they are."""
    samples = sound.shape[1]
    decimation = len(period) // samples
    phases = scratch((len(columns) * decimation, samples), np.float32)
    filter_block(fir, sound, phases)
    for row in range(len(phases)):
        target = period[row % decimation :: decimation, columns[row // decimation]]
        for n in range(samples):
            phases[row, n] = within_full_scale(phases[row, n])
        for n in range(samples):
            target[n] = phases[row, n]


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
