"""A first pass over a recording: how long and how loud it is, and which of its inputs were faulty."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..dsp.samples import copy, square
from ..jit import kernel, scratch

DEAD_DB = -30.0  # under the loudest input; a cabin's echoes keep working microphones closer than that
CLIPPED_SHARE = 0.001  # of an input's samples
_FULL_SCALE = 0.99, 1.0  # a float beyond it has not been clipped
_ABREAST = 16  # frames that are tallied side by side, so that the loop vectorises


class Survey:
    def __init__(self, blocks: Iterable[np.ndarray], columns: Sequence[int], channels: Sequence[int]) -> None:
        """Takes (frame, column) blocks, each input's column, and the number by which the user knows it."""
        self._columns, self._channels = np.array(columns), np.array(channels)
        self.frames, self._peak = 0, 0.0
        self._sums, self._energies, self._clipped, self._not_finite = np.zeros((4, len(channels)))
        self._same = ~np.eye(len(channels), dtype=bool)
        for block in blocks:
            self._take(block)

    @property
    def dead(self) -> np.ndarray:
        return self._energies <= self._energies.max() * 10 ** (DEAD_DB / 10)

    @property
    def scale(self) -> float:
        """A power of two near the peak. A file of floats may be in any unit."""
        return 2.0 ** (math.frexp(self._peak)[1] - 1)

    def cleaned(self, block: np.ndarray, inputs: list[int], gains: np.ndarray) -> np.ndarray:
        """Those inputs, in units of `scale` times their gains, with no DC offset and nothing not finite."""
        sound = np.empty((len(block), len(inputs)), np.float32)
        _clean(
            block, self._columns[inputs], self._sums[inputs] / self.frames, 1 / (self.scale * gains), sound
        )
        return sound

    def warnings(self) -> Iterator[str]:
        clipped = self._clipped > CLIPPED_SHARE * self.frames
        faults = {
            "silent, or far quieter than the rest": self.dead,
            "copies of one another, so their seats cannot be told apart": self._same.any(1) & ~self.dead,
            "clipped, which lets one seat's speech into another's": clipped & ~self.dead,
            "not finite in places, which are taken as silence": self._not_finite > 0,
        }
        for fault, faulty in faults.items():
            if channels := [str(channel) for channel in sorted(self._channels[faulty])]:
                *others, last = channels
                subject = f"channels {', '.join(others)} and {last} are" if others else f"channel {last} is"
                yield f"{subject} {fault}"

    def _take(self, block: np.ndarray) -> None:
        tallies = np.zeros((5, _ABREAST, block.shape[1]))
        _tally(block, tallies.reshape(5, -1))
        first = np.nan_to_num(block[0, self._columns].astype(float), posinf=0, neginf=0)
        sums, squares, clipped, not_finite = tallies[:4, :, self._columns].sum(1)
        self.frames += len(block)
        self._peak = max(self._peak, tallies[4][:, self._columns].max())
        self._sums += sums + first * len(block)
        self._energies += squares - sums**2 / len(block)
        self._clipped += clipped
        self._not_finite += not_finite
        for pair in np.argwhere(self._same):
            one, other = self._columns[pair]
            self._same[*pair] = np.array_equal(block[:, one], block[:, other], equal_nan=not_finite.any())


@kernel
def _tally(block: np.ndarray, tallies: np.ndarray) -> None:
    """Sums and squares from the first frame's values, so that an input that is stuck has exactly none.

    Then the counts of samples that are clipped and not finite, and the peak.
    """
    samples, width = block.reshape(-1), tallies.shape[1]
    first, totals = scratch((width,), np.float64), scratch(tallies.shape, np.float64)
    for n in range(width):
        first[n] = samples[n % block.shape[1]] if np.isfinite(samples[n % block.shape[1]]) else 0
    for start in range(0, len(samples), width):
        row = samples[start : start + width]
        for n in range(len(row)):
            finite = abs(row[n]) < np.inf
            value = float(row[n]) if finite else 0.0
            totals[0, n] += value - first[n]
            totals[1, n] += square(value - first[n])
            totals[2, n] += (abs(value) >= _FULL_SCALE[0]) & (abs(value) <= _FULL_SCALE[1])
            totals[3, n] += not finite
            totals[4, n] = abs(value) if abs(value) > totals[4, n] else totals[4, n]
    copy(totals.reshape(-1), tallies.reshape(-1))


@kernel
def _clean(
    block: np.ndarray, columns: np.ndarray, offsets: np.ndarray, factors: np.ndarray, sound: np.ndarray
) -> None:
    for index, column in enumerate(columns):
        offset, factor, given, cleaned = offsets[index], factors[index], block[:, column], sound[:, index]
        for n in range(len(given)):
            cleaned[n] = (given[n] - offset) * factor if abs(given[n]) < np.inf else 0.0
