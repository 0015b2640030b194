"""Sounds of people and of cars that are no warnings."""

import numpy as np

from amasker_vehicle.simulation.everyday import through_formants
from tools.scenes.warning_sounds import smooth

from .tones import (
    RATE_HZ,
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


def _tune_hz(
    rng: Random, t: np.ndarray, hz: float, note_s: float, glide_s: float, plain: bool = False
) -> np.ndarray:
    """Nobody holds a pitch as a machine does. A `plain` tune comes as near to that as people can."""
    ends_s = np.cumsum(note_s * rng.uniform(0.4, 1.8, int(3 * t[-1] / note_s) + 2))
    reach = rng.integers(2, 7)
    semitones = rng.integers(-reach, reach + 1, len(ends_s))[np.searchsorted(ends_s, t)]
    semitones = smooth(semitones - semitones[0], glide_s * RATE_HZ) + semitones[0]
    semitones -= (
        rng.uniform(0, 2) * (rng.random() < 0.5 and not plain) * np.exp(-t / rng.uniform(0.02, 0.1))
    )  # a scoop
    vibrato = (
        rng.uniform(0, 0.04)
        * (rng.random() < 0.35 and not plain)
        * np.sin(2 * np.pi * rng.uniform(4.5, 7) * t)
    )
    most, most_per_s = (0.005, 16) if plain else (0.007, 30)
    drift = rng.uniform(0.0025, most) * wander(rng, len(t), log_uniform(rng, 8, most_per_s))
    return hz * 2 ** (semitones / 12) * (1 + drift + 0.003 * wander(rng, len(t), 3) + vibrato)


def _vowel(rng: Random, sound: np.ndarray, humming: bool) -> np.ndarray:
    formants_hz = rng.uniform((280, 850, 2400, 3300), (950, 2500, 3200, 4300))
    nasal_hz = (rng.uniform(240, 320), rng.uniform(900, 1400)) if humming else None
    return unit(through_formants(sound, nasal_hz or formants_hz, RATE_HZ))


def singing(rng: Random, seconds: float) -> np.ndarray:
    """Also humming, held vowels, and with quick notes and long glides, wailing and laughter."""
    plain, humming = rng.random(2) < (0.6, 0.2)  # plain, held notes are the most like a horn
    hz, note_s = rng.uniform(200 if plain else 100, 520), log_uniform(rng, 0.6 if plain else 0.15, 3)
    sound, start_s = np.zeros_like(times_s(seconds)), rng.uniform(0, 2)
    while start_s < seconds:
        t = times_s(log_uniform(rng, 1 if plain else 0.3, 3.5))
        pitch_hz = _tune_hz(rng, t, hz, note_s, log_uniform(rng, 0.015, 0.15), plain)
        source = unit(oscillate(rng, pitch_hz, timbre(rng, rng.uniform(0.6, 1.6), 1)))
        source += log_uniform(rng, 0.0005, 0.05) * rng.standard_normal(len(t), np.float32)
        blend = (0.5 + rng.choice([0, 0 if plain else 2]) * wander(rng, len(t), 2 / note_s)).clip(0, 1)
        voice = blend * _vowel(rng, source, humming) + (1 - blend) * _vowel(rng, source, humming)
        if not plain and rng.random() < 0.5:
            voice *= (2 + 2 * wander(rng, len(t), 9)).clip(0.05, 1)  # consonants
        mix_in(sound, voice * gate(t, rng.uniform(0.01, 0.1), 0.05), start_s)
        start_s += t[-1] + log_uniform(rng, 0.05, 1.5)
    return sound


def whistling(rng: Random, seconds: float) -> np.ndarray:
    hz, gliding = rng.uniform(850, 2300), rng.random() < 0.5
    sound, start_s = np.zeros_like(times_s(seconds)), rng.uniform(0, 3)
    while start_s < seconds:
        t = times_s(rng.uniform(0.4, 3.8))
        note_s, glide_s = rng.uniform(*(((0.4, 0.1), (1.2, 0.6)) if gliding else ((0.15, 0.01), (0.9, 0.06))))
        note = unit(oscillate(rng, _tune_hz(rng, t, hz, note_s, glide_s), timbre(rng, rng.uniform(4, 7), 2)))
        note *= 1 + rng.uniform(0, 0.5) ** 2 * wander(rng, len(t), 12)
        note += log_uniform(rng, 0.0003, 0.1) * rng.standard_normal(len(t), np.float32)
        mix_in(sound, note * gate(t, rng.uniform(0.01, 0.08), 0.04), start_s)
        start_s += t[-1] + log_uniform(rng, 0.1, 2)
    return sound


def clatter(rng: Random, seconds: float) -> np.ndarray:
    """Knocks, clinks, rustling, gusts, and one or two short notes like the service's own cue."""
    sound = np.zeros_like(times_s(seconds))
    for start_s in np.arange(0.5, seconds, 1.6)[rng.random(len(np.arange(0.5, seconds, 1.6))) < 0.6]:
        kind, t = rng.integers(4), times_s(log_uniform(rng, 0.2, 2))
        noise = unit(np.convolve(rng.normal(size=len(t)), colour(rng, rng.uniform(-8, 3), 6), "same"))
        if kind == 0:
            part = 3 * noise * np.exp(-t / log_uniform(rng, 0.003, 0.1))
        elif kind == 1:
            part = noise * gate(t, log_uniform(rng, 0.01, 0.5), 0.1)
        elif kind == 2:
            modes = np.sin(2 * np.pi * rng.uniform(200, 4200, (rng.integers(1, 7), 1)) * t).sum(0)
            part = 2 * modes * np.exp(-t / log_uniform(rng, 0.005, 0.04))
        else:
            t, hz = times_s(rng.uniform(0.08, 0.16)), log_uniform(rng, 700, 3300)
            notes = [np.sin(2 * np.pi * hz * ratio * t) * gate(t, 0.02, 0.02) for ratio in (1, 0.8)]
            part = np.concatenate(notes[: 1 + (rng.random() < 0.8)])
        mix_in(sound, part * 10 ** rng.normal(0, 0.3), start_s + rng.uniform(0, 0.3))
    return sound


def drone(rng: Random, seconds: float) -> np.ndarray:
    """An engine's orders or a motor's whine, which follow the speed."""
    samples = round(seconds * RATE_HZ)
    speed = np.exp(log_uniform(rng, 1e-4, 0.15) * wander(rng, samples, 0.4))
    if rng.random() < 0.5:
        return oscillate(rng, rng.uniform(25, 150) * speed, timbre(rng, rng.uniform(0.7, 2), 7))
    return oscillate(rng, log_uniform(rng, 300, 3500) * speed, timbre(rng, 2, 6))
