"""Makes each loudspeaker's noise from its band densities, in frames of random phase."""

import hashlib
from typing import NamedTuple

import numpy as np

from ...dsp.fft import irfft, sine_window
from ...dsp.lanes import LANES, aligned, lanes, load, sqrt, store
from ...dsp.samples import copy
from ...hearing.bands import BANDS, EDGES_HZ, band_means, overlap_hz
from ...jit import kernel, scratch
from ..cabin_model import CabinModel
from ..state import State

PHASORS = np.exp(2j * np.pi * np.arange(256) / 256).astype(np.complex64)
DRAWN_BLOCKS = 16


class Synthesiser(NamedTuple):
    to_bins: np.ndarray  # band, padded bin: from a density to a frame's power
    window: np.ndarray
    phases: np.ndarray  # random bytes
    used: np.ndarray  # one number: how many of those are used up
    tails: np.ndarray  # loudspeaker, sample


class Synthesis:
    def __init__(self, model: CabinModel, state: State) -> None:
        feeds, rate_hz = state.noise.feeds, model.timing.rate_hz
        self._key, self._draws, self._most_a_block = state.inputs.noise_key, 0, feeds.size
        block = feeds.shape[1]
        shared_hz = overlap_hz(EDGES_HZ, (np.arange(block + 2) - 0.5) * rate_hz / (2 * block))
        shared_hz[:, [0, -1]] = 0
        window, phases = sine_window(2 * block), np.zeros(DRAWN_BLOCKS * feeds.size, np.uint8)
        self.widths_hz, self.leakage = shared_hz.sum(1), _leakage(shared_hz, window, rate_hz)
        to_bins = aligned(2 * block**2 * shared_hz[:, :block])
        self.arrays = Synthesiser(to_bins, window, phases, np.array([len(phases)]), np.zeros_like(feeds))

    def draw(self) -> None:
        """Makes sure of a block's phases."""
        phases, used = self.arrays.phases, self.arrays.used
        if used.item() + self._most_a_block > len(phases):
            # A cryptographic stream: whoever could predict the noise could subtract it from a recording.
            self._draws, used[0] = self._draws + 1, 0
            phases.data[:] = hashlib.shake_128(self._key + self._draws.to_bytes(8)).digest(len(phases))


def _leakage(shared_hz: np.ndarray, window: np.ndarray, rate_hz: float) -> np.ndarray:
    """(band asked for, band heard): a frame this short blurs the narrow bands."""
    fine, points = 16, len(window)
    kernel_power = np.abs(np.fft.fft(window, fine * points)) ** 2
    kernel_power /= kernel_power.sum() * rate_hz / (fine * points)
    spread = np.array([np.roll(kernel_power, fine * k) for k in range(points // 2 + 1)])
    return shared_hz @ spread[:, : fine * points // 2 + 1] @ band_means(fine * points, rate_hz)


@kernel
def synthesise(made: Synthesiser, density: np.ndarray, playing: np.ndarray, feeds: np.ndarray) -> None:
    """Frames of these (loudspeaker, band) densities with random phases, overlapped by half."""
    block, sizes = feeds.shape[1], scratch((made.to_bins.shape[1],), np.float32)
    spectra = scratch((len(playing), block + 1), np.complex64)
    frames = scratch((len(playing), 2 * block), np.float32)
    for row, speaker in enumerate(playing):
        for k in range(0, block, LANES):
            power = lanes(0)
            for band in range(BANDS):
                power += density[speaker, band] * load(made.to_bins, (band, k))
            store(sizes, k, sqrt(power))
        phases = made.phases[made.used[0] + row * block :]
        for k in range(block):
            size, phasor = sizes[k], PHASORS[phases[k]]
            spectra[row, k] = complex(size * phasor.real, size * phasor.imag)
    if len(playing):
        irfft(spectra, frames)
    for speaker in range(len(feeds)):
        copy(made.tails[speaker], feeds[speaker])
    made.tails.fill(0)
    for row, speaker in enumerate(playing):
        feed, tail, falling = feeds[speaker], made.tails[speaker], made.window[block:]
        later = frames[row, block:]
        for n in range(block):
            feed[n] += made.window[n] * frames[row, n]
        for n in range(block):
            tail[n] = falling[n] * later[n]
    made.used[0] += len(playing) * block
