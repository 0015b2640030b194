"""The talker network, one hop at a time. At this size a kernel takes a quarter of the time of an ONNX call.

Each seat has a layer of its own, one that also sees the largest of all seats', and a GRU. A band's shares
follow that band's features too, as steeply as the moment calls for.
"""

import io
from typing import NamedTuple

import numpy as np

from ...dsp.samples import copy
from ...hearing.bands import BANDS
from ...jit import kernel, scratch
from ...resources import resource
from ...separation.models import read_model
from .features import BY_BAND

OWN, REST, OUTPUTS = 1, 1 + BANDS, 1 + 2 * BANDS  # columns of what it gives, after the probability of speech


class Weights(NamedTuple):
    """Each layer is (input, output), with the biases as a last row."""

    alone: np.ndarray
    own: np.ndarray
    cabin: np.ndarray
    from_input: np.ndarray  # the GRU's reset, update and new gates
    from_memory: np.ndarray
    out: np.ndarray

    @classmethod
    def load(cls) -> "Weights":
        return cls(**np.load(io.BytesIO(read_model(resource("models") / "talkers.npz"))))


@kernel
def _layer(inputs: np.ndarray, weights: np.ndarray, outputs: np.ndarray) -> None:
    """Four inputs at a time, which saves three quarters of the stores."""
    count, width = inputs.shape[1], weights.shape[1]
    for seat in range(len(inputs)):
        given, total = inputs[seat], outputs[seat]
        copy(weights[count], total)
        for n in range(0, count - 3, 4):
            a, b, c, d = given[n], given[n + 1], given[n + 2], given[n + 3]
            rows = weights[n : n + 4]
            for k in range(width):
                total[k] += a * rows[0, k] + b * rows[1, k] + c * rows[2, k] + d * rows[3, k]
        for n in range(count - count % 4, count):
            for k in range(width):
                total[k] += given[n] * weights[n, k]


@kernel
def _sigmoid(value: np.float32) -> np.float32:
    return np.float32(1) / (np.float32(1) + np.exp(-value))


@kernel
def estimate(weights: Weights, features: np.ndarray, memory: np.ndarray, estimates: np.ndarray) -> None:
    """From (seat, feature) to (seat, output)."""
    seats, width = memory.shape
    alone, together = scratch((seats, width), np.float32), scratch((seats, width), np.float32)
    most, cabin = scratch((1, width), np.float32), scratch((1, width), np.float32)
    _layer(features, weights.alone, alone)
    for seat in range(seats):
        for k in range(width):
            alone[seat, k] = max(alone[seat, k], np.float32(0))
            most[0, k] = max(most[0, k], alone[seat, k])
    _layer(alone, weights.own, together)
    _layer(most, weights.cabin, cabin)
    for seat in range(seats):
        for k in range(width):
            together[seat, k] = max(together[seat, k] + cabin[0, k], np.float32(0))
    _remember(weights, together, memory)
    both, logits = scratch((seats, 2 * width), np.float32), scratch((seats, weights.out.shape[1]), np.float32)
    for seat in range(seats):
        copy(together[seat], both[seat])
        copy(memory[seat], both[seat, width:])
    _layer(both, weights.out, logits)
    for seat, row in enumerate(logits):
        for slope in range(2 * BY_BAND):
            share, feature = divmod(slope, BY_BAND)
            for band in range(BANDS):
                row[OWN + share * BANDS + band] += (
                    row[OUTPUTS + slope] * features[seat, feature * BANDS + band]
                )
        for output in range(OUTPUTS):
            estimates[seat, output] = _sigmoid(row[output])


@kernel
def _remember(weights: Weights, inputs: np.ndarray, memory: np.ndarray) -> None:
    seats, width = memory.shape
    new, old = scratch((seats, 3 * width), np.float32), scratch((seats, 3 * width), np.float32)
    _layer(inputs, weights.from_input, new)
    _layer(memory, weights.from_memory, old)
    for seat in range(seats):
        for k in range(width):
            reset = _sigmoid(new[seat, k] + old[seat, k])
            keep = _sigmoid(new[seat, width + k] + old[seat, width + k])
            drive = new[seat, 2 * width + k] + reset * old[seat, 2 * width + k]
            fresh = np.float32(2) * _sigmoid(np.float32(2) * drive) - np.float32(1)
            memory[seat, k] = fresh + keep * (memory[seat, k] - fresh)
