"""Cuts the sound into strides, and has each one scored unless the cabin is quiet."""

import numpy as np

from ....dsp.samples import copy
from ....jit import bind, kernel
from ....resources import resource
from .analysis import BINS, NEW, SETTLING_STRIDES
from .evidence import HOLD_S, Alert, Evidence
from .features import SIZE, STRIDE, Features, extract
from .network import Network, score

# The network rests once nothing new has stood out for a while. The features go on, so it wakes at once.
_STANDS_OUT, _STIRRING = np.float32(0.44), 0.03  # about 6 dB over the usual, and the sum of what is over that
WAKEFUL_STRIDES = 32
AT_REST = -20.0  # its scores then
SHORT_BLOCK = 64  # samples; up to this, the network runs a block after the features, to level the cost


class AlertDetector:
    """Blocks are float32 (microphone, sample), in pascals, with the echo cancelled."""

    def __init__(self, rate_hz: float, block_samples: int, microphones: int) -> None:
        # Between strides, a block is only copied, and that is quickest with every microphone.
        self._sound_pa = np.zeros((microphones, SIZE + block_samples), np.float32)
        self._filled, self._strides = SIZE - STRIDE, 0
        self._shares_work, self._unscored = block_samples <= SHORT_BLOCK, False
        self._scores, self._evidence = np.zeros(len(HOLD_S), np.float32), Evidence(STRIDE / rate_hz)
        features, network = Features.of(microphones), Network.load(resource("models") / "warnings.npz")
        self._take_stride = bind(_take_stride, features, self._sound_pa)
        self._score = bind(
            _score_or_rest, network, features.by_bin, features.place, np.zeros(2, int), self._scores
        )

    @property
    def resting(self) -> bool:
        return bool(self._scores[0] == AT_REST)

    def process(self, block: np.ndarray) -> Alert | None:
        """The warning that is sounding, or that sounded within its hold time."""
        if self._unscored:
            self._judge()
        start = self._filled
        self._filled += block.shape[1]
        self._sound_pa[:, start : self._filled] = block
        while self._filled >= SIZE:
            self._filled, self._strides, self._unscored = self._filled - STRIDE, self._strides + 1, True
            self._take_stride(self._strides, self._evidence.alert is not None)
            if not self._shares_work:
                self._judge()
        return self._evidence.alert

    def _judge(self) -> None:
        self._unscored = False
        self._score(self._evidence.alert is not None)
        if self._strides > SETTLING_STRIDES:
            self._evidence.add(self._scores.tolist())


@kernel
def _take_stride(features: Features, sound_pa: np.ndarray, stride: int, warned: bool) -> None:
    extract(features, sound_pa, 0, stride, warned)
    for row in features.rows:
        for start in range(0, sound_pa.shape[1], STRIDE):  # in pieces that do not overlap, which vectorise
            copy(sound_pa[row, start + STRIDE :], sound_pa[row, start : start + STRIDE])


@kernel
def _score_or_rest(
    network: Network,
    by_bin: np.ndarray,
    place: np.ndarray,
    counts: np.ndarray,
    scores: np.ndarray,
    warned: bool,
) -> None:
    """`counts` has the strides that were scored, and those since the last stir."""
    stir = np.float32(0)
    for k in range(BINS):
        stir += max(by_bin[NEW, k] - _STANDS_OUT, np.float32(0))
    counts[1] = 0 if warned or stir > _STIRRING else counts[1] + 1
    if counts[1] > WAKEFUL_STRIDES:
        scores.fill(AT_REST)
    else:
        counts[0] += 1
        score(network, by_bin, place, scores, counts[0])
