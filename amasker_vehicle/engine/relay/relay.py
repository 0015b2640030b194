"""The relay's audio path: a gate for each talker, an equaliser for each pair, and steering."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import fft

from ...hearing.bands import CENTRES_HZ, band_means
from ...separation.fir import Fir
from ...separation.frames import powers
from ..cabin import Cabin
from ..maskers.situation import Situation
from ..resampling import minimum_phase
from ..timing import Timing
from ..voices import Voices
from . import steering
from .howl import HowlGuard
from .peaks import Peaks
from .plan import RelayPlan, Wishes
from .steering import Steering

EQUALISER_TAPS, EQUALISER_POINTS = 64, 256
DEEPEST_CUT = 0.01  # of an equaliser's largest power gain; a deeper one would add delay
STANDBY_S = 4.0  # after the last word; the separator then rests, and wakes within a step
PLAN_EVERY_S = 1.0, 0.25  # for a silent seat, and for one that speaks


class Relay:
    def __init__(self, now: Situation, voices: Voices, cabin: Cabin, timing: Timing) -> None:
        seats = len(now.speaking)
        paths = np.concatenate([cabin.ear_paths, cabin.microphone_paths], 1)
        self._design = partial(steering.design, paths, cabin.speaker_of_ear, rate_hz=timing.rate_hz)
        self._asked_for = ((False,) * seats,) * seats
        self._steering = self._design(self._asked_for)
        self._timing, self._now = timing, now
        self._taps = np.zeros((seats, seats, EQUALISER_TAPS), np.float32)  # listener, talker
        self._equalisers = Fir(self._taps, seats)
        self._steerers = Fir(self._steering.taps, seats)
        log_hz = np.log(np.fft.rfftfreq(EQUALISER_POINTS, 1 / timing.rate_hz).clip(1))
        self._to_bins = np.array(
            [np.interp(log_hz, np.log(CENTRES_HZ), row) for row in np.eye(len(CENTRES_HZ))]
        )
        self._gates: object = None  # what the equalisers were last set for
        self._peaks, self._most_powers = Peaks(seats, timing), np.ones(seats)
        self._ringing_samples, self._closing = 0, True
        self._plan_every_s, self._since_plan_s = np.array(PLAN_EVERY_S), np.zeros(seats)
        self._blocks: list[np.ndarray] = []
        points = timing.blocks_per_step * timing.block
        window = np.hanning(points)
        self._window = (window * np.sqrt(2 / (timing.rate_hz * window @ window))).astype(np.float32)
        self._to_bands = band_means(points, timing.rate_hz).astype(np.float32)
        self.plan = RelayPlan(now, voices, timing)
        self.wishes = Wishes(np.zeros((seats, seats)), self._asked_for, [])
        self.howl = HowlGuard(timing)
        self.needed = False  # somebody who has spoken lately would be relayed
        self.relayed = np.zeros(seats, bool)  # by talker

    def take(self, design: Steering) -> None:
        self._steering = design
        self._steerers.set_taps(design.taps)

    def step(
        self, may_talk: np.ndarray, cover: np.ndarray, *, privacy_short: Callable[[], bool]
    ) -> Callable[[], Steering] | None:
        """Returns a job when the steering no longer fits the zones."""
        self._listen(may_talk & self._now.speaking, cover)
        self._since_plan_s += self._timing.step_s
        talker = int((self._since_plan_s - self._plan_every_s[self._now.speaking.view(np.uint8)]).argmax())
        if self._since_plan_s[talker] >= self._plan_every_s[int(self._now.speaking[talker])]:
            self._replan(talker, privacy_short(), float(self._since_plan_s[talker]))
            self._since_plan_s[talker] = 0
        planned = self.plan.planned
        self.needed = bool((planned & (self._now.silent_s < STANDBY_S)).any())
        self.relayed = may_talk & planned
        if not self.needed or self.wishes.outside == self._asked_for:
            return None
        self._asked_for = self.wishes.outside
        return partial(self._design, self._asked_for)

    def obey(self, wishes: Wishes) -> None:
        """Stop at once whatever is no longer allowed."""
        self.wishes = wishes
        for talker in np.flatnonzero((self.plan.gains.any(2) & (wishes.volumes == 0)).any(1)):
            self._replan(int(talker), False, 0.0)

    def add_to(self, feeds: np.ndarray, speech: np.ndarray, on: bool) -> None:
        if self.needed:
            self._blocks.append(speech)
        if (gates := (self.relayed.tobytes(), on, self.howl.back_off_db)) != self._gates:
            self._gates = gates
            self._set_equalisers(self.relayed * on * 10 ** (-self.howl.back_off_db / 20))
        if self._ringing_samples > 0:
            self._ringing_samples -= self._closing * self._timing.block
            signals = self._equalisers.process(speech)
            self._peaks.hold_down(signals, self._most_powers)
            feeds += self._steerers.process(signals)

    def rehearse(self) -> None:
        """Compile the kernels."""
        self.plan.rehearse()
        self._peaks.hold_down(np.zeros((len(self.relayed), 1), np.float32), self._most_powers)

    def _set_equalisers(self, gains: np.ndarray) -> None:
        """A talker's gate is part of their equalisers, which change without a click."""
        taps = self._taps * gains[:, None]
        listening = taps.any((1, 2))
        self._most_powers = self.plan.most_powers[self.relayed].min(0, initial=1.0)
        self._now.relayed_to[:] = listening.repeat(2)
        self._closing = not listening.any()
        if not self._closing:
            if self._ringing_samples <= 0:
                self._equalisers.clear()
            self._ringing_samples = EQUALISER_TAPS + steering.TAPS
        self._equalisers.set_taps(taps)

    def _listen(self, talkers: np.ndarray, cover: np.ndarray) -> None:
        blocks, self._blocks = self._blocks, []
        if len(blocks) * self._timing.block != len(self._window) or not self.relayed.any():
            self.howl.step(None)
            self.plan.means.listen(talkers, cover, None)
            return
        densities = powers(fft.rfft(np.concatenate(blocks, 1) * self._window))
        self.howl.step(self.relayed @ densities)
        self.plan.means.listen(talkers, cover, densities @ self._to_bands)

    def _replan(self, talker: int, privacy_short: bool, elapsed_s: float) -> None:
        gains = self.plan.gains[talker]
        was_relayed = gains.any()
        self.plan.update(talker, self.wishes, self._steering, privacy_short, elapsed_s)
        if was_relayed or gains.any():
            largest = gains.max(1, keepdims=True)
            shapes = (gains / largest.clip(1e-30)).clip(DEEPEST_CUT) @ self._to_bins
            self._taps[:, talker] = np.sqrt(largest) * minimum_phase(np.sqrt(shapes))[:, :EQUALISER_TAPS]
            self._gates = None
