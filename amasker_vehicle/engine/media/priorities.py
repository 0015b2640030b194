"""Who gives way to whom: safety sounds come first, then navigation prompts, calls, and the rest."""

import numpy as np

from ...hearing.sii import IMPORTANCE
from ...layout.model import Layout
from ..cabin import Cabin

HOLD_S = {"media": 1.0, "navigation": 0.8, "safety": 1.0}  # bridges the pauses within a prompt or a chime
RANKS = {"media": 0, "navigation": 1, "safety": 2}
DUCK = {"navigation": 0.1, "safety": 0.03}  # amplitudes
UNDER_CALL = 0.1
NEIGHBOURS = 0.1  # another seat's masker may reach a ducked ear with this share of its power
WHAT = {"navigation": "a navigation prompt", "safety": "a safety sound"}


class Priorities:
    def __init__(self, layout: Layout, cabin: Cabin) -> None:
        self._media, self._names = layout.media, layout.seat_names
        self._seats = [np.isin(self._names, media.seats) for media in layout.media]
        self._holds_s = [HOLD_S[media.role] for media in layout.media]
        self._speaker_of_ear = cabin.speaker_of_ear
        reach = np.exp(np.log(cabin.speaker_to_ear + 1e-30) @ IMPORTANCE)[cabin.speaker_of_ear]
        self._spill = reach / reach.diagonal()[:, None]  # from the ear that a masker is for, to every ear
        self._decided_for: object = None
        self.playing = [False] * len(layout.media)
        self.media_gains = np.ones((len(layout.media), len(self._names)))  # input, seat: amplitudes
        self.ear_shares = np.ones(2 * len(self._names))  # of the masker's power
        self.speaker_gains = np.ones((len(layout.loudspeakers), 1), np.float32)  # of relays, in the last duck
        self.cause: str | None = None  # what the maskers give way to

    def update(self, silent_s: list[float], in_call: tuple[bool, ...]) -> None:
        self.playing = [quiet_s < hold_s for quiet_s, hold_s in zip(silent_s, self._holds_s, strict=False)]
        if (self.playing, in_call) == self._decided_for:
            return
        self._decided_for = self.playing, in_call
        ranks = np.array([RANKS[media.role] for media in self._media], int)
        self.media_gains[:] = 1
        self.media_gains[ranks == 0] = np.where(in_call, UNDER_CALL, 1)
        self.ear_shares[:], self.cause = 1, None
        for index in ranks.argsort():
            role = self._media[index].role
            if self.playing[index] and role in DUCK:
                gains, under = np.where(self._seats[index], DUCK[role], 1), ranks < ranks[index]
                self.media_gains[under] = np.minimum(self.media_gains[under], gains)
                spill = self._spill[:, self._seats[index].repeat(2)].max(1)
                shares = np.minimum(gains.repeat(2) ** 2, NEIGHBOURS / spill)
                self.ear_shares[:], self.cause = np.minimum(self.ear_shares, shares), WHAT[role]
        self.media_gains[[media.kind == "reference" for media in self._media]] = 1  # the head unit's to duck
        if self.cause:
            self.speaker_gains[:] = 1
            np.minimum.at(self.speaker_gains[:, 0], self._speaker_of_ear, np.sqrt(self.ear_shares))

    def ducks(self, seats: tuple[bool, ...]) -> bool:
        return bool(self.cause and (self.ear_shares[::2] < 1)[list(seats)].any())

    def obstacle(self, aim_sii: np.ndarray) -> str | None:
        """Why a voice with these aims, by ear, is not hidden now."""
        if not self.cause or not (ducked := (aim_sii > 0) & (self.ear_shares < 1)).any():
            return None
        seat = self._names[np.where(ducked, self.ear_shares, 1).argmin() // 2]
        return f"the masker at {seat} is turned down for {self.cause}"
