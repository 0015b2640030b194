"""Changing a level without a click."""

import numpy as np

from ..jit import kernel


@kernel
def towards(gain: float, goal: float, most: float) -> float:
    return goal if abs(goal - gain) <= most else gain + np.sign(goal - gain) * most


@kernel
def ramp(samples: np.ndarray, start: float, end: float) -> None:
    """Scale in place, by a gain that reaches `end` at the last sample."""
    first, slope = np.float32(start), np.float32((end - start) / len(samples))
    for n in range(0 if start == end == 1 else len(samples)):
        samples[n] *= first + slope * np.float32(n + 1)
