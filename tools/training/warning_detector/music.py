"""Random music: melodies, arpeggios and chords in one key, with drums and a voice."""

from dataclasses import dataclass

import numpy as np
import scipy.signal

from .lookalikes import singing
from .tones import (
    Random,
    colour,
    gate,
    log_uniform,
    mix_in,
    oscillate,
    timbre,
    times_s,
    unit,
    wander,
)

_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])


@dataclass(frozen=True)
class Instrument:
    gains: np.ndarray
    attack_s: float
    decay_s: float  # infinite when it is bowed or blown
    players: int  # or the strings of one course
    jitter: float
    vibrato: float

    @classmethod
    def random(cls, rng: Random, alone: bool) -> "Instrument":
        gains, players = timbre(rng, rng.uniform(0.4, 1.6 if alone else 2.4), 4), rng.choice([1, 1, 2, 3])
        if rng.random() < 0.6:
            return cls(gains, rng.uniform(0.001, 0.01), log_uniform(rng, 0.12, 1.5), players, 1e-4, 0)
        # A lone, unwavering reed is a horn in all but name.
        jitter = log_uniform(rng, 2e-3 if alone else 3e-4, 5e-3)
        return cls(gains, rng.uniform(0.02, 0.15), np.inf, players, jitter, rng.choice([0, 0.005, 0.015]))

    def play(self, rng: Random, hz: float, seconds: float) -> np.ndarray:
        t = times_s(seconds)
        gains = self.gains * 10 ** rng.normal(0, 0.15, len(self.gains))
        dull = gains * np.exp(-np.arange(len(gains)) * hz / 1200)
        sound, bright = np.zeros_like(t), np.exp(-2 * t / self.decay_s)
        for _ in range(self.players):
            pitch = np.full(len(t), 1 + rng.normal(0, 0.0015 + self.jitter))
            if np.isinf(self.decay_s):
                pitch += self.vibrato * np.sin(2 * np.pi * rng.uniform(5, 7) * t + rng.uniform(0, 7))
                pitch += self.jitter * wander(rng, len(t), 15)
            first, last = oscillate(rng, hz * pitch, np.array([gains, dull]))
            sound += last + bright * (first - last)
        return sound * np.sqrt(bright) * gate(t, self.attack_s, 0.04) * 10 ** rng.normal(0, 0.15)


def _part(
    rng: Random, seconds: float, beat_s: float, key_hz: float, roots: np.ndarray, alone: bool
) -> np.ndarray:
    instrument, sound = Instrument.random(rng, alone), np.zeros_like(times_s(seconds))
    role = rng.choice(["melody", "arpeggio", "chords", "bass"], p=(0.35, 0.25, 0.25, 0.15))
    octave = {"melody": rng.integers(1, 4), "bass": -1}.get(role, rng.integers(0, 3))
    ringing, rests, degree, start_s = rng.uniform(0.8, 2.5), rng.uniform(0, 0.25), 0, 0.0
    lengths = (1, 1, 2, 4) if role in ("chords", "bass") else (0.5, 0.5, 0.5, 1, 1, 2, 3)
    while start_s < seconds:
        length_s, root = beat_s * rng.choice(lengths), roots[int(start_s / beat_s / 4) % len(roots)]
        degree = int(np.clip(degree + rng.integers(-2, 3), -3, 7))
        degrees = {
            "melody": [degree],
            "arpeggio": [root + rng.choice([0, 2, 4, 7])],
            "chords": root + np.array([0, 2, 4, 7, 9])[: rng.integers(2, 6)],
            "bass": [root],
        }[role]
        for string, note in enumerate(degrees if rng.random() > rests else []):
            hz = key_hz * 2 ** (octave + note // 7 + _SCALE[note % 7] / 12)
            held_s = min(length_s * (1 if np.isinf(instrument.decay_s) else ringing), 2.5)
            mix_in(sound, instrument.play(rng, hz, held_s), start_s + string * rng.uniform(0, 0.012))
        start_s += length_s
    return sound


def _drums(rng: Random, seconds: float, beat_s: float) -> np.ndarray:
    sound, t = np.zeros_like(times_s(seconds)), times_s(0.3)
    for _ in range(rng.integers(1, 4)):
        noise = np.convolve(rng.normal(size=len(t)), colour(rng, rng.uniform(-6, 6), 5), "same")
        hit = unit(noise) * np.exp(-t / log_uniform(rng, 0.01, 0.1))
        for start_s in np.arange(rng.integers(2) * beat_s, seconds, beat_s * rng.choice([0.5, 1, 2])):
            mix_in(sound, hit * rng.uniform(0.5, 1), start_s)
    return sound


def music(rng: Random, seconds: float) -> np.ndarray:
    """(left or right, sample)"""
    beat_s, key_hz, roots = rng.uniform(0.3, 0.9), log_uniform(rng, 80, 160), rng.integers(0, 6, 4)
    count = rng.choice([1, 2, 3, 4], p=(0.25, 0.3, 0.3, 0.15))
    parts = [_part(rng, seconds, beat_s, key_hz, roots, count == 1) for _ in range(count)]
    parts += [_drums(rng, seconds, beat_s)] if rng.random() < 0.4 else []
    parts += [singing(rng, seconds)] if rng.random() < 0.4 else []
    pans = rng.uniform(0.15, 0.85, len(parts))
    gains = np.array([pans, 1 - pans]) * 10 ** rng.normal(0, 0.22, len(parts))
    sound = gains.astype(np.float32) @ np.array([unit(part) for part in parts])
    if rng.random() < 0.6:
        t = times_s(rng.uniform(0.3, 1.5))
        hall = rng.standard_normal((2, len(t)), np.float32) * np.exp(-6 * t / t[-1])
        hall *= log_uniform(rng, 0.15, 1.5) / np.linalg.norm(hall[0])
        sound += scipy.signal.fftconvolve(sound, hall, axes=1)[:, : sound.shape[1]]
    return sound
