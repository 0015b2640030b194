"""What reached each ear during a ride, as band levels over time, and the figures that follow."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from ...hearing.bands import BANDS
from ...hearing.levels import db_spl
from ...hearing.sii import sii
from ..recording import Moment, Span

WINDOW_S = 2.0  # about five words; in less, the SII swings with every syllable


@dataclass(frozen=True)
class Ears:
    """Levels are (step, seat, ear, column of a framing.Framing's measure). Seats are given by number.

    Playback that is a copy of a voice counts as that person's speech, wherever it lands, and the rest as
    masker. One person's speech does not mask another's, since they may stop at any moment.
    """

    step_s: float
    speech: np.ndarray  # by talker
    copies: np.ndarray  # by talker; single steps may be below zero
    playback: np.ndarray
    noise: np.ndarray
    moments: list[Moment]
    sound_pa: np.ndarray  # seat, ear, sample
    sound_rate_hz: int

    def sii_by_ear(self, talker: int, listener: int, span: Span) -> list[float]:
        voice, copy, masker, noise = (part[:, :BANDS] for part in self._parts(talker, listener, [span]))
        return [sii(voice[ear] + copy[ear], masker[ear] + noise[ear]) for ear in range(2)]

    def sii(self, talker: int, listener: int, span: Span) -> float:
        """At the better ear."""
        return max(self.sii_by_ear(talker, listener, span))

    def windows(self, talker: int, listener: int, span: Span, step_s: float) -> list[tuple[float, Span]]:
        """The SII of each WINDOW_S in the span, or of all of a shorter one."""
        start_s, last_s = span[0], max(span[1] - WINDOW_S, span[0])
        starts_s = np.linspace(start_s, last_s, math.ceil((last_s - start_s) / step_s) + 1).tolist()
        spans = [(each_s, min(each_s + WINDOW_S, span[1])) for each_s in starts_s]
        return [(self.sii(talker, listener, each), each) for each in spans]

    def mean_sii(self, talker: int, listener: int, spans: Sequence[Span]) -> float:
        """Span by span, so that a loud masker at one time cannot make up for none at another."""
        return over_time([self.sii(talker, listener, span) for span in spans], spans)

    def levels_dba(self, talker: int, listener: int, spans: Sequence[Span]) -> list[float]:
        """The unaided voice, its relay, the masker and the noise, each at its louder ear."""
        return [float(db_spl(part[:, -1].max())) for part in self._parts(talker, listener, spans)]

    def mean_dba(self, part: np.ndarray, listener: int, spans: Sequence[Span]) -> float:
        return float(db_spl(part[self._steps(spans), listener, :, -1].mean(0).max()))

    def loudest_second_dba(self, listener: int) -> float:
        """Of playback."""
        powers = self.playback[:, listener, :, -1]
        seconds = np.lib.stride_tricks.sliding_window_view(powers, round(1 / self.step_s), axis=0)
        return float(db_spl(seconds.mean(-1).max()))

    def moments_in(self, span: Span) -> list[Moment]:
        start, end = (bisect_left(self.moments, time_s, key=attrgetter("time_s")) for time_s in span)
        return self.moments[start:end]

    def _parts(self, talker: int, listener: int, spans: Sequence[Span]) -> list[np.ndarray]:
        steps = self._steps(spans)
        voice, playback, noise = (
            part[steps, listener].mean(0, dtype=float)
            for part in (self.speech[talker], self.playback, self.noise)
        )
        copies = self.copies[:, steps, listener].mean(1, dtype=float).clip(0, playback)
        return [voice, copies[talker], (playback - copies.sum(0)).clip(0), noise]

    def _steps(self, spans: Sequence[Span]) -> np.ndarray:
        """None reaches past a span's end, where a masker that starts would count for the time before."""
        last = len(self.noise) - 1
        edges = [(min(round(a / self.step_s), last), min(int(b / self.step_s), last + 1)) for a, b in spans]
        return np.unique(np.concatenate([np.arange(start, max(end, start + 1)) for start, end in edges]))


def over_time(values: Sequence[float], spans: Sequence[Span]) -> float:
    return float(np.average(values, weights=[end_s - start_s for start_s, end_s in spans]))
