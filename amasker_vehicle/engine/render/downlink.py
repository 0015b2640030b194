"""The downlink's audio path: the far end's speech through its beamformer."""

import numpy as np

from ...dsp.fir import Fir, filter_block
from ...jit import bind
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State


class Downlink(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._plan, self._speech_pa = state.downlink, state.downlink_plan, state.far_end.speech_pa
        self._beam, self._routes = Fir.of(self._plan.beamformer, 1), 0
        self._steer = bind(filter_block, self._beam, self.out.sound, self.out.feeds)

    def process(self) -> None:
        if self._plan.routes != self._routes:
            self._routes = self._plan.routes
            self._beam.set_taps(self._plan.beamformer)
        np.multiply(self._speech_pa, self._plan.drive, out=self.out.sound)
        self._steer()
