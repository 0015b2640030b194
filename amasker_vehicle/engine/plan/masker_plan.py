"""Plans the masker for each voice at each ear: the least that meets the aim for that voice's mean spectrum.

It follows no syllable. A masker that does is restless, and one that follows their spectra carries the words.
"""

from typing import NamedTuple

import numpy as np

from ...hearing.bands import BANDS
from ...hearing.cover import least_masker
from ...hearing.sii import IMPORTANCE, NORMAL_SPEECH_DENSITY
from ...jit import bind, kernel, scratch
from ..cabin_model import CabinModel
from ..margins import LOUD_WORD, OPENING
from ..stage import Stage
from ..state import State

MEMORY_S, WORD_S = 2.5, 0.15
# A new voice is taken to be soft: a loud word is caught at once, but a burst cannot be undone.
FIRST_VOICE = 0.5 * NORMAL_SPEECH_DENSITY
ACQUAINTANCE_S = 0.4  # of speech, over which that gives way to the real voice
OPENING_S, BETWEEN_TURNS_S = 0.8, 1.0  # of speech, over which that margin fades, and of silence
HIDDEN_BAND = 0.3  # of its mean: a band this soft is fully covered, so a softer one makes up for no other
PLAN_STEPS = 4
IDLE_PLAN_STEPS = 2  # one silent seat is planned this often
FEEDBACK, MOST_CATCH_UP, MOST_EASING = 2.0, 0.4, 0.15  # from the SII reached; the last two are of the aim


class Voices(NamedTuple):
    """By talker. Densities are at 1 m."""

    step_s: float
    spoken_s: np.ndarray
    phrase_s: np.ndarray  # since the last pause
    turn_s: np.ndarray
    means: np.ndarray
    words: np.ndarray  # the mean of about the last word
    planned: np.ndarray  # what the masker is for


class MaskerPlan(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state = (out := state.masker_plan), state
        talkers, self._steps = len(out.density), 0
        out.voices[:], self._masked = FIRST_VOICE, list[int]()
        spoken_s, phrase_s, turn_s = np.zeros((3, talkers))
        for seat in np.flatnonzero(state.inputs.voices):
            out.voices[seat], spoken_s[seat] = (
                state.inputs.voices[seat] * NORMAL_SPEECH_DENSITY,
                ACQUAINTANCE_S,
            )
        self._voices = Voices(
            model.timing.step_s, spoken_s, phrase_s, turn_s, out.voices.copy(), out.voices.copy(), out.voices
        )
        self._listen = bind(_listen, self._voices, state.talkers.step_density, state.talkers.density)
        self._plan = bind(
            _plan, self._voices, state.exposure.to_ear, state.road.density, state.policy.aim_sii,
            state.exposure.sii, state.listeners.masker_caps_pa2, out.density,
        )  # fmt: skip
        self.obey()

    def step(self) -> None:
        speaking, self._steps = self._state.talkers.speaking.tolist(), self._steps + 1
        self.out.opening = 0.0
        for talker in self._masked:
            if speaking[talker]:
                due = self._listen(talker) or (self._steps + talker) % PLAN_STEPS == 0
                self.out.opening = max(self.out.opening, 1 - self._voices.turn_s.item(talker) / OPENING_S)
            else:  # its plan is kept fresh too, for its first word
                self._voices.phrase_s[talker] = 0
                self._voices.turn_s[talker] *= self._state.talkers.silent_s[talker] < BETWEEN_TURNS_S
                due = self._steps % (IDLE_PLAN_STEPS * len(speaking)) == IDLE_PLAN_STEPS * talker
            if due:
                self._plan(talker)

    def obey(self) -> None:
        """A shout that was let through must not set the level of what follows."""
        before, self._masked = self._masked, np.flatnonzero(self._state.policy.aim_sii.any(1)).tolist()
        for talker in set(before) - set(self._masked):
            self._voices.spoken_s[talker], self._voices.planned[talker] = 0, FIRST_VOICE
        for talker in self._masked:
            self._plan(talker)


@kernel
def _listen(voices: Voices, step_means: np.ndarray, latest: np.ndarray, talker: int) -> bool:
    """Returns whether the plan cannot wait: the voice is new, or its last word too loud for its mean."""
    mean, word, planned = voices.means[talker], voices.words[talker], voices.planned[talker]
    voices.spoken_s[talker] += voices.step_s
    voices.phrase_s[talker] += voices.step_s
    voices.turn_s[talker] += voices.step_s
    mean_rate = voices.step_s / min(voices.spoken_s[talker], MEMORY_S)
    word_rate = voices.step_s / min(voices.phrase_s[talker] + voices.step_s, WORD_S)
    known, log_excess = min(voices.spoken_s[talker] / ACQUAINTANCE_S, 1.0), -np.log(LOUD_WORD)
    for band in range(BANDS):
        mean[band] += mean_rate * (step_means[talker, band] - mean[band])
        word[band] += word_rate * (latest[talker, band] - word[band])
        planned[band] = max(known * mean[band] + (1 - known) * FIRST_VOICE[band], 1e-16)
        log_excess += IMPORTANCE[band] * np.log(max(word[band] / planned[band], HIDDEN_BAND))
    for band in range(BANDS if log_excess > 0 else 0):
        planned[band] *= np.exp(log_excess)
    return known < 1 or log_excess > 0


@kernel
def _plan(
    voices: Voices, to_ear: np.ndarray, road: np.ndarray, aim_sii: np.ndarray, reached_sii: np.ndarray,
    cap_pa2: np.ndarray, maskers: np.ndarray, talker: int,
) -> None:  # fmt: skip
    speech = scratch((BANDS,), np.float64)
    margin = OPENING ** max(1 - voices.turn_s[talker] / OPENING_S, 0.0)
    for ear in range(len(road)):
        aim, reached = aim_sii[talker, ear], reached_sii[talker, ear]
        if not aim:
            continue
        for band in range(BANDS):
            speech[band] = margin * voices.planned[talker, band] * to_ear[talker, ear, band]
        if reached >= 0:  # make up for what the plan has missed or overdone so far
            aim += min(max(FEEDBACK * (aim - reached), -MOST_CATCH_UP * aim), MOST_EASING * aim)
        least_masker(speech, road[ear], cap_pa2[ear], aim, maskers[talker, ear])
