"""The layers of the small networks that run inside kernels."""

from typing import NamedTuple

import numpy as np

from ..jit import kernel
from .lanes import LANES, Lanes, aligned, exp, load, store

LINEAR, RECTIFIED = -np.inf, 0.0


@kernel
def product(left: np.ndarray, right: np.ndarray, start: np.ndarray, least: float, result: np.ndarray) -> None:
    """`start + left @ right`, and at least `least`. One row of `start` serves all, and it may be the result.

    Four rows by two lanes' width share each load, and their sums do not wait for each other.
    """
    last, top = len(left) - 1, len(start) - 1
    for a in range(0, len(left), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        for_a, for_b, for_c, for_d = left[a], left[b], left[c], left[d]
        for j in range(0, right.shape[1], 2 * LANES):
            k = min(j + LANES, right.shape[1] - LANES)
            aj, ak = load(start, (min(a, top), j)), load(start, (min(a, top), k))
            bj, bk = load(start, (min(b, top), j)), load(start, (min(b, top), k))
            cj, ck = load(start, (min(c, top), j)), load(start, (min(c, top), k))
            dj, dk = load(start, (min(d, top), j)), load(start, (min(d, top), k))
            for n in range(len(right)):
                x, y = load(right, (n, j)), load(right, (n, k))
                aj, ak, bj, bk = aj + for_a[n] * x, ak + for_a[n] * y, bj + for_b[n] * x, bk + for_b[n] * y
                cj, ck, dj, dk = cj + for_c[n] * x, ck + for_c[n] * y, dj + for_d[n] * x, dk + for_d[n] * y
            for row, at_j, at_k in (a, aj, ak), (b, bj, bk), (c, cj, ck), (d, dj, dk):
                store(result, (row, j), max(at_j, least))
                store(result, (row, k), max(at_k, least))


@kernel
def dense(inputs: np.ndarray, weights: np.ndarray, outputs: np.ndarray) -> None:
    """From (row, input) to (row, padded output). Weights are `aligned` (input, output), and then biases."""
    product(inputs, weights[:-1], weights[-1:], LINEAR, outputs)


class Shared(NamedTuple):
    """A layer whose weights all columns share, such as the bands of a spectrum."""

    weights: np.ndarray  # output, input
    biases: np.ndarray  # output, column

    @classmethod
    def of(cls, weights: np.ndarray, biases: np.ndarray, columns: int) -> "Shared":
        """Takes a bias for each output, or for each output and column."""
        spread = np.broadcast_to(biases.reshape(len(weights), -1), (len(weights), columns))
        return cls(np.ascontiguousarray(weights, np.float32), aligned(spread))


@kernel
def apply(layer: Shared, inputs: np.ndarray, least: float, outputs: np.ndarray) -> None:
    """From (input, column) to (output, column)."""
    product(layer.weights, inputs[: layer.weights.shape[1]], layer.biases, least, outputs)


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
