"""Calls a microphone dead once it has been deaf for a while."""

import numpy as np

from ..cabin_model import CabinModel
from ..reasons import Reason
from ..stage import Stage
from ..state import State

DEAD_AFTER_S, MOST_COUNTED_S = 1.5, 2.0
FORGIVING = 3.0  # how much faster the count falls than it rises, so that a lull only sets it back


class MicrophoneHealth(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._deaf = state.microphone_health, state.microphones.deaf
        self._step_s = model.timing.step_s
        self._channels = [microphone.channel for microphone in model.layout.microphones]
        self._deaf_s = [0.0] * len(self._channels)

    def step(self) -> None:
        self._deaf_s = [
            min(deaf_s + self._step_s, MOST_COUNTED_S) if deaf else max(deaf_s - FORGIVING * self._step_s, 0)
            for deaf_s, deaf in zip(self._deaf_s, self._deaf.tolist(), strict=True)
        ]
        if max(self._deaf_s) <= DEAD_AFTER_S:
            self.out.fault = None
        elif min(self._deaf_s) > DEAD_AFTER_S / 2:
            self.out.fault = Reason("microphones_silent")
        else:
            self.out.fault = Reason("microphone_silent", {"channel": self._channels[np.argmax(self._deaf_s)]})
