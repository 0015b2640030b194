"""A ring buffer: the latest samples of several channels."""

import math
from typing import NamedTuple

import numpy as np

from ..jit import kernel, scratch
from .fft import rfft
from .fir import add_convolution
from .samples import as_sound, copy

REACH = 16  # samples to each side, of the filter that reads between samples


class Ring(NamedTuple):
    sound: np.ndarray  # channel, sample
    end: np.ndarray  # one index: where the next sample goes

    @classmethod
    def of(cls, channels: int, samples: int) -> "Ring":
        return cls(np.zeros((channels, samples), np.float32), np.zeros(1, int))

    def in_order(self) -> np.ndarray:
        """A copy, with the oldest sample first."""
        return np.roll(self.sound, -self.end[0], 1)


@kernel
def write(ring: Ring, block: np.ndarray) -> None:
    end, size, samples = ring.end[0], ring.sound.shape[1], block.shape[1]
    ahead = min(samples, size - end)
    for channel in range(len(block)):
        later, wrapped = ring.sound[channel, end:], block[channel, ahead:]
        for n in range(ahead):
            later[n] = as_sound(block[channel, n])
        for n in range(samples - ahead):
            ring.sound[channel, n] = as_sound(wrapped[n])
    ring.end[0] = (end + samples) % size


@kernel
def read_channel(ring: Ring, channel: int, delay: int, stretch: np.ndarray) -> None:
    """The stretch that begins `delay` samples before the end."""
    start = (ring.end[0] - delay) % ring.sound.shape[1]
    copy(ring.sound[channel, start:], stretch)
    copy(ring.sound[channel], stretch[ring.sound.shape[1] - start :])


@kernel
def read(ring: Ring, delay: float, block: np.ndarray) -> None:
    """As `read_channel`, for every channel. The delay need not be whole, and is held within the ring."""
    whole, samples, size = math.floor(delay), block.shape[1], ring.sound.shape[1]
    if whole == delay or not samples + REACH <= whole <= size - REACH:
        for channel in range(len(block)):
            read_channel(ring, channel, min(max(round(delay), samples), size), block[channel])
        return
    taps, line = scratch((2 * REACH,), np.float32), scratch((samples + 2 * REACH - 1,), np.float32)
    for tap in range(len(taps)):
        offset = REACH - 1 - tap + delay - whole
        taps[tap] = np.sinc(offset) * np.cos(np.pi / 2 * offset / REACH) ** 2
    block.fill(0)
    for channel in range(len(block)):
        read_channel(ring, channel, whole + REACH, line)
        add_convolution(line, taps, block[channel])


@kernel
def spectra_of(ring: Ring, delay: int, window: np.ndarray, spectra: np.ndarray) -> None:
    """The (channel, bin) spectra of the frame that begins `delay` samples before the end."""
    frames = scratch((len(spectra), len(window)), np.float32)
    for channel in range(len(frames)):
        read_channel(ring, channel, delay, frames[channel])
        for n in range(len(window)):
            frames[channel, n] *= window[n]
    rfft(frames, spectra)
