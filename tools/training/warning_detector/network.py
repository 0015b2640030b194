"""The detector's network in PyTorch, for whole stretches of a ride."""

import itertools
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from amasker_vehicle.engine.monitor.warnings.evidence import HOLD_S
from amasker_vehicle.engine.monitor.warnings.network import (
    KNOWS_FREQUENCY,
    LAGS,
    LAYERS,
    PLACES,
    POOLED,
    UNITS,
    WIDTHS,
)

# Roughly each feature's mean and spread in a quiet car.
_CENTRES = (0.35, 0.35, 0.38, 0.3, 0.3, 0.2, 0.5, 0.5, 0.12, 0.07, 0.06, 0.03, 0.3, 0.14)
_SPREADS = (0.1, 0.15, 0.12, 0.25, 0.25, 0.2, 0.3, 0.3, 0.2, 0.1, 0.1, 0.1, 0.08, 0.1)
_PLACE_CENTRE, _PLACE_GAIN, _SCORE_GAIN = 0.35, 6, 4


class Trained(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.ParameterList(
            torch.randn(outputs, 8 * inputs) / (4 * inputs) ** 0.5
            for inputs, outputs in itertools.pairwise(WIDTHS)
        )
        self.biases = nn.ParameterList(torch.zeros(width) for width in WIDTHS[1:])
        self.frequencies = nn.Parameter(
            torch.zeros(WIDTHS[KNOWS_FREQUENCY + 1], 1, PLACES[KNOWS_FREQUENCY + 1])
        )
        self.memory = nn.LSTM(POOLED, UNITS, batch_first=True)
        self.scores = nn.Linear(UNITS, len(HOLD_S))
        nn.init.constant_(self.scores.bias, -1.2)  # warnings are rare

    def layer(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        """(output, channel, then or now, place) weights, and their biases."""
        weights, bias = self.filters[index].view(-1, WIDTHS[index], 2, 4), self.biases[index]
        if index == 0:
            weights = weights / torch.tensor(_SPREADS).view(-1, 1, 1)
            bias = bias - (weights * torch.tensor(_CENTRES).view(-1, 1, 1)).sum((1, 2, 3))
        return weights, bias

    def forward(self, by_bin: torch.Tensor, place: torch.Tensor, state: tuple | None) -> tuple:
        """From (ride, hop, bin, feature) and (ride, hop, feature). The first sum(LAGS) hops get no scores."""
        found = by_bin.permute(0, 3, 1, 2)
        for index in range(LAYERS):
            found = functional.conv2d(found, *self.layer(index), (1, 2), dilation=(LAGS[index], 1))
            found = (found + self.frequencies if index == KNOWS_FREQUENCY else found).relu_()
        found = found.permute(0, 2, 3, 1)
        pooled = found.max(2).values, found.mean(2), _PLACE_GAIN * (place[:, sum(LAGS) :] - _PLACE_CENTRE)
        remembered, state = self.memory(torch.cat(pooled, 2), state)
        return _SCORE_GAIN * self.scores(remembered), state

    @torch.no_grad()
    def arrays(self) -> dict[str, np.ndarray]:
        """As the engine's `Network` loads them."""
        arrays, first = {"frequencies": self.frequencies[:, 0]}, 2 * WIDTHS[-1]
        for index, (weights, bias) in enumerate(map(self.layer, range(LAYERS))):
            arrays[f"filters_{index}"] = torch.column_stack([weights.permute(0, 2, 3, 1).flatten(1), bias])
        inputs, recurrent, *biases = self.memory.parameters()
        of_place = _PLACE_GAIN * inputs[:, first:]
        bias = sum(biases) - _PLACE_CENTRE * of_place.sum(1)
        arrays["gates"] = torch.column_stack([inputs[:, :first], of_place, recurrent, bias])
        arrays["out"] = _SCORE_GAIN * torch.column_stack([self.scores.weight, self.scores.bias])
        return {name: each.T.contiguous().numpy() for name, each in arrays.items()}

    @classmethod
    def read(cls, path: Path) -> "Trained":
        """From a file of `arrays`, to be trained further."""
        stored = {name: torch.from_numpy(each).T for name, each in np.load(path).items()}
        state, first = {"frequencies": stored["frequencies"][:, None]}, 2 * WIDTHS[-1]
        for index in range(LAYERS):
            whole = stored[f"filters_{index}"]
            weights, bias = whole[:, :-1].unflatten(1, (2, 4, -1)).permute(0, 3, 1, 2), whole[:, -1]
            if index == 0:
                bias = bias + (weights * torch.tensor(_CENTRES).view(-1, 1, 1)).sum((1, 2, 3))
                weights = weights * torch.tensor(_SPREADS).view(-1, 1, 1)
            state |= {f"filters.{index}": weights.flatten(1), f"biases.{index}": bias}
        pooled, of_place, recurrent, bias = stored["gates"].split([first, POOLED - first, UNITS, 1], 1)
        state |= {
            "memory.weight_ih_l0": torch.column_stack([pooled, of_place / _PLACE_GAIN]),
            "memory.weight_hh_l0": recurrent,
            "memory.bias_ih_l0": bias[:, 0],
            "memory.bias_hh_l0": _PLACE_CENTRE * of_place.sum(1),
            "scores.weight": stored["out"][:, :-1] / _SCORE_GAIN,
            "scores.bias": stored["out"][:, -1] / _SCORE_GAIN,
        }
        (network := cls()).load_state_dict(state)
        return network
