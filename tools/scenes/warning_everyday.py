"""Ordinary life in the warning detector's cabin. None of it is a warning."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from amasker_vehicle.simulation.everyday import Kind, everyday_sound
from amasker_vehicle.simulation.weather import Weather

from .warning_cabin import Scene
from .warning_sounds import LOOKALIKES, Maker, Random, phone_game

Life = Callable[[Scene, np.ndarray], np.ndarray]  # from some talk, what the microphones hear for as long

NOISES = ("rain", "ticking")  # the kinds of recording that come from no seat


def _sound(scene: Scene, maker: Maker, samples: int) -> np.ndarray:
    """After two seconds without it, in which the detector learns the road."""
    lead = 2 * scene.rate_hz
    return np.pad(maker(scene.rng, np.arange(samples - lead) / scene.rate_hz), (lead, 0))


def _background(scene: Scene, talk: np.ndarray) -> np.ndarray:
    return scene.conversation(talk) if scene.rng.random() < 0.5 else scene.road(len(talk))


def from_a_seat(maker: Maker, scene: Scene, talk: np.ndarray) -> np.ndarray:
    """At 65 to 80 dBA, and half of the time from a head that keeps moving."""
    sound, level_dba = _sound(scene, maker, len(talk)), scene.rng.uniform(65, 80)
    if scene.rng.random() < 0.5:
        return scene.passenger(sound, level_dba) + _background(scene, talk)
    return scene.swaying(sound, level_dba, scene.seats[scene.rng.choice([0, -1])]) + _background(scene, talk)


def from_a_lap(maker: Maker, scene: Scene, talk: np.ndarray) -> np.ndarray:
    return scene.phone(_sound(scene, maker, len(talk)), scene.rng.uniform(55, 70)) + _background(scene, talk)


def from_all_round(maker: Maker, scene: Scene, talk: np.ndarray) -> np.ndarray:
    return scene.outside(_sound(scene, maker, len(talk)), scene.rng.uniform(50, 68)) + _background(
        scene, talk
    )


def in_bad_weather(scene: Scene, talk: np.ndarray) -> np.ndarray:
    return scene.passenger(talk) + scene.weather(Weather(*scene.rng.uniform(0.3, 1, 3)), len(talk))


def synthetic(kind: Kind) -> Maker:
    return lambda rng, t: np.resize(everyday_sound(kind, len(t) * t[1], round(1 / t[1]), rng), len(t))


def one_after_another(clips: Sequence[np.ndarray]) -> Maker:
    """Each as loud as the next."""

    def make(rng: Random, t: np.ndarray) -> np.ndarray:
        order = rng.permutation(len(clips))
        return np.resize(np.concatenate([clips[index] / clips[index].std() for index in order]), len(t))

    return make


def recorded(kind: str, clips: Sequence[np.ndarray]) -> Life:
    return partial(from_all_round if kind in NOISES else from_a_seat, one_after_another(clips))


EVERYDAY: dict[str, Life] = {
    "laughter": partial(from_a_seat, synthetic("laughter")),
    "crying": partial(from_a_seat, synthetic("crying")),
    **{name: partial(from_a_seat, maker) for name, maker in LOOKALIKES.items()},
    "a phone's game": partial(from_a_lap, phone_game),
    "an indicator": partial(from_all_round, synthetic("indicator")),
    "rain, gusts and bumps": in_bad_weather,
}
