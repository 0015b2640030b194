"""The post filter's network, trained for the least error in the samples that its filter then passes."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage
from torch import nn
from tqdm import tqdm

from amasker_vehicle.separation import post_filter
from amasker_vehicle.separation.frames import BAND_OF_BIN, BANDS, FRAME, HOP
from amasker_vehicle.separation.models import Models
from amasker_vehicle.separation.post_filter import FEATURES, MOST_GAIN, TAPS, WIDTH
from amasker_vehicle.separation.separator import DELAY_SAMPLES, Separator
from tools.scenes.corpus import RATE_HZ
from tools.scenes.mixtures import Scene

from .run import Length, Run

HOPS_A_SCENE, BATCH, STEPS, LEARNING_RATE = 1000, 128, 3000, 0.01
TURN_FRAMES = 30
SILENT_WEIGHT = 0.02  # while nobody has a turn, nothing is played
LEAK_WEIGHT = 0.5  # during another seat's turn, what a seat passes may be a private voice
ENOUGH = 0.02  # of the microphone's power; any less, and quiet cabins, which need no relay, would rule
LOST_WEIGHT = 1.5  # speech that comes out too soft costs a listener more than as much noise does
TREBLE = 8.0  # the weight of an error's slope, or the lowest bands would rule


class Gains(nn.Module):
    """Every band has the same weights. Bands are the last axis, which makes the products quick."""

    def __init__(self) -> None:
        super().__init__()
        widths = FEATURES, WIDTH, WIDTH // 2, 1
        self.layers = nn.ModuleList(map(nn.Linear, widths[:-1], widths[1:]))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """(seat, band) from (feature, seat, band)."""
        x = features.reshape(FEATURES, -1)
        for index, (weight, bias) in enumerate(layer.parameters() for layer in self.layers):
            x = torch.addmm(bias[:, None], weight, x.relu() if index else x)
        return MOST_GAIN * x.sigmoid().view(-1, BANDS)


class Hops(NamedTuple):
    """One seat's hop in each row. Nothing here depends on the gains."""

    features: torch.Tensor
    weights: torch.Tensor
    most_gains: torch.Tensor
    arriving: torch.Tensor  # the hop before, and this one
    speech: torch.Tensor
    importance: torch.Tensor


def hops_of(scene: Scene, models: Models, rng: np.random.Generator) -> Hops:
    separator = Separator(scene.layout, RATE_HZ, models=models)
    post, seats, rows = separator.post, np.arange(len(scene.speech)), []
    for block in np.hsplit(scene.mixture, scene.mixture.shape[1] // HOP):
        before = post.inputs.copy(), post.weights.copy(), post.most_gains.copy()
        separator.process(block, [job() for job in separator.take_jobs()])
        rows.append((*before, post.input.in_order()))
    features, weights, most_gains, arriving = (np.stack(part, 1) for part in zip(*rows, strict=True))
    own = np.pad(scene.speech[seats, separator.references], ((0, 0), (DELAY_SAMPLES, 0)))
    speech = own[:, :-DELAY_SAMPLES].reshape(len(seats), -1, HOP)
    unfiltered = arriving[..., HOP - post_filter.DELAY_SAMPLES : -post_filter.DELAY_SAMPLES]
    heard, spoken, power, error = (
        _energy(torch.from_numpy(sound)).numpy()
        for sound in (
            scene.mixture[separator.references].reshape(speech.shape),
            speech,
            unfiltered,
            unfiltered - speech,
        )
    )
    heard = heard.mean(1, keepdims=True)
    in_a_turn = ndimage.maximum_filter1d(spoken > 1e-3 * heard, TURN_FRAMES)
    importance = np.where(in_a_turn, 1, np.where(in_a_turn.any(0), LEAK_WEIGHT, SILENT_WEIGHT))
    # Each seat counts by its error in decibels, as it does for the separator.
    importance /= (error + ENOUGH * heard).sum(1, keepdims=True)
    # The loud hops of a turn matter most, so they are drawn most.
    odds = (importance * (power + ENOUGH * heard) * np.where(in_a_turn, 1, 0.3)).ravel()
    drawn = rng.choice(len(odds), HOPS_A_SCENE, p=odds / odds.sum())
    importance *= (odds.sum() / odds).reshape(importance.shape)
    parts = features, weights, most_gains, arriving, speech, importance
    return Hops(*(torch.from_numpy(part.reshape(-1, *part.shape[2:])[drawn]).float() for part in parts))


def _energy(hops: torch.Tensor) -> torch.Tensor:
    return hops.square().sum(-1) + TREBLE * hops.diff().square().sum(-1)


def _filtered(hops: Hops, gains: torch.Tensor) -> torch.Tensor:
    """What the post filter would give, in a form that has a gradient."""
    taps = torch.arange(TAPS)
    lags = torch.fft.irfft(hops.weights)[:, (taps[:, None] - taps).abs()]
    wanted = torch.fft.irfft(hops.weights * gains.minimum(hops.most_gains)[:, BAND_OF_BIN])
    filters = torch.linalg.solve(lags, wanted[:, (taps - post_filter.DELAY_SAMPLES).abs()])
    return torch.fft.irfft(torch.fft.rfft(filters, FRAME) * torch.fft.rfft(hops.arriving))[:, HOP:]


def train_post_filter(network: Gains, scenes: Iterable[Hops], checkpoint: Path) -> None:
    """Takes the `hops_of` each scene."""
    pool = [torch.cat(part) for part in zip(*tqdm(scenes, "scenes", disable=None), strict=True)]
    run = Run(network, checkpoint, Length(0, STEPS), LEARNING_RATE)
    for _ in run:
        drawn = torch.randint(len(pool[0]), (BATCH,))
        hops = Hops(*(part[drawn] for part in pool))
        error = _filtered(hops, network(hops.features.transpose(0, 1))) - hops.speech
        lost = (-(error * hops.speech).sum(-1)).relu().square() / (hops.speech.square().sum(-1) + 1e-20)
        loss = (hops.importance * (_energy(error) + LOST_WEIGHT * lost)).mean()
        run.learn(loss, loss=loss)
