"""A layout's loudspeakers as sources of sound."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.signal

from ..hearing.levels import pascals
from ..layout.geometry import aim_of
from ..layout.model import Layout
from ..layout.ports import HEADREST_M
from .room import Point

_REAR_DB = -np.array([3, 5, 8, 11, 15, 20, 24.0])
# The low cut in Hz, and the level 1 m ahead in dB SPL for playback whose RMS is 1.0.
_HEADREST = (160.0, 90.0)
_DOOR = (70.0, 100.0)
_NO_LOW_CUT_HZ = 10.0


@dataclass(frozen=True)
class Cone:
    channel: int
    point: Point
    low_cut_hz: float  # of its kind, unless the layout gives a band
    edges_hz: dict[str, float]  # of that band: "highpass" and "lowpass"
    full_scale_pa: float

    def played(self, paths: np.ndarray, rate_hz: int) -> np.ndarray:
        """(..., tap) for each unit of playback. Edges are Linkwitz-Riley, so a crossover sums flat."""
        for kind, edge_hz in self.edges_hz.items():
            if 2 * edge_hz < rate_hz:
                half = scipy.signal.butter(2, edge_hz, kind, fs=rate_hz, output="sos")
                paths = scipy.signal.sosfilt(np.vstack([half, half]), paths).astype(np.float32)
            elif kind == "highpass":
                paths = np.zeros_like(paths)
        return paths * np.float32(self.full_scale_pa)


def cones_of(layout: Layout, index: int, position_m: np.ndarray, tolerance_db: float = 0.0) -> list[Cone]:
    """It may have slid to `position_m` with its seat, which changes neither its kind nor its aim."""
    part = layout.loudspeakers[index]
    to_head_m = min(math.dist(seat.head, part.position) for seat in layout.seats if seat.name in part.seats)
    low_cut_hz, db_spl = _HEADREST if to_head_m < HEADREST_M else _DOOR
    cones = []
    for driver in part.drivers:
        at_m = position_m + np.subtract(driver.position, part.position)
        edges_hz = {"highpass": driver.low_hz, "lowpass": driver.high_hz}
        cones.append(
            Cone(
                driver.channel,
                Point(at_m, np.array(aim_of(layout, part, driver)), _REAR_DB),
                _NO_LOW_CUT_HZ if driver.low_hz else low_cut_hz,
                {kind: edge_hz for kind, edge_hz in edges_hz.items() if edge_hz},
                pascals(db_spl + tolerance_db),
            )
        )
    return cones
