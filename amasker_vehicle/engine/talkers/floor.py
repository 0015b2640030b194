"""Who holds the floor in each zone: the paper's fusion of voice and position, and its continuity policy."""

import math

MEMORY_S = 0.035
VOICE_WEIGHT = 3.0  # the log odds between a voice that matches its seat's print and one that does not
SURE, STILL_SURE, SURE_FOR_S = 0.93, 0.8, 0.45
TAKEOVER_LEAD, TAKEOVER_STEPS = 0.3, 3
YIELDS_AFTER_S = 0.02  # of silence, if somebody else is talking
KEEPS_FOR_S = 1.0  # if nobody is


class Floor:
    def __init__(self, seats: int, step_s: float) -> None:
        self._challenged, self._step_s, self._rate = [0] * seats, step_s, 1 - math.exp(-step_s / MEMORY_S)
        self._sure_for_s = [0.0] * seats
        self.scores = [0.0] * seats  # the probability that this seat's occupant speaks
        self.holds_floor = [False] * seats
        self.identified = [False] * seats  # the sound is surely speech, and this seat's

    def fuse(self, voice_scores: list[float], probabilities: list[float]) -> None:
        """The voiceprint tips the odds, so it decides only where the position leaves doubt."""
        for seat, probability in enumerate(probabilities):
            weighted = probability * math.exp(VOICE_WEIGHT * (voice_scores[seat] - 0.5))
            self.scores[seat] += self._rate * (weighted / (weighted + 1 - probability) - self.scores[seat])
            sure = self.scores[seat] > (STILL_SURE if self.identified[seat] else SURE)
            self._sure_for_s[seat] = SURE_FOR_S if sure else self._sure_for_s[seat] - self._step_s
            self.identified[seat] = self._sure_for_s[seat] > 0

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
