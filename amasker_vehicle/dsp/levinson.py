"""Least-squares causal filters from correlations, by Levinson's recursion."""

import numpy as np

from ..jit import kernel, scratch
from .samples import copy


def multichannel_levinson(correlations: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The (tap, channel, output) filters w for which the sum over j of R[i - j] w[j] is wanted[i].

    `correlations` is R as (lag, channel, channel), and R[-lag] is the transpose of R[lag].
    This is Whittle, Wiggins and Robinson's form of the recursion.
    """
    taps, size, outputs = wanted.shape
    # Each array is laid out in long rows of tap after tap, so that the inner loops vectorise.
    lagged = np.ascontiguousarray(correlations[::-1].transpose(1, 0, 2).reshape(size, -1))
    forward, backward = np.eye(size, taps * size), np.eye(size, taps * size, (taps - 1) * size)
    filters, errors = np.zeros((outputs, taps * size)), np.array([correlations[0]] * 2, order="C")
    _recurse(lagged, np.ascontiguousarray(wanted), errors, forward, backward, filters)
    return filters.T.reshape(wanted.shape)


@kernel
def _recurse(
    lagged: np.ndarray,
    wanted: np.ndarray,
    errors: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    filters: np.ndarray,
) -> None:
    """The forward predictor grows from the start of its rows, and the backward one from the end."""
    (size, end), forward_error, backward_error = lagged.shape, errors[0], errors[1]
    squares, earlier = scratch((4, size, size), np.float64), scratch((size, end), np.float64)
    excess, turned, forward_step, backward_step = squares[0], squares[1], squares[2], squares[3]
    surplus, step = scratch((size, len(filters)), np.float64), scratch((size, len(filters)), np.float64)
    start = 0 * size  # a literal 0 would compile `_subtract` again for each place that it stands in
    for order in range(len(wanted)):
        known = order * size
        first = end - known - size
        if order:
            _products(lagged, first, forward, known, excess)
            for row in range(size):
                copy(forward[row, :known], earlier[row])
                for column in range(size):
                    turned[row, column] = excess[column, row]
            _divide(backward_error, excess, forward_step)
            _divide(forward_error, turned, backward_step)
            _subtract(forward, size, backward, first + size, known, forward_step)
            _subtract(backward, first, earlier, start, known, backward_step)
            _subtract(forward_error, start, excess, start, size, forward_step)
            _subtract(backward_error, start, turned, start, size, backward_step)
        _products(lagged, first, filters, known, surplus)
        for row in range(size):
            for output in range(len(filters)):
                surplus[row, output] -= wanted[order, row, output]
        _divide(backward_error, surplus, step)
        _subtract(filters, start, backward, first, known + size, step)


@kernel
def _products(left: np.ndarray, first: int, right: np.ndarray, length: int, products: np.ndarray) -> None:
    """Each row of `left`, from `first` on, times each row of `right`. Four rows at a time share a load."""
    last = len(left) - 1
    for row in range(0, len(left), 4):
        second, third, fourth = min(row + 1, last), min(row + 2, last), min(row + 3, last)
        w, x, y, z = left[row, first:], left[second, first:], left[third, first:], left[fourth, first:]
        for column in range(len(right)):
            a = b = c = d = 0.0
            for index in range(length):
                value = right[column, index]
                a, b, c = a + w[index] * value, b + x[index] * value, c + y[index] * value
                d = d + z[index] * value
            products[row, column], products[second, column] = a, b
            products[third, column], products[fourth, column] = c, d


@kernel
def _subtract(
    total: np.ndarray, start: int, rows: np.ndarray, first: int, length: int, mix: np.ndarray
) -> None:
    """Take from each row of `total` the mixture of `rows` that its column of `mix` gives, four at a time."""
    last = len(rows) - 1
    for row in range(0, len(rows), 4):
        second, third, fourth = min(row + 1, last), min(row + 2, last), min(row + 3, last)
        w, x, y, z = rows[row, first:], rows[second, first:], rows[third, first:], rows[fourth, first:]
        for column in range(len(total)):
            result, a, b = total[column, start:], mix[row, column], mix[second, column] * (second > row)
            c, d = mix[third, column] * (third > second), mix[fourth, column] * (fourth > third)
            for index in range(length):
                result[index] -= a * w[index] + b * x[index] + c * y[index] + d * z[index]


@kernel
def _divide(matrix: np.ndarray, columns: np.ndarray, solution: np.ndarray) -> None:
    """Solve a small positive definite system, without the overhead of LAPACK."""
    size, count = columns.shape
    both = scratch((size, size + count), np.float64)
    for row in range(size):
        copy(matrix[row], both[row])
        copy(columns[row], both[row, size:])
    for pivot in range(size):
        for row in range(size):
            ratio = both[row, pivot] / both[pivot, pivot]
            for column in range(0 if row == pivot else size + count):
                both[row, column] -= ratio * both[pivot, column]
    for row in range(size):
        for column in range(count):
            solution[row, column] = both[row, size + column] / both[row, row]


@kernel
def levinson(correlation: np.ndarray, wanted: np.ndarray, taps: np.ndarray) -> None:
    """The same for a single channel, at a small part of the cost."""
    count = len(taps)
    rows = scratch((4, count), np.float64)
    lagged, solution, forward, backward = rows[0], rows[1], rows[2], rows[3]
    for tap in range(count):
        lagged[tap] = correlation[count - 1 - tap]
    forward[0] = backward[-1] = 1
    error = lagged[-1]
    solution[0] = wanted[0] / error
    for order in range(1, count):
        row, last = lagged[count - 1 - order :], backward[count - 1 - order :]
        excess, missing = 0.0, float(wanted[order])
        for tap in range(order):
            excess += row[tap] * forward[tap]
            missing -= row[tap] * solution[tap]
        reflection = excess / error
        error -= reflection * excess
        for tap in range(order + 1):
            ahead, behind = forward[tap] - reflection * last[tap], last[tap] - reflection * forward[tap]
            forward[tap], last[tap] = ahead, behind
            solution[tap] += missing / error * behind
    copy(solution, taps)
