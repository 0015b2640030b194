"""Random rides in the project's simulated car, with each talker's sound kept apart."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage, signal

from amasker_vehicle.hearing.levels import dba, pascals
from amasker_vehicle.layout.model import Layout
from amasker_vehicle.simulation.cabin import Cabin
from amasker_vehicle.simulation.everyday import SOUNDS, everyday_sound
from amasker_vehicle.simulation.interior import Interior
from amasker_vehicle.simulation.movement import MOVE_S, talking_pose
from amasker_vehicle.simulation.pose import Pose
from amasker_vehicle.simulation.random_cars import FIRST_SEED, random_cabin, random_layout
from amasker_vehicle.simulation.road import RoadNoise
from amasker_vehicle.simulation.weather import Weather

from .corpus import RATE_HZ
from .paths import through, through_moving

SCENE_S = 12
SAMPLES = SCENE_S * RATE_HZ
_POSES_IN_A_MOVE = 5


@dataclass(frozen=True)
class Scene:
    layout: Layout
    speakers: np.ndarray  # seat: who sits there
    speech: np.ndarray  # seat, microphone, sample
    mixture: np.ndarray  # microphone, sample


def at_level(sound: np.ndarray, level_dba: float) -> np.ndarray:
    sound = sound.astype(np.float32)
    return sound * np.float32(10 ** ((level_dba - dba(sound, RATE_HZ)) / 20))


def excerpt(sound: np.ndarray, samples: int, rng: np.random.Generator) -> np.ndarray:
    return sound.take(rng.integers(len(sound)) + np.arange(samples), mode="wrap").astype(np.float32)


def random_scene(speakers: list[np.ndarray], sounds: list[np.ndarray], rng: np.random.Generator) -> Scene:
    crowded, calm, plain = rng.random(3) < (0.2, 0.4, 0.35)
    cabin = _console_cabin(rng) if crowded else random_cabin(rng, RATE_HZ)
    layout = cabin.layout
    speed_kph = 0.0 if rng.random() < 0.3 else rng.triangular(20, 50, 140)
    effort_dba = 58 + speed_kph / 20 + rng.uniform(-5, 5) + 15 * (rng.random() < 0.1)
    who = rng.choice(len(speakers), len(layout.seats), replace=False)
    speech = np.zeros((len(layout.seats), len(layout.microphones), SAMPLES), np.float32)
    dry = np.zeros(SAMPLES, np.float32)
    for seat, turns in _turns(len(layout.seats), crowded, rng).items():
        level_dba = effort_dba + rng.uniform(-5, 4)
        move = _move(cabin, seat, calm, rng)
        for turn in turns:
            words = excerpt(speakers[who[seat]], 4 * SAMPLES // 8, rng)
            words = at_level(words, level_dba + rng.uniform(-3, 3))[: turn.stop - turn.start]
            words *= signal.windows.tukey(len(words), 0.004)
            dry[turn] += words
            move = move[::-1]
            sound = _spoken(words, move, rng)[:, : SAMPLES - turn.start]
            speech[seat, :, turn.start : turn.start + sound.shape[1]] += sound
    rest = _road(cabin, speed_kph, plain, rng)
    if not plain:
        rest += _disturbances(cabin, dry, sounds, effort_dba, rng)
    gains = 10 ** (rng.normal(0, rng.uniform(0, 1.5), (len(rest), 1)) / 20).astype(np.float32)
    return Scene(
        as_measured(layout, rng.uniform(0, 0.04), rng), who, speech * gains, (speech.sum(0) + rest) * gains
    )


def _console_cabin(rng: np.random.Generator) -> Cabin:
    """The hardest kind: two seats share their microphones, and little of the sound is direct."""
    while len((layout := random_layout(rng, RATE_HZ)).microphones[0].seats) < 2:
        pass
    interior = Interior(reverberation=rng.uniform(0.9, 1.6), direct_db=rng.uniform(-10, 0))
    return Cabin(layout, int(rng.integers(FIRST_SEED, 2**31)), interior)


def as_measured(layout: Layout, error_m: float, rng: np.random.Generator) -> Layout:
    """The layout as its installer wrote it, for people who do not sit where it says."""
    seats = [seat.model_copy(update={"head": tuple(rng.normal(seat.head, error_m))}) for seat in layout.seats]
    return layout.model_copy(update={"seats": tuple(seats)})


def _move(cabin: Cabin, seat: int, calm: bool, rng: np.random.Generator) -> np.ndarray:
    """(pose, microphone, tap) paths from one of a talker's poses to another, at times with those between."""
    layout = cabin.layout
    first, second = (Pose.random(rng) if calm else _restless_pose(layout, seat, rng) for _ in "ab")
    shares = np.linspace(0, 1, _POSES_IN_A_MOVE if rng.random() < 0.3 else 2)
    poses = [first.towards(second, share) for share in shares]
    return np.array([cabin.mouth_paths(layout.seat_names[seat], pose).microphones for pose in poses])


def _restless_pose(layout: Layout, seat: int, rng: np.random.Generator) -> Pose:
    """The furthest leans are rare in life, but they are what gives a voice to the wrong seat."""
    poses = [talking_pose(layout, layout.seats[seat], rng) for _ in range(rng.choice([1, 12]))]
    return max(poses, key=lambda pose: np.linalg.norm(pose.lean_m))


def _spoken(words: np.ndarray, paths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In the first pose. A talker who has poses between moves to the last within the turn."""
    dry = np.pad(words, (0, paths.shape[-1]))
    if len(paths) == 2:
        return through(dry, paths[0])
    moved = (np.arange(len(dry)) - rng.integers(len(words))) / (MOVE_S * RATE_HZ)
    return through_moving(dry, paths, (len(paths) - 1) * moved.clip(0, 1))


def _turns(seats: int, crowded: bool, rng: np.random.Generator) -> dict[int, list[slice]]:
    """One to four conversations at once. A seat that none of them draws stays silent."""
    turns: dict[int, list[slice]] = {}
    conversations = min(4 if crowded else rng.choice([1, 2, 3, 4], p=[0.33, 0.47, 0.07, 0.13]), seats)
    under_way = rng.random() < 0.25  # the separator may start in mid-talk
    for group in np.array_split(rng.permutation(seats), conversations):
        talkers = group[: rng.integers(1, len(group) + 1)]
        now_s, count = rng.exponential(0.8) * (not under_way), 0
        remarks = rng.random() < 0.15
        while now_s < SCENE_S - 0.5:
            end_s = min(now_s + rng.uniform(*((0.5, 1.2) if remarks else (1, 6))), SCENE_S)
            turn = slice(int(now_s * RATE_HZ), int(end_s * RATE_HZ))
            turns.setdefault(talkers[count % len(talkers)], []).append(turn)
            pause_s = rng.exponential(0.8 / conversations) + (1.5 if remarks else -0.4 * (len(talkers) > 1))
            now_s, count = end_s + pause_s, count + 1
    return turns


def _road(cabin: Cabin, speed_kph: float, plain: bool, rng: np.random.Generator) -> np.ndarray:
    """Road noise of a random colour that swells and fades, and the microphones' own hiss."""
    road = RoadNoise(cabin, speed_kph, int(rng.integers(2**31)))
    if not plain:
        road.window_open = rng.random() * (rng.random() < 0.1)
        road.weather = Weather(*rng.random(3) * (rng.random(3) < 0.2))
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
        total += through(at_level(sound, effort_dba + relative_db), paths)
    if rng.random() < 0.15:
        total += _from_a_passenger(cabin, rng)
    return total


def _from_a_passenger(cabin: Cabin, rng: np.random.Generator) -> np.ndarray:
    """A laugh, a cry or a cough."""
    kind = rng.choice([kind for kind, sound in SOUNDS.items() if sound.from_a_mouth])
    sound = everyday_sound(
        kind, rng.uniform(1, 4), RATE_HZ, rng, SOUNDS[kind].usual_dba + rng.uniform(-12, 0)
    )
    dry = np.pad(sound, (int(rng.integers(SAMPLES - len(sound))), SAMPLES))[:SAMPLES]
    return through(dry, cabin.mouth_paths(rng.choice(cabin.layout.seat_names)).microphones)


def _masker(dry: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noise of a speech-like colour under a held envelope of the speech."""
    envelope = ndimage.uniform_filter1d(np.abs(dry), 400)
    envelope = ndimage.maximum_filter1d(envelope, int(rng.uniform(0.05, 2) * RATE_HZ))
    band = signal.butter(1, [rng.uniform(150, 600), rng.uniform(700, 5000)], "band", fs=RATE_HZ)
    return signal.lfilter(*band, rng.normal(size=SAMPLES)) * np.roll(envelope, 400)
