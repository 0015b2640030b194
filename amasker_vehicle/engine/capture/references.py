"""Lines each reference up with the sound that the head unit makes of it. It is a part of the media stage."""

from functools import partial

import numpy as np

from ...dsp.ring import Ring, read_channel, write
from ...jit import bind, kernel
from ...job import Job
from ..cabin_model import CabinModel
from ..reasons import Reason
from ..state import State
from .delay_search import Found, search

LONGEST_LAG_S, EARLIEST_LAG_S = 0.4, -0.1
HEARD_S = 0.6
FIRST_SEARCH_S, EAGER_APART_S, APART_S = 0.12, 0.12, 1.0  # of sound on the reference
LEARNING_S = 1.5  # a reference that has not been heard by now is taken to be turned down
LEAD_S, SLACK_S = 0.002, 0.006  # of the canceller's filter, before the first arrival
SOUNDING_S = 0.1
UNKNOWN = -1


class References:
    def __init__(self, model: CabinModel, state: State) -> None:
        self._out, self._timing = (out := state.media), (timing := model.timing)
        self.indexes = model.is_reference.nonzero()[0].tolist()
        blocks = timing.blocks(HEARD_S + LONGEST_LAG_S), timing.blocks(HEARD_S)
        self._sent = Ring.of(len(out.signals), blocks[0] * timing.block)
        self._heard = Ring.of(len(state.microphones.deaf), blocks[1] * timing.block)
        self._sounded_s = dict.fromkeys(self.indexes, 0.0)
        self._search_at_s = dict.fromkeys(self.indexes, FIRST_SEARCH_S)
        self._delays = np.where(model.is_reference, UNKNOWN, 0)  # by input, in samples
        out.problems = tuple(Reason("reference_unheard") if each else None for each in model.is_reference)
        self.align = bind(
            _align, self._delays, state.microphones.heard_pa, self._heard, self._sent, out.signals
        )

    @property
    def learning(self) -> bool:
        """Whether a reference's first sound is in the cabin, and cannot be told from speech yet."""
        return any(
            self._is_new(index) and self._out.silent_s[index] < LONGEST_LAG_S for index in self.indexes
        )

    def step(self) -> Job | None:
        for index in self.indexes:
            if self._out.silent_s[index] < SOUNDING_S:
                self._sounded_s[index] += self._timing.step_s
                self._out.aligned_s[index] += self._timing.step_s
        for index, sounded_s in self._sounded_s.items():
            if sounded_s >= self._search_at_s[index]:
                self._search_at_s[index] = sounded_s + (EAGER_APART_S if self._is_new(index) else APART_S)
                sent, heard, rate_hz = self._sent.in_order(), self._heard.in_order(), self._timing.rate_hz
                return partial(
                    search, index, sent[2 * index], heard, rate_hz, round(EARLIEST_LAG_S * rate_hz)
                )
        return None

    def adopt(self, found: Found) -> None:
        out, index, lag = self._out, found.index, found.lag_samples
        if lag is None:
            return
        problem, delay = Reason("reference_late") if lag < 0 else None, self._delays[index]
        out.problems = (*out.problems[:index], problem, *out.problems[index + 1 :])
        lead, slack = (round(seconds * self._timing.rate_hz) for seconds in (LEAD_S, SLACK_S))
        if lag < 0:
            self._delays[index] = UNKNOWN
        elif delay == UNKNOWN or not 0 <= lag - delay <= lead + slack:
            self._delays[index], out.aligned_s[index] = max(lag - lead, 0), 0
            out.first_gains[index] = found.gains
            out.alignments[index] += 1

    def _is_new(self, index: int) -> bool:
        return self._delays[index] == UNKNOWN and self._sounded_s[index] < LEARNING_S


@kernel
def _align(delays: np.ndarray, heard: np.ndarray, heard_ring: Ring, sent: Ring, signals: np.ndarray) -> None:
    write(heard_ring, heard)
    write(sent, signals)
    for signal in range(2 * len(delays)):
        if delays[signal // 2] == UNKNOWN:
            signals[signal].fill(0)
        else:
            read_channel(sent, signal, delays[signal // 2] + signals.shape[1], signals[signal])
