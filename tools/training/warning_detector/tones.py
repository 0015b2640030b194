"""Quick oscillators and filters. Every sound is drawn at one rate; the other shifts its pitch by 8%."""

import numpy as np
import scipy.fft

RATE_HZ = 16_000
_TABLE = 4096
_HIGHEST_HZ = 6000

Random = np.random.Generator


def times_s(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE_HZ), dtype=np.float32) / RATE_HZ


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def wander(rng: Random, samples: int, per_s: float) -> np.ndarray:
    """Smooth noise with an RMS of about 1."""
    knots = rng.normal(size=int(per_s * samples / RATE_HZ) + 3)
    fine = scipy.fft.irfft(scipy.fft.rfft(knots), 8 * len(knots)) * 8
    return np.interp(np.arange(samples) * (8 * per_s / RATE_HZ), np.arange(len(fine)), fine)


def oscillate(rng: Random, hz: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """One waveform for each row of (..., harmonic) gains, all following the same pitch."""
    gains = gains[..., : max(int(_HIGHEST_HZ / hz.max()), 1)]
    spectrum = np.zeros((*gains.shape[:-1], _TABLE // 2 + 1), np.complex64)
    spectrum[..., 1 : gains.shape[-1] + 1] = gains * np.exp(2j * np.pi * rng.random(gains.shape[-1]))
    places = (np.cumsum(hz, dtype=float) * (_TABLE / RATE_HZ)).astype(int) & (_TABLE - 1)
    return scipy.fft.irfft(spectrum, norm="forward").take(places, -1)


def timbre(rng: Random, tilt: float, spread_db: float, even: float = 1.0) -> np.ndarray:
    numbers = np.arange(1.0, 61)
    return numbers**-tilt * 10 ** (rng.normal(0, spread_db, 60) / 20) * np.where(numbers % 2, 1, even)


def gate(t: np.ndarray, attack_s: float, release_s: float) -> np.ndarray:
    return np.minimum(t / attack_s, t[::-1] / release_s).clip(0, 1)


def colour(rng: Random, tilt_db: float, spread_db: float) -> np.ndarray:
    """The taps of a filter with a tilt in each octave and random bumps."""
    octaves = np.log2(np.fft.rfftfreq(128, 1 / RATE_HZ).clip(250) / 1000)
    bumps_db = np.interp(octaves, np.linspace(-2, 3, 9), rng.normal(0, spread_db, 9))
    taps = np.fft.irfft(10 ** ((tilt_db * octaves + bumps_db) / 20))
    return (np.roll(taps, 32)[:64] * np.hanning(65)[:-1]).astype(np.float32)


def unit(sound: np.ndarray) -> np.ndarray:
    return (sound / (sound.std() + 1e-12)).astype(np.float32)


def mix_in(whole: np.ndarray, part: np.ndarray, start_s: float) -> None:
    room = whole[..., round(start_s * RATE_HZ) :][..., : part.shape[-1]]
    room += part[..., : room.shape[-1]]
