"""Loud, pitched sounds from a seat that are no speech: babies, laughter, dogs, and the games on a phone."""

import numpy as np
import soxr

from amasker_vehicle.simulation.everyday import through_formants

from .tones import RATE_HZ, Random, gate, log_uniform, mix_in, oscillate, timbre, times_s, unit, wander

# The ranges of a call's pitch in Hz, of its length and of the gap after it in s, and of the calls in a bout.
_CALLERS = (
    ((300, 650), (0.3, 2.5), (0.08, 0.7), (2, 8)),  # a baby
    ((300, 650), (0.12, 0.6), (0.05, 0.3), (3, 10)),  # one who sobs
    ((170, 600), (0.06, 0.18), (0.06, 0.16), (3, 12)),  # laughter
    ((250, 900), (0.08, 0.3), (0.15, 0.8), (1, 5)),  # barks
    ((450, 1800), (0.15, 1.5), (0.1, 1.0), (1, 4)),  # whines and squeals
)


def _call(rng: Random, hz: float, seconds: float, formants_hz: np.ndarray) -> np.ndarray:
    """It rises and falls, or stays nearly level between a quick rise and a quick fall."""
    t = times_s(seconds)
    arch = np.sin(np.pi * (t / seconds) ** rng.uniform(0.4, 1.3)).clip(0) ** log_uniform(rng, 0.15, 1.5)
    pitch = 1 + log_uniform(rng, 0.04, 0.5) * (arch - 0.7) + rng.normal(0, 0.04) * t / seconds
    pitch += log_uniform(rng, 0.002, 0.015) * wander(rng, len(t), log_uniform(rng, 10, 80))
    source = unit(oscillate(rng, hz * pitch, timbre(rng, rng.uniform(0.3, 1.5), 2)))
    source += log_uniform(rng, 0.003, 0.7) * rng.standard_normal(len(t), np.float32)
    voice = unit(through_formants(source, formants_hz * rng.normal(1, 0.05, 3), RATE_HZ))
    return (voice + rng.choice([0, 0.3]) * source) * gate(t, *rng.uniform(0.03, 0.3, 2) * seconds)


def calls(rng: Random, seconds: float) -> np.ndarray:
    pitches_hz, lengths_s, gaps_s, counts = _CALLERS[rng.choice(5, p=(0.35, 0.15, 0.2, 0.15, 0.15))]
    hz, formants_hz = log_uniform(rng, *pitches_hz), rng.uniform((600, 1400, 3000), (1400, 3200, 5500))
    sound, start_s = np.zeros_like(times_s(seconds)), rng.uniform(0, 0.2 * seconds)
    while start_s < seconds:
        length_s, gap_s, fall = log_uniform(rng, *lengths_s), log_uniform(rng, *gaps_s), rng.uniform(0.96, 1)
        for count in range(rng.integers(*counts)):
            call = _call(
                rng, hz * fall**count * rng.normal(1, 0.03), length_s * rng.uniform(0.7, 1.3), formants_hz
            )
            mix_in(sound, call * 10 ** rng.normal(0, 0.12), start_s)
            if (start_s := start_s + len(call) / RATE_HZ + gap_s * rng.uniform(0.8, 1.2)) > seconds:
                break
        start_s += log_uniform(rng, 0.2, 3)
    return sound


def _chip_timbre(rng: Random) -> np.ndarray:
    """A pulse wave, a triangle, a saw, or something like a bell."""
    numbers, kind = np.arange(1.0, 61), rng.random()
    if kind < 0.5:
        return np.abs(np.sin(np.pi * numbers * rng.choice([0.125, 0.25, 0.5, 0.5]))) / numbers
    return timbre(rng, 2, 0, 0) if kind < 0.65 else timbre(rng, 1 if kind < 0.75 else rng.uniform(2, 6), 2)


def _notes(rng: Random, hz: float, semitones: np.ndarray, lengths_s: np.ndarray) -> np.ndarray:
    ends_s, t = np.cumsum(lengths_s), times_s(lengths_s.sum())
    index = np.searchsorted(ends_s, t).clip(max=len(ends_s) - 1)
    age = 1 - (ends_s[index] - t) / lengths_s[index]
    envelope = np.exp(-age * rng.choice([0, 1, 4])) * (age < rng.choice([0.6, 0.9, 2]))
    sound = unit(oscillate(rng, hz * 2 ** (semitones[index] / 12), _chip_timbre(rng)))
    return sound * envelope * gate(t, 0.002, 0.02)


def _effect(rng: Random) -> np.ndarray:
    """A coin, a fanfare, a jump or a shot, or a crash."""
    kind, hz = rng.random(), log_uniform(rng, 400, 2200)
    if kind < 0.25:
        return _notes(rng, hz, np.array([0, rng.choice([-5, 4, 5, 7, 12])]), rng.uniform(0.04, (0.1, 0.35)))
    if kind < 0.5:
        steps = rng.choice([-1, 1, 1]) * np.cumsum(rng.integers(1, 6, rng.integers(1, 8)))
        return _notes(rng, 0.7 * hz, steps, np.full(len(steps), rng.uniform(0.035, 0.16)))
    t = times_s(log_uniform(rng, 0.07, 0.6))
    if kind < 0.88:
        glide = rng.choice([-1, 1]) * rng.uniform(0.4, 2.2) * ((t / t[-1]) ** rng.uniform(0.5, 1.5) - 0.5)
        return unit(oscillate(rng, 0.8 * hz * 2**glide, _chip_timbre(rng))) * gate(
            t, 0.002, t[-1] * rng.random()
        )
    return rng.standard_normal(len(t), np.float32) * np.exp(-4 * t / t[-1])


def game(rng: Random, seconds: float) -> np.ndarray:
    """A few effects that come again and again at a player's pace, often over a tune."""
    sound, effects = np.zeros_like(times_s(seconds)), [_effect(rng) for _ in range(rng.integers(2, 7))]
    start_s, pace_s = rng.uniform(0, 0.2 * seconds), log_uniform(rng, 0.25, 2)
    if rng.random() < 0.55:
        beat_s, hz = rng.uniform(0.09, 0.25), log_uniform(rng, 330, 1100)
        for octave in range(rng.integers(1, 3)):
            lengths_s = beat_s * rng.choice([1, 1, 1, 2], int(seconds / beat_s) + 1)
            tune = _notes(
                rng, hz / 2**octave, rng.choice([-5, -3, 0, 2, 4, 5, 7, 9, 12], len(lengths_s)), lengths_s
            )
            mix_in(sound, tune * rng.uniform(0.2, 0.8), start_s)
    while start_s < seconds:
        mix_in(sound, effects[rng.integers(len(effects))], start_s)
        start_s += 0.1 + rng.exponential(pace_s)
    return np.diff(sound, prepend=np.float32(0)) if rng.random() < 0.6 else sound


def recorded(rng: Random, clips: list[np.ndarray], seconds: float) -> np.ndarray:
    """A few clips must stand for many, so each is played at another pace, and some backwards."""
    sound, start_s = np.zeros_like(times_s(seconds)), rng.uniform(0, 0.2 * seconds)
    while start_s < seconds:
        clip = clips[rng.integers(len(clips))][:: rng.choice([1, 1, -1])]
        clip = soxr.resample(np.ascontiguousarray(clip), log_uniform(rng, 0.7, 1.35) * RATE_HZ, RATE_HZ, "LQ")
        mix_in(sound, unit(clip) * 10 ** rng.normal(0, 0.12), start_s)
        start_s += len(clip) / RATE_HZ + rng.uniform(0, 1)
    return sound
