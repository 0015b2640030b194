"""What a layout does not say about its car: the trim, and a partition."""

from dataclasses import dataclass, replace

import numpy as np

from ..layout.geometry import seat_rows
from ..layout.model import Layout
from .room import Point

PARTITION_DB = 15.0
HEAD_CLEARANCE_M = 0.12

_LOSS_SHARES = np.array([0.5, 0.7, 0.9, 1.0, 1.1, 1.2, 1.2])  # by octave: it rises with mass, up to the leaks
_PARTITION_REFLECTS = 0.8
_BEHIND_HEADS_M = 0.25


@dataclass(frozen=True)
class Partition:
    """A wall across the car."""

    x_m: float
    loss_db: float = PARTITION_DB  # at 1 kHz, while it is shut
    open: float = 0.0  # the share of its area, 0 to 1

    def separates(self, one_m: np.ndarray, other_m: np.ndarray) -> bool:
        return bool((one_m[0] > self.x_m) != (other_m[0] > self.x_m))

    @property
    def passes(self) -> np.ndarray:
        """The amplitude that gets through, by octave."""
        return np.sqrt(self.open + (1 - self.open) * 10 ** (-self.loss_db * _LOSS_SHARES / 10))

    @property
    def reflects(self) -> np.ndarray:
        return _PARTITION_REFLECTS * np.sqrt((1 - self.passes**2).clip(0))

    def image(self, source: Point) -> Point:
        mirror = np.array([-1, 1, 1])
        position_m = source.position * mirror + (2 * self.x_m, 0, 0)
        return replace(source, position=position_m, facing=source.facing * mirror, mirrored=True)

    def stop(self, head_m: np.ndarray, upright_m: np.ndarray) -> np.ndarray:
        """Nobody leans through it."""
        side = 1 if upright_m[0] > self.x_m else -1
        return np.array([self.x_m + side * max(side * (head_m[0] - self.x_m), HEAD_CLEARANCE_M), *head_m[1:]])


@dataclass(frozen=True)
class Interior:
    reverberation: float = 1.0  # its time, over that of the usual trim
    direct_db: float = 0.0  # of the direct sound at the microphones; a visor or a grille takes some away
    partition: Partition | None = None


USUAL_INTERIOR = Interior()


def behind_front_row_m(layout: Layout) -> float | None:
    """The x at which a partition clears the front headrests, or None if there is no second row."""
    rows = seat_rows(layout)
    front_m = min(seat.head[0] for seat, row in zip(layout.seats, rows, strict=True) if row == 0)
    return front_m - _BEHIND_HEADS_M if any(rows) else None
