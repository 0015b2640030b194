"""The media's rows in the echo canceller.

Each signal is one source, whose path is the sum over the loudspeakers that play it. So a song on twelve
loudspeakers costs two rows, and the loudspeakers' own rows, on which the loop's checks rest, never see it.
What ducking takes away at one seat has a row of its own, which is silent and free at other times.
"""

import numpy as np

from ...calibration.model import Calibration
from ...jit import kernel
from ...layout.model import Layout
from ..echo import EchoCanceller
from ..tape import Tape
from ..timing import Timing
from .mixer import Mixer

HISS = 10 ** (-78 / 10)  # of full scale: an idle input keeps no row busy
LONGEST_DELAY_S = 0.5  # beyond the calibrated one
# The canceller is too sure of itself with music, whose next note may fall where it has learned nothing.
# Low notes also ring for longer than its filters, and cymbals fold back into the top of the engine's band.
LEFT_OVER_HZ = (375, 625, 1250, 6900, 7100)  # at a rate of 16 kHz
LEFT_OVER = (0.2, 0.03, 0.01, 0.01, 2.0)
LEFT_OVER_S = 0.03


def rows_needed(layout: Layout) -> int:
    """Each signal; each signal at each seat; and the far end."""
    return 2 * len(layout.media) * (1 + len(layout.seats)) + bool(layout.call)


class Echoes:
    def __init__(
        self, layout: Layout, calibration: Calibration, full_scale_pa: float, mixer: Mixer, timing: Timing
    ) -> None:
        self._mixer = mixer
        self._by_lateness = full_scale_pa * _band_limited(
            calibration.microphone_paths, layout.audio.decimation
        )
        self.first = len(layout.loudspeakers)  # of these rows in the canceller
        routes = mixer.routes.reshape(-1, self.first)
        at_seat = mixer.seat_of_speaker == np.arange(len(layout.seats))[:, None]
        self._routes = np.concatenate([routes, (routes[:, None] * at_seat).reshape(-1, self.first)])
        self.far_end_taps = np.zeros((self.first, 1), np.float32)
        self._used = np.abs(self._routes).sum(1) > 0
        self._played = np.zeros((rows_needed(layout), timing.block), np.float32)
        self._far_end = self._played[len(self._routes) :]
        taped_s = calibration.loop_delay_frames / layout.audio.rate + LONGEST_DELAY_S
        self._tape = Tape(len(self._played), timing.blocks(taped_s), timing.block)
        self._decay = timing.decay(LEFT_OVER_S)
        hz = np.linspace(0, 8000, timing.block + 1)
        self._left_over = np.interp(hz, LEFT_OVER_HZ, LEFT_OVER).astype(np.float32)
        self._held = np.zeros((len(layout.microphones), timing.block + 1), np.float32)
        self.residual = np.zeros_like(self._held)  # as the canceller's, with that margin

    def paths(self, speaker_paths: np.ndarray, late_frames: int, amplitudes: np.ndarray) -> np.ndarray:
        """(row, microphone, tap), given the loudspeakers' own. A reference's are unknown, and so zero."""
        mixed = self._by_lateness[late_frames, ..., : speaker_paths.shape[-1]]
        paths = np.tensordot(self._routes * amplitudes.astype(np.float32), mixed, 1)
        return np.concatenate([paths, self.far_end_path(speaker_paths)])[: len(self._played)]

    def far_end_path(self, speaker_paths: np.ndarray) -> np.ndarray:
        taps = speaker_paths.shape[-1]
        points = 2 ** int(np.ceil(np.log2(taps + self.far_end_taps.shape[1])))
        spectra = np.fft.rfft(speaker_paths, points) * np.fft.rfft(self.far_end_taps, points)[:, None]
        return np.fft.irfft(spectra.sum(0, keepdims=True))[..., :taps]

    def play(self, signals: np.ndarray, far_end: np.ndarray | None) -> None:
        """After the mixer has played this (signal, sample) block."""
        _as_played(signals, self._mixer.gains, self._used, self._played)
        self._far_end[:] = 0 if far_end is None else far_end
        self._tape.write(self._played)

    def due(self, delay: int) -> np.ndarray:
        """The (row, sample) block that was played this many samples before the end of the last one."""
        return self._tape.last(delay)[:, : self._played.shape[1]]

    def allow_for(self, echo: EchoCanceller) -> None:
        _left_over(
            echo.path_power, echo.reference_power, self.first, self._left_over, self._decay, echo.residual,
            self._held, self.residual,
        )  # fmt: skip


def _band_limited(paths: np.ndarray, decimation: int) -> np.ndarray:
    """At the engine's rate, by lateness in frames. Media and echo pass one downsampler, so it drops out."""
    points = 2 ** int(np.ceil(np.log2(paths.shape[-1] / decimation + 64)))
    spectra = np.fft.rfft(paths, points * decimation)[..., : points // 2 + 1]
    turns = np.exp(-2j * np.pi * np.arange(points // 2 + 1) / (points * decimation))
    return np.array([np.fft.irfft(spectra * turns**late) for late in range(decimation)], np.float32)


@kernel
def _as_played(block: np.ndarray, gains: np.ndarray, used: np.ndarray, played: np.ndarray) -> None:
    (_, inputs, seats), samples = gains.shape, block.shape[1]
    for signal in range(2 * inputs):
        index, dips = signal // 2, 2 * inputs + signal * seats
        power = start = end = 0.0
        for n in range(samples):
            power += block[signal, n] ** 2
        for seat in range(seats):
            if used[dips + seat] and power > HISS * samples:
                start, end = max(start, gains[0, index, seat]), max(end, gains[1, index, seat])
        for seat in range(-1, seats):
            row, first, last = signal, start, end
            if seat >= 0:
                row, sounding = dips + seat, used[dips + seat] and power > HISS * samples
                first, last = (
                    sounding * (gains[0, index, seat] - start),
                    sounding * (gains[1, index, seat] - end),
                )
            gain, slope = np.float32(first), np.float32((last - first) / samples)
            for n in range(samples):
                played[row, n] = (gain + slope * np.float32(n + 1)) * block[signal, n]


@kernel
def _left_over(
    path_power: np.ndarray,
    reference_power: np.ndarray,
    first: int,
    shares: np.ndarray,
    decay: float,
    expected: np.ndarray,
    held: np.ndarray,
    residual: np.ndarray,
) -> None:
    microphones, bins = held.shape
    power = np.empty(bins, np.float32)
    for microphone in range(microphones):
        for k in range(bins):
            power[k] = 1e-20
        for row in range(first, len(path_power)):
            for k in range(bins if reference_power[row, 1] else 0):
                power[k] += path_power[row, microphone, k] * reference_power[row, k]
        for k in range(bins):
            # A reference's spectrum spans two blocks, and the residual's one.
            held[microphone, k] = max(np.float32(0.5) * shares[k] * power[k], decay * held[microphone, k])
            residual[microphone, k] = expected[microphone, k] + held[microphone, k]
