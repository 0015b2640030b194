"""Publishes the relay's filters: a gate for each talker, an equaliser for each pair, and the beamformers."""

from functools import partial

import numpy as np

from ....dsp.fft import minimum_phase
from ....hearing.bands import bands_to_bins
from ....job import Job
from ....layout.model import Layout
from ...cabin_model import EQUALISER_TAPS, CabinModel
from ...stage import JOB_LOST_S, Stage
from ...state import Policy, Shed, State
from .. import beamformer
from ..beamformer import Beams, Wish
from .gains import Gains
from .howl import HowlGuard
from .means import Means

EQUALISER_POINTS = 256
DEEPEST_CUT = 0.01  # of an equaliser's largest power gain; a deeper one would add latency
STANDBY_S = 4.0  # after the last word; the separator then rests, and wakes within a step
PLAN_EVERY_S = 2.0, 0.45  # for a silent seat, and for one that speaks
NOTICEABLE_DB = 3.0
ASIDE_M = 0.3  # a talker this far to the left or right is wholly on that side


class RelayPlan(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._model, self._state, seats = state.relay_plan, model, state, model.seats
        self._means, self._howl = Means(model, state), HowlGuard(model.timing)
        self._gains = Gains(model, state, self._means)
        self._speaking, self._silent_s = state.talkers.speaking[:seats], state.talkers.silent_s[:seats]
        self._taps, self._planned = np.zeros_like(self.out.equalisers), np.zeros(seats, bool)
        self._to_bins = bands_to_bins(EQUALISER_POINTS, model.timing.rate_hz)
        self._since_plan_s, self._asked_s = [PLAN_EVERY_S[0]] * seats, 0.0
        self._wish = self._asked_for = _wish(model.layout, state.policy)
        self._published: object = None
        self._outdated = set[int]()
        self.adopt(beamformer.design(model, self._asked_for))
        self.obey()

    def step(self) -> Job | None:
        out, state, timing = self.out, self._state, self._model.timing
        allowed = state.inputs.shed < Shed.RELAY and self._model.level_known
        may_talk = state.talkers.may_be_relayed & allowed
        separated = out.needed and state.separation.speech_blocks >= timing.blocks_per_step and any(out.open)
        self._means.listen(may_talk & self._speaking, separated)
        self._howl.step(out.open @ self._means.powers if separated else None)
        if out.needed and state.aec.erle_db:
            self._gains.follow_erle(state.aec.erle_db, timing.step_s)
        self._since_plan_s = [since_s + timing.step_s for since_s in self._since_plan_s]
        late_s = [
            s - PLAN_EVERY_S[on] for s, on in zip(self._since_plan_s, self._speaking.tolist(), strict=True)
        ]
        if self._outdated:  # a step after its gains, since both together would make a period late
            self._design_equalisers(self._outdated.pop())
        elif max(late_s) >= 0 and state.talkers.noise_known:
            talker = late_s.index(max(late_s))
            if self._gains.update(talker, self._beams, self._since_plan_s[talker]):
                self._outdated.add(talker)
            self._since_plan_s[talker] = 0.0
        out.needed = any((self._planned & (self._silent_s < STANDBY_S)).tolist())
        np.logical_and(may_talk, self._planned, out=out.open)
        self._publish()
        return self._redesign()

    def obey(self) -> None:
        """Stop at once whatever is no longer allowed."""
        self._wish = _wish(self._model.layout, self._state.policy)
        planned = self.out.routes | self._gains.gains.any(-1)
        for talker in np.flatnonzero((planned & (self._state.policy.relay_volumes == 0)).any(1)):
            self._gains.update(int(talker), self._beams, 0.0)
            self._design_equalisers(int(talker))
        self._publish()

    def adopt(self, result: object) -> None:
        if isinstance(result, Beams):
            self._beams, self.out.beamformer[:] = result, result.taps
            self.out.revision += 1

    def _redesign(self) -> Job | None:
        """When the beamformers no longer fit the zones."""
        self._asked_s += self._model.timing.step_s
        waiting = self._wish == self._asked_for and self._asked_s < JOB_LOST_S
        if not self.out.needed or self._wish == self._beams.wish or waiting:
            return None
        self._asked_for, self._asked_s = self._wish, 0.0
        return partial(beamformer.design, self._model, self._wish)

    def _design_equalisers(self, talker: int) -> None:
        gains = self._gains.gains[talker]
        largest = gains.max(1, keepdims=True)
        routes, self._taps[:, talker] = largest[:, 0] > 0, 0
        shapes = np.maximum(gains[routes] / largest[routes], DEEPEST_CUT) @ self._to_bins
        self._taps[routes, talker] = (
            np.sqrt(largest[routes]) * minimum_phase(np.sqrt(shapes))[:, :EQUALISER_TAPS]
        )
        self.out.routes[talker], self._planned[talker], self._published = routes, routes.any(), None

    def _publish(self) -> None:
        """From here on, the relays' spill is part of each voice."""
        out, back_off_db = self.out, self._howl.back_off_db
        if (
            news := (out.open.tobytes(), out.needed, back_off_db, tuple(self._gains.limits))
        ) == self._published:
            return
        self._published, out.revision = news, out.revision + 1
        out.equalisers[:] = self._taps * (out.open[:, None] * 10 ** (-back_off_db / 20))
        out.most_pa2[:] = self._gains.most_pa2[out.open].min(0, initial=1.0)
        out.most_lifts[:] = np.where(out.open, self._gains.most_lifts, 1)
        in_signals = self._means.in_signals(out.open) * out.needed
        np.einsum("tsb,seb->teb", in_signals, self._gains.spill, out=out.spill_to_ear)
        howling = self._planned & (back_off_db > NOTICEABLE_DB)
        out.limits = tuple(
            "relay_howl" if on else own for on, own in zip(howling, self._gains.limits, strict=True)
        )


def _wish(layout: Layout, policy: Policy) -> Wish:
    """A listener has one beam, so it comes from where their partners sit on the whole."""
    heads_m, sides, discreet = np.array([seat.head for seat in layout.seats]), [], []
    for seat, partners in zip(layout.seats, policy.relay_volumes.T > 0, strict=True):
        leftward = ((heads_m[partners] - seat.head) @ seat.left / ASIDE_M).clip(-1, 1)
        sides.append(round(float(leftward.sum()) / max(len(leftward), 1), 1))
        discreet.append(any(np.compress(partners, policy.audience.private)))
    return Wish(policy.audience.outside, tuple(sides), tuple(discreet))
