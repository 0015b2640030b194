"""Four convolutions across frequency, each of which also sees one earlier hop, and then an LSTM."""

import itertools
from pathlib import Path

import onnx
import torch
from torch import nn
from torch.nn import functional

from amasker_vehicle.engine.monitor.warnings.analysis import BINS, FEATURES
from amasker_vehicle.engine.monitor.warnings.evidence import HOLD_S
from tools.training.export import to_onnx

WIDTHS = (FEATURES, 16, 32, 32, 32)
LAGS_HOPS = (1, 1, 2, 4)
UNITS = 48
# Roughly each feature's mean and spread in a quiet car.
_CENTRES = (0.35, 0.35, 0.38, 0.3, 0.5, 0.5, 0.12, 0.07, 0.06, 0.03, 0.3, 0.14)
_SPREADS = (0.1, 0.15, 0.12, 0.25, 0.3, 0.3, 0.2, 0.1, 0.1, 0.1, 0.08, 0.1)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.ParameterList(
            torch.randn(outputs, 8 * inputs) / (4 * inputs) ** 0.5
            for inputs, outputs in itertools.pairwise(WIDTHS)
        )
        self.biases = nn.ParameterList(torch.zeros(width) for width in WIDTHS[1:])
        self.places = nn.Parameter(torch.zeros(1, WIDTHS[3], 1, BINS // 8 - 2))  # tells of the frequency
        self.memory = nn.LSTM(2 * WIDTHS[-1], UNITS, batch_first=True)
        self.scores = nn.Linear(UNITS, len(HOLD_S))
        nn.init.constant_(self.scores.bias, -1.2)  # warnings are rare

    def layer(self, index: int, seen: torch.Tensor, lag_hops: int) -> torch.Tensor:
        """(ride, channel, hop, place) comes back with about half of the places, and fewer hops by the lag."""
        weights, bias = self.filters[index].view(-1, WIDTHS[index], 2, 4), self.biases[index]
        if index == 0:
            weights = weights / torch.tensor(_SPREADS).view(-1, 1, 1)
            bias = bias - (weights * torch.tensor(_CENTRES).view(-1, 1, 1)).sum((1, 2, 3))
        found = functional.conv2d(seen, weights, bias, stride=(1, 2), dilation=(lag_hops, 1))
        return functional.relu(found + self.places if index == 2 else found, inplace=True)

    def forward(self, features: torch.Tensor, state: tuple) -> tuple[torch.Tensor, tuple]:
        """The first sum(LAGS_HOPS) hops get no scores."""
        for index, lag_hops in enumerate(LAGS_HOPS):
            features = self.layer(index, features, lag_hops)
        found = features.permute(0, 2, 3, 1)
        remembered, state = self.memory(torch.cat([found.max(2).values, found.mean(2)], 2), state)
        return 4 * self.scores(remembered), state


class OneHop(nn.Module):
    """The form that is shipped. Each input after the features comes back as an output, for the next hop."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, found: torch.Tensor, hidden: torch.Tensor, cell: torch.Tensor, *pasts: torch.Tensor
    ) -> tuple:
        kept = []
        for index, (past, lag_hops) in enumerate(zip(pasts, LAGS_HOPS, strict=True)):
            seen = torch.cat([past, found], 2)
            kept.append(seen[:, :, 1:] if lag_hops > 1 else found)
            found = self.network.layer(index, seen, lag_hops)
        pooled = torch.cat([found.amax(3), found.mean(3)], 1).view(1, 1, -1)
        _, (hidden, cell) = self.network.memory(pooled, (hidden, cell))
        return 4 * self.network.scores(hidden), hidden, cell, *kept


def read_network(path: Path) -> Network:
    """From a file that `streaming_onnx` made. The exporter drops most names, so the operators tell them."""
    graph, network = onnx.load(path).graph, Network()
    stored = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}

    def used_by(operator: str) -> list[torch.Tensor]:
        names = (name for node in graph.node if node.op_type == operator for name in node.input)
        return [stored[name] for name in names if name in stored and not name.startswith("network.")]

    state = {
        name.removeprefix("network."): each for name, each in stored.items() if name.startswith("network.")
    }
    state |= zip(["places"], used_by("Add"), strict=False)  # unless it kept its name
    filters = used_by("Conv")
    filters[0] = filters[0] * torch.tensor(_SPREADS).view(-1, 1, 1)
    state |= {f"filters.{index}": each.flatten(1) for index, each in enumerate(filters)}
    state |= {"scores.weight": used_by("MatMul")[0].T}
    inputs, recurrent, biases = (each[0] for each in used_by("LSTM"))
    parts = zip(
        ("weight_ih", "weight_hh", "bias_ih", "bias_hh"), (inputs, recurrent, *biases.chunk(2)), strict=True
    )
    for name, gates in parts:  # ONNX has the output gate second, and PyTorch last
        state[f"memory.{name}_l0"] = gates.unflatten(0, (4, UNITS))[[0, 2, 3, 1]].flatten(0, 1)
    network.load_state_dict(state)
    return network


def streaming_onnx(network: Network) -> bytes:
    inputs = {"features": torch.zeros(1, FEATURES, 1, BINS)}
    inputs |= {name: torch.zeros(1, 1, UNITS) for name in ("hidden", "cell")}
    places = BINS
    for index, lag_hops in enumerate(LAGS_HOPS):
        inputs[f"past_{index}"], places = torch.zeros(1, WIDTHS[index], lag_hops, places), places // 2 - 1
    return to_onnx(OneHop(network), inputs, ["scores", *(f"next_{name}" for name in list(inputs)[1:])])
