"""The road noise at each microphone: what is left in the quietest moments of the last few seconds."""

import numpy as np

from ..hearing.bands import BANDS
from ..jit import kernel
from .timing import Timing

MEMORY_S = 3.0
QUIET_SHARE = 0.15
RISE_UNDER_SPEECH_DB_PER_S = 3.0  # faster than a car's noise rises, too slow to swallow a held note
FURTHEST_BEHIND = 0.03
SETTLING_STEPS = 4
FALL_S = 0.15
SILENCE = 1e-16  # Pa²/Hz


class NoiseTracker:
    """Moments are ranked by the whole cabin's level, so a band's own flicker barely biases its estimate."""

    def __init__(self, microphones: int, timing: Timing) -> None:
        self._history = np.zeros((timing.steps(MEMORY_S), microphones, BANDS))
        self._loudness = np.zeros(len(self._history))
        self._recent = np.zeros((microphones, BANDS))
        self._steps = 0
        self._rise = 10 ** (RISE_UNDER_SPEECH_DB_PER_S * timing.step_s / 10)
        self._fall = timing.step_s / FALL_S
        self.density = np.full((microphones, BANDS), SILENCE)  # Pa²/Hz

    @property
    def known(self) -> bool:
        return self._steps >= SETTLING_STEPS

    def step(self, heard: np.ndarray, speech: bool) -> None:
        self._steps += _track(
            heard, self._steps, self._fall, self._rise if speech else np.inf, self._history, self._loudness,
            self._recent, self.density,
        )  # fmt: skip


@kernel
def _track(
    heard: np.ndarray,
    steps: int,
    fall: float,
    rise: float,
    history: np.ndarray,
    loudness: np.ndarray,
    recent: np.ndarray,
    density: np.ndarray,
) -> bool:
    """Returns whether the step counted."""
    if heard.max() < SILENCE:  # a card that is starting or muted says nothing about the road
        return False
    slot = steps % len(history)
    loudness[slot] = 0
    for microphone in range(len(heard)):
        for band in range(BANDS):
            history[slot, microphone, band] = heard[microphone, band]
            loudness[slot] += np.log(heard[microphone, band] + SILENCE)
    quiet = _quietest_mean(history, loudness[: steps + 1])
    for microphone in range(len(heard)):
        for band in range(BANDS):
            recent[microphone, band] += max(fall, 1 / (steps + 1)) * (
                heard[microphone, band] - recent[microphone, band]
            )
            # Noise cannot be much more than all that is heard, so a fall shows without waiting for a pause.
            level = min(quiet[microphone, band], 2 * recent[microphone, band])
            level = min(level, max(rise * density[microphone, band], FURTHEST_BEHIND * level))
            density[microphone, band] = max(level, SILENCE)
    return True


@kernel
def _quietest_mean(history: np.ndarray, loudness: np.ndarray) -> np.ndarray:
    """A pause is ranked with its neighbours, which keeps out the edges of words and halves the bias."""
    moments, microphones = len(loudness), history.shape[1]
    rank = np.empty(moments)
    for moment in range(moments):
        rank[moment] = loudness[moment - 1] + loudness[moment] + loudness[(moment + 1) % moments]
    count = int(QUIET_SHARE * moments) + 1
    mean = np.zeros((microphones, BANDS))
    for _ in range(count):
        quietest = 0
        for moment in range(moments):
            if rank[moment] < rank[quietest]:
                quietest = moment
        rank[quietest] = np.inf
        for microphone in range(microphones):
            for band in range(BANDS):
                mean[microphone, band] += history[quietest, microphone, band] / count
    return mean
