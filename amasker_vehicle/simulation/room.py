"""A box's reflections, found by pyroomacoustics, and the impulse responses that they make."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pyroomacoustics
import scipy.fft

from ..hearing.propagation import SOUND_SPEED_M_PER_S

OCTAVES_HZ = 125 * 2.0 ** np.arange(7)
REVERBERATION_S = np.array([0.110, 0.100, 0.055, 0.050, 0.048, 0.044, 0.040])  # of a sedan
PATH_S = 0.1

_SEDAN_VOLUME_PER_SURFACE_M = 0.25  # the same trim rings longer in a larger cabin
_ORDERS = 30
_SPECULAR_ORDERS = 3  # seats and people scatter whatever has bounced more often
_DENSE_ORDERS = 7  # later reflections are sampled
_BOX_DECAY = 1.35  # sound along a box's long axis outlasts Eyring's formula, so the walls absorb more
_WALL_ABSORPTION = {"west": 1.3, "east": 1.1, "south": 0.8, "north": 0.8, "floor": 1.3, "ceiling": 0.8}
_GRID_HZ = 96_000  # arrivals are placed on one grid, so that every rate gets the same cabin
_SPAN_S = 0.12  # the rest after PATH_S takes the band filters' ringing
_LEAD_S = 0.0005  # room for that ringing ahead of the closest arrival
_CLOSEST_M = 0.05


@dataclass(frozen=True)
class Point:
    """A source or a receiver. Its gain falls smoothly from 0 dB along `facing` to `rear_db` behind."""

    position: np.ndarray
    facing: np.ndarray
    rear_db: np.ndarray  # by octave
    shape: float = 1.0  # above 1, more of the fall comes past the sides
    direct: float = 1.0  # a receiver's gain for the direct sound alone
    mirrored: bool = False  # a source that is an image in a wall, and so may lie outside the box

    @classmethod
    def all_round(cls, position_m: np.ndarray, direct: float = 1.0) -> "Point":
        return cls(position_m, np.eye(3)[0], np.zeros(len(OCTAVES_HZ)), direct=direct)

    def gains(self, directions: np.ndarray) -> np.ndarray:
        """(octave, direction) for (3, direction) unit vectors."""
        behind = (1 - self.facing @ directions / np.linalg.norm(self.facing)) / 2
        shade = behind.clip(0) ** self.shape
        return np.exp(np.outer(self.rear_db * np.log(10) / 20, shade), dtype=np.float32)


@dataclass(frozen=True)
class Room:
    """A source at p has an image at `mirrors * p + offsets`, so one search serves every source."""

    mirrors: np.ndarray  # 3, image
    offsets_m: np.ndarray  # 3, image
    gains: np.ndarray  # octave, image
    reflected: np.ndarray  # image; false for the direct sound

    @classmethod
    def box(
        cls, corner_m: np.ndarray, size_m: np.ndarray, reverberation: float, rng: np.random.Generator
    ) -> "Room":
        """`reverberation` scales the trim's time."""
        ring_s = REVERBERATION_S * reverberation * rng.uniform(0.9, 1.1)
        decay = _BOX_DECAY * 0.161 * _SEDAN_VOLUME_PER_SURFACE_M / ring_s
        walls = {
            wall: pyroomacoustics.Material(
                {"coeffs": 1 - np.exp(-decay * share * rng.uniform(0.85, 1.15)), "center_freqs": OCTAVES_HZ}
            )
            for wall, share in _WALL_ABSORPTION.items()
        }
        model = pyroomacoustics.ShoeBox(size_m, fs=16_000, materials=walls, max_order=_ORDERS)
        model.add_source(size_m / 2).add_microphone(size_m / 3).image_source_model()
        found = model.sources[0]

        orders = found.orders
        share = (_DENSE_ORDERS / orders.clip(_DENSE_ORDERS)) ** 3
        kept = rng.random(len(orders)) < share
        scattered = orders > _SPECULAR_ORDERS
        signs = np.where(scattered, rng.choice([-1, 1], len(orders)), 1)
        mirrors = 1 - 2 * (found.orders_xyz % 2)
        offsets_m = found.images + corner_m[:, None] - mirrors * (corner_m + size_m / 2)[:, None]
        offsets_m += 0.03 * orders.clip(0, 5) * rng.standard_normal(offsets_m.shape)  # no panel is flat
        gains = (found.damping * signs / np.sqrt(share)).astype(np.float32)
        return cls(mirrors[:, kept], offsets_m[:, kept], gains[:, kept], orders[kept] > 0)

    def disturbed(self, amount: float, rng: np.random.Generator) -> "Room":
        """Every reflection a little weaker and moved. An amount of 1 stands for people getting in."""
        losses = np.exp(-amount * self.reflected * rng.uniform(0, 0.25, self.reflected.shape))
        moves_m = 0.005 * amount * self.reflected * rng.standard_normal(self.offsets_m.shape)
        return replace(self, gains=self.gains * losses.astype(np.float32), offsets_m=self.offsets_m + moves_m)

    def filtered(self, gains: np.ndarray) -> "Room":
        """With a gain for each octave on every arrival."""
        return replace(self, gains=self.gains * gains[:, None].astype(np.float32))

    def paths(self, source: Point, receivers: list[Point], low_cut_hz: float, rate_hz: int) -> np.ndarray:
        """(receiver, tap): pascals for each pascal that the source makes 1 m ahead in the open."""
        points = round(_SPAN_S * rate_hz)
        filters = _octave_filters(points, rate_hz, low_cut_hz)
        spectra = [
            (scipy.fft.rfft(self._arrivals(source, receiver))[:, : filters.shape[1]] * filters).sum(0)
            for receiver in receivers
        ]
        return scipy.fft.irfft(np.array(spectra), points)[:, : round(PATH_S * rate_hz)]

    def _arrivals(self, source: Point, receiver: Point) -> np.ndarray:
        """(octave, step of the grid)"""
        towards = self.mirrors * source.position[:, None] + self.offsets_m - receiver.position[:, None]
        distance_m = np.sqrt((towards**2).sum(0)).clip(_CLOSEST_M)
        towards /= distance_m
        gains = self.gains * source.gains(-towards * self.mirrors) * receiver.gains(towards)
        gains[:, ~self.reflected] *= receiver.direct
        if source.mirrored:  # the box would fold it back nearer than it is
            gains *= distance_m >= distance_m[~self.reflected]
        arrival_s = distance_m / SOUND_SPEED_M_PER_S + _LEAD_S
        gains *= (arrival_s < PATH_S) / distance_m
        late, step = np.modf(arrival_s.clip(0, PATH_S) * _GRID_HZ)
        grid = np.zeros((len(OCTAVES_HZ), round(_SPAN_S * _GRID_HZ)), np.float32)
        cells = (step.astype(int) + grid.shape[1] * np.arange(len(grid))[:, None]).ravel()
        np.add.at(grid.ravel(), cells, (gains * (1 - late).astype(np.float32)).ravel())
        np.add.at(grid.ravel(), cells + 1, (gains * late.astype(np.float32)).ravel())
        return grid


@cache
def octave_shares(points: int, rate_hz: int) -> np.ndarray:
    """(octave, bin). Each bin's shares add up to 1."""
    hz = np.fft.rfftfreq(points, 1 / rate_hz)
    octave = np.log2(hz.clip(OCTAVES_HZ[0], OCTAVES_HZ[-1]) / OCTAVES_HZ[:, None])
    return np.cos(np.pi / 2 * octave.clip(-1, 1)) ** 2


@cache
def _octave_filters(points: int, rate_hz: int, low_cut_hz: float) -> np.ndarray:
    """(octave, bin). Together they make a source's low cut and the converters' filter."""
    hz = np.fft.rfftfreq(points, 1 / rate_hz)
    s = 1j * hz / low_cut_hz
    colour = s**2 / (s**2 + np.sqrt(2) * s + 1)
    colour *= np.sin(np.pi / 2 * (10 * (1 - hz / hz[-1])).clip(0, 1))
    return (octave_shares(points, rate_hz) * colour).astype(np.complex64)
