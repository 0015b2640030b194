"""Labelled rides: what a random car's microphones hear after echo cancellation, as the network's features."""

import numpy as np
import scipy.signal

from amasker_vehicle.engine.monitor.warnings.analysis import BINS, FEATURES
from amasker_vehicle.engine.monitor.warnings.evidence import HOLD_S
from amasker_vehicle.engine.monitor.warnings.features import SIZE, STRIDE, Features, extract
from amasker_vehicle.engine.monitor.warnings.place import PLACE_FEATURES
from amasker_vehicle.jit import bind
from tools.scenes.warning_sounds import HORN_S, SIREN_S

from . import lookalikes, outbursts, warning_sounds
from .car import HOPS, SAMPLES, SECONDS, Car, at_dba, coloured
from .music import music
from .people import Recordings, lively_talk, long_turns
from .tones import RATE_HZ, Random, colour, log_uniform, mix_in, wander

LIVELY_SHARE, GAME_SHARE = 0.45, 0.18  # of the rides
# For each hop and kind: no warning, it does not matter, this one's deadline, after that, and another kind.
QUIET, EITHER, DUE, SOUNDING, MISNAMED = range(5)
DEADLINES_S = {"siren": SIREN_S, "horn": HORN_S, "beeps": SIREN_S}
# A ride is so many of these. Features are in 255ths.
HOP = np.dtype(
    [("by_bin", "u1", (BINS, FEATURES)), ("place", "u1", PLACE_FEATURES), ("labels", "u1", len(HOLD_S))]
)


def _road(rng: Random, car: Car, level_dba: float) -> np.ndarray:
    noise = np.roll(car.noise, rng.integers(SAMPLES), 1)
    noise = at_dba(
        scipy.signal.oaconvolve(noise, colour(rng, rng.normal(0, 2), 2)[None], "same", 1), level_dba
    )
    if rng.random() < 0.25:
        drone = coloured(rng, lookalikes.drone(rng, SECONDS), car.not_a_mouth(rng))
        noise += at_dba(drone, level_dba - rng.uniform(12, 25))
    return noise * (10 ** (log_uniform(rng, 0.1, 4) * wander(rng, SAMPLES, 0.7) / 20)).astype(np.float32)


def _add_warnings(rng: Random, car: Car, heard: np.ndarray, road_dba: float, least_dba: float) -> np.ndarray:
    labels = np.full((HOPS, len(HOLD_S)), QUIET, np.uint8)
    start_s = rng.uniform(1, 4)
    while start_s < SECONDS - 1.5:
        name = rng.choice(list(HOLD_S), p=(0.29, 0.44, 0.27))
        sound, kind = getattr(warning_sounds, name)(rng), list(HOLD_S).index(name)
        first, due, last = (
            int((start_s + s) * RATE_HZ / STRIDE) for s in (0, DEADLINES_S[name], len(sound) / RATE_HZ)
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
        paths = car.not_a_mouth(rng) if name == "beeps" else car.outside(rng)
        part = coloured(rng, np.pad(sound, (0, SIZE)), paths, rng.uniform(-5, 1))
        mix_in(heard, at_dba(part, level_dba), start_s)
        start_s += max(len(sound) / RATE_HZ, DEADLINES_S[name]) + rng.uniform(0.8, 3)
    return labels


def ride(rng: Random, car: Car, recordings: Recordings) -> tuple[np.ndarray, np.ndarray]:
    """The (microphone, sample) sound, and its (hop, kind) labels."""
    lively = rng.random() < LIVELY_SHARE
    road_dba = rng.uniform(36, 45) if rng.random() < (0.7 if lively else 0.5) else rng.uniform(45, 74)
    heard, least_dba = _road(rng, car, road_dba), 0.0
    has_music, has_game = not lively and rng.random() < 0.25, rng.random() < GAME_SHARE
    if has_music:
        start_s, music_dba = (
            max(rng.uniform(-4, 6), 0),
            max(road_dba + rng.uniform(-5, 5), rng.uniform(45, 78)),
        )
        sides = music(rng, SECONDS - start_s)
        if rng.random() < 0.6:
            played = coloured(rng, sides[0], car.not_a_mouth(rng)) + coloured(
                rng, sides[1], car.not_a_mouth(rng)
            )
        else:
            played = coloured(
                rng, sides.sum(0), car.mouth(rng) if rng.random() < 0.6 else car.not_a_mouth(rng)
            )
        mix_in(heard, at_dba(played, music_dba), start_s)
        least_dba = music_dba + 2
    if has_game:
        game_dba = max(road_dba + rng.uniform(-8, 5), rng.uniform(42, 72))
        heard += at_dba(coloured(rng, outbursts.game(rng, SECONDS), rng.choice(car.phones)), game_dba)
        least_dba = max(least_dba, game_dba - 5)
    if lively or rng.random() < (0.35 if has_music or has_game else 0.93):
        voice_dba = rng.uniform(56, 68) if rng.random() < 0.65 else rng.uniform(68, 88)
        heard += (lively_talk if lively else long_turns)(rng, car, recordings, voice_dba)
        least_dba = max(least_dba, voice_dba - (25 if len(heard) > 2 and not lively else 12))
    if rng.random() < 0.25:
        paths = car.mouth(rng) if rng.random() < 0.4 else car.not_a_mouth(rng)
        if recordings.noises and rng.random() < 0.4:
            noise, noise_dba = (
                outbursts.recorded(rng, recordings.noises, SECONDS),
                road_dba + rng.uniform(-8, 12),
            )
            least_dba = max(least_dba, noise_dba)
        else:
            noise, noise_dba = lookalikes.clatter(rng, SECONDS), road_dba + rng.uniform(-5, 25)
        heard += at_dba(coloured(rng, noise, paths), noise_dba)
    labels = np.full((HOPS, len(HOLD_S)), QUIET, np.uint8)
    if rng.random() < (0.4 if has_music or has_game or lively else 0.85):
        labels = _add_warnings(rng, car, heard, road_dba, least_dba)

    heard = heard[rng.permutation(len(heard))[: rng.choice([1, 2, 3, 4], p=(0.02, 0.05, 0.05, 0.88))]]
    heard = np.pad(heard * 10 ** rng.normal(0, 0.04, (len(heard), 1)), ((0, 0), (STRIDE, 0))).astype(
        np.float32
    )
    heard[0] *= len(heard) < 4 or rng.random() > 0.03  # a dead microphone
    return heard, labels


def as_hops(heard: np.ndarray, labels: np.ndarray) -> np.ndarray:
    features, hops = Features.of(len(heard)), np.zeros(HOPS, HOP)
    extract_at, by_bin, place = bind(extract, features, heard), hops["by_bin"], hops["place"]
    for hop in range(HOPS):
        extract_at(hop * STRIDE, hop + 1, False)
        by_bin[hop], place[hop] = (255 * features.by_bin + 0.5).T, 255 * features.place + 0.5
    hops["labels"] = labels
    return hops
