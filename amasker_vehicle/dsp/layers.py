"""The layers of the small networks that run inside kernels."""

import numpy as np

from ..jit import kernel
from .lanes import LANES, Lanes, exp, load, store


@kernel
def dense(inputs: np.ndarray, weights: np.ndarray, outputs: np.ndarray) -> None:
    """From (row, input) to (row, padded output). Weights are `aligned` (input, output), and then biases.

    Four rows share each pass over the weights, and their sums do not wait for each other.
    """
    count, last = len(weights) - 1, len(inputs) - 1
    for a in range(0, len(inputs), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        for_a, for_b, for_c, for_d = inputs[a], inputs[b], inputs[c], inputs[d]
        for k in range(0, weights.shape[1], LANES):
            sum_a = sum_b = sum_c = sum_d = load(weights, (count, k))
            for n in range(count):
                weight = load(weights, (n, k))
                sum_a, sum_b = sum_a + for_a[n] * weight, sum_b + for_b[n] * weight
                sum_c, sum_d = sum_c + for_c[n] * weight, sum_d + for_d[n] * weight
            store(outputs, (a, k), sum_a)
            store(outputs, (b, k), sum_b)
            store(outputs, (c, k), sum_c)
            store(outputs, (d, k), sum_d)


@kernel
def sigmoid(x: Lanes) -> Lanes:
    return 1 / (1 + exp(-x))


@kernel
def gru_gates(from_input: np.ndarray, from_memory: np.ndarray, memory: np.ndarray) -> None:
    """Updates a (row, unit) memory as PyTorch's GRU does. The units are a multiple of 16."""
    rows, units = memory.shape
    for row in range(rows):
        for k in range(0, units, LANES):
            reset = sigmoid(load(from_input, (row, k)) + load(from_memory, (row, k)))
            keep = sigmoid(load(from_input, (row, units + k)) + load(from_memory, (row, units + k)))
            drive = load(from_input, (row, 2 * units + k)) + reset * load(from_memory, (row, 2 * units + k))
            fresh = 2 * sigmoid(2 * drive) - 1
            store(memory, (row, k), fresh + keep * (load(memory, (row, k)) - fresh))
