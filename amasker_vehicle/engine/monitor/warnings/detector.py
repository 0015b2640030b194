"""Cuts the sound into strides, has each one scored, and holds a verdict for a while."""

from typing import Literal

import numpy as np

from ....resources import resource
from ....separation.models import Stream, load_model
from .analysis import SETTLING_STRIDES
from .features import SIZE, STRIDE, Features

Alert = Literal["siren", "horn", "beeps"]

HOLD_S: dict[Alert, float] = {"siren": 2.0, "horn": 1.0, "beeps": 2.0}  # in the order of the scores
# Scores are log odds. A syllable can score like a warning for a few strides, so a warning begins only once
# its evidence, the sum of its scores over a base, is enough. A horn cannot wait for more than one stride.
BASE_SCORES, ENOUGH_EVIDENCE = (0.0, 0.0, -5.0), (8.0, 1.2, 13.0)
FORGETTING = 0.3  # the most evidence that a stride takes away, so that it builds up from beep to beep
GOING_ON_SCORE = -2.0
# So a syllable can pass for a horn. The pause is short until the horn's scores over that one have added up.
SURE_HORN, LEAST_HOLD = 16.0, 0.2


class AlertDetector:
    """Blocks are float32 (microphone, sample), in pascals, with the echo cancelled."""

    def __init__(self, rate_hz: float, block_samples: int, microphones: int) -> None:
        self._stride_s = STRIDE / rate_hz
        # Between strides, a block is only copied, and that is quickest with every microphone.
        self._sound_pa = np.zeros((microphones, SIZE + block_samples), np.float32)
        self._filled = SIZE - STRIDE
        self._features = Features(microphones)
        self._scores = np.zeros((1, 1, len(HOLD_S)), np.float32)
        session = load_model(resource("models") / "warnings.onnx")
        self._network = Stream(session, [self._features.values[None, :, None]], self._scores)
        self._alert: Alert | None = None
        self._horn_evidence = 0.0
        self._ends_stride, self._evidence = 0.0, [0.0] * len(HOLD_S)
        Features(microphones).add(self._sound_pa, 0)  # loads the kernels now, and not on the audio thread

    def process(self, block: np.ndarray) -> Alert | None:
        """The warning that is sounding, or that sounded within its hold time."""
        start = self._filled
        self._filled += block.shape[1]
        self._sound_pa[:, start : self._filled] = block
        while self._filled >= SIZE:
            self._analyse()
            self._sound_pa[:, : self._filled - STRIDE] = self._sound_pa[:, STRIDE : self._filled]
            self._filled -= STRIDE
        return self._alert

    def _analyse(self) -> None:
        self._features.add(self._sound_pa, 0, warned=self._alert is not None)
        self._network.run()
        scores, stride = self._scores.ravel().tolist(), self._features.strides
        if stride > self._ends_stride:
            self._alert, self._horn_evidence = None, 0.0
        if stride <= SETTLING_STRIDES:
            return
        begun = None
        for kind, (name, score) in enumerate(zip(HOLD_S, scores, strict=True)):
            evidence = self._evidence[kind] + max(score - BASE_SCORES[kind], -FORGETTING)
            self._evidence[kind] = min(max(evidence, 0.0), ENOUGH_EVIDENCE[kind])
            if score > 0 and evidence >= ENOUGH_EVIDENCE[kind]:
                begun = begun or name
        # A hi-lo siren begins like a horn or a beep. Otherwise the first name stays.
        self._alert = begun if begun == "siren" else self._alert or begun
        # Only its own kind keeps a warning going, or talk would prolong the pause long after it.
        if self._alert and (begun or scores[list(HOLD_S).index(self._alert)] > GOING_ON_SCORE):
            self._horn_evidence += max(scores[1] - GOING_ON_SCORE, 0)
            sure = (self._horn_evidence / SURE_HORN) ** 2 if self._alert == "horn" else 1
            self._ends_stride = stride + min(max(sure, LEAST_HOLD), 1) * HOLD_S[self._alert] / self._stride_s
