"""Takes the media from a captured period, as mid and side. Those correlate far less than left and right."""

import numpy as np

from ...dsp.fir import Fir
from ...dsp.resampling import decimate, decimator
from ...dsp.ring import write
from ...dsp.samples import square, within_full_scale
from ...hearing.analyser import Analyser, analyse
from ...jit import bind, kernel
from ...job import Job
from ...layout import ports
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State
from .delay_search import Found
from .references import References

FAR_END_SILENCE_DBFS = -60.0
PAUSE_S = 5.0  # after which a conversation is over


class Media(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._talkers = (out := state.media), state.talkers
        layout, timing, signals = model.layout, model.timing, len(out.signals)
        columns = np.array([(each[0], each[-1]) for each in ports.input_columns(layout).values()])
        silences_dbfs = [media.silence_dbfs for media in layout.media] + [FAR_END_SILENCE_DBFS]
        self._references = References(model, state)
        self._take = bind(
            _take, state.inputs.period, columns, 10 ** (np.array(silences_dbfs) / 10), timing.block_s,
            decimator(layout.audio.decimation, signals), np.arange(signals), out.period, out.signals,
            out.silent_s,
        )  # fmt: skip
        self._analyse = bind(_analyse, Analyser.of(signals, timing.rate_hz), out.signals, out.densities)

    def process(self) -> None:
        self._take()
        if self._references.indexes:
            self._references.align()
            # A conversation is never left unmasked for it.
            self.out.learning = self._references.learning and min(self._talkers.silent_s.tolist()) > PAUSE_S
        self._analyse()

    def step(self) -> Job | None:
        return self._references.step()

    def adopt(self, result: object) -> None:
        if isinstance(result, Found):
            self._references.adopt(result)


@kernel
def _take(
    capture: np.ndarray, columns: np.ndarray, silence: np.ndarray, block_s: float, down: Fir,
    every: np.ndarray, period: np.ndarray, signals: np.ndarray, silent_s: np.ndarray,
) -> None:  # fmt: skip
    for index in range(len(columns)):
        left, right = capture[:, columns[index, 0]], capture[:, columns[index, 1]]
        power = to_mid_and_side(left, right, period[:, 2 * index], period[:, 2 * index + 1])
        silent_s[index] = 0.0 if power > silence[index] else silent_s[index] + block_s
    decimate(down, period, every, signals)


@kernel
def to_mid_and_side(left: np.ndarray, right: np.ndarray, mid: np.ndarray, side: np.ndarray) -> float:
    """Returns the power of the sound. A converter's offset is none."""
    total = squares = 0.0
    for frame in range(len(mid)):
        a, b = within_full_scale(left[frame]), within_full_scale(right[frame])
        mid[frame], side[frame] = np.float32(0.5) * (a + b), np.float32(0.5) * (a - b)
        total += mid[frame]
        squares += square(mid[frame]) + square(side[frame])
    return squares / len(mid) - square(total / len(mid))


@kernel
def _analyse(analyser: Analyser, signals: np.ndarray, densities: np.ndarray) -> None:
    write(analyser.sound, signals)
    analyse(analyser, densities)
