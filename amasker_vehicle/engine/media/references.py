"""Lines each reference up with the sound that the head unit makes of it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...layout.model import Layout
from ..tape import Tape
from ..timing import Timing
from .delay_search import Found, search

LONGEST_LAG_S, EARLIEST_LAG_S = 0.4, -0.1
HEARD_S = 0.6
FIRST_SEARCH_S, EAGER_APART_S, APART_S = 0.12, 0.12, 1.0  # of sound on the reference
LEARNING_S = 1.5  # a reference that has not been heard by now is taken to be turned down
LEAD_S, SLACK_S = 0.002, 0.006  # of the canceller's filter, before the first arrival
SOUNDING_S = 0.1


class References:
    def __init__(self, layout: Layout, timing: Timing) -> None:
        self.indexes = [index for index, media in enumerate(layout.media) if media.kind == "reference"]
        self._timing = timing
        self._sent = Tape(2 * len(layout.media), timing.blocks(HEARD_S + LONGEST_LAG_S), timing.block)
        self._heard = Tape(len(layout.microphones), timing.blocks(HEARD_S), timing.block)
        self._sounded_s = dict.fromkeys(self.indexes, 0.0)
        self._search_at_s = dict.fromkeys(self.indexes, FIRST_SEARCH_S)
        self.delays: dict[int, int] = {}  # by input, once found: in samples
        self.aligned_s = dict.fromkeys(self.indexes, 0.0)  # of sound since then
        self.late: set[int] = set()  # inputs that arrive after their sound, so that they cannot be cancelled

    def align(self, signals: np.ndarray, heard: np.ndarray) -> None:
        """Delays the references' rows of (signal, sample) `signals` in place."""
        self._sent.write(signals)
        self._heard.write(heard)
        for index in self.indexes:
            rows, samples = slice(2 * index, 2 * index + 2), signals.shape[1]
            known = index in self.delays
            signals[rows] = self._sent.last(self.delays[index] + samples)[rows, :samples] if known else 0

    def learning(self, silent_s: np.ndarray) -> bool:
        """Whether a reference's first sound is in the cabin, and cannot be told from speech yet."""
        return any(
            index not in self.delays
            and self._sounded_s[index] < LEARNING_S
            and silent_s[index] < LONGEST_LAG_S
            for index in self.indexes
        )

    def step(self, silent_s: np.ndarray) -> list[Callable[[], object]]:
        jobs: list[Callable[[], object]] = []
        rate_hz = self._timing.rate_hz
        for index in self.indexes:
            if silent_s[index] < SOUNDING_S:
                self._sounded_s[index] += self._timing.step_s
                self.aligned_s[index] += self._timing.step_s
            if (sounded_s := self._sounded_s[index]) >= self._search_at_s[index]:
                eager = index not in self.delays and sounded_s < LEARNING_S
                self._search_at_s[index] = sounded_s + (EAGER_APART_S if eager else APART_S)
                sent, heard = self._sent.last(self._sent.samples), self._heard.last(self._heard.samples)
                earliest = round(EARLIEST_LAG_S * rate_hz)
                jobs.append(partial(search, index, sent[2 * index].copy(), heard.copy(), rate_hz, earliest))
        return jobs

    def adopt(self, found: Found) -> bool:
        """Returns whether the input's delay has changed."""
        if found.lag_samples is None:
            return False
        lead, slack = (round(seconds * self._timing.rate_hz) for seconds in (LEAD_S, SLACK_S))
        if found.lag_samples < 0:
            self.late.add(found.index)
            return self.delays.pop(found.index, None) is not None
        self.late.discard(found.index)
        if found.index in self.delays and 0 <= found.lag_samples - self.delays[found.index] <= lead + slack:
            return False
        self.delays[found.index], self.aligned_s[found.index] = max(found.lag_samples - lead, 0), 0.0
        return True
