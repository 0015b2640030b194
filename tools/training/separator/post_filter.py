"""The post filter's network, trained for the least error in the frame after the one that it sees."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage
from torch import nn
from tqdm import tqdm

from amasker_vehicle.separation import spatial_filter
from amasker_vehicle.separation.frames import BAND_SUMS, BANDS, FRAME, HOP, powers
from amasker_vehicle.separation.models import Models
from amasker_vehicle.separation.post_filter import FEATURES
from amasker_vehicle.separation.separator import Separator
from tools.scenes.corpus import RATE_HZ
from tools.scenes.mixtures import Scene
from tools.training.export import to_onnx

from .loss import WHITENING
from .run import Length, Run

WIDTH, MOST_GAIN = 24, 1.5
ROWS_A_SCENE, BATCH, STEPS, LEARNING_RATE = 30_000, 2048, 3000, 0.01
TURN_FRAMES, OUT_OF_TURN_WEIGHT = 30, 0.02  # a seat that has no turn is seldom played
ENOUGH = 0.1  # of the microphone's power; any less, and quiet cabins, which need no relay, would rule


class Gains(nn.Sequential):
    """Every band has the same weights."""

    def __init__(self) -> None:
        super().__init__(
            nn.Linear(FEATURES, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH // 2), nn.ReLU(),
            nn.Linear(WIDTH // 2, 1), nn.Sigmoid(),
        )  # fmt: skip

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return MOST_GAIN * super().forward(features.view(-1, FEATURES)).view(-1, BANDS, 1)

    def onnx(self) -> bytes:
        return to_onnx(self, {"features": torch.zeros(4, BANDS, FEATURES)}, ["gains"], axis=0)


def rows_of(scene: Scene, models: Models, rng: np.random.Generator) -> np.ndarray:
    """Bands of frames: the features, the best gain and its weight. No feature depends on the gains."""
    separator = Separator(scene.layout, RATE_HZ, models=models)
    features, arriving = [], []
    for block in np.split(scene.mixture, range(HOP, scene.mixture.shape[1], HOP), axis=1):
        separator.process(block, [job() for job in separator.take_jobs()])
        arriving.append(separator.post.input.in_order()[:, -HOP:])
        features.append(separator.post.inputs.copy())
    seats = np.arange(len(scene.speech))
    late = ((0, 0), (spatial_filter.DELAY_SAMPLES, 0))
    y, s, x = (
        _next_frames(sound, len(features) - 2)
        for sound in (
            np.hstack(arriving),
            np.pad(scene.speech[seats, separator.references], late),
            scene.mixture[separator.references],
        )
    )
    heard, power = (powers(x) @ BAND_SUMS).mean(1, keepdims=True), powers(y) @ BAND_SUMS + 1e-30
    in_a_turn = ndimage.maximum_filter1d(powers(s).sum(2) > 1e-3 * heard.sum(2), TURN_FRAMES)[..., None]
    weights = heard**-WHITENING
    # Each seat counts by its error in decibels, as it does for the separator.
    weights /= (weights * (powers(y - s) @ BAND_SUMS + ENOUGH * heard)).sum((1, 2), keepdims=True)
    weights = weights * np.where(in_a_turn, 1, OUT_OF_TURN_WEIGHT)
    best, weights = ((s * y.conj()).real @ BAND_SUMS / power).ravel(), (weights * power).ravel()
    odds = (weights + 0.01 * weights.mean()) ** 0.7  # the few loud bands matter most, so they are drawn most
    drawn = rng.choice(len(odds), ROWS_A_SCENE, p=odds / odds.sum())
    seen = np.stack(features[:-2], 1).reshape(-1, FEATURES)
    return np.c_[seen[drawn], best[drawn], weights[drawn] / odds[drawn] * odds.sum()].astype(np.float32)


def _next_frames(sound: np.ndarray, frames: int) -> np.ndarray:
    """Spectra that are centred on the hop after each frame."""
    pieces = np.lib.stride_tricks.sliding_window_view(sound[:, HOP // 2 :], FRAME, axis=1)[:, ::HOP]
    return np.fft.rfft(pieces[:, :frames] * np.hanning(FRAME).astype(np.float32))


def train_post_filter(network: Gains, scenes: Iterable[np.ndarray], checkpoint: Path) -> None:
    """Takes the `rows_of` each scene."""
    rows = torch.from_numpy(np.vstack(list(tqdm(scenes, "scenes", disable=None))))
    run = Run(network, checkpoint, Length(0, STEPS), LEARNING_RATE)
    for _ in run:
        features, best, weights = rows[torch.randint(len(rows), (BATCH,))].split([FEATURES, 1, 1], 1)
        gains = network(features.contiguous()).view(-1, 1)
        loss = (weights * (gains - best) ** 2).mean()
        run.learn(loss, loss=loss)
