"""The character of a sound such as rain: its mean spectrum, and how each band flickers."""

from dataclasses import dataclass

import numpy as np

from .bands import A_WEIGHTED_WIDTHS_HZ, BANDS, smearing
from .cover import SHAPE

FRAME_S, FRAMES = 0.004, 1500
EVEN_OUT_S = 0.4  # no band stays high or low for longer, so every word gets its share and no rhythm is left
LEAST_GAIN, LARGEST_GAIN = 0.5, 8.0  # plain noise fills the gaps between a sound's events
LARGEST_LIFT = 6.0  # of a band over a masker's usual share, so that none stands out like a tone


@dataclass(frozen=True, eq=False)
class Texture:
    shape: np.ndarray  # band: a density with an A-weighted power of at most 1
    gains: np.ndarray  # frame, band: powers with a mean of 1

    @classmethod
    def of(cls, densities: np.ndarray, depths: np.ndarray | float = 1.0) -> "Texture":
        """From (frame, band) densities. `depths` says how much of each band's flicker is kept."""
        shape = densities.mean(0) @ smearing(0.7)
        shape = np.minimum(shape / (shape @ A_WEIGHTED_WIDTHS_HZ), LARGEST_LIFT * SHAPE)
        gains = np.resize(1 + depths * (1 - LEAST_GAIN) * (flicker(densities) - 1), (FRAMES, BANDS))
        gains = gains.clip(max=LARGEST_GAIN)
        return cls(shape.astype(np.float32), (gains / gains.mean(0)).astype(np.float32))

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Texture":
        rows = np.frombuffer(stored, "<f4").reshape(1 + FRAMES, BANDS)
        return cls(rows[0], rows[1:])

    def to_bytes(self) -> bytes:
        return np.vstack([self.shape, self.gains]).astype("<f4").tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Texture) and self.to_bytes() == other.to_bytes()


def flicker(densities: np.ndarray) -> np.ndarray:
    """(frame, band) densities over their own running mean. A silent band does not flicker."""
    densities = densities + 1e-6 * densities.max()
    half = round(EVEN_OUT_S / FRAME_S / 2)
    sums = np.pad(densities, ((half, half), (0, 0)), "reflect").cumsum(0)
    return densities * 2 * half / (sums[2 * half :] - sums[: -2 * half])
