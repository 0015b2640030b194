"""Makes an uplink of some seats' separated speech. It can afford a delay, so it works on whole frames."""

import numpy as np

from ...hearing.levels import pascals
from ...jit import kernel
from ..resampling import Resampler
from ..tape import Tape
from ..timing import Timing

HOP_S, HOPS = 0.008, 4  # in a frame
FULL_SCALE_PA = pascals(86.0)  # of a voice at 1 m, which puts a normal one 26 dB under full scale
HANGOVER_S, OPENING_S, CLOSING_S = 0.25, 0.008, 0.03
OTHERS, ECHO = 0.25, 1.0  # how much of the other seats' speech, and of the leftover echo, is taken away
LEAST_GAIN = 0.05
SMOOTH_S = 0.012


class Uplink:
    def __init__(
        self,
        seats: tuple[bool, ...],
        seat_means: np.ndarray,
        own_gain: np.ndarray,
        timing: Timing,
        decimation: int,
    ) -> None:
        """`own_gain` is the (seat, band) power at a seat's microphones of its voice at 1 m."""
        self.seats, self._chosen, self._timing = seats, np.array(seats), timing
        self._hop_blocks = timing.blocks(HOP_S)
        self._hop = hop = self._hop_blocks * timing.block
        self._speech = Tape(len(seats), HOPS * self._hop_blocks, timing.block)
        self._window = np.sin(np.pi * (np.arange(HOPS * hop) + 0.5) / (HOPS * hop)).astype(np.float32)
        scale = 2 / HOPS / FULL_SCALE_PA / np.sqrt(np.median(own_gain[self._chosen]))
        self._synthesis = (scale * self._window).astype(np.float32)
        self._microphones = (seat_means[self._chosen].mean(0) * HOPS * hop / 2 / timing.block).astype(
            np.float32
        )
        self._sound = np.zeros((HOPS + 1) * hop, np.float32)
        self._powers = np.zeros((2, HOPS * hop // 2 + 1), np.float32)
        hop_s = hop / timing.rate_hz
        self._opening, self._closing, self._decay = np.exp(
            -hop_s / np.array([OPENING_S, CLOSING_S, SMOOTH_S])
        )
        self._up = Resampler(timing.block, decimation, 1, up=True)
        self._gate, self._blocks = 0.0, 0

    def process(self, speech: np.ndarray, residual: np.ndarray, silent_s: np.ndarray) -> np.ndarray:
        """A (frame, 1) period at the card's rate, from (seat, sample) speech and the canceller's leftover."""
        self._speech.write(speech)
        self._blocks += 1
        turn, block = self._blocks % self._hop_blocks, self._timing.block
        if not turn:
            self._add_frame(residual, silent_s[self._chosen].min() < HANGOVER_S)
        return self._up.process(self._sound[turn * block : (turn + 1) * block, None]).clip(-1, 1)

    def _add_frame(self, residual: np.ndarray, speaking: bool) -> None:
        self._sound[: -self._hop] = self._sound[self._hop :]
        self._gate = speaking + (self._opening if speaking else self._closing) * (self._gate - speaking)
        if self._gate < 1e-3:
            self._gate = 0.0
            return
        spectra = np.fft.rfft(self._speech.last(self._speech.samples) * self._window)
        own = _cleaned(spectra, self._chosen, self._microphones @ residual, self._decay, self._powers)
        self._sound[: -self._hop] += self._gate * self._synthesis * np.fft.irfft(own)


@kernel
def _cleaned(
    spectra: np.ndarray, chosen: np.ndarray, echo: np.ndarray, decay: float, powers: np.ndarray
) -> np.ndarray:
    """The chosen seats' sum, less the bins in which another seat's speech or the echo would show."""
    seats, bins = spectra.shape
    own = np.zeros(bins, np.complex64)
    for k in range(bins):
        others = 0.0
        for seat in range(seats):
            if chosen[seat]:
                own[k] += spectra[seat, k]
            else:
                others = max(others, spectra[seat, k].real ** 2 + spectra[seat, k].imag ** 2)
        unwanted = OTHERS * others + ECHO * echo[int(k * (len(echo) - 1) / (bins - 1) + 0.5)]
        powers[0, k] = decay * powers[0, k] + own[k].real ** 2 + own[k].imag ** 2 + 1e-20
        powers[1, k] = decay * powers[1, k] + unwanted + 1e-20
        own[k] *= max(powers[0, k] / (powers[0, k] + powers[1, k]), LEAST_GAIN)
    return own
