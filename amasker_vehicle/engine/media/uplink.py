"""Makes an uplink of some seats' separated speech. It can afford a delay, so it works on whole frames."""

from itertools import compress

import numpy as np

from ...hearing.levels import pascals
from ...jit import kernel
from ...separation.frames import shift_in
from ..resampling import Resampler
from ..timing import Timing
from .hops import in_hops

HOPS = 4  # in a frame
FULL_SCALE_PA = pascals(86.0)  # of a voice at 1 m, which puts a normal one 26 dB under full scale
HANGOVER_S, OPENING_S, CLOSING_S = 0.25, 0.008, 0.03
OTHERS, ECHO = 0.25, 1.0  # how much of the other seats' speech, and of the leftover echo, is taken away
LEAST_GAIN = 0.05
SMOOTH_S = 0.012


class Uplink:
    """Built with the engine, so that opening it designs no filter in the audio thread."""

    _frame: np.ndarray

    def __init__(self, seat_means: np.ndarray, timing: Timing, decimation: int) -> None:
        hops = in_hops(timing)
        self._hop_blocks, frame = hops.block // timing.block, HOPS * hops.block
        self._window = np.sin(np.pi * (np.arange(frame) + 0.5) / frame).astype(np.float32)
        self._to_echo = seat_means / 2 / timing.block  # from a block's |FFT|² to a frame's spectrum
        self._speech, self._windowed = np.zeros((2, len(seat_means), frame), np.float32)
        self._spectra: np.ndarray = np.zeros((len(seat_means), frame // 2 + 1), np.complex64)
        self._own: np.ndarray = np.zeros(frame // 2 + 1, np.complex64)
        self._powers = np.zeros((2, frame // 2 + 1), np.float32)
        self._frame, self._sound = np.zeros((2, frame), np.float32)
        self._finished = np.zeros((hops.block, 1), np.float32)
        self._opening, self._closing, self._decay = map(hops.decay, (OPENING_S, CLOSING_S, SMOOTH_S))
        self._up = Resampler(hops.block, decimation, 1, up=True)
        self._silence = np.zeros((self._hop_blocks, timing.block * decimation, 1), np.float32)
        self.seats: tuple[bool, ...] = ()

    def start(self, seats: tuple[bool, ...], own_gain: np.ndarray) -> None:
        """Keeps nothing from before. `own_gain` is the (seat, band) power of a voice at its microphones."""
        self.seats, self._chosen = seats, np.array(seats)
        self._scale = float(2 / HOPS / FULL_SCALE_PA / np.sqrt(np.median(own_gain[self._chosen])))
        self._microphones = self._to_echo[self._chosen].mean(0)
        self._speech[:] = self._powers[:] = self._sound[:] = self._finished[:] = 0
        self._up.process(self._finished)
        self._periods, self._gate, self._blocks, self._closed_hops = self._silence, 0.0, 0, HOPS

    def process(self, speech: np.ndarray, residual: np.ndarray, silent_s: np.ndarray) -> np.ndarray:
        """A (frame, 1) period at the card's rate, from (seat, sample) speech and the canceller's leftover."""
        shift_in(self._speech, speech)
        self._blocks += 1
        if not (turn := self._blocks % self._hop_blocks):
            self._periods = self._hop(residual, min(compress(silent_s.tolist(), self.seats)) < HANGOVER_S)
        return self._periods[turn]

    def _hop(self, residual: np.ndarray, speaking: bool) -> np.ndarray:
        self._gate = speaking + (self._opening if speaking else self._closing) * (self._gate - speaking)
        if self._gate < 1e-3:
            self._gate, self._closed_hops = 0.0, self._closed_hops + 1
            if self._closed_hops > HOPS:
                return self._silence
        else:
            self._closed_hops = 0
            np.multiply(self._speech, self._window, out=self._windowed)
            np.fft.rfft(self._windowed, norm="ortho", out=self._spectra)
            _clean(
                self._spectra, self._chosen, self._microphones, residual, self._decay, self._powers, self._own
            )
            np.fft.irfft(self._own, norm="ortho", out=self._frame)
        _overlap(self._frame, self._gate * self._scale, self._window, self._sound, self._finished)
        sound = self._up.process(self._finished)
        return np.maximum(np.minimum(sound, 1, out=sound), -1, out=sound).reshape(self._silence.shape)


@kernel
def _clean(
    spectra: np.ndarray,
    chosen: np.ndarray,
    microphones: np.ndarray,
    residual: np.ndarray,
    decay: float,
    powers: np.ndarray,
    own: np.ndarray,
) -> None:
    """The chosen seats' sum, less the bins in which another seat's speech or the echo would show."""
    seats, bins = spectra.shape
    echo = np.zeros(residual.shape[1])
    for microphone in range(len(residual)):
        for k in range(len(echo)):
            echo[k] += microphones[microphone] * residual[microphone, k]
    for k in range(bins):
        own[k] = others = 0.0
        for seat in range(seats):
            if chosen[seat]:
                own[k] += spectra[seat, k]
            else:
                others = max(others, spectra[seat, k].real ** 2 + spectra[seat, k].imag ** 2)
        unwanted = OTHERS * others + ECHO * echo[int(k * (len(echo) - 1) / (bins - 1) + 0.5)]
        powers[0, k] = decay * powers[0, k] + own[k].real ** 2 + own[k].imag ** 2 + 1e-20
        powers[1, k] = decay * powers[1, k] + unwanted + 1e-20
        own[k] *= max(powers[0, k] / (powers[0, k] + powers[1, k]), LEAST_GAIN)


@kernel
def _overlap(
    frame: np.ndarray, gain: float, window: np.ndarray, sound: np.ndarray, finished: np.ndarray
) -> None:
    """Adds a frame to `sound`, and moves its first hop to `finished`."""
    hop = len(finished)
    for n in range(len(sound)):
        total = sound[n] + gain * window[n] * frame[n]
        sound[n] = 0
        if n < hop:
            finished[n, 0] = total
        else:
            sound[n - hop] = total
