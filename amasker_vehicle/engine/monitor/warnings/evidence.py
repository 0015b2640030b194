"""Turns the network's scores, which are log odds, into a warning that begins and is held for a while."""

from collections.abc import Sequence
from typing import Literal

Alert = Literal["siren", "horn", "beeps"]

HOLD_S: dict[Alert, float] = {"siren": 2.0, "horn": 1.0, "beeps": 2.0}  # in the order of the scores
# A syllable can score like a warning for a few strides, so a warning begins only once its evidence, the sum
# of its scores over a base, is enough. `tools.training.warning_detector.thresholds` shows the choices.
BASE_SCORES, ENOUGH_EVIDENCE = (-4.0, -5.0, -5.0), (16.0, 6.0, 6.0)
FORGETTING = 0.3  # the most evidence that a stride takes away, so that it builds up from beep to beep
GOING_ON_SCORE = -2.0
# A horn cannot wait for much, so its pause is short until its scores over that one have added up.
SURE_HORN, LEAST_HOLD = 16.0, 0.2


class Evidence:
    def __init__(
        self, stride_s: float, bases: Sequence[float] = BASE_SCORES, enough: Sequence[float] = ENOUGH_EVIDENCE
    ) -> None:
        self.alert: Alert | None = None  # what is sounding, or sounded within its hold time
        self._stride_s, self._bases, self._enough = stride_s, bases, enough
        self._held_s, self._horn_sum, self._sums = 0.0, 0.0, [0.0] * len(HOLD_S)

    def add(self, scores: Sequence[float]) -> Alert | None:
        """One stride's scores."""
        self._held_s -= self._stride_s
        if self._held_s < 0:
            self.alert, self._horn_sum = None, 0.0
        begun = None
        for kind, (name, score) in enumerate(zip(HOLD_S, scores, strict=True)):
            evidence = self._sums[kind] + max(score - self._bases[kind], -FORGETTING)
            self._sums[kind] = min(max(evidence, 0.0), self._enough[kind])
            if score > 0 and evidence >= self._enough[kind]:
                begun = begun or name
        # A hi-lo siren begins like a horn or a beep. Otherwise the first name stays.
        self.alert = begun if begun == "siren" else self.alert or begun
        # Only its own kind keeps a warning going, or talk would prolong the pause long after it.
        if self.alert and (begun or scores[list(HOLD_S).index(self.alert)] > GOING_ON_SCORE):
            self._horn_sum += max(scores[1] - GOING_ON_SCORE, 0)
            sure = (self._horn_sum / SURE_HORN) ** 2 if self.alert == "horn" else 1
            self._held_s = min(max(sure, LEAST_HOLD), 1) * HOLD_S[self.alert]
        return self.alert
