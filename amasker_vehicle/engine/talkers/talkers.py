"""From echo-cancelled microphones to who is speaking, how loudly, and over what noise."""

import numpy as np

from ...hearing.postures import mouth_cells
from ...jit import bind
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import NEVER_S, State
from .estimator import Estimator
from .floor import Floor
from .levels import VoicePaths
from .neighbours import Neighbours
from .noise import NoiseTracker
from .shouts import Shouts, find_shouts
from .vad import HANGOVER_S

TEACHING = 0.7  # the probability of speech from which a step tells of the talker's paths
RIVAL_S = 0.5  # for so long after a private outsider's word, a voice that is not identified may be theirs
TURN_END_S = 0.15  # a seat without the floor is relayed while it speaks, or turns would lose their ends


class Talkers(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state, seats = (out := state.talkers), state, model.seats
        self._step_s, self._has_far_end = model.timing.step_s, len(out.speaking) > seats
        self._speaking, self._silent_s = out.speaking[:seats], out.silent_s[:seats]
        # A new engine hears nobody until it knows the noise, so it takes them to have just spoken.
        self._silent_s[np.flatnonzero(state.inputs.voices)] = HANGOVER_S
        self._voices, self._to_source = out.step_density[:seats], 1 / model.own_gain
        self._estimator = Estimator(model, state, self._to_source)
        self._noise = NoiseTracker(self._estimator.heard, out.noise_density, model.timing)
        self._paths = VoicePaths(model, state, self._estimator, self._to_source)
        self._neighbours = Neighbours(
            self._estimator.positions, mouth_cells(model.layout), self._step_s, out.mistakable
        )
        self._floor = Floor(seats, self._step_s)
        self._find_shouts = bind(
            find_shouts, Shouts.of(seats), self._voices, self._speaking, self._step_s, out.shouting
        )
        self.obey()

    def process(self) -> None:
        out, state = self.out, self._state
        self._estimator.process(out.noise_known, state.media.learning)
        if self._has_far_end:
            out.density[-1], out.silent_s[-1] = state.far_end.density, state.far_end.silent_s
            out.speaking[-1] = state.far_end.speaking

    def step(self) -> None:
        out, floor, talking = self.out, self._floor, self._speaking.nonzero()[0].tolist()
        self._estimator.step()
        np.multiply(self._estimator.own, self._to_source, out=self._voices)
        if self._has_far_end:
            out.step_density[-1] = self._state.far_end.step_density
        out.noise_known = self._noise.step(bool(talking))
        probabilities = self._estimator.probabilities.tolist()
        for talker in talking:
            if probabilities[talker] > TEACHING:
                self._paths.learn(talker)
            self._neighbours.listen(talker)
        self._find_shouts()
        silent_s = self._silent_s.tolist()
        floor.fuse(self._state.separation.voice_scores.tolist(), probabilities)
        floor.pass_floor(self._zones, silent_s)
        for seat, shouting in enumerate(out.shouting.tolist()):
            has_floor = floor.holds_floor[seat] or silent_s[seat] < TURN_END_S
            suspected = self._neighbours.suspects(seat, self._given_away[seat])
            identified = floor.identified[seat] and not suspected
            out.may_be_relayed[seat] = has_floor and (identified or self._harmless[seat]) and not shouting
            rival_s = min((silent_s[rival] for rival in self._private_rivals[seat]), default=NEVER_S)
            out.doubted[seat] = suspected or (rival_s < RIVAL_S and not identified)

    def obey(self) -> None:
        audience = self._state.policy.audience
        groups = audience.groups
        self._neighbours.obey(audience)
        self._zones = [[seat for seat, own in enumerate(groups) if own == group] for group in set(groups)]
        kept_from = np.array(audience.outside) & np.array(audience.private)[:, None]
        # By seat, the private voices that would reach an outsider if they were taken for this seat's.
        by_relay = np.array(audience.relayed) @ kept_from.T
        self._harmless = ~by_relay.any(1)
        self._given_away = [np.flatnonzero(row).tolist() for row in by_relay | kept_from.T]
        self._private_rivals = [np.flatnonzero(column).tolist() for column in kept_from.T]
