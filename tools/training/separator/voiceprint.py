"""The voiceprint model, trained to tell the corpus's speakers apart with an additive-margin softmax."""

from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import nn
from torch.nn import functional

from amasker_vehicle.separation.frames import BAND_EDGES, BAND_SUMS, BANDS, all_spectra, powers
from amasker_vehicle.separation.models import VOICEPRINT_SIZE
from amasker_vehicle.separation.voice import voice_input
from tools.training.export import to_onnx

from .run import Length, Run, fast_arithmetic

BATCH, WIDTH = 64, 128
CLIP_STEPS = (32, 64, 96)
LEARNING_RATE = 3e-3
MARGIN, SCALE = 0.15, 20.0


class Embedder(nn.Module):
    """Two layers over time, then the mean and the spread of what they found."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(2 * BANDS, WIDTH), nn.Linear(3 * WIDTH, WIDTH)])
        self.norms = nn.ModuleList([nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)])
        self.widen = nn.Linear(WIDTH, 2 * WIDTH)
        self.project = nn.Sequential(nn.BatchNorm1d(4 * WIDTH), nn.Linear(4 * WIDTH, VOICEPRINT_SIZE))

    def forward(self, speech: torch.Tensor) -> torch.Tensor:
        x = torch.cat([speech[:, :-1:2], speech[:, 1::2]], -1)
        x = self.norms[0](self.layers[0](x).relu())
        x = torch.cat([x[:, :-2], x[:, 1:-1], x[:, 2:]], -1)
        x = self.widen(self.norms[1](self.layers[1](x).relu())).relu().float()
        mean = x.mean(1)
        spread = ((x * x).mean(1) - mean * mean).clamp(min=1e-4).sqrt()
        return functional.normalize(self.project(torch.cat([mean, spread], -1)).float())


def spoken_steps(speech: np.ndarray) -> np.ndarray:
    """(step, band) powers, without the pauses."""
    steps = powers(all_spectra(speech.astype(np.float32))) @ BAND_SUMS
    loudness = steps[:, 3:].sum(1)
    return steps[loudness > 0.02 * loudness.mean()]


def as_in_a_cabin(clips: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(clip, step, band) powers with a cabin's colour and ring, and what a mask leaves of them in noise."""
    shape = (len(clips), 1, BANDS)
    colour_db = 6 * gaussian_filter1d(rng.normal(size=shape), 6) + 5 * gaussian_filter1d(
        rng.normal(size=shape), 1
    )
    clips = clips * (10 ** (colour_db / 10)).astype(np.float32)
    clips[:, 1:] += np.float32(0.15) * clips[:, :-1]
    noise = np.diff(BAND_EDGES) / (1 + (BAND_EDGES[1:] / 4) ** rng.uniform(2, 3, (len(clips), 1, 1)))
    noise *= clips.mean((1, 2), keepdims=True) / noise.mean(2, keepdims=True)
    noise = (noise * 10 ** rng.uniform(-3, 0, (len(clips), 1, 1))).astype(np.float32)
    return clips * clips / (clips + noise) + np.float32(0.01) * noise


def train_voiceprint(voices: list[np.ndarray], checkpoint: Path, length: Length) -> bytes:
    embedder, speakers = Embedder(), nn.Linear(VOICEPRINT_SIZE, len(voices), bias=False)
    run = Run(nn.ModuleList([embedder, speakers]), checkpoint, length, LEARNING_RATE)
    for step in run:
        rng = np.random.default_rng(step)
        who, steps = rng.integers(len(voices), size=BATCH), rng.choice(CLIP_STEPS)
        clips = [voices[i].take(rng.integers(len(voices[i])) + np.arange(steps), 0, mode="wrap") for i in who]
        with fast_arithmetic():
            voiceprints = embedder(torch.from_numpy(voice_input(as_in_a_cabin(np.array(clips), rng))))
        labels = torch.from_numpy(who)
        cosines = voiceprints @ functional.normalize(speakers.weight).T
        margins = MARGIN * functional.one_hot(labels, len(voices))
        loss = functional.cross_entropy(SCALE * (cosines - margins), labels)
        run.learn(loss, loss=loss, right=(cosines.argmax(1) == labels).float().mean())
    return to_onnx(embedder.eval(), {"speech": torch.zeros(1, 64, BANDS)}, ["voiceprint"], axis=1)
