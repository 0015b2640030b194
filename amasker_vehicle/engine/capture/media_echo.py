"""The media's rows in the echo canceller.

Each signal is one source, whose path is the sum over the loudspeakers that play it. So a song on twelve
loudspeakers costs two rows, and the loudspeakers' own rows, on which the loop's checks rest, never see it.
What ducking takes away at one seat has a row of its own, which is silent and free at other times.
"""

from typing import NamedTuple

import numpy as np

from ...dsp.lanes import aligned
from ...jit import kernel, scratch
from ..cabin_model import CabinModel
from ..state import Media
from .aec_filter import EchoFilter

# The canceller is too sure of itself with music, whose next note may fall where it has learned nothing.
# Low notes also ring for longer than its filters, and cymbals fold back into the top of the engine's band.
LEFT_OVER_HZ = (375, 625, 1250, 6900, 7100)  # at a rate of 16 kHz
LEFT_OVER = (0.2, 0.03, 0.01, 0.01, 2.0)
LEFT_OVER_S = 0.03
LEAST_PRIOR = 0.03  # of a reference's first gain, so that a volume that comes back is learned again
# A new path is learned one note at a time, for longer than the canceller thinks.
NEW_UNKNOWN, NEW_S = 0.5, 2.5
BASS_HZ, BASS = (250, 750), 8.0  # a cabin may lift the low notes this far over the rest


class MediaPaths:
    """The rows are each signal, then each signal at each seat, and then the far end."""

    def __init__(self, model: CabinModel) -> None:
        routes, timing = model.media_routes, model.timing
        self._routes = np.concatenate(
            [routes, (routes[:, None] * model.speakers_at_seat).reshape(-1, routes.shape[1])]
        )
        self._model, self._alignments = model, np.zeros(len(model.layout.media), int)
        self._bass = aligned(
            np.interp(np.linspace(0, timing.rate_hz / 2, timing.block + 1), BASS_HZ, (BASS, 1))
        )
        taps = model.echo_paths.shape[-1]
        self._by_lateness = (
            _band_limited(model)[..., :taps].copy() if model.layout.media else model.echo_paths
        )

    def paths(self, late_frames: int, amplitudes: np.ndarray) -> np.ndarray:
        """(row, microphone, tap), without the far end's. A reference's are unknown, and so zero."""
        return np.tensordot(self._routes * amplitudes, self._by_lateness[late_frames], 1)

    def follow_references(self, aec: EchoFilter, media: Media) -> None:
        """Tell the filter how strong each reference's paths are, and how much is still to be learned."""
        for index in media.alignments.nonzero()[0].tolist():
            first = aec.fit.speakers + 2 * index
            rows, gains = slice(first, first + 2), media.first_gains[index, :, None] * self._bass
            if self._alignments[index] != media.alignments[index]:
                self._alignments[index], aec.path_power[rows] = media.alignments[index], gains
                aec.start_again(rows, None, uncertainty=1.0)
            new = float(np.exp(-media.aligned_s[index] / NEW_S))
            aec.path_power[rows] = np.maximum(
                aec.learned_power(rows)[0].mean(0), max(new, LEAST_PRIOR) * gains
            )
            aec.uncertainty[rows] = np.maximum(
                aec.uncertainty[rows], NEW_UNKNOWN * new * aec.path_power[rows]
            )


def _band_limited(model: CabinModel) -> np.ndarray:
    """At the engine's rate, by lateness in frames. Media and echo pass one downsampler, so it drops out."""
    paths = model.full_scale_pa * model.calibration.microphone_paths
    decimation = model.layout.audio.decimation
    points = 2 ** int(np.ceil(np.log2(paths.shape[-1] / decimation + 64)))
    spectra = np.fft.rfft(paths, points * decimation)[..., : points // 2 + 1]
    turns = np.exp(-2j * np.pi * np.arange(points // 2 + 1) / (points * decimation))
    return np.array([np.fft.irfft(spectra * turns**late) for late in range(decimation)], np.float32)


class LeftOver(NamedTuple):
    shares: np.ndarray  # bin
    held: np.ndarray  # microphone, bin
    decay: float

    @classmethod
    def of(cls, model: CabinModel) -> "LeftOver":
        shares = np.interp(np.linspace(0, 8000, model.timing.block + 1), LEFT_OVER_HZ, LEFT_OVER)
        held = np.zeros((len(model.layout.microphones), len(shares)), np.float32)
        return cls(shares.astype(np.float32), held, model.timing.decay(LEFT_OVER_S))


@kernel
def add_left_over(left: LeftOver, aec: EchoFilter, residual: np.ndarray) -> None:
    microphones, bins = residual.shape
    power = scratch((bins,), np.float32)
    for microphone in range(microphones):
        power.fill(1e-20)
        for row in range(aec.fit.speakers, len(aec.paths)):
            for k in range(bins if aec.reference_power[row, 1] else 0):
                power[k] += aec.path_power[row, microphone, k] * aec.reference_power[row, k]
        held = left.held[microphone]
        for k in range(bins):
            # A reference's spectrum spans two blocks, and the residual's one.
            held[k] = max(np.float32(0.5) * left.shares[k] * power[k], np.float32(left.decay) * held[k])
            residual[microphone, k] += held[k]
