"""Random rides for the talker network: more silence, weather, echo and other sounds than speech."""

from dataclasses import dataclass

import numpy as np
import soxr
from scipy import fft, ndimage, signal

from amasker_vehicle.hearing.propagation import SOUND_SPEED_M_PER_S
from amasker_vehicle.layout.model import Layout
from amasker_vehicle.simulation.cabin import Cabin
from amasker_vehicle.simulation.everyday import everyday_sound
from amasker_vehicle.simulation.movement import talking_pose
from amasker_vehicle.simulation.pose import Pose
from amasker_vehicle.simulation.random_cars import random_cabin
from amasker_vehicle.simulation.road import RoadNoise
from amasker_vehicle.simulation.weather import Weather
from tools.scenes.corpus import RATE_HZ
from tools.scenes.mixtures import SAMPLES, SCENE_S, as_measured, at_level, excerpt
from tools.scenes.paths import through
from tools.scenes.warning_sounds import WARNINGS

Random = np.random.Generator
Sounds = list[np.ndarray]
_TIMES_S = np.arange(SAMPLES, dtype=np.float32) / RATE_HZ


@dataclass(frozen=True)
class Scene:
    layout: Layout
    dry: np.ndarray  # seat, sample: scaled so that a turn's mean power is 1
    laughing: np.ndarray  # seat, sample: it may count as speech or not
    speech: np.ndarray  # seat, microphone, sample
    rest: np.ndarray  # microphone, sample: the echo among it
    echo: np.ndarray  # microphone, sample: a sound as loud as what the canceller leaves


def random_scene(speakers: Sounds, cries: Sounds, noises: Sounds, rng: Random) -> Scene:
    """`cries` come from a seat, and `noises` from anywhere."""
    cabin = random_cabin(rng, RATE_HZ)
    layout, seats = cabin.layout, len(cabin.heads_m)
    speed_kph = 0.0 if rng.random() < 0.25 else rng.triangular(20, 50, 140)
    effort_dba = 58 + speed_kph / 20 + rng.choice([0, -11, 12, 24], p=[0.74, 0.12, 0.1, 0.04])
    dry, laughing = np.zeros((2, seats, SAMPLES), np.float32)
    speech = np.zeros((seats, len(layout.microphones), SAMPLES), np.float32)
    for seat, turns in _turns(seats, rng).items():
        voice, level_dba = speakers[rng.integers(len(speakers))], effort_dba + rng.uniform(-5, 5)
        paths = [_mouth_paths(cabin, seat, rng) for _ in "ab"]
        for turn in turns:
            words = _recoloured(voice, turn.stop - turn.start, 0.2, rng)
            words *= signal.windows.tukey(len(words), 0.004)
            dry[seat, turn] = words / (words.std() + 1e-9)
            words = at_level(words, level_dba + rng.uniform(-4, 4))
            moved = (_TIMES_S[: len(words)] - rng.uniform(0.5, 8)) / 0.3
            paths.reverse()
            for path, share in zip(paths, (1 - moved.clip(0, 1), moved.clip(0, 1)), strict=True):
                if share.any():
                    _add(speech[seat], through(np.pad(words * share, (0, path.shape[1])), path), turn.start)
    rest = _road(cabin, speed_kph, noises, rng)
    for _ in range(rng.choice(3, p=[0.4, 0.35, 0.25])):
        _add_outburst(rest, laughing, cabin, cries, noises, rng)
    if rng.random() < 0.12:
        rest += _from_anywhere(at_level(_warning(rng), rng.uniform(50, 80)), cabin, rng)
    echo, like_echo = _echo(cabin, dry.sum(0), speakers, noises, effort_dba, rng)
    gains = 10 ** (rng.normal(0, rng.uniform(0, 1.5), (len(rest), 1)) / 20).astype(np.float32)
    surveyed = as_measured(layout, 0.015, rng)
    return Scene(surveyed, dry, laughing > 0, speech * gains, (rest + echo) * gains, like_echo)


def _add(total: np.ndarray, sound: np.ndarray, start: int) -> None:
    total[:, start : start + sound.shape[1]] += sound[:, : SAMPLES - start]


def _recoloured(sound: np.ndarray, samples: int, pitch_spread: float, rng: Random) -> np.ndarray:
    """An excerpt at another pace and pitch, with another colour."""
    pace = np.exp(rng.triangular(-pitch_spread, 0, 1.3 * pitch_spread))
    paced = soxr.resample(excerpt(sound, int(samples * pace) + 9, rng), pace * RATE_HZ, RATE_HZ)
    return _coloured(paced[:samples], 3, rng)


def _coloured(sound: np.ndarray, spread_db: float, rng: Random) -> np.ndarray:
    points = fft.next_fast_len(sound.shape[-1], real=True)
    octaves = np.log2(fft.rfftfreq(points, 1 / RATE_HZ).clip(30) / 30)
    colour_db = rng.normal(0, spread_db, 9) + rng.normal(0, spread_db / 3) * np.arange(-5, 4)
    gains = (10 ** (np.interp(octaves, np.arange(9), colour_db) / 20)).astype(np.float32)
    return fft.irfft(fft.rfft(sound, points) * gains, points)[..., : sound.shape[-1]]


def _mouth_paths(cabin: Cabin, seat: int, rng: Random) -> np.ndarray:
    sitter = cabin.layout.seats[seat]
    pose = talking_pose(cabin.layout, sitter.model_copy(update={"driver": rng.random() < 0.25}), rng)
    forward_m, left_m, up_m = pose.lean_m
    pose = Pose(pose.turn_deg, (forward_m, left_m, up_m * rng.uniform(0.2, 1)), pose.down_deg)
    return cabin.mouth_paths(sitter.name, pose).microphones


def _turns(seats: int, rng: Random) -> dict[int, list[slice]]:
    turns: dict[int, list[slice]] = {}
    conversations = min(rng.choice(4, p=[0.1, 0.55, 0.3, 0.05]), seats)
    for group in np.array_split(rng.permutation(seats), conversations) if conversations else []:
        talkers, remarks = group[: rng.integers(1, len(group) + 1)], rng.random() < 0.3
        now_s, count = 0.3 + rng.exponential(1.5) if rng.random() < 0.9 else 0.0, 0
        while now_s < SCENE_S - 0.5:
            end_s = min(now_s + rng.uniform(*((0.4, 1.2) if remarks else (1, 6))), SCENE_S)
            turn = slice(int(now_s * RATE_HZ), int(end_s * RATE_HZ))
            turns.setdefault(talkers[count % len(talkers)], []).append(turn)
            pause_s = rng.exponential(0.9) + (1 if remarks else -0.4 * (len(talkers) > 1))
            now_s, count = end_s + pause_s, count + 1
    return turns


def _switched(rng: Random) -> np.ndarray:
    """A gain that goes from 0 to 1 and back, once, quickly or slowly."""
    on_s, ramp_s = rng.uniform(0, SCENE_S - 2), 10 ** rng.uniform(-2, 0.2)
    off_s = on_s + ramp_s + rng.uniform(1, 8)
    return np.minimum((_TIMES_S - on_s) / ramp_s, 1 + (off_s - _TIMES_S) / ramp_s).clip(0, 1)


def _road(cabin: Cabin, speed_kph: float, noises: Sounds, rng: Random) -> np.ndarray:
    """With jolts that shake the whole body, a window or a shower, and the microphones' own hiss."""
    road = RoadNoise(cabin, speed_kph, int(rng.integers(2**31)))
    road.window_open = rng.random() * (rng.random() < 0.12)
    road.weather = Weather(*rng.random(3) * (rng.random(3) < 0.25))
    loop = road.take(SAMPLES // 3).microphones
    level = np.ones(SAMPLES, np.float32)
    for _ in range(rng.integers(1, 7) * (rng.random() < 0.35)):
        since_s = _TIMES_S - rng.uniform(0, SCENE_S)
        rise = (since_s / 10 ** rng.uniform(-3, -1.3)).clip(0, 1)
        level += rng.uniform(0.5, 7) * rise * np.exp(-np.abs(since_s) / rng.uniform(0.03, 0.2))
    noise = np.tile(_coloured(loop, 3, rng), 3) * level
    if rng.random() < 0.35:
        gusts_db = np.interp(_TIMES_S, np.linspace(0, SCENE_S, 30), rng.normal(0, rng.uniform(0, 4), 30))
        gain = _switched(rng) * 10 ** ((rng.uniform(-3, 12) + gusts_db.astype(np.float32)) / 20)
        noise += np.roll(np.tile(_coloured(loop, 5, rng), 3), RATE_HZ, 1) * gain
    if noises and rng.random() < 0.25:
        sound, gate, level_dba = noises[rng.integers(len(noises))], _switched(rng), rng.uniform(38, 58)
        for _ in range(rng.integers(1, 4)):
            noise += _from_anywhere(
                at_level(_recoloured(sound, SAMPLES, 0.4, rng), level_dba) * gate, cabin, rng
            )
    return noise + np.float32(20e-6 * 10 ** rng.uniform(1, 1.8)) * rng.standard_normal(
        noise.shape, np.float32
    )


def _warning(rng: Random) -> np.ndarray:
    _, make = list(WARNINGS.values())[rng.integers(len(WARNINGS))]
    return make(rng, _TIMES_S.astype(float)).astype(np.float32) * _switched(rng)


def _from_anywhere(sound: np.ndarray, cabin: Cabin, rng: Random) -> np.ndarray:
    low_m, high_m = cabin.heads_m.min(0) - (0.4, 0.3, 0.7), np.add(cabin.heads_m.max(0), (0.9, 0.3, 0.1))
    if rng.random() < 0.5:
        return through(sound, cabin.paths_from(tuple(rng.uniform(low_m, high_m))).microphones)
    # From outside, it is as loud everywhere.
    direction = rng.normal(size=3)
    delays = cabin.microphones_m @ direction / np.linalg.norm(direction) / SOUND_SPEED_M_PER_S * RATE_HZ
    return np.array([np.roll(sound, round(delay)) for delay in delays])


def _add_outburst(
    total: np.ndarray, laughing: np.ndarray, cabin: Cabin, cries: Sounds, noises: Sounds, rng: Random
) -> None:
    seconds, seat = rng.uniform(1, 6), int(rng.integers(len(cabin.heads_m)))
    samples, level_dba = int(seconds * RATE_HZ), rng.uniform(55, 80)
    start = int(rng.integers(SAMPLES - samples))
    kind = rng.choice(
        ["recorded", "crying", "laughter", "coughing", "indicator"], p=[0.55, 0.2, 0.1, 0.08, 0.07]
    )
    if kind == "recorded" and cries:
        sound = _recoloured(cries[rng.integers(len(cries))], samples, 0.25, rng)
    else:
        sound = _coloured(
            everyday_sound("crying" if kind == "recorded" else kind, seconds, RATE_HZ, rng), 3, rng
        )
    if not sound.any():
        return
    if kind == "indicator":
        _add(total, _from_anywhere(at_level(sound, level_dba - 20), cabin, rng), start)
        return
    cradle_m = cabin.heads_m[seat] + rng.uniform((-0.1, -0.15, -0.5), (0.4, 0.15, 0))
    paths = (
        _mouth_paths(cabin, seat, rng)
        if rng.random() < 0.6
        else cabin.paths_from(tuple(cradle_m)).microphones
    )
    _add(total, through(at_level(sound, level_dba), paths), start)
    laughing[seat, start : start + samples] += kind == "laughter"


def _echo(
    cabin: Cabin, talk: np.ndarray, speakers: Sounds, noises: Sounds, effort_dba: float, rng: Random
) -> tuple[np.ndarray, np.ndarray]:
    """What is left of maskers, a relay, a far end and music, and another sound that is as loud."""
    held = ndimage.maximum_filter1d(ndimage.uniform_filter1d(np.abs(talk), 400), 8000, origin=3999)
    sources = []
    for _ in range(rng.choice(3, p=[0.3, 0.3, 0.4])):
        noise = signal.lfilter([1], [1, -rng.uniform(0.3, 0.9)], rng.standard_normal(SAMPLES))
        envelope = np.roll(held, 400) if rng.random() < 0.8 else _switched(rng)
        sources.append((_coloured(noise.astype(np.float32), 4, rng) * envelope, rng.uniform(-24, -2)))
    if rng.random() < 0.45:
        sources.append((_coloured(np.roll(talk, rng.integers(150, 250)), 5, rng), rng.uniform(-30, -10)))
    if rng.random() < 0.45:
        choice = speakers if rng.random() < 0.7 or not noises else noises
        programme = _recoloured(choice[rng.integers(len(choice))], SAMPLES, 0.2, rng) * _switched(rng)
        programme = _warning(rng) if rng.random() < 0.15 else programme
        sources += [(programme, rng.uniform(-25, 6))] * rng.integers(1, 3)
    echo = np.zeros((2 * len(cabin.microphones_m), SAMPLES), np.float32)
    for sound, relative_db in sources:
        if sound.any():
            paths = cabin.paths_from(tuple(rng.choice(cabin.loudspeakers_m))).microphones
            paths = paths / np.sqrt((paths**2).sum(1).max())
            # The canceller's error is a part of the true path, or unrelated to it.
            errors = np.tile(paths, (2, 1)) * rng.normal(size=(2 * len(paths), paths.shape[1]))
            errors[: len(paths)] = paths if rng.random() < 0.3 else errors[: len(paths)]
            echo += through(at_level(sound, effort_dba + relative_db), errors.astype(np.float32))
    return echo[: len(echo) // 2], echo[len(echo) // 2 :]
