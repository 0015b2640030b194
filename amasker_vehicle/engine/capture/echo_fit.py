"""Notices that echo paths have changed: the error then correlates with the echo, unlike double-talk."""

from typing import NamedTuple

import numpy as np

from ...dsp.lanes import LANES, aligned, lanes, load, store, sum_of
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
    inside: np.ndarray  # padded bin: 1 from the first to the end
    slow_decay: float
    fast_decay: float
    sums: np.ndarray  # product, power and variance: slow for each row, then fast for all loudspeakers
    misfit: np.ndarray  # row: the share by which its echo surely is off its prediction

    @classmethod
    def of(cls, rows: int, speakers: int, timing: Timing) -> "EchoFit":
        first, end = np.searchsorted(np.arange(timing.block + 1) / (2 * timing.block_s), BAND_HZ).tolist()
        decays = timing.decay(SLOW_S), timing.decay(FAST_S)
        inside = aligned(np.isin(range(timing.block + 1), range(first, end)))
        return cls(speakers, first, end, inside, *decays, np.zeros((rows + 1, 3)), np.zeros(rows))


@kernel
def fit_echo(
    fit: EchoFit, errors: np.ndarray, echoes: np.ndarray, playing: np.ndarray, noise: np.ndarray
) -> float:
    """A weighted regression of the error on each playing row's echo.

    Returns by how many standard errors the echo as a whole has just jumped, or (below 0) collapsed.
    """
    (microphones, width), sums, fast = noise.shape, fit.sums, fit.sums[-1]
    for row in range(len(sums)):
        decay = fit.slow_decay if row < len(fit.misfit) else fit.fast_decay
        sums[row, 0] = decay * sums[row, 0]
        sums[row, 1] = decay * sums[row, 1] + 1e-9
        sums[row, 2] = decay * decay * sums[row, 2] + 1e-9
    weights, band = (
        scratch((microphones, width), np.float32),
        range(fit.first_bin & -LANES, fit.end_bin, LANES),
    )
    for microphone in range(microphones):
        for k in band:
            real, imaginary = load(errors, (microphone, 0, k)), load(errors, (microphone, 1, k))
            now = real * real + imaginary * imaginary  # counts a little, so that a word's onset cannot decide
            weight = load(fit.inside, k) / (load(noise, (microphone, k)) + 0.15 * now + 1e-20)
            store(weights, (microphone, k), weight)
    for index, row in enumerate(playing):
        product = power = variance = lanes(0)
        for microphone in range(microphones):
            for k in band:
                real, imaginary = (
                    load(echoes, (index, microphone, 0, k)),
                    load(echoes, (index, microphone, 1, k)),
                )
                weight = load(weights, (microphone, k))
                term = weight * (
                    real * load(errors, (microphone, 0, k)) + imaginary * load(errors, (microphone, 1, k))
                )
                product += term
                variance += term * term
                power += weight * (real * real + imaginary * imaginary)
        for which in range(1 + (row < fit.speakers)):
            total = fast if which else sums[row]
            total[0] += sum_of(product)
            total[1] += sum_of(power) / 2  # the error covers half of the frame
            total[2] += sum_of(variance)
        slow = sums[row]
        fit.misfit[row] = abs(slow[0]) / slow[1] if slow[0] ** 2 > SLOW_SURE**2 * slow[2] else 0.0
    return 0.0 if COLLAPSE * fast[1] < fast[0] < JUMP * fast[1] else fast[0] / np.sqrt(fast[2])
