"""Who gives way to whom: safety sounds come first, then navigation prompts, calls, and the rest."""

import numpy as np

from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State
from .prompt_lift import PromptLift

HOLD_S = {"media": 1.0, "navigation": 0.8, "safety": 1.0}  # bridges the pauses within a prompt or a chime
RANKS = {"media": 0, "navigation": 1, "safety": 2}
DUCK = {"navigation": 0.1, "safety": 0.03}  # amplitudes
UNDER_CALL = 0.1
NEIGHBOURS = 0.1  # another seat's masker may reach a ducked ear with this share of its power


class Ducking(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._model, self._state, self._media = state.ducking, model, state, model.layout.media
        self._seats = [np.isin(model.layout.seat_names, media.seats) for media in self._media]
        self._holds_s = [HOLD_S[media.role] for media in self._media]
        reach = model.reach[model.speaker_of_ear]
        self._spill = reach / reach.diagonal()[:, None]  # from the ear that a masker is for, to every ear
        self._decided_for: object = None
        self._lifts = {
            index: PromptLift(model, state, index, self._seats[index].repeat(2))
            for index, media in enumerate(self._media)
            if (media.role, media.kind) == ("navigation", "mixed")
        }

    def process(self) -> None:
        pairs = zip(self._state.media.silent_s.tolist(), self._holds_s, strict=False)
        playing, callers = [silent_s < hold_s for silent_s, hold_s in pairs], self._state.policy.audience.call
        if (playing, callers) != self._decided_for:
            self._decided_for, self.out.playing[:] = (playing, callers), playing
            self._decide(callers)

    def step(self) -> None:
        for index, lift in self._lifts.items():
            self.out.lifts[index] = lift.step(self.out.playing[index])

    def _decide(self, callers: tuple[bool, ...]) -> None:
        out, ranks = self.out, np.array([RANKS[media.role] for media in self._media], int)
        out.media_gains[:] = out.masker_shares[:] = out.relay_gains[:] = 1
        out.media_gains[ranks == 0], out.cause = np.where(callers, UNDER_CALL, 1), None
        for index in ranks.argsort():
            role = self._media[index].role
            if out.playing[index] and role in DUCK:
                gains, under = np.where(self._seats[index], DUCK[role], 1), ranks < ranks[index]
                out.media_gains[under] = np.minimum(out.media_gains[under], gains)
                spill = self._spill[:, self._seats[index].repeat(2)].max(1)
                shares = np.minimum(gains.repeat(2) ** 2, NEIGHBOURS / spill)
                out.masker_shares[:], out.cause = np.minimum(out.masker_shares, shares), f"ducked_for_{role}"
        out.media_gains[self._model.is_reference] = 1  # the head unit's to duck
        np.minimum.at(out.relay_gains, self._model.speaker_of_ear, np.sqrt(out.masker_shares))
