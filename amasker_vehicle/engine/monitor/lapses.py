"""Decides when a private seat hears its cue, and turns the far end down while a call is not private."""

import numpy as np

from ..cabin_model import CabinModel
from ..margins import FAR_END_IN_A_LAPSE
from ..snapshot import Snapshot
from ..stage import Stage
from ..state import State
from ..verdict import Privacy, judge

WATCH_STEPS = 4
LAPSE_S = 0.25  # shorter slips pass unremarked
SLIGHT_LAPSE_S = 1.0  # one loud word can make a seat `partial` until the masker has made up for it
APART_S = 10.0
REMINDER_S = 60.0  # for a seat that goes on talking through a lapse
TURNED_DOWN = dict(zip((Privacy.PARTIAL, Privacy.EXPOSED), FAR_END_IN_A_LAPSE, strict=True))
ISOLATED = 10.0  # a door loudspeaker's cue is about as loud in every seat
DOWN_FOR_S = 2.0  # turning it down may end the lapse, so it is held


class Lapses(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._model, self._state = state.lapses, model, state
        self._steps, self._watch_s = 0, WATCH_STEPS * model.timing.step_s
        self._lapsed_s, self._since_cue_s = np.zeros(model.seats), np.full(model.seats, np.inf)
        self._told, self._asked_cues = np.zeros(model.seats, bool), state.policy.cues.copy()
        self._callers, self._call_lapsed_s, self._down_for_s = state.policy.audience.call, 0.0, 0.0
        # The driver must not hear another seat's cue over a warning.
        self._told_in_a_warning = (model.cue_isolation > ISOLATED) & [
            not s.driver for s in model.layout.seats
        ]

    def obey(self) -> None:
        policy = self._state.policy
        if self._state.loop.cue_is_safe:
            self._cue(policy.cues > self._asked_cues)
        self._asked_cues = policy.cues.copy()
        if policy.audience.call != self._callers:
            self._callers, self.out.downlink_gain = policy.audience.call, 1.0

    def step(self) -> None:
        state, audience = self._state, self._state.policy.audience
        self._steps += 1
        if self._steps % WATCH_STEPS or not any(audience.private):
            return
        snapshot, self._since_cue_s = Snapshot.of(self._model, state), self._since_cue_s + self._watch_s
        if snapshot.untroubled and not audience.muted:
            self._turn_the_far_end_down(1.0)
            self._lapsed_s[:] = self._told[:] = 0
            return
        report = snapshot.report()
        verdicts = [judge(audience, report, seat).privacy for seat in range(self._model.seats)]
        gains = np.array([TURNED_DOWN.get(privacy, 1.0) for privacy in verdicts])
        self._turn_the_far_end_down(float(gains.min(where=audience.call, initial=1)))
        # While a reference is learned, nobody has been talking, and it is over within a second.
        may_tell = state.loop.cue_is_safe and self._model.level_known and not state.media.learning
        lapsed = (gains < 1) & audience.occupied & (may_tell and not audience.muted)
        if state.warnings.pause:
            lapsed &= self._told_in_a_warning
        self._lapsed_s = (self._lapsed_s + self._watch_s) * lapsed
        self._told &= lapsed
        if lapsed.any():
            talking = state.talkers.speaking
            talking = talking[: len(lapsed)] | np.logical_and(audience.call, talking[-1])
            # A miss in speech that is over waits for more.
            news = ~self._told & (self._since_cue_s > APART_S) & (talking | list(map(bool, report.obstacles)))
            lasting = self._lapsed_s > np.where(np.equal(verdicts, Privacy.PARTIAL), SLIGHT_LAPSE_S, LAPSE_S)
            self._cue(lasting & (news | talking & (self._since_cue_s > REMINDER_S)))

    def _cue(self, seats: np.ndarray) -> None:
        self.out.cues += seats
        self._since_cue_s[seats], self._told[seats] = 0, True

    def _turn_the_far_end_down(self, gain: float) -> None:
        self._call_lapsed_s = (self._call_lapsed_s + self._watch_s) * (gain < 1)
        self._down_for_s -= self._watch_s
        if self._call_lapsed_s > LAPSE_S:
            self.out.downlink_gain, self._down_for_s = gain, DOWN_FOR_S
        elif self._down_for_s <= 0:
            self.out.downlink_gain = 1.0
