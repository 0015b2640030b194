"""The talker network, one hop at a time. At this size a kernel takes a fraction of the time of an ONNX call.

Each seat has a layer of its own, one that also sees the largest of all seats', and a GRU. A band's shares
follow that band's features too, as steeply as the moment calls for.
"""

import io
from typing import NamedTuple

import numpy as np

from ...dsp.lanes import LANES, aligned, load, store
from ...dsp.layers import dense, gru_gates, sigmoid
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
        layers = np.load(io.BytesIO(read_model(resource("models") / "talkers.npz")))
        return cls(*(aligned(layers[name]) for name in cls._fields))


@kernel
def estimate(weights: Weights, features: np.ndarray, memory: np.ndarray, estimates: np.ndarray) -> None:
    """From (seat, feature) to (seat, output)."""
    seats, width = memory.shape
    alone, both = scratch((seats, width), np.float32), scratch((seats, 2 * width), np.float32)
    most, cabin = scratch((1, width), np.float32), scratch((1, width), np.float32)
    gates, logits = (
        scratch((2, seats, 3 * width), np.float32),
        scratch((seats, weights.out.shape[1]), np.float32),
    )
    dense(features, weights.alone, alone)
    for seat in range(seats):
        for k in range(0, width, LANES):
            store(alone, (seat, k), max(load(alone, (seat, k)), 0))
            store(most, (0, k), max(load(most, (0, k)), load(alone, (seat, k))))
    dense(alone, weights.own, both)
    dense(most, weights.cabin, cabin)
    for seat in range(seats):
        for k in range(0, width, LANES):
            store(both, (seat, k), max(load(both, (seat, k)) + load(cabin, (0, k)), 0))
    dense(both, weights.from_input, gates[0])
    dense(memory, weights.from_memory, gates[1])
    gru_gates(gates[0], gates[1], memory)
    for seat in range(seats):
        copy(memory[seat], both[seat, width:])
    dense(both, weights.out, logits)
    for seat in range(seats):
        row = logits[seat]
        for share in range(2):
            for band in range(BANDS):
                followed = np.float32(0)
                for feature in range(BY_BAND):
                    followed += (
                        row[OUTPUTS + share * BY_BAND + feature] * features[seat, feature * BANDS + band]
                    )
                row[OWN + share * BANDS + band] += followed
        for k in range(0, OUTPUTS, LANES):
            store(row, k, sigmoid(load(row, k)))
        copy(row, estimates[seat])
