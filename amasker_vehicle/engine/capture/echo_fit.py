"""Notices that echo paths have changed: the error then correlates with the echo, unlike double-talk."""

from typing import NamedTuple

import numpy as np

from ...jit import kernel, scratch
from ..timing import Timing

BAND_HZ = (1150, 5250)  # where a masker stands clear of the road, and above the cue's tones
SLOW_S, FAST_S = 0.25, 0.010
SLOW_SURE = 5.0  # in standard errors, taking neighbouring bins as independent
JUMP, COLLAPSE = 0.2, -0.5  # the echo over its prediction, as a share of the prediction


class EchoFit(NamedTuple):
    speakers: int  # the rows after these are media, whose paths say little about the loop
    first_bin: int
    end_bin: int
    slow_decay: float
    fast_decay: float
    sums: np.ndarray  # product, power and variance: slow for each row, then fast for all loudspeakers
    misfit: np.ndarray  # row: the share by which its echo surely is off its prediction

    @classmethod
    def of(cls, rows: int, speakers: int, timing: Timing) -> "EchoFit":
        first, end = np.searchsorted(np.arange(timing.block + 1) / (2 * timing.block_s), BAND_HZ).tolist()
        decays = timing.decay(SLOW_S), timing.decay(FAST_S)
        return cls(speakers, first, end, *decays, np.zeros((rows + 1, 3)), np.zeros(rows))


@kernel
def fit_echo(
    fit: EchoFit, errors: np.ndarray, echoes: np.ndarray, playing: np.ndarray, noise: np.ndarray
) -> float:
    """A weighted regression of the error on each playing row's echo.

    Returns by how many standard errors the echo as a whole has just jumped, or (below 0) collapsed.
    """
    (microphones, bins), sums, fast = noise.shape, fit.sums, fit.sums[-1]
    for row in range(len(sums)):
        decay = fit.slow_decay if row < len(fit.misfit) else fit.fast_decay
        sums[row, 0] = decay * sums[row, 0]
        sums[row, 1] = decay * sums[row, 1] + 1e-9
        sums[row, 2] = decay * decay * sums[row, 2] + 1e-9
    weights = scratch((microphones, bins), np.float32)
    for microphone in range(microphones):
        error = errors[microphone]
        for k in range(bins):
            now = error[0, k] ** 2 + error[1, k] ** 2  # counts a little, so that a word's onset cannot decide
            inside = np.float32((fit.first_bin <= k) & (k < fit.end_bin))
            weights[microphone, k] = inside / (
                noise[microphone, k] + np.float32(0.15) * now + np.float32(1e-20)
            )
    for index, row in enumerate(playing):
        product = power = variance = np.float32(0)
        for microphone in range(microphones):
            error, echo, weight = errors[microphone], echoes[index, microphone], weights[microphone]
            for k in range(bins - 1):
                term = weight[k] * (error[0, k] * echo[0, k] + error[1, k] * echo[1, k])
                product += term
                variance += term * term
                power += weight[k] * (echo[0, k] ** 2 + echo[1, k] ** 2)
        for which in range(1 + (row < fit.speakers)):
            total = fast if which else sums[row]
            total[0] += product
            total[1] += power / 2  # the error covers half of the frame
            total[2] += variance
        slow = sums[row]
        fit.misfit[row] = abs(slow[0]) / slow[1] if slow[0] ** 2 > SLOW_SURE**2 * slow[2] else 0.0
    return 0.0 if COLLAPSE * fast[1] < fast[0] < JUMP * fast[1] else fast[0] / np.sqrt(fast[2])
