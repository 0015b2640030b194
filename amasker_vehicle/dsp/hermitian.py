"""Small Hermitian matrices, one for each frequency bin.

Bins are the last axis, and real and imaginary parts the one before, so that every inner loop vectorises:
LAPACK called once a bin is many times slower. A vector is (row, 2, bin). A matrix is (entry, 2, bin)
and holds its lower triangle, row after row.
"""

import numpy as np

from ..jit import kernel, scratch
from .fft import as_parts
from .samples import square


def packed(matrices: np.ndarray) -> np.ndarray:
    """Complex (..., row, column, bin) matrices in this module's form."""
    rows, columns = np.tril_indices(matrices.shape[-2])
    return as_parts(matrices[..., rows, columns, :])


def zeros(size: int, bins: int) -> np.ndarray:
    return np.zeros((size * (size + 1) // 2, 2, bins), np.float32)


@kernel
def entry(row: int, column: int) -> int:
    return row * (row + 1) // 2 + column


@kernel
def _add_product(total: np.ndarray, a: np.ndarray, b: np.ndarray, real: float, imaginary: float) -> None:
    """Add `a * b`, after scaling the two parts of `a`."""
    on_real, on_imaginary = np.float32(real), np.float32(imaginary)
    for k in range(total.shape[1]):
        a_real, a_imaginary, b_real, b_imaginary = on_real * a[0, k], on_imaginary * a[1, k], b[0, k], b[1, k]
        total[0, k] += a_real * b_real - a_imaginary * b_imaginary
        total[1, k] += a_real * b_imaginary + a_imaginary * b_real


@kernel
def add_product(total: np.ndarray, a: np.ndarray, b: np.ndarray, sign: float) -> None:
    _add_product(total, a, b, sign, sign)


@kernel
def add_conjugate_product(total: np.ndarray, a: np.ndarray, b: np.ndarray, sign: float) -> None:
    """With the conjugate of `a`."""
    _add_product(total, a, b, sign, -sign)


@kernel
def scale(source: np.ndarray, factors: np.ndarray, target: np.ndarray) -> None:
    """Of one (2, bin) entry, by a real factor for each bin."""
    for part in range(2):
        for k in range(len(factors)):
            target[part, k] = source[part, k] * factors[k]


@kernel
def _start_from(source: np.ndarray, target: np.ndarray) -> None:
    for part in range(2):
        for k in range(source.shape[1]):
            target[part, k] = source[part, k]


@kernel
def blend_outer(mean: np.ndarray, vector: np.ndarray, steps: np.ndarray) -> None:
    """Move a running covariance towards the vector's outer product, by each bin's step."""
    for row in range(len(vector)):
        for column in range(row + 1):
            a, b, value = vector[row], vector[column], mean[entry(row, column)]
            for k in range(len(steps)):  # one loop for both parts would not vectorise
                value[0, k] += steps[k] * (a[0, k] * b[0, k] + a[1, k] * b[1, k] - value[0, k])
            for k in range(len(steps)):
                value[1, k] += steps[k] * (a[1, k] * b[0, k] - a[0, k] * b[1, k] - value[1, k])


@kernel
def add_weighted(total: np.ndarray, matrix: np.ndarray, weights: np.ndarray) -> None:
    for index in range(len(total)):
        for part in range(2):
            for k in range(len(weights)):
                total[index, part, k] += weights[k] * matrix[index, part, k]


@kernel
def cholesky(matrix: np.ndarray, share: float, least: float, factor: np.ndarray) -> None:
    """The lower factor, with a `share` of the diagonal and the amount `least` added to it as loading.

    The factor's diagonal holds reciprocals, since every use divides by it.
    """
    value = scratch((2, matrix.shape[2]), np.float32)
    for row in range(int(np.sqrt(2 * len(matrix)))):
        for column in range(row + 1):
            _start_from(matrix[entry(row, column)], value)
            for inner in range(column):
                add_conjugate_product(value, factor[entry(column, inner)], factor[entry(row, inner)], -1.0)
            if column < row:
                scale(value, factor[entry(column, column), 0], factor[entry(row, column)])
        pivot, diagonal = factor[entry(row, row), 0], matrix[entry(row, row), 0]
        for k in range(len(pivot)):
            loading = np.float32(share) * diagonal[k] + np.float32(least)
            pivot[k] = np.float32(1) / np.sqrt(abs(value[0, k]) + loading)


@kernel
def whiten(factor: np.ndarray, vector: np.ndarray, white: np.ndarray) -> None:
    value = scratch((2, vector.shape[2]), np.float32)
    for row in range(len(vector)):
        _start_from(vector[row], value)
        for column in range(row):
            add_product(value, factor[entry(row, column)], white[column], -1.0)
        scale(value, factor[entry(row, row), 0], white[row])


@kernel
def solve(factor: np.ndarray, vector: np.ndarray, solution: np.ndarray) -> None:
    whiten(factor, vector, solution)
    value = scratch((2, vector.shape[2]), np.float32)
    for row in range(len(vector) - 1, -1, -1):
        _start_from(solution[row], value)
        for below in range(row + 1, len(vector)):
            add_conjugate_product(value, factor[entry(below, row)], solution[below], -1.0)
        scale(value, factor[entry(row, row), 0], solution[row])


@kernel
def add_row_product(total: np.ndarray, matrix: np.ndarray, row: int, vector: np.ndarray) -> None:
    """Add one row of the matrix times the vector to a (2, bin) total."""
    for column in range(len(vector)):
        stored = matrix[entry(max(row, column), min(row, column))]
        _add_product(total, stored, vector[column], 1.0, -1.0 if column > row else 1.0)


@kernel
def inner_product(conjugated: np.ndarray, vector: np.ndarray, total: np.ndarray) -> None:
    total.fill(0)
    for row in range(len(vector)):
        add_conjugate_product(total, conjugated[row], vector[row], 1.0)


@kernel
def squared_norm(vector: np.ndarray, total: np.ndarray) -> None:
    total.fill(0)
    for row in range(len(vector)):
        for k in range(len(total)):
            total[k] += square(vector[row, 0, k]) + square(vector[row, 1, k])


@kernel
def normalise(vector: np.ndarray, least: float, unit: np.ndarray) -> None:
    """`least` is a power that keeps silence finite."""
    factors = scratch((vector.shape[2],), np.float32)
    squared_norm(vector, factors)
    for k in range(len(factors)):
        factors[k] = np.float32(1) / np.sqrt(factors[k] + np.float32(least))
    for row in range(len(vector)):
        scale(vector[row], factors, unit[row])
