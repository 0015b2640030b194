"""A first pass over a recording: how long and how loud it is, and which of its inputs were faulty."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

DEAD_DB = -30.0  # under the loudest input; a cabin's echoes keep working microphones closer than that
CLIPPED_SHARE = 0.001  # of an input's samples
_FULL_SCALE = 0.99, 1.0  # a float beyond it has not been clipped


class Survey:
    def __init__(self, blocks: Iterable[np.ndarray], channels: Sequence[int]) -> None:
        """Takes (frame, input) blocks, and the number by which the user knows each input."""
        self._channels = np.array(channels)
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

    def cleaned(self, block: np.ndarray) -> np.ndarray:
        """In units of `scale`, with no DC offset and nothing that is not finite."""
        centred = np.nan_to_num(block - self._sums / self.frames, posinf=0, neginf=0)
        return (centred / self.scale).astype(np.float32, order="C")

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
        finite = np.isfinite(block)
        inputs = np.where(finite, block, 0).T.astype(float, order="C")
        sizes = np.abs(inputs)
        self.frames += len(block)
        self._peak = max(self._peak, sizes.max())
        self._sums += inputs.sum(1)
        self._energies += inputs.var(1) * len(block)  # an input that is stuck at any value has none
        self._clipped += ((sizes >= _FULL_SCALE[0]) & (sizes <= _FULL_SCALE[1])).sum(1)
        self._not_finite += (~finite).sum(0)
        for first, second in np.argwhere(self._same):
            self._same[first, second] = np.array_equal(inputs[first], inputs[second])
