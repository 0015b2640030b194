"""The dual-decoder separator.

Layers that all bands share weigh each band's spatial features. One LSTM across the whole spectrum, which
also takes the voiceprint, gives them the context: who is talking, and at what pitch.
"""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from amasker_vehicle.separation.features import FEATURES
from amasker_vehicle.separation.frames import BANDS
from amasker_vehicle.separation.models import FORMAT, VOICEPRINT_SIZE
from tools.training.export import to_onnx

LOCAL, SUMMARY, MEMORY, LATENT, CONTEXT = 32, 4, 128, 64, 4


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


class Step(nn.Module):
    """One frame, with the LSTM written as a single product."""

    def __init__(self, network: DualDecoder) -> None:
        super().__init__()
        self.network = network
        lstm = dict(network.lstm.named_parameters())
        self.gates = nn.Linear(2 * MEMORY, 4 * MEMORY)
        self.gates.weight.data = torch.cat([lstm["weight_ih_l0"], lstm["weight_hh_l0"]], 1).detach()
        self.gates.bias.data = (lstm["bias_ih_l0"] + lstm["bias_hh_l0"]).detach()

    def forward(
        self, features: torch.Tensor, voiceprint: torch.Tensor, state: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        local, mixed = self.network.encoded(features, voiceprint)
        memory, cell = state.split(MEMORY, 1)
        gates = self.gates(torch.cat([mixed, memory], 1))
        write, keep, _, read = gates.sigmoid().split(MEMORY, 1)
        cell = keep * cell + write * gates[:, 2 * MEMORY : 3 * MEMORY].tanh()
        memory = read * cell.tanh()
        return self.network.decoded(local, memory + mixed)[0].sigmoid(), torch.cat([memory, cell], 1)


def streaming_onnx(network: DualDecoder) -> bytes:
    inputs = {
        "features": torch.zeros(4, BANDS, FEATURES),
        "voiceprint": torch.zeros(4, VOICEPRINT_SIZE),
        "state": torch.zeros(4, 2 * MEMORY),
    }
    return to_onnx(Step(network), inputs, ["shares", "next_state"], axis=0)


def network_from(model: Path) -> DualDecoder:
    """The inverse of `streaming_onnx`, to go on from weights whose checkpoint is not at hand."""
    stored = {
        tensor.name.removeprefix("network."): torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in onnx.load(model).graph.initializer
    }
    unnamed = {tuple(stored[name].shape): stored.pop(name) for name in list(stored) if "::" in name}
    stored["encode.weight"], stored["band_bias"] = unnamed[FEATURES, LOCAL].T, unnamed[BANDS, LOCAL]
    stored["lstm.weight_ih_l0"], stored["lstm.weight_hh_l0"] = stored.pop("gates.weight").split(MEMORY, 1)
    stored["lstm.bias_ih_l0"] = stored["lstm.bias_hh_l0"] = stored.pop("gates.bias") / 2
    network = DualDecoder()
    network.load_state_dict(stored)
    return network


def write_reference(path: Path, network: DualDecoder) -> None:
    """PyTorch's result for a whole sequence, which the tests hold the streaming model to."""
    features = torch.randn(12, 2, BANDS, FEATURES).half()
    voiceprints = nn.functional.normalize(torch.randn(2, VOICEPRINT_SIZE))
    with torch.no_grad():
        logits = network(features.float(), voiceprints, torch.zeros(2, 2 * MEMORY))[0]
    shares = logits.sigmoid().view(*features.shape[:3], -1)
    np.savez(path, format=FORMAT, features=features, voiceprints=voiceprints, shares=shares)
