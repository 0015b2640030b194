"""Trains the separator on a pool of examples that fresh scenes keep replacing."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from amasker_vehicle.separation.models import VOICEPRINT_SIZE, Session, open_session
from amasker_vehicle.separation.voice import embed
from tools.scenes.mixtures import random_scene

from .examples import Example, Truth, examples_of
from .loss import Loss
from .network import MEMORY, DualDecoder, streaming_onnx
from .run import Length, Run, fast_arithmetic
from .voiceprint import as_in_a_cabin

BATCH, CROP_FRAMES = 24, 24
POOL_SEATS = 400  # 2 GB
SCENES_A_ROUND, STEPS_A_ROUND = 4, 240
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

    def examples(self, session: Session, rng: np.random.Generator) -> list[Example]:
        scene = random_scene(self._speakers, self._sounds, rng)
        voiceprints = np.array([self._voiceprint(speaker, rng) for speaker in scene.speakers])
        seats = len(scene.speakers)
        rows = np.array([seat.zone for seat in scene.layout.seats])
        zones = [rows, rows, np.arange(seats), rng.integers(2, size=seats)][rng.integers(4)]
        return examples_of(scene, session, voiceprints, zones)

    def _voiceprint(self, speaker: int, rng: np.random.Generator) -> np.ndarray:
        """Often not known yet, and sometimes still the last occupant's."""
        if rng.random() < 0.4:
            return np.zeros(VOICEPRINT_SIZE, np.float32)
        voice = self._voices[rng.integers(len(self._voices)) if rng.random() < 0.1 else speaker]
        clip = voice.take(rng.integers(len(voice)) + np.arange(VOICEPRINT_STEPS), 0, mode="wrap")
        return embed(self._embedder, as_in_a_cabin(clip[None], rng)[0])


def batch_of(pool: Sequence[Example], rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor, Truth]:
    chosen = [pool[index] for index in rng.integers(len(pool), size=BATCH)]
    starts = rng.integers(len(chosen[0].features) - CROP_FRAMES, size=BATCH)
    crops = [
        (example, slice(start, start + CROP_FRAMES)) for example, start in zip(chosen, starts, strict=True)
    ]
    features = torch.stack([example.features[crop] for example, crop in crops], 1)
    truth = torch.stack([example.truth[crop].transpose(0, 1) for example, crop in crops], 2)
    return features, torch.stack([example.voiceprint for example in chosen]), Truth(*truth.float())


def train_separator(teacher: Teacher, checkpoint: Path, length: Length, contrastive: bool) -> DualDecoder:
    network, loss = DualDecoder(), Loss(contrastive)
    run = Run(torch.nn.ModuleList([network, loss]), checkpoint, length)
    rng = np.random.default_rng(run.steps)
    pool: deque[Example] = deque(maxlen=POOL_SEATS)
    # Each crop starts in the state that another left, so the LSTM learns to run for ever.
    state = torch.zeros(BATCH, 2 * MEMORY)
    for step in run:
        filling = len(pool) < POOL_SEATS // 3
        if not pool or step % (STEPS_A_ROUND // 3 if filling else STEPS_A_ROUND) == 0:
            session = open_session(streaming_onnx(network))
            for _ in range(SCENES_A_ROUND):
                pool.extend(teacher.examples(session, rng))
        features, voiceprints, truth = batch_of(pool, rng)
        with fast_arithmetic():
            logits, target, interference, state = network(features.float(), voiceprints, state)
        total, terms = loss(logits, target, interference, truth)
        run.learn(total, **terms)
        state = state.detach() * torch.from_numpy(rng.random((BATCH, 1)) > 0.05)
    return network
