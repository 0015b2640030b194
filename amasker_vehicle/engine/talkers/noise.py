"""The road noise at each microphone: what is left in the quietest moments of the last few seconds."""

import numpy as np

from ...dsp.noise_floor import follow_floor
from ...dsp.samples import largest
from ...hearing.bands import BANDS
from ...jit import bind, kernel, scratch
from ..timing import NOISE_MEMORY_S, Timing

QUIET_SHARE = 0.15
RISE_UNDER_SPEECH_DB_PER_S = 3.0  # faster than a car's noise rises, too slow to swallow a held note
FURTHEST_BEHIND = 0.03
SETTLING_STEPS = 4
FALL_S = 0.15
SILENCE = 1e-16  # Pa²/Hz


class NoiseTracker:
    """Moments are ranked by the whole cabin's level, so a band's own flicker barely biases its estimate."""

    def __init__(self, heard: np.ndarray, density: np.ndarray, timing: Timing) -> None:
        """Follows the steps' (microphone, band) means in `heard`, and writes `density`."""
        self._steps, self._rise = 0, 10 ** (RISE_UNDER_SPEECH_DB_PER_S * timing.step_s / 10)
        history = np.zeros((timing.steps(NOISE_MEMORY_S), *heard.shape))
        density.fill(SILENCE)
        self._track = bind(
            _track, heard, timing.step_s / FALL_S, history, np.zeros(len(history)), 0 * heard, density
        )

    def step(self, speech: bool) -> bool:
        """Returns whether the noise is known yet."""
        self._steps += self._track(self._steps, self._rise if speech else np.inf)
        return self._steps >= SETTLING_STEPS


@kernel
def _track(
    heard: np.ndarray, fall: float, history: np.ndarray, loudness: np.ndarray, recent: np.ndarray,
    density: np.ndarray, steps: int, rise: float,
) -> bool:  # fmt: skip
    """Returns whether the step counted."""
    if largest(heard) < SILENCE:  # a card that is starting or muted says nothing about the road
        return False
    slot = steps % len(history)
    loudness[slot] = 0
    for microphone in range(len(heard)):
        for band in range(BANDS):
            history[slot, microphone, band] = heard[microphone, band]
            loudness[slot] += np.log(heard[microphone, band] + SILENCE)
    quiet = scratch(heard.shape, np.float64)
    _quietest_mean(history, loudness[: steps + 1], quiet)
    for microphone in range(len(heard)):
        for band in range(BANDS):
            recent[microphone, band] += max(fall, 1 / (steps + 1)) * (
                heard[microphone, band] - recent[microphone, band]
            )
            # Noise cannot be much more than all that is heard, so a fall shows without waiting for a pause.
            level = min(quiet[microphone, band], 2 * recent[microphone, band])
            level = follow_floor(density[microphone, band], level, rise, FURTHEST_BEHIND)
            density[microphone, band] = max(level, SILENCE)
    return True


@kernel
def _quietest_mean(history: np.ndarray, loudness: np.ndarray, mean: np.ndarray) -> None:
    """A pause is ranked with its neighbours, which keeps out the edges of words and halves the bias."""
    moments, microphones = len(loudness), history.shape[1]
    rank = scratch((moments,), np.float64)
    for moment in range(moments):
        rank[moment] = loudness[moment - 1] + loudness[moment] + loudness[(moment + 1) % moments]
    count = int(QUIET_SHARE * moments) + 1
    for _ in range(count):
        quietest = 0
        for moment in range(moments):
            if rank[moment] < rank[quietest]:
                quietest = moment
        rank[quietest] = np.inf
        for microphone in range(microphones):
            for band in range(BANDS):
                mean[microphone, band] += history[quietest, microphone, band] / count
