"""Warnings to learn from. They vary more than the benchmark's, and are drawn by other rules."""

import numpy as np

from .tones import RATE_HZ, Random, gate, log_uniform, mix_in, oscillate, timbre, times_s, unit, wander


def _passing(rng: Random, t: np.ndarray) -> np.ndarray:
    """Doppler's shift, for half of the vehicles."""
    shift = rng.uniform(0.01, 0.06) * (rng.random() < 0.5)
    return 1 - shift * np.tanh((t - rng.uniform(-1, 4)) / rng.uniform(0.5, 2.5))


def _off_walls(rng: Random, sound: np.ndarray) -> np.ndarray:
    heard = sound.copy()
    for _ in range(rng.choice(4, p=(0.55, 0.15, 0.15, 0.15))):
        mix_in(heard, rng.uniform(-0.5, 0.5) * sound, rng.uniform(0.005, 0.15))
    return heard


def _sweep(rng: Random, t: np.ndarray, period_s: float) -> np.ndarray:
    """From 0 to 1 and back: as a sine, in straight lines, or as a capacitor charges."""
    cycle, rising = (t / period_s + rng.random()) % 1, rng.uniform(0.3, 0.7)
    up, down = cycle / rising, (cycle - rising) / (1 - rising)
    if rng.random() < 0.3:
        return 0.5 - 0.5 * np.cos(2 * np.pi * cycle)
    bend = 0.01 if rng.random() < 0.45 else rng.uniform(0.5, 2.5)
    charged = np.expm1(-bend * np.where(cycle < rising, up, down)) / np.expm1(-bend)
    return np.where(cycle < rising, charged, 1 - charged)


def siren(rng: Random) -> np.ndarray:
    t = times_s(rng.uniform(1.3, 3) if rng.random() < 0.85 else rng.uniform(4, 10))
    style = rng.choice(["wail", "yelp", "phaser", "hi-lo"], p=(0.48, 0.3, 0.05, 0.17))
    if style == "hi-lo":
        high = (t / rng.uniform(0.3, 0.85) + rng.integers(2)) % 2 >= 1
        hz = rng.uniform(380, 1000) * np.where(high, rng.uniform(1.12, 1.5), 1)
        gains = timbre(rng, rng.uniform(0.5, 2), 3, rng.choice([1, 0.2]))
    else:
        period_s = log_uniform(rng, *{"wail": (1.5, 7), "yelp": (0.16, 0.7), "phaser": (0.06, 0.14)}[style])
        hz = np.interp(_sweep(rng, t, period_s), (0, 1), (rng.uniform(480, 850), rng.uniform(1200, 1900)))
        gains = timbre(rng, rng.uniform(0.7, 2.5) if rng.random() < 0.8 else 8, 3, rng.uniform(0.05, 1))
    fading = 10 ** (rng.uniform(0, 2.5) * wander(rng, len(t), 3) / 20)
    return _off_walls(rng, oscillate(rng, hz * _passing(rng, t), gains) * fading * gate(t, 0.01, 0.02))


def horn(rng: Random) -> np.ndarray:
    t = times_s(rng.uniform(0.22, 0.8) if rng.random() < 0.85 else rng.uniform(1, 4))
    notes, lowest_hz = rng.choice([1, 2, 3], p=(0.35, 0.6, 0.05)), rng.uniform(290, 520)
    tilt, last = rng.uniform(0, 1.3), rng.integers(5, 9) if rng.random() < 0.25 else 20
    passing, sound = _passing(rng, t), np.zeros_like(t)
    for note in range(notes):
        hz = lowest_hz * (rng.uniform(1.12, 1.33) ** note if notes > 1 else rng.uniform(1, 1.2))
        settling = rng.uniform(-0.04, 0.025) * np.exp(-t / log_uniform(rng, 0.004, 0.035))
        pitch = hz * passing * (1 + settling + log_uniform(rng, 1e-4, 1.2e-3) * wander(rng, len(t), 25))
        ringing = np.exp(-(((hz * np.arange(1, 61) - rng.uniform(1500, 3600)) / 500) ** 2))
        gains = timbre(rng, tilt, rng.uniform(0, 6)) * (1 + rng.uniform(0, 2) ** 2 * ringing)
        voice = unit(oscillate(rng, pitch, gains[:last])) * gate(t, rng.uniform(0.003, 0.035), 0.02)
        mix_in(sound, voice * 10 ** rng.normal(0, 0.12), note * rng.uniform(0, 0.015))
    return _off_walls(rng, sound + log_uniform(rng, 0.003, 0.2) * rng.standard_normal(len(t), np.float32))


def beeps(rng: Random) -> np.ndarray:
    t = times_s(rng.uniform(1.3, 3) if rng.random() < 0.9 else rng.uniform(4, 9))
    style = rng.choice(["slow", "rapid", "long", "chime"], p=(0.27, 0.33, 0.15, 0.25))
    hz = np.full(len(t), log_uniform(rng, 600, 2300) if style == "chime" else rng.uniform(23, 63.5) ** 2)
    if style == "chime":
        period_s = rng.uniform(0.45, 1.3)
        hz *= np.where(t / period_s % 2 < 1, 1, rng.choice([1, 1, 0.8, 0.75, 0.84]))
        envelope = np.exp(-(t % period_s) / rng.uniform(0.18, 0.6))
    elif style == "long":
        t = t[: round(RATE_HZ * (rng.uniform(0.45, 0.7) if rng.random() < 0.6 else 4))]
        hz, envelope = hz[: len(t)], np.ones_like(t)
    else:
        on_s = rng.uniform(0.25, 0.6) if style == "slow" else rng.uniform(0.05, 0.2)
        off_s = rng.uniform(0.2, 0.3 + on_s) if style == "slow" else rng.uniform(0.05, 0.27)
        envelope = (t % (on_s + off_s) < on_s).astype(np.float32)
    hz *= 1 + log_uniform(rng, 1e-5, 4e-4) * wander(rng, len(t), 10)
    gains = timbre(rng, rng.uniform(2 if style == "chime" else 1, 5), 3, rng.uniform(0.05, 1))
    edge = np.hanning(rng.integers(16, 200))
    return oscillate(rng, hz, gains) * np.convolve(envelope, edge / edge.sum())[: len(t)]
