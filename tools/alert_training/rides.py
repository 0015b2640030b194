"""Labelled rides: what a random car's microphones hear after echo cancellation, as the network's features."""

from typing import NamedTuple

import numpy as np
import scipy.signal
import soxr

from amasker_vehicle.engine.alerts.detector import HOLD_S
from amasker_vehicle.engine.alerts.features import HOP, SIZE, Features, chosen_microphones
from amasker_vehicle.hearing.levels import a_weighting, pascals
from amasker_vehicle.simulation.cabin import Cabin, Pose
from amasker_vehicle.simulation.road import RoadNoise

from ..alert_scenes import through
from ..alert_sounds import HORN_S, SIREN_S, smooth
from ..training.layouts import random_layout
from . import lookalikes, warning_sounds
from .music import music
from .tones import RATE_HZ, Random, colour, log_uniform, mix_in, unit, wander

HOPS = 512
SAMPLES = HOPS * HOP
SECONDS = SAMPLES / RATE_HZ
# For each hop and kind: no warning, it does not matter, this one's deadline, after that, and another kind.
QUIET, EITHER, DUE, SOUNDING, MISNAMED = range(5)
DEADLINES_S = {"siren": SIREN_S, "horn": HORN_S, "beeps": SIREN_S}

_A_WEIGHTS = np.abs(a_weighting(np.fft.rfftfreq(HOP, 1 / RATE_HZ))).astype(np.float32) ** 2


class Ride(NamedTuple):
    features: np.ndarray  # (hop, bin, feature), in 255ths
    labels: np.ndarray  # (hop, kind of warning)


def at_dba(heard: np.ndarray, level_dba: float) -> np.ndarray:
    """The level is the microphones' mean while the sound is on, judged from some of its hops."""
    hops = heard[:, : heard.shape[1] // HOP * HOP].reshape(len(heard), -1, HOP)
    hops = hops[:, :: hops.shape[1] // 60 + 1] * np.hanning(HOP).astype(np.float32)
    pa2 = (np.abs(np.fft.rfft(hops)) ** 2 @ _A_WEIGHTS).mean(0) * 2 / (0.375 * HOP**2) + 1e-30
    return heard * np.float32(pascals(level_dba) / np.sqrt(pa2[pa2 > 0.01 * pa2.max()].mean()))


class Car:
    """Paths are (source, microphone, tap)."""

    def __init__(self, rng: Random) -> None:
        cabin = Cabin(random_layout(rng), int(rng.integers(10_000, 2**31)))
        chosen, heads_m = chosen_microphones(len(cabin.microphones_m)), cabin.heads_m
        outward = np.sign(heads_m[:, 1:2] - heads_m[:, 1].mean()) * (0, 0.3, 0)

        def paths_from(places_m: np.ndarray) -> np.ndarray:
            return np.array([cabin.paths_from(tuple(place)).microphones[chosen] for place in places_m])

        seats = rng.choice(cabin.layout.seat_names, 6)
        self.mouths = np.array([cabin.mouth_paths(s, Pose.random(rng)).microphones[chosen] for s in seats])
        self.windows = paths_from(heads_m + outward + rng.uniform(-0.3, 0.6, (len(heads_m), 1)) * (1, 0, 0))
        low_m = heads_m[rng.integers(len(heads_m), size=4)] - (0, 0, 0.3)
        self.fittings = paths_from(low_m + rng.uniform((-0.4, -0.3, -0.4), (0.9, 0.3, 0.1), (4, 3)))
        self.noise = RoadNoise(cabin, rng.uniform(0, 130), cabin.seed).take(SAMPLES).microphones[chosen]

    def mouth(self, rng: Random) -> np.ndarray:
        return rng.choice(self.mouths)

    def not_a_mouth(self, rng: Random) -> np.ndarray:
        """Through the windows, from a loudspeaker or buzzer, or much alike at every microphone."""
        way = rng.random()
        if way < 0.6:
            gains = 10 ** rng.normal(0, rng.uniform(0, 0.4), len(self.windows))
            return np.tensordot(gains, [np.roll(path, rng.integers(80), -1) for path in self.windows], 1)
        if way < 0.85:
            return rng.choice(self.fittings)
        taps = np.arange(self.mouths.shape[2])
        direct = taps == rng.integers(rng.choice([1, 40]), size=(len(self.noise), 1))
        return direct + rng.choice([0, 0.1, 1]) * rng.normal(size=direct.shape) * np.exp(-taps / 130)


def _heard(rng: Random, sound: np.ndarray, paths: np.ndarray, tilt_db: float = 0.0) -> np.ndarray:
    taps = colour(rng, tilt_db + rng.normal(0, 1.5), 2.5)
    return through(sound, scipy.signal.fftconvolve(paths[:, :1200], taps[None], axes=1))


def _speech(rng: Random, speakers: list[np.ndarray], samples: int) -> np.ndarray:
    """Some of it is played faster, for the pitch of raised voices and small children."""
    speech = speakers[rng.integers(len(speakers))]
    pace = rng.uniform(0.8, 1.6) if rng.random() < 0.5 else 1
    piece = speech.take(rng.integers(len(speech)) + np.arange(int(pace * samples) + 99), mode="wrap")
    return soxr.resample(piece.astype(np.float32), pace * RATE_HZ, RATE_HZ, "LQ")[:samples]


def _people(rng: Random, car: Car, speakers: list[np.ndarray], level_dba: float) -> np.ndarray:
    """One to three turns, which may overlap, and what the canceller leaves of their masker."""
    heard, dry = np.zeros_like(car.noise), np.zeros(SAMPLES, np.float32)
    turns = rng.choice([1, 1, 2, 3])
    for turn in range(turns):
        start_s = max(SECONDS * turn / turns + rng.uniform(-3, 2), 0)
        seconds = min(SECONDS / turns + rng.uniform(0, 3), SECONDS - start_s)
        if (kind := rng.random()) < 0.6:
            voice = _speech(rng, speakers, round(seconds * RATE_HZ))
        else:
            voice = lookalikes.singing(rng, seconds) if kind < 0.81 else lookalikes.whistling(rng, seconds)
        paths = (
            car.not_a_mouth(rng)
            if kind < 0.81 and rng.random() < (0.15 if kind < 0.6 else 0.05)
            else car.mouth(rng)
        )
        mix_in(heard, at_dba(_heard(rng, voice, paths), level_dba - rng.uniform(0, 5) * (turn > 0)), start_s)
        mix_in(dry, unit(voice), start_s)
    if rng.random() < 0.65:
        swell = np.sqrt(smooth(dry**2, log_uniform(rng, 0.05, 0.6) * RATE_HZ)).astype(np.float32)
        noise = np.roll(car.noise[rng.permutation(len(heard))], rng.integers(SAMPLES), 1)
        echo = through(rng.standard_normal(SAMPLES, np.float32), car.not_a_mouth(rng))
        echo = at_dba(np.diff(noise, prepend=0), 60) + at_dba(scipy.signal.lfilter([1], [1, -0.8], echo), 58)
        heard += at_dba(echo * swell, level_dba - rng.uniform(17, 30))
    return heard


def _road(rng: Random, car: Car, level_dba: float) -> np.ndarray:
    noise = np.roll(car.noise, rng.integers(SAMPLES), 1)
    noise = at_dba(
        scipy.signal.oaconvolve(noise, colour(rng, rng.normal(0, 2), 2)[None], "same", 1), level_dba
    )
    if rng.random() < 0.25:
        drone = _heard(rng, lookalikes.drone(rng, SECONDS), car.not_a_mouth(rng))
        noise += at_dba(drone, level_dba - rng.uniform(12, 25))
    return noise * (10 ** (log_uniform(rng, 0.1, 4) * wander(rng, SAMPLES, 0.7) / 20)).astype(np.float32)


def _add_warnings(rng: Random, car: Car, heard: np.ndarray, road_dba: float, least_dba: float) -> np.ndarray:
    labels = np.full((HOPS, len(HOLD_S)), QUIET, np.uint8)
    start_s = rng.uniform(1, 4)
    while start_s < SECONDS - 1.5:
        name = rng.choice(list(HOLD_S), p=(0.29, 0.44, 0.27))
        sound, kind = getattr(warning_sounds, name)(rng), list(HOLD_S).index(name)
        first, due, last = (
            int((start_s + s) * RATE_HZ / HOP) for s in (0, DEADLINES_S[name], len(sound) / RATE_HZ)
        )
        level_dba = max(road_dba, least_dba) + (
            rng.uniform(-4, 5) if rng.random() < 0.7 else rng.uniform(5, 40)
        )
        if rng.random() < 0.04 and name == "beeps":
            level_dba = road_dba - rng.uniform(16, 25)  # too faint to matter, like the echo of a cue
        else:
            labels[first : max(last + 12, due)] = EITHER
            labels[first:last, np.arange(len(HOLD_S)) != kind] = MISNAMED
            labels[due:last, kind], labels[due - 1, kind] = SOUNDING, DUE
        paths = car.mouth(rng) if rng.random() < 0.015 else car.not_a_mouth(rng)
        part = _heard(rng, np.pad(sound, (0, SIZE)), paths, rng.uniform(-5, 1))
        mix_in(heard, at_dba(part, level_dba), start_s)
        start_s += max(len(sound) / RATE_HZ, DEADLINES_S[name]) + rng.uniform(0.8, 3)
    return labels


def ride(rng: Random, car: Car, speakers: list[np.ndarray]) -> Ride:
    road_dba = rng.uniform(36, 45) if rng.random() < 0.5 else rng.uniform(45, 74)
    heard, least_dba = _road(rng, car, road_dba), 0.0
    has_music = rng.random() < 0.3
    if has_music:
        start_s, music_dba = (
            max(rng.uniform(-4, 6), 0),
            max(road_dba + rng.uniform(-5, 5), rng.uniform(45, 78)),
        )
        sides = music(rng, SECONDS - start_s)
        if rng.random() < 0.6:
            played = _heard(rng, sides[0], car.not_a_mouth(rng)) + _heard(rng, sides[1], car.not_a_mouth(rng))
        else:
            played = _heard(rng, sides.sum(0), car.mouth(rng) if rng.random() < 0.6 else car.not_a_mouth(rng))
        mix_in(heard, at_dba(played, music_dba), start_s)
        least_dba = music_dba + 2
    if rng.random() < (0.35 if has_music else 0.93):
        voice_dba = rng.uniform(56, 68) if rng.random() < 0.75 else rng.uniform(68, 88)
        heard += _people(rng, car, speakers, voice_dba)
        least_dba = max(least_dba, voice_dba - (25 if len(heard) > 2 else 12))
    if rng.random() < 0.25:
        paths = car.mouth(rng) if rng.random() < 0.4 else car.not_a_mouth(rng)
        heard += at_dba(_heard(rng, lookalikes.clatter(rng, SECONDS), paths), road_dba + rng.uniform(-5, 25))
    labels = np.full((HOPS, len(HOLD_S)), QUIET, np.uint8)
    if rng.random() < (0.35 if has_music else 0.75):
        labels = _add_warnings(rng, car, heard, road_dba, least_dba)

    heard = heard[rng.permutation(len(heard))[: rng.choice([1, 2, 3, 4], p=(0.02, 0.05, 0.05, 0.88))]]
    heard = np.pad(heard * 10 ** rng.normal(0, 0.04, (len(heard), 1)), ((0, 0), (HOP, 0))).astype(np.float32)
    heard[0] *= len(heard) < 4 or rng.random() > 0.03  # a dead microphone
    extractor = Features(len(heard))
    features = np.array([extractor.add(heard, hop * HOP).T * 255 + 0.5 for hop in range(HOPS)])
    return Ride(features.astype(np.uint8), labels)
