"""Each seat's speech put together from the masked frames: too late for a relay, but cleaner."""

import numpy as np

from .frames import FRAME, HOP, SYNTHESIS
from .separator import Separator

DELAY_SAMPLES = FRAME - HOP


class WholeFrames:
    """For callers that have no deadline, so the slow jobs run between hops."""

    def __init__(self, separator: Separator, microphones: int) -> None:
        self._separator = separator
        self._waiting = np.zeros((microphones, 0), np.float32)
        self._unfinished = np.zeros((len(separator.references), DELAY_SAMPLES), np.float32)

    def process(self, sound: np.ndarray) -> np.ndarray:
        """(seat, sample) speech, DELAY_SAMPLES late, for each hop that (microphone, sample) completes."""
        separator, sound = self._separator, np.hstack([self._waiting, sound])
        whole = sound.shape[1] // HOP * HOP
        speech = np.pad(self._unfinished, [(0, 0), (0, whole)])
        for start in range(0, whole, HOP):
            results = [job() for job in separator.take_jobs()]
            separator.process(sound[:, start : start + HOP], results, audio=False)
            speech[:, start : start + FRAME] += np.fft.irfft(separator.estimate.targets) * SYNTHESIS
        self._waiting, self._unfinished = sound[:, whole:], speech[:, whole:]
        return speech[:, :whole]
