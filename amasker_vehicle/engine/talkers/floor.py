"""Who holds the floor in each zone: the paper's fusion of voice and TDoA, and its continuity policy."""

import numpy as np

DIFFUSE_SCORE, CLEAR_SCORE = 0.1, 0.3  # of the TDoA match
SHARP_LEAD = 0.12  # of the best seat's match over the next
STABILITY_RATE = 0.2

TAKEOVER_LEAD, TAKEOVER_STEPS = 0.3, 3
YIELDS_AFTER_S = 0.1  # of silence, if somebody else is talking
KEEPS_FOR_S = 1.0  # if nobody is


class Floor:
    def __init__(self, holds_floor: np.ndarray) -> None:
        seats = len(holds_floor)
        self._leader, self._stability = -1, 0.0
        self._challenged = [0] * seats
        self.scores = np.zeros(seats)  # from 0 to 1: is it this seat's occupant that speaks?
        self.holds_floor = holds_floor

    def fuse(self, voice_scores: np.ndarray, tdoa_scores: np.ndarray) -> None:
        """The TDoA decides while its peak is sharp and stays with one seat, and otherwise the voice."""
        *_, second, leader = tdoa_scores.argsort().tolist()
        self._stability += STABILITY_RATE * ((leader == self._leader) - self._stability)
        self._leader = leader
        quality = self._stability * min((tdoa_scores[leader] - tdoa_scores[second]) / SHARP_LEAD, 1)
        match = ((tdoa_scores - DIFFUSE_SCORE) / (CLEAR_SCORE - DIFFUSE_SCORE)).clip(0, 1)
        self.scores = (1 - quality) * voice_scores + quality * match

    def pass_floor(self, zones: list[list[int]], silent_s: list[float]) -> None:
        """Whoever began a turn keeps it through an interruption, unless it clearly is not they who speak."""
        for zone in zones:
            holders = [seat for seat in zone if self.holds_floor[seat] and silent_s[seat] < KEEPS_FOR_S]
            holder = min(holders, key=silent_s.__getitem__, default=None)
            rivals = [seat for seat in zone if seat != holder and silent_s[seat] < YIELDS_AFTER_S / 2]
            rival = max(rivals, key=self.scores.__getitem__, default=None)
            if holder is None:
                holder = rival
            else:
                outscored = rival is not None and self.scores[rival] > self.scores[holder] + TAKEOVER_LEAD
                self._challenged[holder] = (self._challenged[holder] + 1) * outscored
                gives_way = silent_s[holder] > YIELDS_AFTER_S or self._challenged[holder] >= TAKEOVER_STEPS
                if rival is not None and gives_way:
                    holder = rival
            for seat in zone:
                self.holds_floor[seat] = seat == holder
