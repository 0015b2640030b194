"""What a head scatters. It changes the loudspeakers' echo whenever somebody moves."""

import numpy as np
import scipy.fft

from ..hearing.propagation import SOUND_SPEED_M_PER_S
from .pose import Head
from .room import OCTAVES_HZ, Point, octave_shares

_RADIUS_M = 0.09
_REFLECTS = 0.7  # hair takes some
_AHEAD_M = 0.02  # a head turns on the neck, which is behind its centre


def scatterer(head: Head) -> Point:
    return Point.all_round(head.centre_m + _AHEAD_M * head.gaze)


def scattered(
    centre_m: np.ndarray, loudspeakers: list[Point], onward: np.ndarray, rate_hz: int
) -> np.ndarray:
    """(loudspeaker, receiver, tap): direct sound that meets a sphere and leaves by the `onward` paths."""
    taps = onward.shape[-1]
    points = scipy.fft.next_fast_len(taps + taps // 5, real=True)
    hz = np.fft.rfftfreq(points, 1 / rate_hz)
    size = (2 * np.pi * OCTAVES_HZ * _RADIUS_M / SOUND_SPEED_M_PER_S) ** 2  # long waves pass round it
    arriving = np.zeros((len(loudspeakers), 1, len(hz)), np.complex64)
    for index, cone in enumerate(loudspeakers):
        way_m = centre_m - cone.position
        distance_m = max(float(np.linalg.norm(way_m)), _RADIUS_M)
        gains = cone.gains(way_m[:, None] / distance_m)[:, 0] * size / (1 + size)
        flight = np.exp(-2j * np.pi * hz * distance_m / SOUND_SPEED_M_PER_S)
        arriving[index] = (
            gains @ octave_shares(points, rate_hz) * flight * _REFLECTS * _RADIUS_M / (2 * distance_m)
        )
    return scipy.fft.irfft(arriving * scipy.fft.rfft(onward, points), points)[..., :taps]
