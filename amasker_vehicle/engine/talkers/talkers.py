"""From echo-cancelled microphones to who is speaking, how loudly, and over what noise.

A small network weighs each seat's levels and the mouth's position. It gives the probability that the seat
speaks, and the share of each band that is its voice.
"""

import numpy as np

from ...dsp.ring import write
from ...dsp.samples import add
from ...hearing.analyser import Analyser, BandMeans, analyse, to_bands
from ...hearing.bands import BANDS
from ...hearing.sii import NORMAL_SPEECH_DENSITY
from ...jit import bind, kernel
from ...resources import resource
from ...separation.models import Stream, load_model
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import NEVER_S, State
from .features import Features, describe_levels, describe_positions
from .floor import Floor
from .levels import VoicePaths
from .noise import NoiseTracker
from .position import Positions, correlate, locate
from .shouts import Shouts, find_shouts
from .vad import Vad, detect, measure

LOOK_S = 0.008
ALL_ECHO = 10.0  # over what is heard, while a head unit's sound is not cancelled yet
TURN_END_S = 0.15  # a seat without the floor is relayed while it speaks, or turns would lose their ends
OVERLAP_S, OVERLAP_HOLD_S = 0.9, 6.0


class Talkers(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state, self._seats = (out := state.talkers), state, (seats := model.seats)
        timing, microphones = model.timing, len(out.noise_density)
        self._step_s, self._has_far_end = timing.step_s, len(out.speaking) > seats
        self._blocks, self._look_blocks, self._looks = 0, timing.blocks(LOOK_S), 0
        self._overlap_s, self._apart_s = 0.0, NEVER_S
        self._speaking, self._silent_s = out.speaking[:seats], out.silent_s[:seats]
        # Rows are by microphone what it hears and its residual echo, and by seat its voice and the rest.
        latest, self._sums, self._means = np.zeros((3, 2 * microphones + 2 * seats, BANDS))
        rows = np.cumsum([microphones, microphones, seats])
        (heard, echo, own, rest), means = np.split(latest, rows), np.split(self._means, rows)
        self._voiced_s, self._own, analyser = (
            np.zeros(seats),
            means[2],
            Analyser.of(microphones, timing.rate_hz),
        )
        features, positions = (
            Features.of(model.layout, model.sensitivities),
            Positions.of(model.layout, timing, analyser),
        )
        vad = Vad.of(self._look_blocks * timing.block_s, NORMAL_SPEECH_DENSITY * model.own_gain)
        self._network = Stream(
            load_model(resource("models") / "talkers.onnx"), [features.values], vad.estimates
        )
        self._probabilities = vad.estimates[:, 0]
        self._noise = NoiseTracker(means[0], out.noise_density, timing)
        self._paths = VoicePaths(model, state, positions, *means)
        self._floor = Floor(seats, timing.step_s)
        self.obey()
        residual_bands = BandMeans.of(np.r_[np.zeros(timing.block), np.ones(timing.block)], timing.rate_hz)
        self._take = bind(write, analyser.sound, state.aec.cleaned_pa)
        self._look = bind(
            _look,
            analyser,
            state.aec.residual_echo,
            residual_bands,
            out.noise_density,
            positions,
            features,
            heard,
            echo,
        )
        self._decide = bind(
            _decide, vad, features.levels[0], self._paths.to_source, self._silent_s, self._voiced_s,
            self._speaking, own, rest, latest, self._sums, out.density[:seats],
        )  # fmt: skip
        self._locate = bind(_locate, positions, features)
        self._find_shouts = bind(
            find_shouts,
            Shouts.of(seats),
            out.step_density[:seats],
            self._speaking,
            self._step_s,
            out.shouting,
        )

    def process(self) -> None:
        out, state = self.out, self._state
        self._take()
        self._blocks += 1
        if self._blocks % self._look_blocks == 1 % self._look_blocks:  # so it falls between the slow turns
            self._look(state.media.learning)
            self._network.run()
            self._decide(out.noise_known and not state.media.learning)
            self._looks += 1
        if self._has_far_end:
            out.density[-1], out.silent_s[-1] = state.far_end.density, state.far_end.silent_s
            out.speaking[-1] = state.far_end.speaking

    def step(self) -> None:
        out, talking = self.out, self._speaking.nonzero()[0].tolist()
        np.divide(self._sums, self._looks, out=self._means)
        np.multiply(self._own, self._paths.to_source, out=out.step_density[: self._seats])
        out.voiced_s[:], out.probability[:] = self._voiced_s, self._probabilities
        if self._has_far_end:
            out.step_density[-1] = self._state.far_end.step_density
        self._sums[:] = self._voiced_s[:] = self._looks = 0
        out.noise_known = self._noise.step(bool(talking))
        self._locate()
        self._overlap_s = self._overlap_s + self._step_s if len(talking) > 1 else 0.0
        self._apart_s = 0.0 if self._overlap_s > OVERLAP_S else self._apart_s + self._step_s
        out.overlapping = self._apart_s < OVERLAP_HOLD_S
        for talker in talking:
            self._paths.learn(talker)
        self._floor.fuse(self._state.separation.voice_scores, out.probability)
        self._floor.pass_floor(self._zones, self._silent_s.tolist())
        self._find_shouts()
        has_floor = self._floor.holds_floor | (self._silent_s < TURN_END_S)
        out.may_be_relayed[:] = has_floor & (self._floor.identified | self._harmless) & ~out.shouting

    def obey(self) -> None:
        groups = self._state.policy.audience.groups
        self._zones = [[seat for seat, own in enumerate(groups) if own == group] for group in set(groups)]
        # A voice that is wrongly taken for such a seat's gives no private one away.
        audience = self._state.policy.audience
        kept_from = np.array(audience.outside) & np.array(audience.private)[:, None]
        self._harmless = ~(np.array(audience.relayed) @ kept_from.T).any(1)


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
def _locate(positions: Positions, features: Features) -> None:
    locate(positions)
    describe_positions(features, positions)
