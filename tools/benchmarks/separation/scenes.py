"""Shipped layouts at 50 km/h, with a new head pose for every turn."""

import numpy as np

from amasker_vehicle.layout.model import Layout
from amasker_vehicle.simulation.cabin import Cabin, Pose
from amasker_vehicle.simulation.road import RoadNoise
from tools.scenes.corpus import RATE_HZ
from tools.scenes.mixtures import Scene, at_level, excerpt
from tools.scenes.paths import through

SPEED_KPH, SPEECH_DBA = 50, 60
TURN_S, PAUSE_S = 5.0, 0.3
LESSON_TURNS = 6


def scene_of(
    layout: Layout, speakers: list[np.ndarray], plan: list[list[int]], seed: int, take: int = 0
) -> Scene:
    """`plan` lists the seats that talk in each turn. Training uses neither these layouts nor small seeds.

    Another `take` has other poses and other noise in the same cabin.
    """
    rng, cabin = np.random.default_rng([seed, take]), Cabin(layout, seed)
    who = rng.choice(len(speakers), len(layout.seats), replace=False)
    turn, pause = round(TURN_S * RATE_HZ), round(PAUSE_S * RATE_HZ)
    noise = (
        RoadNoise(cabin, SPEED_KPH, seed + 1000 * take, RATE_HZ).take(len(plan) * (turn + pause)).microphones
    )
    speech = np.zeros((len(layout.seats), *noise.shape), np.float32)
    for index, seats in enumerate(plan):
        for seat in seats:
            words = at_level(excerpt(speakers[who[seat]], turn, rng), SPEECH_DBA + rng.uniform(-2, 2))
            paths = cabin.mouth_paths(layout.seat_names[seat], Pose.random(rng), RATE_HZ).microphones
            before = rng.integers(pause)
            span = slice(index * (turn + pause), (index + 1) * (turn + pause))
            speech[seat, :, span] = through(np.pad(words, (before, pause - before)), paths)
    return Scene(layout, who, speech, speech.sum(0) + noise)


def lesson_for(scene: Scene, speakers: list[np.ndarray], seed: int) -> Scene:
    """Talk in the same seats of the same cabin, by other people, who change with every turn."""
    others = [speech for index, speech in enumerate(speakers) if index not in scene.speakers]
    talking = np.flatnonzero(scene.speech.any((1, 2))).tolist()
    turns = [scene_of(scene.layout, others, [talking], seed, take + 1) for take in range(LESSON_TURNS)]
    speech, mixture = [turn.speech for turn in turns], [turn.mixture for turn in turns]
    return Scene(scene.layout, np.array([]), np.concatenate(speech, -1), np.concatenate(mixture, -1))


def zones_of(scene: Scene) -> np.ndarray:
    return np.array([seat.zone for seat in scene.layout.seats])


def two_rows(seed: int) -> list[list[int]]:
    return [[seed % 2, 2 + seed // 2 % 2]] * 4


def everybody(seed: int) -> list[list[int]]:
    return [[0, 1, 2, 3]] * 4
