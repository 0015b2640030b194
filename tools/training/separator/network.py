"""The dual-decoder separator.

Layers that all bands share weigh each band's spatial features. One LSTM across the whole spectrum, which
also takes the voiceprint, gives them the context: who is talking, and at what pitch.
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from amasker_vehicle.separation.dual_decoder import CONTEXT, LATENT, LOCAL, MEMORY, SUMMARY
from amasker_vehicle.separation.features import FEATURES
from amasker_vehicle.separation.frames import BANDS
from amasker_vehicle.separation.models import VOICEPRINT_SIZE


class Decoder(nn.Module):
    """Logits for each band, from its own features and one source's latent vector."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.spread = nn.Linear(LATENT, BANDS * CONTEXT)
        self.local = nn.Linear(LOCAL, width, bias=False)
        self.context = nn.Linear(CONTEXT, width)
        self.out = nn.Linear(width, outputs)

    def forward(self, local: torch.Tensor, latent: torch.Tensor) -> torch.Tensor:
        context = self.context(self.spread(latent).view(-1, CONTEXT))
        return self.out(torch.addmm(context, local, self.local.weight.T).relu_())


class DualDecoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encode = nn.Linear(FEATURES, LOCAL, bias=False)
        self.band_bias = nn.Parameter(torch.zeros(BANDS, LOCAL))
        self.summarise = nn.Linear(LOCAL, SUMMARY)
        self.mix = nn.Linear(BANDS * SUMMARY + VOICEPRINT_SIZE, MEMORY)
        self.lstm = nn.LSTM(MEMORY, MEMORY)
        self.split = nn.Linear(MEMORY, 2 * LATENT)
        self.target = Decoder(32, 3)  # the mask, and the gains on the microphone and on the beam
        self.interference = Decoder(8, 1)

    def encoded(self, features: torch.Tensor, voiceprints: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Takes (frame, band, feature) and (frame, size); a voiceprint that is not known is zero."""
        local = self.encode(features)
        local = (local + self.band_bias.to(local.dtype)).relu_().view(-1, LOCAL)
        summary = self.summarise(local).view(-1, BANDS * SUMMARY)
        return local, self.mix(torch.cat([summary, voiceprints.to(summary.dtype)], 1)).relu()

    def decoded(self, local: torch.Tensor, memory: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """(frame, band, 4) logits, and the latent vectors of the target and of the interference."""
        target, interference = self.split(memory).split(LATENT, 1)
        logits = torch.cat([self.target(local, target), self.interference(local, interference)], 1)
        return logits.view(-1, BANDS, 4), target, interference

    def forward(
        self, features: torch.Tensor, voiceprints: torch.Tensor, state: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        """Whole (time, seat, ...) sequences. Returns what `decoded` does, and the last state."""
        local, mixed = self.encoded(features.flatten(0, 1), voiceprints.repeat(len(features), 1))
        before = tuple(part.contiguous().to(mixed.dtype) for part in state[None].split(MEMORY, 2))
        memory, after = self.lstm(mixed.view(len(features), -1, MEMORY), before)
        return *self.decoded(local, memory.flatten(0, 1) + mixed), torch.cat(after, 2)[0]


def write_reference(path: Path, network: DualDecoder) -> None:
    """PyTorch's result for a whole sequence, which the tests hold the streaming kernel to."""
    features = torch.randn(12, 2, BANDS, FEATURES).half()
    voiceprints = nn.functional.normalize(torch.randn(2, VOICEPRINT_SIZE))
    with torch.no_grad():
        logits = network(features.float(), voiceprints, torch.zeros(2, 2 * MEMORY))[0]
    shares = logits.sigmoid().view(*features.shape[:3], -1)
    np.savez(path, features=features, voiceprints=voiceprints, shares=shares)
