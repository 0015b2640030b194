"""Makes each uplink of its seats' separated speech. It can afford the latency of whole frames."""

from typing import NamedTuple

import numpy as np

from ...dsp.fft import irfft, power, sine_window
from ...dsp.fir import Fir
from ...dsp.resampling import interpolate, interpolator
from ...dsp.ring import Ring, spectra_of, write
from ...dsp.samples import copy
from ...hearing.levels import pascals
from ...jit import bind, kernel, scratch
from ...layout import ports
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State

QUARTER_S = 0.008  # of a frame, by which each follows the last
FULL_SCALE_PA = pascals(86.0)  # of a voice at 1 m, which puts a normal one 26 dB under full scale
HANGOVER_S, OPENING_S, CLOSING_S = 0.25, 0.008, 0.03
OTHERS, ECHO = 0.25, 1.0  # how much of the other seats' speech, and of the leftover echo, is taken away
LEAST_GAIN = 0.05
SMOOTH_S = 0.012
_ONE_COLUMN = np.zeros(1, int)


class Uplinks(Stage):
    """They are shut while the card's channels may be out of order: one could then carry the wrong seat."""

    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state = state.uplinks, state
        self._uplinks = {name: Uplink(model, state) for name in ports.uplinks(model.layout)}

    def process(self) -> None:
        audience, in_order, periods = self._state.policy.audience, self._state.loop.in_order, {}
        for name, uplink in self._uplinks.items():
            if (seats := getattr(audience, name) if in_order else ()) != uplink.seats:
                uplink.start(seats)
            if any(seats):
                periods[name] = uplink.process()
        self.out.periods = periods


class Memory(NamedTuple):
    speech: Ring
    powers: np.ndarray  # the wanted and the unwanted, by bin
    sound: np.ndarray  # sample: the frames, overlapped
    gate: np.ndarray  # one gain
    up: Fir


class Uplink:
    def __init__(self, model: CabinModel, state: State) -> None:
        self._model, timing = model, model.timing
        self._quarter_blocks = timing.blocks(QUARTER_S)
        frame, quarter_s = 4 * self._quarter_blocks * timing.block, self._quarter_blocks * timing.block_s
        self._memory = Memory(
            Ring.of(model.seats, frame), np.zeros((2, frame // 2 + 1), np.float32),
            np.zeros(frame, np.float32), np.zeros(1), interpolator(model.layout.audio.decimation, 1),
        )  # fmt: skip
        self._chosen, self._to_echo = np.zeros(model.seats, bool), np.zeros(len(model.layout.microphones))
        self._period = np.zeros((model.layout.audio.period_frames, 1), np.float32)
        self._send = bind(
            _send, self._memory, state.separation.speech_pa, state.aec.residual_echo, state.talkers.silent_s,
            state.talkers.doubted, self._chosen, self._to_echo, sine_window(frame),
            np.exp(-quarter_s / np.array([OPENING_S, CLOSING_S, SMOOTH_S])), self._period,
        )  # fmt: skip
        self.start(())

    def start(self, seats: tuple[bool, ...]) -> None:
        """Keeps nothing from before, so that nothing of the last seat's is left in it."""
        self.seats, self._blocks, memory = seats, 0, self._memory
        for array in (memory.speech.sound, memory.powers, memory.sound, memory.gate, memory.up.history):
            array.fill(0)
        if any(seats):
            self._chosen[:] = seats
            self._scale = float(0.5 / FULL_SCALE_PA / np.sqrt(np.median(self._model.own_gain[self._chosen])))
            # From a block's |FFT|² to a frame's.
            self._to_echo[:] = 2 * self._quarter_blocks * self._model.seat_means[self._chosen].mean(0)

    def process(self) -> np.ndarray:
        self._blocks += 1
        self._send(self._blocks % self._quarter_blocks, self._scale)
        return self._period.copy()


@kernel
def _send(
    memory: Memory, speech: np.ndarray, residual: np.ndarray, silent_s: np.ndarray, doubted: np.ndarray,
    chosen: np.ndarray, to_echo: np.ndarray, window: np.ndarray, decays: np.ndarray, period: np.ndarray,
    turn: int, scale: float,
) -> None:  # fmt: skip
    frame, block, gate, speaking = len(window), speech.shape[1], memory.gate, False
    write(memory.speech, speech)
    if not turn:
        for seat in range(len(chosen)):
            speaking |= chosen[seat] and silent_s[seat] < HANGOVER_S and not doubted[seat]
        gate[0] = speaking + decays[0 if speaking else 1] * (gate[0] - speaking)
        gate[0] *= gate[0] >= 1e-3
        spectra = scratch((len(chosen), frame // 2 + 1), np.complex64)
        own = scratch((1, frame // 2 + 1), np.complex64)
        newest = scratch((1, frame), np.float32)
        if gate[0]:
            spectra_of(memory.speech, frame, window, spectra)
            suppress(spectra, chosen, to_echo, residual, decays[2], memory.powers, own[0])
            irfft(own, newest)
        for n in range(frame):
            earlier = memory.sound[n + frame // 4] if n < frame - frame // 4 else 0.0
            memory.sound[n] = earlier + gate[0] * scale * window[n] * newest[0, n]
    due = scratch((1, block), np.float32)
    copy(memory.sound[turn * block :], due[0])
    interpolate(memory.up, due, _ONE_COLUMN, period)


@kernel
def suppress(
    spectra: np.ndarray, chosen: np.ndarray, microphones: np.ndarray, residual: np.ndarray, decay: float,
    powers: np.ndarray, own: np.ndarray,
) -> None:  # fmt: skip
    """The chosen seats' sum, less the bins in which another seat's speech or the residual echo would show."""
    seats, bins = spectra.shape
    echo = scratch((residual.shape[1],), np.float64)
    for microphone in range(len(residual)):
        for k in range(len(echo)):
            echo[k] += microphones[microphone] * residual[microphone, k]
    for k in range(bins):
        own[k] = others = 0.0
        for seat in range(seats):
            if chosen[seat]:
                own[k] += spectra[seat, k]
            else:
                others = max(others, float(power(spectra[seat, k])))
        unwanted = OTHERS * others + ECHO * echo[int(k * (len(echo) - 1) / (bins - 1) + 0.5)]
        powers[0, k] = decay * powers[0, k] + power(own[k]) + 1e-20
        powers[1, k] = decay * powers[1, k] + unwanted + 1e-20
        own[k] *= max(powers[0, k] / (powers[0, k] + powers[1, k]), LEAST_GAIN)
