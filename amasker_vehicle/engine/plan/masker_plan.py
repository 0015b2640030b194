"""Plans each voice's cover at each ear: the least that would have met the aim over its last seconds."""

import numpy as np

from ...hearing.bands import BANDS
from ...hearing.cover import least_cover
from ...hearing.sii import IMPORTANCE, NORMAL_SPEECH_DENSITY
from ...jit import bind, kernel, scratch
from ..cabin_model import CabinModel
from ..margins import LOUD_SYLLABLE_SII
from ..stage import Stage
from ..state import FIRST_LOUDNESS, ONSET_S, STEADY_SHARE, State

MEMORY_S = 3.0
PLAN_STEPS = 4
IDLE_PLAN_STEPS = 2  # one silent seat is planned this often
TIMBRE_S = 4.0
FEEDBACK, MOST_CATCH_UP, MOST_EASING = 2.0, 0.4, 0.15  # from the SII reached; the last two are of the aim

FIRST_STEPS = 3  # a normal voice is assumed until one is heard
FIRST_MOMENT = np.r_[NORMAL_SPEECH_DENSITY, np.ones(BANDS), FIRST_LOUDNESS]
SWELLS, LOUDNESS = BANDS, 2 * BANDS  # columns of the history, after the voice's bands


class MaskerPlan(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state = (out := state.masker_plan), state
        talkers, timing = len(out.weights), model.timing
        out.weights[:], out.mean_loudness[:] = IMPORTANCE / NORMAL_SPEECH_DENSITY, FIRST_LOUDNESS
        self._history = np.tile(FIRST_MOMENT, (talkers, timing.steps(MEMORY_S), 1))
        self._steps, self._turn = [FIRST_STEPS] * talkers, 0
        self._remember = bind(
            _remember, state.talkers.step_density, state.masker.swells, state.masker.loudness,
            timing.step_s / TIMBRE_S, self._history, np.ones((talkers, BANDS)), out.weights,
        )  # fmt: skip
        self._plan = bind(
            _plan, self._history, state.exposure.to_ear, state.road.density, state.policy.aim_sii,
            state.exposure.sii, state.listeners.masker_caps_pa2, state.relay.listening, out.cover_density,
            out.mean_loudness,
        )  # fmt: skip
        self.obey()

    def step(self) -> None:
        speaking, turn_s = self._state.talkers.speaking.tolist(), self._state.masker.turn_s
        self._turn = (self._turn + 1) % (IDLE_PLAN_STEPS * len(speaking))
        for talker in self._masked:
            if speaking[talker]:
                self._remember(talker, self._steps[talker])
                self._steps[talker] += 1
            # A silent seat's plan is kept fresh too, for its first word.
            due = turn_s[talker] < ONSET_S or (self._steps[talker] + talker) % PLAN_STEPS == 0
            if due if speaking[talker] else IDLE_PLAN_STEPS * talker == self._turn:
                self._plan(talker, self._steps[talker])

    def obey(self) -> None:
        masked = self._state.policy.aim_sii.any(1)
        self._masked = np.flatnonzero(masked).tolist()
        for talker in np.flatnonzero(
            ~masked
        ):  # a shout that was let through must not set the level of what follows
            self._history[talker, :FIRST_STEPS], self._steps[talker] = FIRST_MOMENT, FIRST_STEPS


@kernel
def _remember(
    voices: np.ndarray, swells: np.ndarray, loudness: np.ndarray, rate: float, history: np.ndarray,
    timbres: np.ndarray, weights: np.ndarray, talker: int, step: int,
) -> None:  # fmt: skip
    """Loudness is judged against a voice's own spectrum, so that a hiss counts as much as a vowel."""
    moment, timbre, level = history[talker, step % history.shape[1]], timbres[talker], 1e-9
    moment[LOUDNESS] = loudness[talker]
    for band in range(BANDS):
        moment[band], moment[SWELLS + band] = voices[talker, band], swells[band]
        timbre[band] += rate * (max(moment[band], 0.0) / NORMAL_SPEECH_DENSITY[band] - timbre[band])
        level += IMPORTANCE[band] * timbre[band]
    for band in range(BANDS):
        weights[talker, band] = IMPORTANCE[band] / NORMAL_SPEECH_DENSITY[band] / (timbre[band] / level + 0.05)


@kernel
def _plan(
    histories: np.ndarray, to_ear: np.ndarray, road: np.ndarray, aim_sii: np.ndarray, reached_sii: np.ndarray,
    cap_pa2: np.ndarray, relayed_to: np.ndarray, covers: np.ndarray, mean_loudness: np.ndarray, talker: int,
    steps: int,
) -> None:  # fmt: skip
    history = histories[talker, :steps]
    moments, columns = history.shape
    mean = scratch((columns,), np.float64)
    for moment in range(moments):
        for column in range(columns):
            mean[column] += history[moment, column] / moments
    mean_loudness[talker] = mean[LOUDNESS]
    swings = scratch(((moments + 1) // 2, BANDS), np.float64)  # in pairs, which halves the search
    for moment in range(moments):
        level = STEADY_SHARE + (1 - STEADY_SHARE) * history[moment, LOUDNESS] / mean[LOUDNESS]
        for band in range(BANDS):
            swings[moment // 2, band] += level * history[moment, SWELLS + band] * len(swings) / moments
    rows = scratch((3, BANDS), np.float64)
    steady, silence, speech = rows[:1], rows[1], rows[2]
    steady.fill(1)
    for ear in range(len(road)):
        aim, reached, cover = aim_sii[talker, ear], reached_sii[talker, ear], covers[talker, ear]
        if not aim:
            continue
        for band in range(BANDS):
            speech[band] = max(mean[band], 1e-16) * to_ear[talker, ear, band]
        floor_pa2 = least_cover(speech, steady, silence, cap_pa2[ear], aim + LOUD_SYLLABLE_SII, 0.0, cover)
        if reached >= 0:  # make up for what the plan has missed or overdone so far
            aim += min(max(FEEDBACK * (aim - reached), -MOST_CATCH_UP * aim), MOST_EASING * aim)
        least_cover(
            speech, steady if relayed_to[ear] else swings, road[ear], cap_pa2[ear], aim, floor_pa2, cover
        )
