"""The network, one stride at a time: four convolutions across frequency, and then an LSTM.

Each convolution sees four places of this stride and of one earlier stride, and steps by two places.
"""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....dsp.lanes import LANES, aligned, load, store
from ....dsp.layers import dense, sigmoid
from ....dsp.samples import add, copy
from ....jit import kernel, scratch
from ....separation.models import read_model
from .analysis import BINS, FEATURES
from .place import PLACE_FEATURES

WIDTHS = (FEATURES, 16, 32, 32, 48)  # channels; a convolution gives a multiple of 16
PLACES = (BINS, 127, 62, 30, 14)
LAGS = (1, 1, 2, 4, 0)  # strides
LAYERS, UNITS = len(WIDTHS) - 1, 64
POOLED = 2 * WIDTHS[-1] + PLACE_FEATURES
KNOWS_FREQUENCY = 2  # this layer has biases for each place


class Network(NamedTuple):
    """Weights are as `dense` takes them."""

    filters: tuple[np.ndarray, ...]  # from then and now, by place and channel
    frequencies: np.ndarray  # place, channel
    gates: np.ndarray  # PyTorch's four, by unit
    out: np.ndarray
    seen: tuple[np.ndarray, ...]  # for each layer, a ring: stride, place, channel
    recalled: np.ndarray  # what is pooled, and the hidden state
    cell: np.ndarray

    @classmethod
    def load(cls, path: Path) -> "Network":
        stored = {name: aligned(each) for name, each in np.load(io.BytesIO(read_model(path))).items()}
        filters = tuple(stored.pop(f"filters_{layer}") for layer in range(LAYERS))
        shapes = zip(np.add(LAGS, 1), PLACES, WIDTHS, strict=True)
        seen = tuple(np.zeros(shape, np.float32) for shape in shapes)
        recalled, cell = np.zeros(POOLED + UNITS, np.float32), np.zeros(UNITS, np.float32)
        return cls(filters, **stored, seen=seen, recalled=recalled, cell=cell)


@kernel
def score(network: Network, by_bin: np.ndarray, place: np.ndarray, scores: np.ndarray, count: int) -> None:
    """From (feature, bin) features to the log odds of each kind. `count` grows by one with each call."""
    seen, recalled = network.seen, network.recalled
    found = seen[0][count % len(seen[0])]
    for k in range(BINS):
        for feature in range(FEATURES):
            found[k, feature] = by_bin[feature, k]
    for layer in range(LAYERS):
        then, now = seen[layer][(count + 1) % len(seen[layer])], found
        found = seen[layer + 1][count % len(seen[layer + 1])]
        _convolve(then, now, network.filters[layer], found)
        if layer == KNOWS_FREQUENCY:
            add(network.frequencies, 1.0, found)
        values = found.reshape(-1)
        for n in range(0, len(values), LANES):
            store(values, n, max(load(values, n), 0))

    width = WIDTHS[-1]
    for k in range(0, width, LANES):
        most = total = load(found, (0, k))
        for row in range(1, len(found)):
            most, total = max(most, load(found, (row, k))), total + load(found, (row, k))
        store(recalled, k, most)
        store(recalled, width + k, total / len(found))
    copy(place, recalled[2 * width :])
    _remember(network, scores)


@kernel
def _convolve(then: np.ndarray, now: np.ndarray, filters: np.ndarray, found: np.ndarray) -> None:
    """Eight places share each pass over the filters. The last eight overlap those before them."""
    step = 2 * now.shape[1]
    for start in range(0, len(found), 8):
        first = min(start, len(found) - 8)
        for k in range(0, filters.shape[1], LANES):
            a = b = c = d = e = f = g = h = load(filters, (4 * step, k))
            for when, seen in enumerate((then, now)):
                x = seen[2 * first : 2 * first + 18].reshape(9, step)  # a row runs on into the next
                for n in range(2 * step):
                    weight = load(filters, (2 * step * when + n, k))
                    a, b = a + weight * x[0, n], b + weight * x[1, n]
                    c, d = c + weight * x[2, n], d + weight * x[3, n]
                    e, f = e + weight * x[4, n], f + weight * x[5, n]
                    g, h = g + weight * x[6, n], h + weight * x[7, n]
            for row, total in enumerate((a, b, c, d, e, f, g, h)):
                store(found, (first + row, k), total)


@kernel
def _remember(network: Network, scores: np.ndarray) -> None:
    """There is one row, so `dense` would do each sum four times."""
    recalled, weights = network.recalled, network.gates
    hidden, gates = recalled[POOLED:], scratch((4, UNITS), np.float32)
    copy(weights[-1], gates.reshape(-1))
    for n in range(len(recalled)):
        if recalled[n]:
            for k in range(0, 4 * UNITS, LANES):
                store(gates, (0, k), load(gates, (0, k)) + recalled[n] * load(weights, (n, k)))
    for k in range(0, UNITS, LANES):
        fresh = sigmoid(load(gates, (0, k))) * (2 * sigmoid(2 * load(gates, (2, k))) - 1)
        cell = fresh + sigmoid(load(gates, (1, k))) * load(network.cell, k)
        store(network.cell, k, cell)
        store(hidden, k, sigmoid(load(gates, (3, k))) * (2 * sigmoid(2 * cell) - 1))
    kinds = scratch((1, network.out.shape[1]), np.float32)
    dense(hidden.reshape(1, -1), network.out, kinds)
    copy(kinds[0], scores)
