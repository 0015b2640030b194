"""Weighs each seat's levels and the mouth's position, once a hop.

That gives the probability that the seat speaks, and how much of each band is its voice.
"""

import numpy as np

from ...dsp.ring import write
from ...dsp.samples import add, copy
from ...hearing.analyser import Analyser, BandMeans, analyse, to_bands
from ...hearing.bands import BANDS
from ...hearing.sii import NORMAL_SPEECH_DENSITY
from ...jit import bind, kernel
from ..cabin_model import CabinModel
from ..state import State
from .features import Features, describe_levels, describe_positions
from .network import Weights, estimate
from .position import Positions, correlate, locate
from .vad import Vad, detect, measure

HOP_S = 0.008
ALL_ECHO = 10.0  # over what is heard, while a head unit's sound is not cancelled yet


class Estimator:
    def __init__(self, model: CabinModel, state: State, to_source: np.ndarray) -> None:
        """`to_source` leads from what a seat's microphones hear to its voice at 1 m."""
        out, timing, seats, microphones = state.talkers, model.timing, model.seats, len(model.sensitivities)
        self._blocks, self._hop_blocks, self._hops = 0, timing.blocks(HOP_S), 0
        latest, self._sums, self._means = np.zeros((3, 2 * microphones + 2 * seats, BANDS))
        rows, self._voiced_s = np.cumsum([microphones, microphones, seats]), np.zeros(seats)
        heard, echo, own, rest = np.split(latest, rows)
        # The last step's means: by microphone all that it heard and its residual echo, and by seat its own
        # voice and what was nobody's speech.
        self.heard, self.echo, self.own, self.rest = np.split(self._means, rows)
        analyser, weights = Analyser.of(microphones, timing.rate_hz), Weights.load()
        features = Features.of(model.layout, model.sensitivities)
        vad = Vad.of(self._hop_blocks * timing.block_s, NORMAL_SPEECH_DENSITY * model.own_gain)
        self.positions, self.probabilities = Positions.of(model.layout, timing, analyser), vad.estimates[:, 0]
        residual_bands = BandMeans.of(np.r_[np.zeros(timing.block), np.ones(timing.block)], timing.rate_hz)
        memory = np.zeros((seats, weights.own.shape[1]), np.float32)
        self._take = bind(write, analyser.sound, state.aec.cleaned_pa)
        self._look = bind(
            _look, analyser, state.aec.residual_echo, residual_bands, out.noise_density, self.positions,
            features, heard, echo,
        )  # fmt: skip
        self._estimate = bind(estimate, weights, features.values, memory, vad.estimates)
        self._decide = bind(
            _decide, vad, features.levels[0], to_source, out.silent_s[:seats], self._voiced_s,
            out.speaking[:seats], own, rest, latest, self._sums, out.density[:seats],
        )  # fmt: skip
        self._end_step = bind(
            _end_step, self.positions, features, self._sums, self._means, self._voiced_s, out.voiced_s
        )

    def process(self, noise_known: bool, uncancelled: bool) -> None:
        self._take()
        self._blocks += 1
        if self._blocks % self._hop_blocks == 1 % self._hop_blocks:  # so it falls between the slow turns
            self._look(uncancelled)
            self._estimate()
            self._decide(noise_known and not uncancelled)
            self._hops += 1

    def step(self) -> None:
        self._end_step(self._hops)
        self._hops = 0


@kernel
def _look(
    analyser: Analyser, residual: np.ndarray, residual_bands: BandMeans, noise: np.ndarray,
    positions: Positions, features: Features, heard: np.ndarray, echo: np.ndarray, uncancelled: bool,
) -> None:  # fmt: skip
    analyse(analyser, heard)
    to_bands(residual_bands, residual, echo)
    if uncancelled:
        add(heard, ALL_ECHO, echo)
    correlate(positions, analyser.spectra, noise, echo)
    describe_levels(features, heard, noise, echo)


@kernel
def _decide(
    vad: Vad, heard: np.ndarray, to_source: np.ndarray, silent_s: np.ndarray, voiced_s: np.ndarray,
    speaking: np.ndarray, own: np.ndarray, rest: np.ndarray, latest: np.ndarray, sums: np.ndarray,
    density: np.ndarray, allowed: bool,
) -> None:  # fmt: skip
    detect(vad, allowed, silent_s, voiced_s, speaking)
    measure(vad, heard, speaking, own, rest)
    add(latest, 1.0, sums)
    for seat in range(len(own)):
        for band in range(BANDS):
            density[seat, band] = own[seat, band] * to_source[seat, band]


@kernel
def _end_step(
    positions: Positions, features: Features, sums: np.ndarray, means: np.ndarray, voiced_s: np.ndarray,
    step_voiced_s: np.ndarray, hops: int,
) -> None:  # fmt: skip
    locate(positions)
    describe_positions(features, positions)
    means.fill(0)
    add(sums, 1 / hops, means)
    copy(voiced_s, step_voiced_s)
    sums.fill(0)
    voiced_s.fill(0)
