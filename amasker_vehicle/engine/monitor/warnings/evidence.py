"""Turns the network's scores, which are log odds, into a warning that begins and is held for a while."""

from collections.abc import Sequence
from typing import Literal

Alert = Literal["siren", "horn", "beeps"]

HOLD_S: dict[Alert, float] = {"siren": 2.0, "horn": 1.0, "beeps": 2.0}  # in the order of the scores
BEGINNING_SCORES = (1.5, 0.0, -0.1)  # `tools.training.warning_detector.thresholds` shows the choices
GOING_ON_SCORE = -2.0
# A syllable can score like a horn, so that pause is short until its scores over that one have added up.
SURE_HORN, LEAST_HOLD = 16.0, 0.2


class Evidence:
    def __init__(self, stride_s: float, beginning_scores: Sequence[float] = BEGINNING_SCORES) -> None:
        self.alert: Alert | None = None  # what is sounding, or sounded within its hold time
        self._stride_s, self._beginning_scores = stride_s, beginning_scores
        self._held_s, self._horn_sum = 0.0, 0.0

    def add(self, scores: Sequence[float]) -> Alert | None:
        """One stride's scores."""
        self._held_s -= self._stride_s
        if self._held_s < 0:
            self.alert, self._horn_sum = None, 0.0
        begun, best = None, 0.0
        for name, score, least in zip(HOLD_S, scores, self._beginning_scores, strict=True):
            if score - least > best:
                begun, best = name, score - least
        # A hi-lo siren begins like a horn or a beep. Otherwise the first name stays.
        self.alert = begun if begun == "siren" else self.alert or begun
        # Only its own kind keeps a warning going, or talk would prolong the pause long after it.
        if self.alert and (begun or scores[list(HOLD_S).index(self.alert)] > GOING_ON_SCORE):
            self._horn_sum += max(scores[1] - GOING_ON_SCORE, 0)
            sure = (self._horn_sum / SURE_HORN) ** 2 if self.alert == "horn" else 1
            self._held_s = min(max(sure, LEAST_HOLD), 1) * HOLD_S[self.alert]
        return self.alert
