"""Finds the posture in which each ear hears each voice best, through the maskers that are really playing.

The mix at an ear changes with whoever else is masked, and so does its worst posture.
"""

import numpy as np

from ...hearing.bands import BANDS
from ...hearing.coverage import SeatCover
from ...hearing.postures import ORDINARY
from ...hearing.sii import IMPORTANCE
from ...jit import bind, kernel, scratch
from ..cabin_model import CabinModel
from ..state import State

MIX_S = 0.7  # longer than the masker's swells


class WorstPosture:
    def __init__(self, model: CabinModel, state: State) -> None:
        self._state, (speakers, ears, _), out = state, state.listeners.to_ear.shape, state.listeners
        self._gains = np.zeros((ears, len(ORDINARY), speakers, BANDS), np.float32)
        self._voices = np.zeros((ears, len(ORDINARY), model.seats, BANDS), np.float32)
        self._log_voices, self._ear = np.zeros(self._voices.shape[:-1]), 0
        self._mix, self._feeds = np.zeros((2, speakers, BANDS))
        self._rate = model.timing.step_s / MIX_S
        arrays = self._gains, self._voices, self._log_voices, out.to_ear, out.voice_factors
        self._as_played = bind(_find, *arrays, self._mix, state.road.density)
        self._as_planned = bind(_find, *arrays, self._feeds, 0 * state.road.density)

    def take(self, seat: int, cover: SeatCover) -> None:
        """Until something has played, the seat's own mix stands in."""
        ears, rows = slice(2 * seat, 2 * seat + 2), np.arange(len(ORDINARY)) % cover.gains.shape[1]
        self._gains[ears], self._voices[ears] = cover.gains[:, rows], cover.voices[:, rows]
        self._log_voices[ears], self._feeds[:] = np.log(self._voices[ears]) @ IMPORTANCE, cover.feeds
        for ear in range(ears.start, ears.stop):
            self._as_planned(ear)

    def step(self) -> None:
        """One ear at a time."""
        state = self._state
        if not (state.policy.masking and state.talkers.speaking.any()):
            return
        self._mix += self._rate * (state.noise.step_feeds - self._mix) + 1e-30
        self._ear = (self._ear + 1) % len(self._gains)
        if state.masker.need_density[self._ear].any():
            self._as_played(self._ear)


@kernel
def _find(
    gains: np.ndarray, voices: np.ndarray, log_voices: np.ndarray, planned: np.ndarray, factors: np.ndarray,
    feeds: np.ndarray, road: np.ndarray, ear: int,
) -> None:  # fmt: skip
    """Gives each voice against its cover in that posture, over the same as it is planned."""
    postures = gains.shape[1]
    covers, log_covers = scratch((postures + 1, BANDS), np.float64), scratch((postures,), np.float64)
    for posture, cover in enumerate(covers):
        to_ear = gains[ear, min(posture, postures - 1)]
        for speaker in range(len(feeds)):
            for band in range(BANDS):
                gain = to_ear[speaker, band] if posture < postures else planned[speaker, ear, band]
                cover[band] += feeds[speaker, band] * gain
        for band in range(BANDS):
            cover[band] += road[ear, band] + 1e-30
    for posture in range(postures):
        for band in range(BANDS):
            log_covers[posture] += IMPORTANCE[band] * np.log(
                np.float32(covers[posture, band] / covers[-1, band])
            )
    for talker in range(len(factors)):
        worst, levels = 0, log_voices[ear, :, talker]
        for posture in range(postures):
            if levels[posture] - log_covers[posture] > levels[worst] - log_covers[worst]:
                worst = posture
        for band in range(BANDS):
            factors[talker, ear, band] = (
                voices[ear, worst, talker, band] * covers[-1, band] / covers[worst, band]
            )
