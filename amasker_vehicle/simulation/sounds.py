"""A sound on its way through the cabin."""

from functools import partial

import numpy as np
import scipy.fft

from ..hearing.levels import dba
from .convolver import Convolver, Crossfader

_FADE_S = 0.005


def padded_for_fft(sound: np.ndarray) -> np.ndarray:
    """The same mean power and spectrum, at a length that is many times faster to transform."""
    frames = sound.shape[-1]
    padded = np.zeros((*sound.shape[:-1], scipy.fft.next_fast_len(frames, real=True)))
    padded[..., :frames] = sound * np.sqrt(padded.shape[-1] / frames)
    return padded


def at_level(sound: np.ndarray, rate_hz: int, level_dba: float) -> np.ndarray:
    """Pascals with that mean level, faded at both ends so that a cut does not click."""
    frames = np.arange(len(sound))
    sound = sound * (np.minimum(frames, frames[::-1]) / (_FADE_S * rate_hz)).clip(0, 1)
    return (sound * 10 ** ((level_dba - dba(padded_for_fft(sound), rate_hz)) / 20)).astype(np.float32)


class Sound:
    """Convolves a stretch at a time, so that a long clip never holds up the period in which it starts."""

    def __init__(self, source_pa: np.ndarray, paths: np.ndarray) -> None:
        receivers, self._block_frames = paths.shape
        self._convolver = Crossfader(partial(Convolver, block_frames=self._block_frames), paths[None])
        self._frames_left = len(source_pa) + self._block_frames
        self._source_pa = source_pa
        self._ready = np.zeros((receivers, 0), np.float32)

    @property
    def ended(self) -> bool:
        return self._frames_left <= 0

    def move(self, paths: np.ndarray) -> None:
        """Fade to these paths over the next stretch."""
        self._convolver.change(paths[None], self._block_frames)

    def take(self, frames: int) -> np.ndarray:
        """The next (receiver, frame) pascals."""
        while self._ready.shape[1] < frames:
            block, self._source_pa = np.split(self._source_pa, [self._block_frames])
            block = np.pad(block, (0, self._block_frames - len(block)))
            self._ready = np.hstack([self._ready, self._convolver.process(block[None])])
        taken, self._ready = self._ready[:, :frames], self._ready[:, frames:]
        self._frames_left -= frames
        return taken
