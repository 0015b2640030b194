"""Plans the downlink: a call's far end, loud enough at the callers' seats and steered away from the rest."""

from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from ...hearing.bands import A_WEIGHTED_WIDTHS_HZ
from ...hearing.levels import pascals
from ...hearing.sii import NORMAL_SPEECH_DENSITY
from ...job import Job
from .. import margins
from ..cabin_model import CabinModel
from ..stage import JOB_LOST_S, Stage
from ..state import FAR_END_PA2, LoopState, State
from . import beamformer

SOFTEST_PA2, OVER_NOISE = pascals(62.0) ** 2, 10**1.1  # at the caller's better ear
LEVEL_S = 1.0
SPEECH_SHAPE = NORMAL_SPEECH_DENSITY * A_WEIGHTED_WIDTHS_HZ / (NORMAL_SPEECH_DENSITY @ A_WEIGHTED_WIDTHS_HZ)


@dataclass(frozen=True)
class Route:
    """What its job returns."""

    callers: tuple[bool, ...]
    taps: np.ndarray  # loudspeaker, 1, tap
    to_ear: np.ndarray  # ear, band


class DownlinkPlan(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._model, self._state = state.downlink_plan, model, state
        self._callers: tuple[bool, ...] = ()
        self._route: Route | None = None
        self._asked_s = self._level_pa2 = 0.0
        self.obey()

    def process(self) -> None:
        """A lapse that is certain cannot wait for the monitor of lapses."""
        state, loop = self._state, self._state.loop
        if not self.out.drive or not loop.in_order or loop.state is LoopState.SILENCED:
            self.out.gain = 0.0
            return
        ducked = state.ducking.far_end_ducked or state.policy.audience.muted
        self.out.gain = min(margins.FAR_END_IN_A_LAPSE) if ducked else state.lapses.downlink_gain

    def step(self) -> Job | None:
        out, state, step_s = self.out, self._state, self._model.timing.step_s
        self._asked_s += step_s
        if not self._route:
            if not any(self._callers) or self._asked_s < JOB_LOST_S:
                return None
            self._asked_s = 0.0
            return partial(_design, self._model, self._callers)
        ears, noise = np.repeat(self._callers, 2), state.road.density + state.media_presence.step_density
        volume = 10 ** (min(compress(state.policy.audience.relay_db, self._callers)) / 10)
        wanted_pa2 = volume * max(OVER_NOISE * (noise[ears] @ A_WEIGHTED_WIDTHS_HZ).mean(), SOFTEST_PA2)
        wanted_pa2 = min(wanted_pa2, margins.FAR_END_CAP * state.listeners.upright_caps_pa2[ears].min())
        self._level_pa2 += (step_s / LEVEL_S if out.drive else 1.0) * (wanted_pa2 - self._level_pa2)
        out.drive = float(
            np.sqrt(self._level_pa2 / FAR_END_PA2 / (self._route.to_ear[ears] @ SPEECH_SHAPE).max())
        )
        out.to_ear[:] = out.drive**2 * self._route.to_ear
        return None

    def obey(self) -> None:
        policy = self._state.policy
        if policy.audience.call != self._callers:
            self._callers, self._route, self._asked_s = policy.audience.call, None, np.inf
            self.out.to_ear[:] = self._level_pa2 = self.out.drive = 0.0

    def adopt(self, result: object) -> None:
        if isinstance(result, Route) and result.callers == self._callers:
            self._route, self.out.beamformer[:] = result, result.taps
            self.out.routes += 1


def _design(model: CabinModel, callers: tuple[bool, ...]) -> Route:
    chosen = np.array(callers)
    outside = tuple(tuple(caller and not other for other in callers) for caller in callers)
    beams = beamformer.design(model, beamformer.Wish.of(outside))
    # Two seats' spills may add up in phase.
    spill = margins.FAR_END_SPILL * np.sqrt(beams.to_ear[chosen]).sum(0) ** 2
    to_ear = np.where(chosen.repeat(2)[:, None], beams.to_ear[chosen].sum(0), spill)
    return Route(callers, beams.taps[:, chosen].sum(1, keepdims=True), to_ear)
