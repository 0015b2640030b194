"""The test sounds. Sweeps are used because a loudspeaker's distortion then falls outside the path."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

HIGHEST_AMPLITUDE = 0.25  # loudspeakers begin to compress above this

_PROBE_S = 0.2
_SWEEP_S = 2.4
_HIGHEST_HZ = 20_000
_RUMBLE_HZ = (15, 45)  # faded out, because where a path is cut, rumble leaks into the lowest speech bands
_REGULARISATION = 0.01  # keeps the division from amplifying noise by more than 14 dB at a sweep's ends


@dataclass(frozen=True)
class Sweep:
    rate_hz: int
    hz: np.ndarray  # by sample
    envelope: np.ndarray  # by sample, before the fades

    @cached_property
    def samples(self) -> np.ndarray:
        cycles = np.cumsum(self.hz) / self.rate_hz
        frames_left = np.arange(len(self.hz))[::-1]
        fades = _fade(cycles / 2) * _fade(frames_left / 16)
        return self.envelope * fades * np.sin(2 * np.pi * (cycles % 1).astype(np.float32))

    def deconvolve(self, recording: np.ndarray) -> np.ndarray:
        """(..., lag) impulse responses, for as many lags as the recording outlasts the sweep."""
        points = fft.next_fast_len(recording.shape[-1], real=True)
        spectrum = fft.rfft(self.samples, points)
        frames_per_hz = 1 / np.gradient(self.hz)
        by_design = self.envelope**2 * frames_per_hz * self.rate_hz / 4
        hz = fft.rfftfreq(points, 1 / self.rate_hz)
        floor = _REGULARISATION * np.interp(hz, self.hz, by_design)
        inverse = (1 + _REGULARISATION) * spectrum.conj() / (np.abs(spectrum) ** 2 + floor)
        inverse *= np.interp(hz, _RUMBLE_HZ, (0, 1))
        heard = fft.rfft(recording - recording.mean(-1, keepdims=True), points)
        heard *= inverse.astype(np.complex64)
        # A view would keep the whole sweep's length in memory for every loudspeaker.
        return fft.irfft(heard, points)[..., : recording.shape[-1] - len(self.hz)].copy()


def _fade(progress: np.ndarray) -> np.ndarray:
    return np.sin(np.pi / 2 * progress.clip(0, 1).astype(np.float32))


def probe(rate_hz: int, amplitude: float) -> Sweep:
    """A short chirp that finds a loudspeaker's loudness and when its sound arrives."""
    hz = np.geomspace(100, min(_HIGHEST_HZ, rate_hz / 2), round(_PROBE_S * rate_hz))
    return Sweep(rate_hz, hz, np.full(len(hz), amplitude))


def measuring_sweep(rate_hz: int, amplitude: float) -> Sweep:
    """It lingers and is stronger in the bass, where cabins are noisy and ears are least sensitive."""
    grid_hz = np.linspace(25, min(_HIGHEST_HZ, rate_hz / 2), 20_000)
    elapsed = np.cumsum(1 / (1 + (grid_hz / 250) ** 1.6))
    hz = np.interp(np.linspace(elapsed[0], elapsed[-1], round(_SWEEP_S * rate_hz)), elapsed, grid_hz)
    return Sweep(rate_hz, hz, (amplitude * bass_boost(hz)).clip(0, HIGHEST_AMPLITUDE))


def bass_boost(hz: np.ndarray) -> np.ndarray:
    return 10 ** (np.interp(np.log(hz), np.log([25, 120, 170, 280, 800]), [-6, 14, 14, 7.5, 0]) / 20)


def steady_noise(rate_hz: int, seconds: float, rms: float) -> np.ndarray:
    """Pink noise from 300 Hz to 3 kHz, where any meter and any loudspeaker are at their best."""
    frames = round(seconds * rate_hz)
    hz = fft.rfftfreq(frames, 1 / rate_hz)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(hz)))
    noise = fft.irfft(phases * ((hz > 300) & (hz < 3000)) / np.sqrt(hz.clip(1)), frames)
    frames_from_an_end = np.minimum(np.arange(frames), np.arange(frames)[::-1])
    return rms * noise / noise.std() * (frames_from_an_end / (0.05 * rate_hz)).clip(0, 1)
