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
        self.silent_s = np.full(len(columns), NEVER_S)

    def take(self, capture: np.ndarray, sounds: np.ndarray) -> None:
        """Fills (signal, sample) `sounds` with the first signals, at the engine's rate."""
        _split(capture, self._columns, self._silence, self._block_s, self.period, self.silent_s)
        sounds[:] = self._down.process(self.period).T[: len(sounds)]


@kernel
def _split(
    capture: np.ndarray,
    columns: np.ndarray,
    silence: np.ndarray,
    block_s: float,
    period: np.ndarray,
    silent_s: np.ndarray,
) -> None:
    frames, width = capture.shape
    pair, zero, half, one = np.empty((2, frames), np.float32), np.float32(0), np.float32(0.5), np.float32(1)
    for index in range(len(columns)):
        for side in range(2):
            column, sound = np.uint64(columns[index, side]), pair[side]
            for frame in range(frames):
                sound[frame] = capture[frame, column] if column < width else zero  # a PCM that was left out
            for frame in range(frames):  # what is not a number is silent
                sample = sound[frame]
                sound[frame] = min(max(sample, -one), one) if abs(sample) > np.float32(1e-9) else zero
        total = squares = 0.0
        for frame in range(frames):
            mid, apart = half * (pair[0, frame] + pair[1, frame]), half * (pair[0, frame] - pair[1, frame])
            period[frame, 2 * index], period[frame, 2 * index + 1] = mid, apart
            total += mid
            squares += mid * mid + apart * apart
        power = squares / frames - (total / frames) ** 2  # a converter's offset is no sound
        silent_s[index] = 0.0 if power > silence[index] else silent_s[index] + block_s
