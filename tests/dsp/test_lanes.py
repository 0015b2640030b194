import numpy as np
import pytest

from amasker_vehicle.dsp.lanes import LANES, aligned, exp, lanes, load, log, sqrt, store, sum_of
from amasker_vehicle.dsp.layers import dense, gru_gates
from amasker_vehicle.jit import kernel


@kernel
def _everything(values, results):
    total = lanes(0)
    for k in range(0, len(values), LANES):
        x = load(values, k)
        store(results, (0, k), exp(x))
        store(results, (1, k), log(exp(x)))
        store(results, (2, k), sqrt(abs(-x)) * (x < 3) - min(x, 2) / max(1.5, x) + (x > 0))
        total += x * x
    return sum_of(total)


def test_lanes_compute_what_numpy_does():
    x = aligned(np.linspace(-55, 55, 999))
    results = np.zeros((3, len(x)), np.float32)
    assert _everything(x, results) == pytest.approx(x @ x, rel=1e-5)
    assert results[0] == pytest.approx(np.exp(x), rel=5e-6, abs=0)
    assert results[1] == pytest.approx(x, abs=1e-5)
    mixed = abs(x) ** 0.5 * (x < 3) - np.minimum(x, 2) / np.maximum(1.5, x) + (x > 0)
    assert results[2] == pytest.approx(mixed, abs=1e-5)


@pytest.mark.parametrize("rows", [1, 4, 7])
def test_a_gru_of_dense_layers_follows_its_equations(rows):
    rng = np.random.default_rng(0)
    inputs, memory = (rng.normal(size=(rows, size)).astype(np.float32) for size in (5, 16))
    weights, gates = rng.normal(size=(6, 48)), np.zeros((2, rows, 48), np.float32)
    dense(inputs, aligned(weights), gates[0])
    assert gates[0] == pytest.approx(inputs @ weights[:-1] + weights[-1], abs=1e-5)
    gates[1] = rng.normal(size=(rows, 48))
    reset, keep, _ = np.split(1 / (1 + np.exp(-gates.sum(0))), 3, 1)
    expected = keep * memory + (1 - keep) * np.tanh(gates[0, :, 32:] + reset * gates[1, :, 32:])
    gru_gates(gates[0], gates[1], memory)
    assert memory == pytest.approx(expected, abs=1e-5)
