"""Trains the separator on a pool of examples that fresh scenes keep replacing."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from amasker_vehicle.separation.models import VOICEPRINT_SIZE, Layers, Session
from amasker_vehicle.separation.voice import embed
from tools.scenes.mixtures import random_scene
from tools.training.export import layers_of

from .examples import Example, Truth, examples_of
from .loss import Loss
from .network import DualDecoder
from .run import Length, Run, fast_arithmetic
from .voiceprint import as_in_a_cabin

BATCH, CROP_FRAMES = 32, 16
FAULT_CROPS = 2  # of each kind in a batch
LEARNING_RATE = 1.2e-3
POOL_SEATS = 600  # 2 GB
SCENES_A_ROUND, STEPS_A_ROUND = 6, 200
COLD_FRAMES, COLD_SHARE = 150, 0.15
SILENT_KEPT = 0.35
VOICEPRINT_STEPS = 300


class Teacher:
    """Makes examples from speech, its `spoken_steps`, other sounds, and the voiceprint model."""

    def __init__(
        self,
        speakers: list[np.ndarray],
        voices: list[np.ndarray],
        sounds: list[np.ndarray],
        embedder: Session,
    ) -> None:
        self._speakers, self._voices, self._sounds, self._embedder = speakers, voices, sounds, embedder

    def examples(self, layers: Layers, rng: np.random.Generator) -> list[Example]:
        scene = random_scene(self._speakers, self._sounds, rng)
        voiceprints = np.array([self._voiceprint(speaker, rng) for speaker in scene.speakers])
        seats = len(scene.speakers)
        rows = np.array([seat.zone for seat in scene.layout.seats])
        zones = [rows, rows, np.arange(seats), rng.integers(2, size=seats)][rng.integers(4)]
        return examples_of(scene, layers, voiceprints, zones)

    def _voiceprint(self, speaker: int, rng: np.random.Generator) -> np.ndarray:
        """Often not known yet, and sometimes still the last occupant's."""
        if rng.random() < 0.4:
            return np.zeros(VOICEPRINT_SIZE, np.float32)
        voice = self._voices[rng.integers(len(self._voices)) if rng.random() < 0.1 else speaker]
        clip = voice.take(rng.integers(len(voice)) + np.arange(VOICEPRINT_STEPS), 0, mode="wrap")
        return embed(self._embedder, as_in_a_cabin(clip[None], rng)[0])


def batch_of(pool: Sequence[Example], rng: np.random.Generator) -> tuple[list[torch.Tensor], Truth]:
    """The network's inputs for some crops, and their truth."""
    crops = [crop for kind in range(2) for crop in _fault_crops(pool, kind, rng)]
    crops += [_crop(pool, rng) for _ in range(BATCH - len(crops))]
    inputs = [
        torch.stack([example.features[crop] for example, crop in crops], 1).float(),
        torch.stack([example.voiceprint for example, _ in crops]),
        torch.stack([example.states[crop.start] for example, crop in crops]).float(),
    ]
    truth = torch.stack([example.truth[crop].transpose(0, 1) for example, crop in crops], 2)
    return inputs, Truth(*truth.float())


def _crop(pool: Sequence[Example], rng: np.random.Generator) -> tuple[Example, slice]:
    """A cold start is the hardest part, and a silent seat teaches the least."""
    while True:
        example = pool[int(rng.integers(len(pool)))]
        start = rng.integers(COLD_FRAMES if rng.random() < COLD_SHARE else len(example.truth) - CROP_FRAMES)
        crop = slice(start, start + CROP_FRAMES)
        if rng.random() < SILENT_KEPT or Truth(*example.truth[crop].unbind(1)).mask.any():
            return example, crop


def _fault_crops(
    pool: Sequence[Example], kind: int, rng: np.random.Generator
) -> Iterator[tuple[Example, slice]]:
    """The tracker learns a voice that is given to the wrong seat, so it lasts. Chance draws too few."""
    counts = np.array([len(example.faults[kind]) for example in pool])
    for index in rng.choice(len(pool), FAULT_CROPS, p=counts / counts.sum()) if counts.any() else ():
        example = pool[index]
        start = np.clip(
            rng.choice(example.faults[kind]) - CROP_FRAMES // 2, 0, len(example.truth) - CROP_FRAMES
        )
        yield example, slice(start, start + CROP_FRAMES)


def train_separator(
    network: DualDecoder, teacher: Teacher, checkpoint: Path, length: Length, contrastive: bool
) -> None:
    loss = Loss(contrastive)
    run = Run(torch.nn.ModuleList([network, loss]), checkpoint, length, LEARNING_RATE)
    rng = np.random.default_rng(run.steps)
    pool: deque[Example] = deque(maxlen=POOL_SEATS)
    for step in run:
        filling = len(pool) < POOL_SEATS // 3
        if not pool or step % (STEPS_A_ROUND // 4 if filling else STEPS_A_ROUND) == 0:
            layers = layers_of(network)
            for _ in range(SCENES_A_ROUND):
                pool.extend(teacher.examples(layers, rng))
        inputs, truth = batch_of(pool, rng)
        with fast_arithmetic():
            logits, target, interference, _ = network(*inputs)
        total, terms = loss(logits, target, interference, truth)
        run.learn(total, **terms)
