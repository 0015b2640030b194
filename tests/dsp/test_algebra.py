import numpy as np
import pytest
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from amasker_vehicle.dsp import hermitian
from amasker_vehicle.dsp.fft import as_complex, as_parts
from amasker_vehicle.dsp.levinson import levinson, multichannel_levinson


@pytest.mark.parametrize("size", [1, 3, 8])
def test_hermitian_systems_agree_with_lapack(size):
    rng = np.random.default_rng(size)
    vectors = rng.normal(size=(20, size, 9)) + 1j * rng.normal(size=(20, size, 9))
    mean, factor, solution = hermitian.zeros(size, 9), hermitian.zeros(size, 9), as_parts(vectors[0])
    for count, vector in enumerate(vectors, 1):
        hermitian.blend_outer(mean, as_parts(vector), np.full(9, 1 / count, np.float32))
    hermitian.cholesky(len(vectors) * mean, 0.0, 0.5, factor)
    hermitian.solve(factor, as_parts(vectors[0]), solution)
    solved = as_complex(solution)
    dense = np.einsum("nif,njf->fij", vectors, vectors.conj()) + 0.5 * np.eye(size)
    assert solved == pytest.approx(np.linalg.solve(dense, vectors[0].T[..., None])[..., 0].T, abs=1e-5)


@pytest.mark.parametrize("channels", [1, 2, 5])
def test_the_multichannel_recursion_solves_its_equations(channels):
    rng, taps = np.random.default_rng(channels), 12
    sound = lfilter([1], [1, -0.8], rng.normal(size=(channels, channels)) @ rng.normal(size=(channels, 500)))
    lags = np.array([sound[:, lag:] @ sound[:, : 500 - lag].T for lag in range(taps)])
    dense = np.block([[lags[i - j] if i >= j else lags[j - i].T for j in range(taps)] for i in range(taps)])
    wanted = rng.normal(size=(taps, channels, 3))
    assert dense @ multichannel_levinson(lags, wanted).reshape(-1, 3) == pytest.approx(wanted.reshape(-1, 3))


def test_the_single_channel_recursion_agrees_with_scipy():
    rng = np.random.default_rng(0)
    lags = np.fft.irfft(rng.uniform(0.01, 1, (3, 65)))[:, :16].astype(np.float32)
    wanted = rng.normal(size=(3, 16)).astype(np.float32)
    expected = np.array([solve_toeplitz(*pair) for pair in zip(lags, wanted, strict=True)])
    taps = np.zeros_like(wanted)
    for row in zip(lags, wanted, taps, strict=True):
        levinson(*row)
    assert taps == pytest.approx(expected, abs=1e-4)
