"""From echo-cancelled microphones to who is speaking, how loudly, and over what noise."""

import numpy as np

from ...dsp.ring import write
from ...dsp.samples import add
from ...hearing.analyser import Analyser, BandMeans, analyse, to_bands
from ...hearing.bands import BANDS
from ...jit import bind, kernel
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import NEVER_S, State
from .floor import Floor
from .levels import VoicePaths, attribute, mean_by_seat
from .noise import NoiseTracker
from .shouts import Shouts, find_shouts
from .tdoa import Tdoa
from .vad import Vad, detect

OTHER_VOICE = 0.3  # a voice score under this keeps a seat's TDoA label from learning
OVERLAP_S, OVERLAP_HOLD_S = 0.9, 6.0
UNCANCELLED = 1e6  # a residual echo that hides every voice


class Talkers(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state, self._seats = (out := state.talkers), state, (seats := model.seats)
        timing, microphones = model.timing, len(out.noise_density)
        self._step_s, self._has_far_end = timing.step_s, len(out.speaking) > seats
        self._blocks, self._overlap_s, self._apart_s = 0, 0.0, NEVER_S
        self._speaking, self._silent_s = out.speaking[:seats], out.silent_s[:seats]
        # Rows of the sums are what each microphone hears, then its residual echo, and then each voice.
        self._sums, self._means = np.zeros((2, 2 * microphones + seats, BANDS))
        heard, echo, self._voices = np.split(self._means, [microphones, 2 * microphones])
        self._voiced_s, analyser = np.zeros(seats), Analyser.of(microphones, timing.rate_hz)
        self._noise = NoiseTracker(heard, out.noise_density, timing)
        self._paths = VoicePaths(model, state, heard, echo)
        self._tdoa = Tdoa(model, analyser, out.noise_density)
        self._floor = Floor(out.holds_floor)
        self.obey()
        residual_bands = BandMeans.of(np.r_[np.zeros(timing.block), np.ones(timing.block)], timing.rate_hz)
        self._listen = bind(
            _listen, state.aec.cleaned_pa, state.aec.residual_echo, state.separation.shares, analyser,
            residual_bands, model.seat_means, model.own_gain, out.noise_density, out.crosstalk,
            self._tdoa.scores, Vad.of(model.twins, timing), np.zeros(self._sums.shape),
            np.zeros((3, seats, BANDS)), self._sums, self._voiced_s, self._silent_s, self._speaking,
            out.density[:seats],
        )  # fmt: skip
        self._find_shouts = bind(
            find_shouts, Shouts.of(seats), self._voices, self._paths.at_source, self._speaking, self._step_s,
            out.shouting,
        )  # fmt: skip

    def process(self) -> None:
        """Unless a masker waits, only every other block is analysed, and an onset may show late."""
        out, state, eager = self.out, self._state, self._state.policy.masking
        self._listen(eager or self._blocks % 2 == 1, out.noise_known, eager, state.media.learning)
        self._blocks += 1
        if self._has_far_end:
            out.density[-1], out.silent_s[-1] = state.far_end.density, state.far_end.silent_s
            out.speaking[-1] = state.far_end.speaking

    def step(self) -> None:
        out, talking = self.out, self._speaking.nonzero()[0].tolist()
        np.divide(self._sums, self._blocks, out=self._means)
        out.step_density[: self._seats], out.voiced_s[:] = self._voices, self._voiced_s
        if self._has_far_end:
            out.step_density[-1] = self._state.far_end.step_density
        self._sums[:] = self._voiced_s[:] = self._blocks = 0
        out.noise_known = self._noise.step(bool(talking))
        self._overlap_s = self._overlap_s + self._step_s if len(talking) > 1 else 0.0
        self._apart_s = 0.0 if self._overlap_s > OVERLAP_S else self._apart_s + self._step_s
        out.overlapping = self._apart_s < OVERLAP_HOLD_S
        if talking:
            for talker in talking:
                self._paths.learn(talker)
            voice_scores = self._state.separation.voice_scores
            self._tdoa.step(
                talking[0] if len(talking) == 1 and voice_scores[talking[0]] > OTHER_VOICE else None
            )
            self._floor.fuse(voice_scores, self._tdoa.scores)
        else:
            self._tdoa.forget()
        self._floor.pass_floor(self._zones, self._silent_s.tolist())
        self._find_shouts()

    def obey(self) -> None:
        groups = self._state.policy.audience.groups
        self._zones = [[seat for seat, own in enumerate(groups) if own == group] for group in set(groups)]


@kernel
def _listen(
    cleaned: np.ndarray, residual: np.ndarray, shares: np.ndarray, analyser: Analyser,
    residual_bands: BandMeans, seat_means: np.ndarray, own_gain: np.ndarray, noise: np.ndarray,
    crosstalk: np.ndarray, tdoa_scores: np.ndarray, vad: Vad, latest: np.ndarray, levels: np.ndarray,
    sums: np.ndarray, voiced_s: np.ndarray, silent_s: np.ndarray, speaking: np.ndarray,
    clear_density: np.ndarray, analysing: bool, noise_known: bool, eager: bool, uncancelled: bool,
) -> None:  # fmt: skip
    count = len(cleaned)
    heard, echo, voices = latest[:count], latest[count : 2 * count], latest[2 * count :]
    write(analyser.sound, cleaned)
    if analysing:
        analyse(analyser, heard)
        to_bands(residual_bands, residual, echo)
        if uncancelled:
            echo.fill(UNCANCELLED)
        mean_by_seat(seat_means, heard, levels[0])
        mean_by_seat(seat_means, noise, levels[1])
        mean_by_seat(seat_means, echo, levels[2])
    if noise_known:
        detect(vad, levels, crosstalk, tdoa_scores, shares, eager, silent_s, voiced_s, speaking)
    attribute(levels, shares, speaking, silent_s, crosstalk, own_gain, voices, clear_density)
    add(latest, 1.0, sums)
