"""What the passengers say, sing and whistle, and what the canceller leaves of their masker."""

from typing import NamedTuple

import numpy as np
import scipy.signal
import soxr

from tools.scenes.paths import through, through_moving
from tools.scenes.warning_sounds import smooth

from . import lookalikes, outbursts
from .car import RING_POSES, SAMPLES, SECONDS, Car, at_dba, coloured
from .tones import RATE_HZ, Random, colour, log_uniform, mix_in, unit, wander


class Recordings(NamedTuple):
    speakers: list[np.ndarray]
    outbursts: list[np.ndarray]  # that come from a seat
    noises: list[np.ndarray]  # that do not


def _speech(rng: Random, speakers: list[np.ndarray], samples: int) -> np.ndarray:
    """Some of it is played faster, for the pitch of raised voices and small children."""
    speech = speakers[rng.integers(len(speakers))]
    pace = rng.uniform(0.8, 1.6) if rng.random() < 0.5 else 1
    piece = speech.take(rng.integers(len(speech)) + np.arange(int(pace * samples) + 99), mode="wrap")
    return soxr.resample(piece.astype(np.float32), pace * RATE_HZ, RATE_HZ, "LQ")[:samples]


def _voice(rng: Random, recordings: Recordings, seconds: float, speech_share: float) -> np.ndarray:
    if rng.random() < speech_share:
        return _speech(rng, recordings.speakers, round(seconds * RATE_HZ))
    if recordings.outbursts and rng.random() < 0.15:
        return outbursts.recorded(rng, recordings.outbursts, seconds)
    makers = lookalikes.singing, lookalikes.whistling, outbursts.calls
    return makers[rng.choice(3, p=(0.42, 0.43, 0.15))](rng, seconds)


def long_turns(rng: Random, car: Car, recordings: Recordings, level_dba: float) -> np.ndarray:
    """One to three turns, which may overlap."""
    heard, dry = np.zeros_like(car.noise), np.zeros(SAMPLES, np.float32)
    turns = rng.choice([1, 1, 2, 3])
    for turn in range(turns):
        start_s = max(SECONDS * turn / turns + rng.uniform(-3, 2), 0)
        seconds = min(SECONDS / turns + rng.uniform(0, 3), SECONDS - start_s)
        speech = rng.random() < 0.4
        voice = _voice(rng, recordings, seconds, speech)
        paths = car.not_a_mouth(rng) if speech and rng.random() < 0.12 else car.mouth(rng)
        mix_in(
            heard, at_dba(coloured(rng, voice, paths), level_dba - rng.uniform(0, 5) * (turn > 0)), start_s
        )
        mix_in(dry, unit(voice), start_s)
    return heard + _masker_echo(rng, car, dry, level_dba) if rng.random() < 0.65 else heard


def lively_talk(rng: Random, car: Car, recordings: Recordings, level_dba: float) -> np.ndarray:
    """Turns from new seats and from moving heads, often at once, so that whitening cannot remove them."""
    heard, dry = np.zeros_like(car.noise), np.zeros(SAMPLES, np.float32)
    longest_s, moving, speech_share = rng.choice([5, 14]), rng.choice([0, 0.5, 1]), rng.choice([0, 0.4, 1])
    for start_s in rng.uniform(-2, SECONDS - 2, rng.integers(2, 7)).clip(0):
        seconds = min(longest_s * rng.uniform(0.25, 1), SECONDS - start_s)
        voice = _voice(rng, recordings, seconds, speech_share)
        if rng.random() < moving:
            circles = np.linspace(0, seconds * rng.uniform(-0.5, 0.5), len(voice))
            circles += rng.random() + rng.uniform(0, 0.15) * wander(rng, len(voice), 1.5)
            voice = np.convolve(voice, colour(rng, rng.normal(0, 1.5), 2.5), "same")
            part = through_moving(voice, rng.choice(car.rings)[..., :1200], RING_POSES * circles)
        else:
            part = coloured(rng, voice, car.mouth(rng))
        mix_in(heard, at_dba(part, level_dba - rng.uniform(0, 7)), start_s)
        mix_in(dry, unit(voice), start_s)
    return heard + _masker_echo(rng, car, dry, level_dba - rng.uniform(0, 8)) if rng.random() < 0.5 else heard


def _masker_echo(rng: Random, car: Car, dry: np.ndarray, level_dba: float) -> np.ndarray:
    swell = np.sqrt(smooth(dry**2, log_uniform(rng, 0.05, 0.6) * RATE_HZ)).astype(np.float32)
    noise = np.roll(car.noise[rng.permutation(len(car.noise))], rng.integers(SAMPLES), 1)
    echo = through(rng.standard_normal(SAMPLES, np.float32), car.not_a_mouth(rng))
    echo = at_dba(np.diff(noise, prepend=0), 60) + at_dba(scipy.signal.lfilter([1], [1, -0.8], echo), 58)
    return at_dba(echo * swell, level_dba - rng.uniform(17, 30))
