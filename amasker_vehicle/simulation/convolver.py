"""Sends streams through many paths at once, a block at a time and with no added delay."""

from collections.abc import Callable

import numpy as np
import scipy.fft

_TAIL_BLOCKS = 4


class Convolver:
    """Paths are (source, receiver, tap), cut into pieces of one block each."""

    def __init__(self, paths: np.ndarray, block_frames: int) -> None:
        sources, receivers, taps = paths.shape
        padded = np.pad(paths.astype(np.float32), ((0, 0), (0, 0), (0, -taps % block_frames)))
        pieces = scipy.fft.rfft(padded.reshape(sources, receivers, -1, block_frames), 2 * block_frames)
        self._spectra = np.ascontiguousarray(pieces.transpose(3, 1, 2, 0)).reshape(
            block_frames + 1, receivers, -1
        )
        self._history = np.zeros((block_frames + 1, self._spectra.shape[2], 1), np.complex64)
        self._previous = np.zeros((sources, block_frames), np.float32)
        self._memory_blocks = pieces.shape[2] + 1
        self._silent_blocks = self._memory_blocks

    def process(self, block: np.ndarray) -> np.ndarray:
        """(source, frame) to (receiver, frame)"""
        sources, frames = block.shape
        self._silent_blocks = 0 if block.any() else self._silent_blocks + 1
        if self._silent_blocks > self._memory_blocks:
            return np.zeros((self._spectra.shape[1], frames), np.float32)
        recent = np.concatenate([self._previous, block], axis=1, dtype=np.float32)
        self._previous = recent[:, frames:]
        self._history[:, sources:] = self._history[:, :-sources]
        self._history[:, :sources, 0] = scipy.fft.rfft(recent).T
        return scipy.fft.irfft((self._spectra @ self._history)[..., 0].T)[:, frames:]


class PeriodConvolver:
    """The same for short blocks. Late taps are not needed at once, so they go in longer, cheaper blocks."""

    def __init__(self, paths: np.ndarray, period_frames: int) -> None:
        split = _TAIL_BLOCKS * period_frames
        paths = np.pad(paths, ((0, 0), (0, 0), (0, max(0, split + 1 - paths.shape[2]))))
        self._head = Convolver(paths[..., :split], period_frames)
        self._tail = Convolver(paths[..., split:], split)
        self._gathered = np.zeros((paths.shape[0], split), np.float32)
        self._due = np.zeros((paths.shape[1], split), np.float32)
        self._frame = 0

    def process(self, period: np.ndarray) -> np.ndarray:
        span = slice(self._frame, self._frame + period.shape[1])
        sound = self._head.process(period) + self._due[:, span]
        self._gathered[:, span] = period
        self._frame = span.stop % self._gathered.shape[1]
        if self._frame == 0:
            self._due = self._tail.process(self._gathered)
        return sound


class Crossfader:
    """A convolver whose paths can change. Sound that has left its source keeps its old ones."""

    def __init__(
        self, convolver: Callable[[np.ndarray], Convolver | PeriodConvolver], paths: np.ndarray
    ) -> None:
        self._convolver, self._current = convolver, convolver(paths)
        self._ringing: list[tuple[int, Convolver | PeriodConvolver]] = []  # each with its last frame
        self._fade = np.zeros(0, np.float32)  # what is still to come of the previous paths' share
        self._frames = 0

    def change(self, paths: np.ndarray, fade_frames: int = 0) -> None:
        self._ringing.append((self._frames + fade_frames + paths.shape[-1], self._current))
        self._current = self._convolver(paths)
        self._fade = np.linspace(1, 0, fade_frames, endpoint=False, dtype=np.float32)

    def process(self, block: np.ndarray) -> np.ndarray:
        """(source, frame) to (receiver, frame)"""
        self._ringing = [(end, old) for end, old in self._ringing if self._frames < end]
        self._frames += block.shape[1]
        if not self._ringing:
            return self._current.process(block)
        fade, self._fade = np.split(self._fade, [block.shape[1]])
        leaving = np.zeros_like(block)
        leaving[:, : len(fade)] = block[:, : len(fade)] * fade
        sound = self._current.process(block - leaving) + self._ringing[-1][1].process(leaving)
        for _, old in self._ringing[:-1]:
            sound += old.process(np.zeros_like(block))
        return sound
