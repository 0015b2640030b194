"""A random car: its noise, and the ways in which a sound can reach its microphones."""

import numpy as np
import scipy.signal

from amasker_vehicle.engine.monitor.warnings.features import STRIDE, chosen_microphones
from amasker_vehicle.hearing.levels import a_weighting, pascals
from amasker_vehicle.simulation.cabin import Pose
from amasker_vehicle.simulation.random_cars import random_cabin
from amasker_vehicle.simulation.road import RoadNoise
from amasker_vehicle.simulation.weather import Weather
from tools.scenes.paths import through

from .tones import RATE_HZ, Random, colour

HOPS = 512
SAMPLES = HOPS * STRIDE
SECONDS = SAMPLES / RATE_HZ
RING_POSES = 16

_A_WEIGHTS = np.abs(a_weighting(np.fft.rfftfreq(STRIDE, 1 / RATE_HZ))).astype(np.float32) ** 2


def at_dba(heard: np.ndarray, level_dba: float) -> np.ndarray:
    """The level is the microphones' mean while the sound is on, judged from some of its hops."""
    hops = heard[:, : heard.shape[1] // STRIDE * STRIDE].reshape(len(heard), -1, STRIDE)
    hops = hops[:, :: hops.shape[1] // 60 + 1] * np.hanning(STRIDE).astype(np.float32)
    pa2 = (np.abs(np.fft.rfft(hops)) ** 2 @ _A_WEIGHTS).mean(0) * 2 / (0.375 * STRIDE**2) + 1e-30
    return heard * np.float32(pascals(level_dba) / np.sqrt(pa2[pa2 > 0.01 * pa2.max()].mean()))


def _ring_of_poses(rng: Random) -> list[Pose]:
    """A head that turns, leans and nods, and comes back to where it began."""
    angles = 2 * np.pi * (np.arange(RING_POSES)[:, None] / RING_POSES + rng.random(4))
    swings = np.sin(angles) * rng.uniform(0.3, 1, 4) * (75, 0.15, 0.14, 0.05)
    return [
        Pose(turn_deg, (0.05 + ahead_m, left_m, up_m - 0.02)) for turn_deg, ahead_m, left_m, up_m in swings
    ]


class Car:
    """Paths are (source, microphone, tap)."""

    def __init__(self, rng: Random) -> None:
        cabin = random_cabin(rng)
        chosen, heads_m = chosen_microphones(len(cabin.microphones_m)), cabin.heads_m
        outward = np.sign(heads_m[:, 1:2] - heads_m[:, 1].mean()) * (0, 0.3, 0)

        def paths_from(places_m: np.ndarray) -> np.ndarray:
            return np.array([cabin.paths_from(tuple(place)).microphones[chosen] for place in places_m])

        seats = rng.choice(cabin.layout.seat_names, 6)
        self.mouths = np.array([cabin.mouth_paths(s, Pose.random(rng)).microphones[chosen] for s in seats])
        self.windows = paths_from(heads_m + outward + rng.uniform(-0.3, 0.6, (len(heads_m), 1)) * (1, 0, 0))
        low_m = heads_m[rng.integers(len(heads_m), size=4)] - (0, 0, 0.3)
        self.fittings = paths_from(low_m + rng.uniform((-0.4, -0.3, -0.4), (0.9, 0.3, 0.1), (4, 3)))
        laps_m = heads_m[rng.integers(len(heads_m), size=3)]
        self.phones = paths_from(laps_m + rng.uniform((0.15, -0.12, -0.35), (0.4, 0.12, -0.05), (3, 3)))
        road = RoadNoise(cabin, rng.uniform(0, 130), cabin.seed)
        road.weather = Weather(*rng.random(3) * (rng.random() < 0.2))
        self.noise = road.take(SAMPLES).microphones[chosen]
        self.rings = np.array(  # (seat, pose, microphone, tap)
            [
                [cabin.mouth_paths(seat, pose).microphones[chosen] for pose in _ring_of_poses(rng)]
                for seat in np.resize(rng.permutation(cabin.layout.seat_names), 3)
            ]
        )

    def mouth(self, rng: Random) -> np.ndarray:
        return rng.choice(self.mouths)

    def not_a_mouth(self, rng: Random) -> np.ndarray:
        """From a loudspeaker or buzzer, or from outside."""
        return rng.choice(self.fittings) if rng.random() < 0.25 else self.outside(rng)

    def outside(self, rng: Random) -> np.ndarray:
        """Through all the windows, one that is open, or a vent, or much alike at every microphone."""
        way = rng.random()
        if way < 0.8:
            gains = 10 ** rng.normal(0, rng.uniform(0, 0.3), len(self.windows))
            gains[rng.integers(len(gains))] *= rng.uniform(4, 12) if way < 0.16 else 1
            return np.tensordot(gains, [np.roll(path, rng.integers(80), -1) for path in self.windows], 1)
        if way < 0.84:
            return rng.choice(self.fittings)
        taps = np.arange(self.mouths.shape[2])
        direct = taps == rng.integers(rng.choice([1, 40]), size=(len(self.noise), 1))
        return direct + rng.choice([0, 0.1, 1]) * rng.normal(size=direct.shape) * np.exp(-taps / 130)


def coloured(rng: Random, sound: np.ndarray, paths: np.ndarray, tilt_db: float = 0.0) -> np.ndarray:
    taps = colour(rng, tilt_db + rng.normal(0, 1.5), 2.5)
    return through(sound, scipy.signal.fftconvolve(paths[:, :1200], taps[None], axes=1))
