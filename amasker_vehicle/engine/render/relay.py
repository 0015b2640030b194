"""The relay's (ICC's) audio path: separated speech through a compressor, equalisers and beamformers."""

import numpy as np

from ...dsp.fade import ramp, towards
from ...dsp.fir import Fir, filter_block
from ...dsp.ring import Ring, write
from ...dsp.samples import copy
from ...jit import bind, kernel, scratch
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import LoopState, State
from ..timing import FADE_S
from .compressor import Compressor, compress
from .hold import Hold, hold_down


class Relay(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state, plan = state.relay, state, state.relay_plan
        self._equalisers = Fir.of(plan.equalisers, model.seats)
        self._beams = Fir.of(plan.beamformer, model.seats)
        self._set_for: object = None
        self._play = bind(
            _play, state.separation.speech_pa, Compressor.of(model.seats, model.timing),
            state.separation.shares, plan.most_lifts, self.out.mean_lifts, self.out.recent_voices_pa,
            self._equalisers, plan.most_pa2, Hold.of(model.seats, model.timing), self._beams,
            state.ducking.relay_gains,
            model.timing.block_s / FADE_S, state.ducking.relay_gains.copy(), self.out.feeds,
        )  # fmt: skip

    def process(self) -> None:
        state, plan = self._state, self._state.relay_plan
        allowed = state.loop.state < LoopState.MEASURING and not state.probe.despite_mute
        if (plan.revision, allowed) != self._set_for:
            self._set_for = plan.revision, allowed
            self._equalisers.set_taps(plan.equalisers * allowed)
            self.out.listening[:] = self._equalisers.taps.any((1, 2)).repeat(2)
            if not np.array_equal(self._beams.taps, plan.beamformer):
                self._beams.set_taps(plan.beamformer)
        self._play()


@kernel
def _play(
    speech: np.ndarray, compressor: Compressor, shares: np.ndarray, most_lifts: np.ndarray,
    mean_lifts: np.ndarray, recent: Ring, equalisers: Fir, most_pa2: np.ndarray, hold: Hold,
    beams: Fir, duck_goals: np.ndarray, fade_step: float, ducks: np.ndarray, feeds: np.ndarray,
) -> None:  # fmt: skip
    voices, signals = scratch(speech.shape, np.float32), scratch(speech.shape, np.float32)
    for seat in range(len(speech)):
        copy(speech[seat], voices[seat])
    compress(compressor, voices, shares, most_lifts, mean_lifts)
    write(recent, voices)
    filter_block(equalisers, voices, signals)
    hold_down(hold, signals, most_pa2)
    for listener in range(len(signals)):
        before, ducks[listener] = ducks[listener], towards(ducks[listener], duck_goals[listener], fade_step)
        ramp(signals[listener], before, ducks[listener])
    filter_block(beams, signals, feeds)
