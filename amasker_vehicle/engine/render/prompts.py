"""The audio path of a prompt's lift: a copy through the planned equaliser, to its seats' own loudspeakers."""

import numpy as np

from ...dsp.fir import Fir, filter_block
from ...dsp.samples import copy
from ...jit import bind, kernel, scratch
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State
from .hold import Hold, hold_down


class Prompts(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._plan, self._revision = state.prompts, (plan := state.prompt_lift), 0
        inputs = len(plan.most)
        self._equalisers = Fir.of(plan.equalisers, inputs)
        self._play = bind(
            _play, state.media.signals, self._equalisers, plan.most, Hold.of(inputs, model.timing),
            plan.routes, self.out.feeds,
        )  # fmt: skip

    def process(self) -> None:
        if self._plan.revision != self._revision:
            self._revision = self._plan.revision
            self._equalisers.set_taps(self._plan.equalisers)
        self._play()


@kernel
def _play(
    signals: np.ndarray, equalisers: Fir, most: np.ndarray, hold: Hold, routes: np.ndarray,
    feeds: np.ndarray,
) -> None:  # fmt: skip
    shape = len(most), feeds.shape[1]
    mids, copies = scratch(shape, np.float32), scratch(shape, np.float32)
    for index in range(len(mids)):
        copy(signals[2 * index], mids[index])
    filter_block(equalisers, mids, copies)
    hold_down(hold, copies, most)
    feeds.fill(0)
    for speaker in range(len(feeds)):
        for index in range(len(copies)):
            for n in range(feeds.shape[1] * routes[speaker, index]):
                feeds[speaker, n] += copies[index, n]
