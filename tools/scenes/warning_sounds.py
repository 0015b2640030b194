"""Synthetic warnings, and the sounds of people that resemble them."""

from collections.abc import Callable

import numpy as np
import scipy.signal

from amasker_vehicle.simulation.everyday import through_formants

Random = np.random.Generator
Maker = Callable[[Random, np.ndarray], np.ndarray]  # given the time of each sample

HORN_S, SIREN_S = 0.175, 0.975  # to be heard in; the engine needs about 25 ms more to fall quiet


def smooth(values: np.ndarray, samples: float) -> np.ndarray:
    return scipy.signal.lfilter([1 / samples], [1, 1 / samples - 1], values)


def _harmonics(hz: np.ndarray, t: np.ndarray, gain: Callable[[int], np.ndarray | float]) -> np.ndarray:
    phase = 2 * np.pi * np.cumsum(hz) * t[1]
    return np.sum([gain(n) * np.sin(n * phase + n * n) for n in range(1, int(5000 / hz.max()) + 1)], 0)


def _wander(rng: Random, t: np.ndarray, per_s: float) -> np.ndarray:
    """Smooth noise with an RMS of 1."""
    noise = scipy.signal.resample(rng.normal(size=int(per_s * t[-1]) + 4), 40 * (int(per_s * t[-1]) + 4))
    return np.interp(t, np.linspace(0, t[-1], len(noise)), noise)


def _doppler(rng: Random, t: np.ndarray) -> np.ndarray:
    """A vehicle that passes 5 to 15 m away at up to 70 km/h, at some moment in the first 3 s."""
    speed = rng.uniform(5, 20)
    along_m = speed * (t - rng.uniform(0, 3))
    return 1 / (1 + speed / 343 * along_m / np.hypot(along_m, rng.uniform(5, 15)))


def _siren(rng: Random, t: np.ndarray, period_s: float) -> np.ndarray:
    cycle = 2 * np.pi * (t / period_s + rng.random())
    shape = scipy.signal.sawtooth(cycle, rng.uniform(0.4, 0.65)) if rng.random() < 0.6 else np.sin(cycle)
    hz = np.interp(shape, (-1, 1), (rng.uniform(550, 750), rng.uniform(1300, 1650))) * _doppler(rng, t)
    return _harmonics(hz, t, lambda n: n**-1.5 * (1 if n % 2 else 0.3))


def _hi_lo(rng: Random, t: np.ndarray) -> np.ndarray:
    high = (t / rng.uniform(0.45, 0.75) + rng.integers(2)) % 2 >= 1
    hz = rng.uniform(400, 780) * np.where(high, rng.uniform(1.2, 1.34), 1) * _doppler(rng, t)
    return _harmonics(hz, t, lambda n: 1 / n)


def _horn(rng: Random, t: np.ndarray, notes: int, passing: bool = False) -> np.ndarray:
    hz = rng.uniform(330, 440) * (1 - 0.02 * np.exp(-t / 0.012)) * (1 + 0.0004 * _wander(rng, t, 20))
    hz *= _doppler(rng, t) if passing else 1
    tilt, ratios = rng.uniform(0.3, 1), (rng.uniform(1.17, 1.27), 1)[:notes]
    sound = sum(_harmonics(hz * r, t, lambda n: n**-tilt * 10 ** rng.normal(0, 0.2)) for r in ratios)
    return sound * np.minimum(t / 0.015, 1) * (t < rng.uniform(0.3, 1.2))


def _beeps(rng: Random, t: np.ndarray, hz: float, on_s: float, period_s: float) -> np.ndarray:
    gate = smooth((t % period_s < on_s).astype(float), 0.002 / t[1])
    return gate * _harmonics(np.full(len(t), hz), t, lambda n: n**-3.0)


def _chime(rng: Random, t: np.ndarray) -> np.ndarray:
    period_s = rng.uniform(0.5, 1.2)
    hz = rng.uniform(600, 2000) * np.where(t / period_s % 2 < 1, 1, rng.choice([1, 0.8]))
    return np.exp(-(t % period_s) / rng.uniform(0.2, 0.5)) * _harmonics(hz, t, lambda n: n**-2.5)


WARNINGS: dict[str, tuple[float, Maker]] = {
    "wail": (SIREN_S, lambda rng, t: _siren(rng, t, rng.uniform(3, 6))),
    "yelp": (SIREN_S, lambda rng, t: _siren(rng, t, rng.uniform(0.25, 0.4))),
    "hi-lo": (SIREN_S, _hi_lo),
    "two-note horn": (HORN_S, lambda rng, t: _horn(rng, t, 2)),
    "one-note horn": (HORN_S, lambda rng, t: _horn(rng, t, 1)),
    "passing horn": (HORN_S, lambda rng, t: _horn(rng, t, 2, passing=True)),
    "reversing beeper": (
        SIREN_S,
        lambda rng, t: _beeps(rng, t, rng.uniform(800, 3000), *rng.uniform((0.3, 0.7), (0.5, 1.1))),
    ),
    "rapid beeps": (
        SIREN_S,
        lambda rng, t: _beeps(rng, t, rng.uniform(700, 3500), *rng.uniform((0.07, 0.18), (0.13, 0.35))),
    ),
    "chime": (SIREN_S, _chime),
}


def _melody(
    rng: Random, t: np.ndarray, hz: float, note_s: float, glide_s: float, vibrato: float
) -> np.ndarray:
    """A person's pitch: notes joined by glides, never steadier than about 0.4%."""
    ends_s = np.cumsum(rng.uniform(0.5, 1.5, int(2 * t[-1] / note_s) + 2) * note_s)
    semitones = rng.integers(-4, 5, len(ends_s))[np.searchsorted(ends_s, t)]
    drift = 0.004 * _wander(rng, t, 12) + 0.003 * _wander(rng, t, 3) + vibrato * np.sin(2 * np.pi * 5.5 * t)
    return hz * 2 ** (smooth(semitones, glide_s / t[1]) / 12) * (1 + drift)


def _breaths(rng: Random, t: np.ndarray) -> np.ndarray:
    return smooth((t % rng.uniform(2, 4) > 0.4).astype(float), 0.03 / t[1])


def _voice(
    rng: Random, t: np.ndarray, note_s: float, vibrato: float, formants_hz: tuple[float, ...]
) -> np.ndarray:
    hz = _melody(rng, t, rng.uniform(110, 480), note_s, 0.04, vibrato)
    return through_formants(_harmonics(hz, t, lambda n: 1 / n), formants_hz, 1 / t[1]) * _breaths(rng, t)


def _vowel(rng: Random) -> tuple[float, ...]:
    return (rng.uniform(300, 850), rng.uniform(900, 2300), rng.uniform(2500, 3000), 3600)


def _whistle(rng: Random, t: np.ndarray, note_s: float, glide_s: float) -> np.ndarray:
    hz = _melody(rng, t, rng.uniform(900, 2000), note_s, glide_s, 0)
    return _harmonics(hz, t, lambda n: n**-5.0) * _breaths(rng, t)


LOOKALIKES: dict[str, Maker] = {
    "held vowels": lambda rng, t: _voice(rng, t, 2.0, 0, _vowel(rng)),
    "singing": lambda rng, t: _voice(rng, t, 0.5, rng.uniform(0, 0.03), _vowel(rng)),
    "humming": lambda rng, t: _voice(rng, t, 0.7, 0, (280, 1100)),
    "whistled tunes": lambda rng, t: _whistle(rng, t, 0.45, 0.03),
    "whistled glides": lambda rng, t: _whistle(rng, t, 0.9, 0.4),
}


def _chip_tone(hz: np.ndarray, t: np.ndarray, square: bool) -> np.ndarray:
    return _harmonics(hz, t, lambda n: (n % 2) / n ** (1 if square else 2)) * np.minimum(t[::-1] / 0.02, 1)


def phone_game(rng: Random, t: np.ndarray) -> np.ndarray:
    """Coins, jumps, shots and fanfares about once a second, in half of the games over a looped tune."""
    rate_hz, square, key_hz = round(1 / t[1]), bool(rng.random() < 0.7), rng.uniform(440, 1000)
    short, long = t[: rate_hz // 5], t[: rate_hz // 2]
    pitches_hz = (
        key_hz * np.where(short < 0.07, 1.5, 2),
        key_hz * 2 ** (6 * short - 0.7),
        key_hz * 2 ** (1.5 - 10 * short),
        key_hz * np.array([1, 1.25, 1.5, 2, 2])[(10 * long).astype(int)],
    )
    effects, sound = [_chip_tone(hz, t[: len(hz)], square) for hz in pitches_hz], np.zeros(len(t))
    if rng.random() < 0.5:
        semitones = rng.choice([-5, -1, 0, 2, 4, 7, 9], 16)[(t / rng.uniform(0.12, 0.22)).astype(int) % 16]
        sound += 0.4 * _chip_tone(key_hz * 2 ** (semitones / 12), t, square)
    for start in rng.integers(len(t) - len(long), size=round(t[-1])):
        effect = effects[rng.choice(4, p=(0.4, 0.3, 0.2, 0.1))]
        sound[start : start + len(effect)] += effect
    return sound
