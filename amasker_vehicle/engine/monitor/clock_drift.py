"""Follows a loop delay that creeps, because playback and capture run on clocks that nobody has matched.

At 50 ppm the echo's phase at 3 kHz turns by a radian a second, which is far faster than the canceller learns.
So the canceller's references are delayed along with the echo, and its paths stand still.
"""

from collections import deque

import numpy as np

MOST_CHECKS, LEAST_CHECKS = 16, 4
OFF_LINE_SAMPLES = 0.4  # a delay that is further from the line has jumped, or a seat has moved
LEAST_TRAVEL_SAMPLES = 1.5  # people's movements explain less
LARGEST_DRIFT = 1e-3


class ClockDrift:
    """Drift is a straight line through the delays that the last checks found. On one clock it stays 0."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._found: deque[tuple[float, float]] = deque(maxlen=MOST_CHECKS)
        self.samples_per_s = 0.0  # by which the delay grows

    def take(self, time_s: float, delay_samples: float) -> None:
        self._found.append((time_s, delay_samples))
        while len(self._found) >= LEAST_CHECKS:
            times_s, delays = np.transpose(self._found - np.mean(self._found, axis=0))
            slope = float(times_s @ delays / (times_s @ times_s))
            straight = np.abs(delays - slope * times_s).max() < OFF_LINE_SAMPLES
            if straight and abs(slope) < LARGEST_DRIFT * self._rate_hz:
                self.samples_per_s = slope if abs(slope) * np.ptp(times_s) > LEAST_TRAVEL_SAMPLES else 0.0
                return
            self._found.popleft()
