"""Everyday sounds that are not speech, synthesised so that the simulator needs no recordings of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy.signal
import soxr

from .sounds import at_level

Kind = Literal["laughter", "crying", "coughing", "indicator"]
Random = np.random.Generator

_RATE_HZ = 16_000  # of the synthesis, so that a seed gives the same sound on any card


def through_formants(sound: np.ndarray, formants_hz: Iterable[float], rate_hz: float) -> np.ndarray:
    """A vocal tract, as a chain of resonators."""
    for hz in formants_hz:
        radius = np.exp(-np.pi * (60 + 0.04 * hz) / rate_hz)
        sound = scipy.signal.lfilter(
            [1], [1, -2 * radius * np.cos(2 * np.pi * hz / rate_hz), radius**2], sound
        )
    return sound


def _phase(seconds: float) -> np.ndarray:
    """From 0 to 1 over that time."""
    return np.linspace(0, 1, round(seconds * _RATE_HZ))


def _silence(seconds: float) -> np.ndarray:
    return np.zeros(round(seconds * _RATE_HZ))


def _voiced(
    rng: Random, pitch_hz: np.ndarray, breath: np.ndarray | float, formants_hz: np.ndarray
) -> np.ndarray:
    """With an RMS of 1. `breath` is the share of noise in the source."""
    knots = np.arange(0, len(pitch_hz), _RATE_HZ // 100)
    jitter = np.interp(np.arange(len(pitch_hz)), knots, rng.normal(1, 0.01, len(knots)))
    angle = 2 * np.pi * np.cumsum(pitch_hz * jitter) / _RATE_HZ
    numbers = np.arange(1, 0.45 * _RATE_HZ / pitch_hz.max())[:, None]
    buzz = (np.sin(numbers * angle) / numbers**0.7).sum(0)
    sound = through_formants(
        (1 - breath) * buzz + breath * rng.standard_normal(len(buzz)), formants_hz, _RATE_HZ
    )
    radiated = np.diff(sound, prepend=0)
    return radiated / radiated.std()


def _laughter(rng: Random) -> Iterable[np.ndarray]:
    """Bouts of about five breathy calls a second, which fall in pitch and fade, and a breath after each."""
    pitch_hz, formants_hz = (
        rng.uniform(180, 450),
        rng.uniform((600, 1100, 2400, 3400), (900, 1600, 2900, 4000)),
    )
    while True:
        period_s = rng.uniform(0.18, 0.24)
        for call in range(rng.integers(4, 10)):
            phase = _phase(period_s * rng.uniform(0.45, 0.6))
            call_hz = pitch_hz * 0.96**call * (1 + 0.15 * np.sin(np.pi * phase))
            breath = np.interp(phase, (0, 0.35, 1), (1, 0.15, 0.4))
            yield _voiced(rng, call_hz, breath, formants_hz) * np.sin(np.pi * phase) * 0.9**call
            yield _silence(period_s - len(phase) / _RATE_HZ)
        phase = _phase(rng.uniform(0.3, 0.6))
        yield 0.1 * _voiced(rng, np.full(len(phase), pitch_hz), 1, formants_hz) * np.sin(np.pi * phase)


def _crying(rng: Random) -> Iterable[np.ndarray]:
    """A baby's wails of about a second, which rise and fall, with a gasp between them."""
    pitch_hz, formants_hz = rng.uniform(380, 520), rng.uniform((1000, 2600, 4600), (1400, 3400, 5600))
    while True:
        phase = _phase(rng.uniform(0.6, 1.6))
        arch = np.sin(np.pi * phase ** rng.uniform(0.5, 1))
        quaver = 0.02 * np.sin(2 * np.pi * rng.uniform(6, 10) * np.arange(len(phase)) / _RATE_HZ)
        wail_hz = pitch_hz * (0.8 + rng.uniform(0.2, 0.4) * arch + quaver)
        yield _voiced(rng, wail_hz, rng.uniform(0.05, 0.35), formants_hz) * np.sqrt(arch.clip(0))
        yield _silence(rng.uniform(0.05, 0.15))
        phase = _phase(rng.uniform(0.1, 0.2))
        yield (
            0.2 * _voiced(rng, np.full(len(phase), 1.5 * pitch_hz), 0.8, formants_hz) * np.sin(np.pi * phase)
        )
        yield _silence(rng.uniform(0.1, 0.5))


def _coughing(rng: Random) -> Iterable[np.ndarray]:
    """Two or three bursts of noise that end in voice, and a rest."""
    pitch_hz, formants_hz = (
        rng.uniform(130, 280),
        rng.uniform((450, 1300, 2400, 3500), (700, 1800, 2900, 4200)),
    )
    while True:
        for _ in range(rng.integers(2, 4)):
            phase = _phase(rng.uniform(0.2, 0.35))
            burst = _voiced(rng, pitch_hz * (1.2 - 0.4 * phase), 1 - 0.7 * phase**2, formants_hz)
            yield burst * np.interp(phase, (0, 0.03, 0.25, 0.8, 1), (0, 1, 0.3, 0.25, 0))
            yield _silence(rng.uniform(0.05, 0.15))
        yield _silence(rng.uniform(1, 2.5))


def _indicator(rng: Random) -> Iterable[np.ndarray]:
    """A relay's tick and tock, for 90 flashes a minute."""
    time_s, tick_hz = np.arange(_RATE_HZ // 3) / _RATE_HZ, rng.uniform(1500, 3000)
    while True:
        for hz in (tick_hz, 0.7 * tick_hz):
            yield (np.sin(2 * np.pi * hz * time_s) + 0.5 * rng.standard_normal(len(time_s))) * np.exp(
                -time_s / 0.004
            )


@dataclass(frozen=True)
class Everyday:
    pieces: Callable[[Random], Iterable[np.ndarray]]  # endless
    usual_dba: float  # the mean at 1 m
    from_a_mouth: bool = True


SOUNDS: dict[Kind, Everyday] = {
    "laughter": Everyday(_laughter, 66.0),
    "crying": Everyday(_crying, 76.0),
    "coughing": Everyday(_coughing, 66.0),
    "indicator": Everyday(_indicator, 48.0, from_a_mouth=False),
}


def everyday_sound(
    kind: Kind, seconds: float, rate_hz: int, rng: Random, dba: float | None = None
) -> np.ndarray:
    """Pascals at 1 m."""
    pieces, missing = [], round(seconds * _RATE_HZ)
    for piece in SOUNDS[kind].pieces(rng):
        pieces.append(piece[:missing].astype(np.float32))
        if (missing := missing - len(piece)) <= 0:
            break
    return at_level(
        soxr.resample(np.concatenate(pieces), _RATE_HZ, rate_hz), rate_hz, dba or SOUNDS[kind].usual_dba
    )
