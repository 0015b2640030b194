"""Real Fourier transforms inside kernels, row by row, scaled as numpy's are.

Kernels vectorise best over *parts*: a spectrum laid out as (real or imaginary, bin). Its rows may be padded.
"""

import numpy as np
from rocket_fft import c2r, r2c

from ..jit import kernel, scratch

_ALONG_ROWS = np.array([1])


@kernel
def rfft(sound: np.ndarray, spectra: np.ndarray) -> None:
    r2c(sound, spectra, _ALONG_ROWS, True, 1.0, 1)


@kernel
def irfft(spectra: np.ndarray, sound: np.ndarray) -> None:
    c2r(spectra, sound, _ALONG_ROWS, False, 1 / sound.shape[1], 1)


@kernel
def split(spectra: np.ndarray, parts: np.ndarray) -> None:
    for row in range(len(spectra)):
        for k in range(spectra.shape[1]):
            parts[row, 0, k], parts[row, 1, k] = spectra[row, k].real, spectra[row, k].imag


@kernel
def rfft_parts(sound: np.ndarray, parts: np.ndarray) -> None:
    spectra = scratch((len(sound), sound.shape[1] // 2 + 1), np.complex64)
    rfft(sound, spectra)
    split(spectra, parts)


@kernel
def irfft_parts(parts: np.ndarray, sound: np.ndarray) -> None:
    spectra = scratch((len(parts), sound.shape[1] // 2 + 1), np.complex64)
    for row in range(len(parts)):
        for k in range(spectra.shape[1]):
            spectra[row, k] = complex(parts[row, 0, k], parts[row, 1, k])
    irfft(spectra, sound)


@kernel
def windowed_rfft(sound: np.ndarray, window: np.ndarray, spectra: np.ndarray) -> None:
    """Of the first samples of each row."""
    frames = scratch((len(sound), len(window)), np.float32)
    for row in range(len(sound)):
        for n in range(len(window)):
            frames[row, n] = sound[row, n] * window[n]
    rfft(frames, spectra)


@kernel
def power(value: np.complex64) -> np.float32:
    return value.real * value.real + value.imag * value.imag


def as_parts(spectra: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.stack([spectra.real, spectra.imag], -2), np.float32)


def as_complex(parts: np.ndarray) -> np.ndarray:
    return parts[..., 0, :] + 1j * parts[..., 1, :]


def sine_window(points: int) -> np.ndarray:
    return np.sin(np.pi * (np.arange(points) + 0.5) / points).astype(np.float32)


def minimum_phase(magnitudes: np.ndarray) -> np.ndarray:
    """The quickest impulse responses that have these (..., bin) magnitudes."""
    cepstrum = np.fft.irfft(np.log(magnitudes))
    half = cepstrum.shape[-1] // 2
    cepstrum[..., 1:half] *= 2
    cepstrum[..., half + 1 :] = 0
    return np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))
