"""One step of the dual-decoder network that `tools.training.separator` defines, for all seats at once."""

from typing import NamedTuple

import numpy as np

from ..dsp.lanes import LANES, aligned, load, store
from ..dsp.layers import LINEAR, RECTIFIED, Shared, apply, dense, product, sigmoid
from ..dsp.samples import copy
from ..jit import kernel, scratch
from .frames import BANDS
from .models import Layers

LOCAL, SUMMARY, MEMORY, LATENT, CONTEXT = 32, 4, 128, 64, 4
SHARES = 4  # of a band: its mask, the gains on the microphone and on the beam, and other zones' part


class Decoder(NamedTuple):
    split: np.ndarray
    spread: np.ndarray
    hidden: Shared  # from the local features, and then the context
    out: Shared

    @classmethod
    def of(cls, layers: Layers, name: str, latent: slice) -> "Decoder":
        by_context = np.arange(BANDS * CONTEXT).reshape(BANDS, CONTEXT).T.ravel()
        hidden = np.hstack([layers[f"{name}.local.weight"], layers[f"{name}.context.weight"]])
        return cls(
            aligned(_stacked(layers, "split")[:, latent]),
            aligned(_stacked(layers, f"{name}.spread")[:, by_context]),
            Shared.of(hidden, layers[f"{name}.context.bias"], BANDS),
            Shared.of(layers[f"{name}.out.weight"], layers[f"{name}.out.bias"], BANDS),
        )


class Weights(NamedTuple):
    """Rearranged so that bands are always the last axis."""

    encode: Shared
    summarise: Shared
    mix: np.ndarray
    from_input: np.ndarray  # the LSTM's write, keep, new and read gates
    from_memory: np.ndarray
    target: Decoder
    interference: Decoder

    @classmethod
    def of(cls, layers: Layers) -> "Weights":
        mix = _stacked(layers, "mix")
        mix[: BANDS * SUMMARY] = mix[np.arange(BANDS * SUMMARY).reshape(BANDS, SUMMARY).T.ravel()]
        gate_biases = layers["lstm.bias_ih_l0"] + layers["lstm.bias_hh_l0"]
        return cls(
            Shared.of(layers["encode.weight"], layers["band_bias"].T, BANDS),
            Shared.of(layers["summarise.weight"], layers["summarise.bias"], BANDS),
            aligned(mix),
            aligned(np.vstack([layers["lstm.weight_ih_l0"].T, gate_biases])),
            aligned(layers["lstm.weight_hh_l0"].T),
            Decoder.of(layers, "target", slice(LATENT)),
            Decoder.of(layers, "interference", slice(LATENT, None)),
        )


def _stacked(layers: Layers, name: str) -> np.ndarray:
    return np.vstack([layers[f"{name}.weight"].T, layers[f"{name}.bias"]])


@kernel
def step(
    weights: Weights, features: np.ndarray, voiceprints: np.ndarray, state: np.ndarray, shares: np.ndarray
) -> None:
    """(seat, share, band) from (seat, feature, band). The state is each seat's memory, and then its cell."""
    seats = len(features)
    local = scratch((seats, LOCAL + CONTEXT, BANDS), np.float32)
    summary, mixed = scratch((seats, SUMMARY + 1, BANDS), np.float32), scratch((seats, MEMORY), np.float32)
    for seat in range(seats):
        apply(weights.encode, features[seat], RECTIFIED, local[seat])
        apply(weights.summarise, local[seat], LINEAR, summary[seat])
        copy(voiceprints[seat], summary[seat, SUMMARY])
    product(summary.reshape(seats, -1), weights.mix[:-1], weights.mix[-1:], RECTIFIED, mixed)
    gates = scratch((seats, 4 * MEMORY), np.float32)
    dense(mixed, weights.from_input, gates)
    product(state, weights.from_memory, gates, LINEAR, gates)
    for seat in range(seats):
        for k in range(0, MEMORY, LANES):
            write, keep = sigmoid(load(gates, (seat, k))), sigmoid(load(gates, (seat, MEMORY + k)))
            fresh = 2 * sigmoid(2 * load(gates, (seat, 2 * MEMORY + k))) - 1
            cell = keep * load(state, (seat, MEMORY + k)) + write * fresh
            memory = sigmoid(load(gates, (seat, 3 * MEMORY + k))) * (2 * sigmoid(2 * cell) - 1)
            store(state, (seat, k), memory)
            store(state, (seat, MEMORY + k), cell)
            store(mixed, (seat, k), load(mixed, (seat, k)) + memory)
    _decode(weights.target, mixed, local, shares, 0 * seats)  # a literal would compile it twice
    _decode(weights.interference, mixed, local, shares, len(weights.target.out.weights))


@kernel
def _decode(decoder: Decoder, memory: np.ndarray, local: np.ndarray, shares: np.ndarray, first: int) -> None:
    seats, (outputs, width) = len(memory), decoder.out.weights.shape
    latent, context = scratch((seats, LATENT), np.float32), scratch((seats, CONTEXT * BANDS), np.float32)
    hidden, logits = scratch((width, BANDS), np.float32), scratch((outputs, BANDS), np.float32)
    dense(memory, decoder.split, latent)
    dense(latent, decoder.spread, context)
    for seat in range(seats):
        copy(context[seat], local[seat, LOCAL:].reshape(-1))
        apply(decoder.hidden, local[seat], RECTIFIED, hidden)
        apply(decoder.out, hidden, LINEAR, logits)
        for row in range(outputs):
            for k in range(0, BANDS, LANES):
                store(shares, (seat, first + row, k), sigmoid(load(logits, (row, k))))
