"""Cuts the sound into strides, and has each one scored."""

import numpy as np

from ....resources import resource
from ....separation.models import Stream, load_model
from .analysis import SETTLING_STRIDES
from .evidence import HOLD_S, Alert, Evidence
from .features import SIZE, STRIDE, Features


class AlertDetector:
    """Blocks are float32 (microphone, sample), in pascals, with the echo cancelled."""

    def __init__(self, rate_hz: float, block_samples: int, microphones: int) -> None:
        # Between strides, a block is only copied, and that is quickest with every microphone.
        self._sound_pa = np.zeros((microphones, SIZE + block_samples), np.float32)
        self._filled = SIZE - STRIDE
        self._features, self._evidence = Features(microphones), Evidence(STRIDE / rate_hz)
        self._scores = np.zeros((1, 1, len(HOLD_S)), np.float32)
        session = load_model(resource("models") / "warnings.onnx")
        self._network = Stream(session, [self._features.values[None, :, None]], self._scores)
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
        return self._evidence.alert

    def _analyse(self) -> None:
        self._features.add(self._sound_pa, 0, warned=self._evidence.alert is not None)
        self._network.run()
        if self._features.strides > SETTLING_STRIDES:
            self._evidence.add(self._scores.ravel().tolist())
