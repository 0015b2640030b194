"""Runs the separator: a mask network, beamformers and post-filters. It is dear, so it rests when it can."""

import numpy as np

from ...hearing.analyser import BandMeans, to_bands
from ...hearing.bands import BANDS
from ...jit import bind, kernel, scratch
from ...job import Job
from ...separation.frames import FRAME, HOP
from ...separation.separator import Separator
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import Shed, State
from ..timing import FADE_S


class Separation(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state = state.separation, state
        self._separator = Separator(model.layout, model.timing.rate_hz)
        self._for_paper = model.layout.privacy.masker == "paper"
        self._blocks, self._hop_blocks = 0, -(-HOP // model.timing.block)
        self._wants_masks = self._wants_speech = False
        self._departures, self._jobs = state.policy.departures.copy(), list[Job]()
        fade_blocks = model.timing.blocks(FADE_S)
        self._fade_in = np.linspace(0, 1, fade_blocks * model.timing.block).reshape(fade_blocks, -1)
        bands, estimate = BandMeans.of(np.ones(FRAME), model.timing.rate_hz), self._separator.estimate
        self._share_out = bind(_band_shares, estimate.masks, estimate.powers, bands, self.out.shares)
        self._take_estimate()
        self._rest()
        self.obey()

    def process(self) -> None:
        out, separator = self.out, self._separator
        if self._blocks % self._hop_blocks == 1 % self._hop_blocks:  # its frames fall between the slow turns
            self._choose()
        self._blocks += 1
        if not self._wants_masks:
            return
        frames = separator.frames
        out.speech_pa[:] = separator.process(self._state.aec.cleaned_pa, (), self._wants_speech)
        if self._wants_speech and out.speech_blocks < len(self._fade_in):  # a relay may be open already
            out.speech_pa *= self._fade_in[out.speech_blocks]
        out.speech_blocks = (out.speech_blocks + 1) * self._wants_speech
        if separator.frames != frames:
            self._take_estimate()

    def step(self) -> Job | None:
        self._jobs += self._separator.take_jobs()
        return self._jobs.pop(0) if self._jobs else None

    def obey(self) -> None:
        policy = self._state.policy
        self._separator.set_zones([str(group) for group in policy.audience.groups])
        for seat in np.flatnonzero(policy.departures != self._departures).tolist():
            self._separator.voiceprints.forget(seat)
        self._departures = policy.departures.copy()
        self._sending = any(policy.audience.call + policy.audience.assistant)
        self.out.voice_scores[:] = self._separator.voiceprints.scores

    def adopt(self, result: object) -> None:
        self._separator.adopt(result)

    def _choose(self) -> None:
        state, was_running = self._state, self._wants_masks
        plan = state.relay_plan
        # It wakes at the first sound, so that its filters are full by the time that the gate opens.
        relayed = plan.needed or bool(plan.routes[state.talkers.speaking[: len(plan.routes)]].any())
        self._wants_speech = self._sending or (relayed and state.inputs.shed < Shed.RELAY)
        self._wants_masks = self._wants_speech or (state.policy.masking and self._for_paper)
        if was_running and not self._wants_masks:
            self._rest()

    def _rest(self) -> None:
        self._separator.rest()
        self.out.speech_pa[:] = self.out.shares[:] = self.out.speech_blocks = 0

    def _take_estimate(self) -> None:
        out, separator = self.out, self._separator
        self._share_out()
        out.voice_scores[:] = separator.voiceprints.scores
        if self._for_paper:
            out.interference_pa2[:] = separator.interference_bark


@kernel
def _band_shares(masks: np.ndarray, powers: np.ndarray, bands: BandMeans, shares: np.ndarray) -> None:
    own, total = scratch(masks.shape, np.float32), scratch(shares.shape, np.float32)
    for seat in range(len(own)):
        for k in range(own.shape[1]):
            own[seat, k] = masks[seat, k] * powers[seat, k]
    to_bands(bands, own, shares)
    to_bands(bands, powers, total)
    for seat in range(len(shares)):
        for band in range(BANDS):
            shares[seat, band] /= total[seat, band] + np.float32(1e-25)
