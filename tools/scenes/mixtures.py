"""Random rides in the project's simulated car, with each talker's sound kept apart."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage, signal

from amasker_vehicle.hearing.levels import dba, pascals
from amasker_vehicle.layout.model import Layout
from amasker_vehicle.simulation.cabin import Cabin, Pose
from amasker_vehicle.simulation.road import RoadNoise

from .corpus import RATE_HZ
from .layouts import as_measured, random_layout

SCENE_S = 12
SAMPLES = SCENE_S * RATE_HZ


@dataclass(frozen=True)
class Scene:
    layout: Layout
    speakers: np.ndarray  # seat: who sits there
    speech: np.ndarray  # seat, microphone, sample
    mixture: np.ndarray  # microphone, sample


def heard(sound: np.ndarray, paths: np.ndarray) -> np.ndarray:
    return signal.oaconvolve(sound[None].astype(np.float32), paths.astype(np.float32), axes=1)[
        :, : len(sound)
    ]


def at_level(sound: np.ndarray, level_dba: float) -> np.ndarray:
    sound = sound.astype(np.float32)
    return sound * np.float32(10 ** ((level_dba - dba(sound, RATE_HZ)) / 20))


def excerpt(sound: np.ndarray, samples: int, rng: np.random.Generator) -> np.ndarray:
    return sound.take(rng.integers(len(sound)) + np.arange(samples), mode="wrap").astype(np.float32)


def random_scene(speakers: list[np.ndarray], sounds: list[np.ndarray], rng: np.random.Generator) -> Scene:
    layout = random_layout(rng)
    cabin = Cabin(layout, int(rng.integers(10**6, 2**31)))  # small seeds are left for measuring
    speed_kph = 0.0 if rng.random() < 0.3 else rng.triangular(20, 50, 140)
    effort_dba = 58 + speed_kph / 20 + rng.uniform(-5, 5) + 15 * (rng.random() < 0.1)
    who = rng.choice(len(speakers), len(layout.seats), replace=False)
    speech = np.zeros((len(layout.seats), len(layout.microphones), SAMPLES), np.float32)
    dry = np.zeros(SAMPLES, np.float32)
    ring = _ring(rng)
    for seat, turns in _turns(len(layout.seats), rng).items():
        level_dba = effort_dba + rng.uniform(-5, 4)
        poses = [
            ring * cabin.mouth_paths(layout.seat_names[seat], Pose.random(rng)).microphones for _ in "ab"
        ]
        for turn in turns:
            words = excerpt(speakers[who[seat]], 4 * SAMPLES // 8, rng)
            words = at_level(words, level_dba + rng.uniform(-3, 3))[: turn.stop - turn.start]
            words *= signal.windows.tukey(len(words), 0.004)
            dry[turn] += words
            poses.reverse()
            turned = np.linspace(-2, 2, len(words)).clip(0, 1) * (rng.random() < 0.3)
            for weight, paths in zip((1 - turned, turned), poses, strict=True):
                if weight.any():
                    sound = heard(np.r_[words * weight, np.zeros(paths.shape[1])], paths)[
                        :, : SAMPLES - turn.start
                    ]
                    speech[seat, :, turn.start : turn.start + sound.shape[1]] += sound
    rest = _road(cabin, speed_kph, rng) + _disturbances(cabin, dry, sounds, effort_dba, rng)
    gains = 10 ** (rng.normal(0, rng.uniform(0, 1.5), (len(rest), 1)) / 20).astype(np.float32)
    return Scene(
        as_measured(layout, rng.uniform(0, 0.04), rng), who, speech * gains, (speech.sum(0) + rest) * gains
    )


def _ring(rng: np.random.Generator) -> np.ndarray:
    """An envelope for impulse responses that makes the trim harder or softer than the simulator's."""
    time_s = np.arange(RATE_HZ // 10) / RATE_HZ
    return np.exp(rng.uniform(-30, 50) * time_s.clip(0, 0.06))


def _turns(seats: int, rng: np.random.Generator) -> dict[int, list[slice]]:
    """One to four conversations at once. A seat that none of them draws stays silent."""
    turns: dict[int, list[slice]] = {}
    conversations = min(rng.choice([1, 2, 3, 4], p=[0.36, 0.4, 0.06, 0.18]), seats)
    for group in np.array_split(rng.permutation(seats), conversations):
        talkers = group[: rng.integers(1, len(group) + 1)]
        now_s, count = rng.exponential(0.8) * (rng.random() < 0.8), 0
        while now_s < SCENE_S - 0.5:
            end_s = min(now_s + rng.uniform(1, 6), SCENE_S)
            turn = slice(int(now_s * RATE_HZ), int(end_s * RATE_HZ))
            turns.setdefault(talkers[count % len(talkers)], []).append(turn)
            pause_s = rng.exponential(0.8 / conversations) - 0.4 * (len(talkers) > 1)
            now_s, count = end_s + pause_s, count + 1
    return turns


def _road(cabin: Cabin, speed_kph: float, rng: np.random.Generator) -> np.ndarray:
    """Road noise of a random colour that swells and fades, and the microphones' own hiss."""
    road = RoadNoise(cabin, speed_kph, int(rng.integers(2**31)))
    road.window_open = rng.random() * (rng.random() < 0.1)
    loop = fft.rfft(road.take(SAMPLES // 2).microphones)
    octaves = np.log2(np.linspace(0, RATE_HZ / 2, loop.shape[1]).clip(30) / 30)
    colour_db = np.interp(octaves, np.arange(9), rng.normal(0, 3, 9) + np.linspace(-2, 6, 9) * rng.random())
    noise = np.tile(fft.irfft(loop * (10 ** (colour_db / 20)).astype(np.float32)), 2)
    swell_db = np.interp(np.arange(SAMPLES), np.linspace(0, SAMPLES, 12), rng.normal(0, 2 * rng.random(), 12))
    hiss = np.float32(pascals(rng.uniform(20, 36))) * rng.standard_normal(noise.shape, np.float32)
    return noise * (10 ** (swell_db / 20)).astype(np.float32) + hiss


def _disturbances(
    cabin: Cabin, dry: np.ndarray, sounds: list[np.ndarray], effort_dba: float, rng: np.random.Generator
) -> np.ndarray:
    """What the echo canceller leaves of maskers and relays, and music and knocks that it never knew."""
    sources = []
    for _ in range(rng.choice(3, p=[0.45, 0.3, 0.25])):
        sources.append((_masker(dry, rng), rng.uniform(-30, -5)))
    if rng.random() < 0.25:
        sources.append((np.roll(dry, rng.integers(150, 250)), rng.uniform(-35, -18)))
    if sounds and rng.random() < 0.2:
        sources.append((excerpt(sounds[rng.integers(len(sounds))], SAMPLES, rng), rng.uniform(-20, -2)))
    if rng.random() < 0.2:
        knocks = signal.lfilter([1], [1, -1 + 1 / rng.uniform(100, 1000)], rng.random(SAMPLES) < 1 / RATE_HZ)
        thuds = signal.lfilter([1], [1, -rng.uniform(0.5, 0.99)], knocks * rng.normal(size=SAMPLES))
        sources.append((thuds, rng.uniform(-20, -3)))
    total = np.zeros((len(cabin.microphones_m), SAMPLES), np.float32)
    for sound, relative_db in sources:
        place_m = rng.choice(cabin.loudspeakers_m) + rng.random() * np.array([0.5, 0, -0.5])
        paths = cabin.paths_from(tuple(place_m)).microphones
        if rng.random() < 0.5:  # an error of the canceller's differs from one microphone to the next
            paths = paths * rng.normal(size=paths.shape)
        total += heard(at_level(sound, effort_dba + relative_db), paths)
    return total


def _masker(dry: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noise of a speech-like colour under a held envelope of the speech."""
    envelope = ndimage.uniform_filter1d(np.abs(dry), 400)
    envelope = ndimage.maximum_filter1d(envelope, int(rng.uniform(0.05, 2) * RATE_HZ))
    band = signal.butter(1, [rng.uniform(150, 600), rng.uniform(700, 5000)], "band", fs=RATE_HZ)
    return signal.lfilter(*band, rng.normal(size=SAMPLES)) * np.roll(envelope, 400)
