"""Small steps on samples."""

import numpy as np

from ..jit import kernel


@kernel
def as_sound(sample: np.float32) -> np.float32:
    """What is not a number, or so small that it would slow every later stage, becomes 0."""
    return sample if np.float32(1e-15) < abs(sample) < np.float32(1e6) else np.float32(0)


@kernel
def within_full_scale(sample: np.float32) -> np.float32:
    return (
        min(max(sample, np.float32(-1)), np.float32(1)) if abs(sample) > np.float32(1e-9) else np.float32(0)
    )


@kernel
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for n in range(min(len(source), len(target))):
        target[n] = source[n]


@kernel
def add(source: np.ndarray, scale: float, total: np.ndarray) -> None:
    """For contiguous arrays of any one shape."""
    values, sums = source.reshape(-1), total.reshape(-1)
    for n in range(len(sums)):
        sums[n] += sums.dtype.type(scale) * values[n]


@kernel
def sounds(samples: np.ndarray) -> bool:
    total = np.float32(0)
    for n in range(len(samples)):
        total += abs(samples[n])
    return bool(total != 0)


@kernel
def energy(samples: np.ndarray) -> np.float32:
    total = np.float32(0)
    for n in range(len(samples)):
        total += samples[n] * samples[n]
    return total


@kernel
def largest(values: np.ndarray) -> float:
    """numba's own `max` of an array allocates."""
    result = -np.inf
    for value in values.flat:
        result = max(result, value)
    return result


@kernel
def smallest(values: np.ndarray) -> float:
    result = np.inf
    for value in values.flat:
        result = min(result, value)
    return result


@kernel
def square(value: float) -> float:
    """In a loop, `value ** 2` would keep numba from vectorising."""
    return value * value
