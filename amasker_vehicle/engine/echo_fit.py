"""Notices that echo paths have changed: the error then correlates with the echo, which speech does not."""

import numpy as np

from ..jit import kernel
from .timing import Timing

BAND_HZ = (1150, 5250)  # where a masker stands clear of the road, and above the cue's tones
SLOW_S, FAST_S = 0.25, 0.010
SLOW_SURE, FAST_SURE = 5.0, 5.5  # in standard errors, taking neighbouring bins as independent
JUMP, COLLAPSE = 0.2, -0.5  # the echo over its prediction, as a share of the prediction


class EchoFit:
    def __init__(self, speakers: int, own: int, timing: Timing) -> None:
        """Only the first `own` can startle. The rest are media, whose paths say little about the loop."""
        self._own = own
        hz = np.arange(timing.block + 1) / (2 * timing.block_s)
        self.band = ((hz >= BAND_HZ[0]) & (hz <= BAND_HZ[1])).astype(np.float32)
        self._decays = timing.decay(SLOW_S), timing.decay(FAST_S)
        self._sums = np.zeros((speakers + 1, 3))  # slow for each loudspeaker, then fast for all together
        self.misfit = np.zeros(speakers)  # the share by which each one's echo surely is off its prediction
        self.startled = 0  # 1 if the echo as a whole has just jumped, -1 if it has collapsed

    def process(self, errors: np.ndarray, echoes: np.ndarray, playing: np.ndarray, noise: np.ndarray) -> None:
        """Takes spectra: errors by microphone, and echoes by loudspeaker and microphone."""
        self.startled = _fit(
            errors, echoes, playing, self._own, noise, self.band, *self._decays, self._sums, self.misfit
        )

    def forget(self) -> None:
        self._sums[:] = 0
        self.startled = 0


@kernel
def _fit(
    errors: np.ndarray,
    echoes: np.ndarray,
    playing: np.ndarray,
    own: int,
    noise: np.ndarray,
    band: np.ndarray,
    slow_decay: float,
    fast_decay: float,
    sums: np.ndarray,
    misfit: np.ndarray,
) -> int:
    """A weighted regression of the error on each echo. A row of sums is product, power and variance."""
    microphones, bins = noise.shape
    for row in range(len(sums)):
        decay = slow_decay if row < len(misfit) else fast_decay
        sums[row, 0] = decay * sums[row, 0]
        sums[row, 1] = decay * sums[row, 1] + 1e-9
        sums[row, 2] = decay * decay * sums[row, 2] + 1e-9
    weight, fast = np.empty(bins, np.float32), sums[len(misfit)]
    for microphone in range(microphones):
        error = errors[microphone]
        for k in range(bins):
            now = error[0, k] ** 2 + error[1, k] ** 2  # counts a little, so that a word's onset cannot decide
            weight[k] = band[k] / (noise[microphone, k] + np.float32(0.15) * now + np.float32(1e-20))
        for speaker in playing:
            echo = echoes[speaker, microphone]
            product = power = variance = np.float32(0)
            for k in range(bins):
                term = weight[k] * (error[0, k] * echo[0, k] + error[1, k] * echo[1, k])
                product += term
                variance += term * term
                power += weight[k] * (echo[0, k] ** 2 + echo[1, k] ** 2)
            for row in range(1 + (speaker < own)):
                total = fast if row else sums[speaker]
                total[0] += product
                total[1] += power / 2  # the error covers half of the frame
                total[2] += variance
    for speaker in playing:
        slow = sums[speaker]
        misfit[speaker] = abs(slow[0]) / slow[1] if slow[0] ** 2 > SLOW_SURE**2 * slow[2] else 0.0
    if fast[0] ** 2 < FAST_SURE**2 * fast[2] or COLLAPSE * fast[1] < fast[0] < JUMP * fast[1]:
        return 0
    return 1 if fast[0] > 0 else -1
