"""Plays the far end at the callers' seats, and masks what spills, as if it were one more talker."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...hearing.bands import A_WEIGHTED_WIDTHS_HZ
from ...hearing.levels import pascals
from ...hearing.sii import NORMAL_SPEECH_DENSITY
from ...separation.fir import Fir
from ..cabin import Cabin
from ..exposure import Exposure
from ..maskers.adaptive import AdaptiveMasker
from ..maskers.situation import Situation
from ..timing import Timing
from . import route
from .far_voice import NORMAL_PA2, FarVoice
from .hops import in_hops
from .inputs import NEVER_S
from .route import Route

SOFTEST_PA2, OVER_NOISE, CAP_SHARE = pascals(62.0) ** 2, 10**1.1, 0.1  # at the caller's better ear
LEVEL_S = 1.0
AIM_SHARE = 0.7  # of a passenger's aim, since a slip turns the far end down and costs the caller words
SPEECH_SHAPE = NORMAL_SPEECH_DENSITY * A_WEIGHTED_WIDTHS_HZ / (NORMAL_SPEECH_DENSITY @ A_WEIGHTED_WIDTHS_HZ)


class FarEnd:
    """One call. The far end is the first talker of a situation of its own."""

    def __init__(self, callers: tuple[bool, ...], cabin: Cabin, seats: Situation, timing: Timing) -> None:
        count = len(callers)
        self.callers, self._ears, self._timing = callers, np.repeat(callers, 2), timing
        self.voice, self.exposure = FarVoice(timing), Exposure(count, timing)
        self.now = replace(
            seats,
            speaking=np.zeros(count, bool),
            silent_s=np.full(count, NEVER_S),
            voices=np.zeros_like(seats.voices),
            step_voices=np.zeros_like(seats.step_voices),
            to_ear=np.zeros_like(seats.to_ear),
            aim_sii=np.zeros_like(seats.aim_sii),
            reached_sii=self.exposure.sii,
        )
        self._masker = AdaptiveMasker(self.now, in_hops(timing))
        self._need: np.ndarray | None = None
        self._jobs: list[Callable[[], object]] = [partial(route.design, cabin, callers, timing.rate_hz)]
        self._route: Route | None = None
        self._level_pa2 = self._drive = 0.0
        self.played = np.zeros((1, timing.block), np.float32)  # this block, before steering

    def take_jobs(self) -> list[Callable[[], object]]:
        jobs, self._jobs = self._jobs, []
        return jobs

    def sii(self, lately_s: float) -> tuple[float | None, ...] | None:
        """At each seat's better ear, if the far end has spoken lately."""
        if self.voice.silent_s > lately_s:
            return None
        return tuple(sii if sii >= 0 else None for sii in self.exposure.sii[0].reshape(-1, 2).max(1).tolist())

    def adopt(self, found: Route) -> None:
        self._route, self._steerer = found, Fir(found.taps, 1)

    def process(
        self, sound: np.ndarray, density: np.ndarray | None, turned_down: float
    ) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The (loudspeaker, sample) feeds for `Media.far_end`, and the masker that each ear needs."""
        if not self._drive:
            return None, None
        now, voice = self.now, self.voice
        self.played = voice.process(sound, turned_down, self._drive)
        if density is not None:
            voice.listen(density, now.voices)
            now.silent_s[0], now.speaking[0] = voice.silent_s, voice.speaking
            self._need = self._masker.process()
        return self._steerer.process(self.played), self._need

    def step(self, aim_sii: np.ndarray, noise: np.ndarray, cover: np.ndarray, volume: float) -> None:
        """By ear: `noise` is what the caller must hear over, and `cover` what hides the spill."""
        if not self._route:
            return
        now, to_ear = self.now, self._route.to_ear
        now.step_voices[0] = self.voice.step()
        self.exposure.step(now.speaking, now.step_voices, now.to_ear, cover)
        wanted_pa2 = volume * max(OVER_NOISE * (noise[self._ears] @ A_WEIGHTED_WIDTHS_HZ).mean(), SOFTEST_PA2)
        wanted_pa2 = min(wanted_pa2, CAP_SHARE * now.cap_pa2[self._ears].min())
        rate = self._timing.step_s / LEVEL_S if self._drive else 1.0
        self._level_pa2 += rate * (wanted_pa2 - self._level_pa2)
        self._drive = float(np.sqrt(self._level_pa2 / NORMAL_PA2 / (to_ear[self._ears] @ SPEECH_SHAPE).max()))
        now.to_ear[0], now.aim_sii[0] = self._drive**2 * to_ear, AIM_SHARE * aim_sii
        self._masker.step()
