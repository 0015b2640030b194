"""Takes the media from a captured period, as mid and side. Those correlate far less than left and right."""

import numpy as np

from ...jit import kernel
from ...layout import ports
from ...layout.model import Layout
from ..resampling import Resampler
from ..timing import Timing

NEVER_S = 1e9


class Inputs:
    """The inputs are the layout's media and then its far end. Input i has the signals 2i and 2i + 1."""

    def __init__(self, layout: Layout, timing: Timing) -> None:
        columns = ports.input_columns(layout).values()
        self._columns = np.array([(each[0], each[-1]) for each in columns], np.int64).reshape(-1, 2)
        silences_dbfs = [media.silence_dbfs for media in layout.media] + [-60.0] * bool(layout.call)
        self._silence = 10 ** (np.array(silences_dbfs) / 10)
        self._block_s = timing.block_s
        self._down = Resampler(timing.block, layout.audio.decimation, 2 * len(columns), up=False)
        self.period = np.zeros((layout.audio.period_frames, 2 * len(columns)), np.float32)  # frame, signal
        self.block = np.zeros((timing.block, 2 * len(columns)), np.float32)  # the same at the engine's rate
        self.silent_s = np.full(len(columns), NEVER_S)

    def take(self, capture: np.ndarray) -> None:
        _split(capture, self._columns, self._silence, self._block_s, self.period, self.silent_s)
        self.block = self._down.process(self.period)


@kernel
def _split(
    capture: np.ndarray,
    columns: np.ndarray,
    silence: np.ndarray,
    block_s: float,
    period: np.ndarray,
    silent_s: np.ndarray,
) -> None:
    frames, pair = len(capture), np.zeros(2, np.float32)
    for index in range(len(columns)):
        total = squares = 0.0
        for frame in range(frames):
            for side in range(2):
                # A PCM that was left out is silent, and so is what is not a number.
                sample = (
                    capture[frame, columns[index, side]] if columns[index, side] < capture.shape[1] else 0
                )
                pair[side] = min(max(sample, -1), 1) if abs(sample) > 1e-9 else 0
            period[frame, 2 * index] = 0.5 * (pair[0] + pair[1])
            period[frame, 2 * index + 1] = 0.5 * (pair[0] - pair[1])
            total += period[frame, 2 * index]
            squares += period[frame, 2 * index] ** 2 + period[frame, 2 * index + 1] ** 2
        power = squares / frames - (total / frames) ** 2  # a converter's offset is no sound
        silent_s[index] = 0.0 if power > silence[index] else silent_s[index] + block_s
