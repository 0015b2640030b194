"""The last stage: it predicts the sound at every ear from the feeds, and trusts nothing that came before.

Each block is convolved with the ear paths before it is played and added to the sound still in the air, so
tones, coherent loudspeakers and reverberation all count.
"""

import numpy as np

from ..hearing.levels import a_weighting, pascals
from ..jit import kernel
from ..separation.frames import as_sound
from ..separation.hermitian import add_product
from .resampling import trimmed
from .timing import Timing

AVERAGE_S = 0.1
# A running average that stays under L holds at most L * (1 + AVERAGE_S) in any one second.
HEADROOM = 1 / (1 + AVERAGE_S)
PEAK_PA = pascals(103.0)  # 2 dB under 105 dB, for peaks between samples
PEAK_FEED = 0.8  # of full scale, for the same reason
# The level follows a lasting overload. The gain may dive under it for a moment, and is soon back.
FALL_DB_PER_S, RISE_DB_PER_S, REBOUND_DB_PER_S = 60.0, 30.0, 600.0
LEAST_GAIN, DEEPEST_DIVE = 1e-3, 0.1
TAIL_DB = -22.0


class Limiter:
    def __init__(self, ear_paths: np.ndarray, timing: Timing) -> None:
        """(loudspeaker, ear, tap) paths in pascals, with their safety margins."""
        paths = trimmed(ear_paths, TAIL_DB)
        self._points = 128 * -(-(paths.shape[-1] + timing.block) // 128)
        plain = np.fft.rfft(paths, self._points)
        self._padded = np.zeros((len(paths), self._points), np.float32)  # the feeds that play, in order
        self._feed_spectra: np.ndarray = np.zeros((len(paths), plain.shape[2]), np.complex64)
        self._playing = np.zeros(len(paths), int)
        self._weighting = a_weighting(np.fft.rfftfreq(self._points, 1 / timing.rate_hz)).astype(np.complex64)
        self._paths = np.ascontiguousarray(np.stack([plain.real, plain.imag], -2), np.float32)
        self._spectra = np.zeros((2 * plain.shape[1], plain.shape[2]), np.complex64)
        self._in_air = np.zeros((len(self._spectra), self._points), np.float32)
        self._sound: np.ndarray = np.zeros_like(self._in_air)
        self._ringing, self._ring_blocks = 0, -(-self._points // timing.block)
        self._energy = np.zeros(ear_paths.shape[1])  # A-weighted, already heard, decaying
        self._budget_samples = HEADROOM * AVERAGE_S * timing.rate_hz
        self._decay = timing.decay(AVERAGE_S)
        self._fall, self._rise, self._rebound = (
            10 ** (db_per_s * timing.block_s / 20)
            for db_per_s in (FALL_DB_PER_S, RISE_DB_PER_S, REBOUND_DB_PER_S)
        )
        self.gain = self._level = 1.0

    def process(self, feeds: np.ndarray, cap_pa2: np.ndarray, feed_ceiling: float) -> None:
        """Turn (loudspeaker, sample) feeds down in place, as far as needed."""
        self._level = min(max(self.gain * self._rise, self._level / self._fall, LEAST_GAIN), 1.0)
        recovered = min(max(self.gain, DEEPEST_DIVE * self._level) * self._rebound, self._level)
        ceiling = min(feed_ceiling, PEAK_FEED)
        count, scale = _prepare(feeds, self.gain, recovered, ceiling, self._playing, self._padded)
        self.gain = recovered
        if count:
            self._ringing = self._ring_blocks
            spectra = np.fft.rfft(self._padded[:count], norm="ortho", out=self._feed_spectra[:count])
            _mix(spectra.view(np.float32), self._playing, self._paths, self._weighting, self._spectra)
            np.fft.irfft(self._spectra, norm="ortho", out=self._sound)
        elif self._ringing:
            self._ringing -= 1
            self._sound.fill(0)
        else:
            self._energy *= self._decay
            return
        self.gain *= _admit(
            self._sound, cap_pa2, self._budget_samples, scale, self._decay, self._in_air, self._energy, feeds
        )


@kernel
def _prepare(
    feeds: np.ndarray, start: float, end: float, ceiling: float, playing: np.ndarray, padded: np.ndarray
) -> tuple[int, float]:
    """Ramp the gain and drop what is not a number. Returns how many feeds play, and a scale that fits."""
    speakers, samples = feeds.shape
    first, slope, count, peak = np.float32(start), np.float32((end - start) / samples), 0, np.float32(1e-30)
    for speaker in range(speakers):
        feed, copy, size = feeds[speaker], padded[count], np.float32(0)
        for n in range(samples):
            feed[n] = as_sound(feed[n]) * (first + slope * np.float32(n + 1))
            size += abs(feed[n])
        if not size:
            continue
        for n in range(samples):
            copy[n] = feed[n]
        for n in range(samples if size > ceiling else 0):
            peak = max(peak, abs(feed[n]))
        playing[count] = speaker
        count += 1
    return count, min(ceiling / float(peak), 1.0)


@kernel
def _mix(
    feeds: np.ndarray, playing: np.ndarray, paths: np.ndarray, weighting: np.ndarray, spectra: np.ndarray
) -> None:
    """`feeds` are spectra, with each bin's real and imaginary parts side by side."""
    _, ears, _, bins = paths.shape
    totals, parts = np.zeros((ears, 2, bins), np.float32), np.empty((2, bins), np.float32)
    for row in range(len(feeds)):
        for k in range(bins):
            parts[0, k], parts[1, k] = feeds[row, 2 * k], feeds[row, 2 * k + 1]
        for ear in range(ears):
            add_product(totals[ear], paths[playing[row], ear], parts, 1.0, False)
    for ear in range(ears):
        for k in range(bins):
            spectra[ears + ear, k] = complex(totals[ear, 0, k], totals[ear, 1, k])
        for k in range(bins):
            spectra[ear, k] = spectra[ears + ear, k] * weighting[k]


@kernel
def _admit(
    sound: np.ndarray,
    cap_pa2: np.ndarray,
    budget_samples: float,
    scale: float,
    decay: float,
    in_air: np.ndarray,
    energy: np.ndarray,
    feeds: np.ndarray,
) -> float:
    """Play the largest share of a block that keeps every ear within its limits."""
    ears, points, block = len(energy), sound.shape[1], feeds.shape[1]  # rows: A-weighted, then plain
    for ear in range(ears):
        new = both = old = np.float32(0)
        over = False
        for n in range(points):
            new += sound[ear, n] ** 2
            both += sound[ear, n] * in_air[ear, n]
            old += in_air[ear, n] ** 2
        plain, plain_air = sound[ears + ear], in_air[ears + ear]
        for n in range(points):
            over |= abs(plain[n]) + abs(plain_air[n]) > np.float32(PEAK_PA)
        room = max(cap_pa2[ear] * budget_samples - energy[ear] - old, 0.0)
        if scale * (scale * new + 2 * both) > room:
            scale = (np.sqrt(np.float64(both) ** 2 + new * room) - both) / new
        if over:
            for n in range(points):
                added = sound[ears + ear, n]
                if abs(in_air[ears + ear, n] + scale * added) > PEAK_PA and added:
                    scale = min(max((np.sign(added) * PEAK_PA - in_air[ears + ear, n]) / added, 0.0), scale)
    share = np.float32(scale)
    for speaker in range(len(feeds)):
        for n in range(block):
            feeds[speaker, n] *= share
    later = np.zeros(points, np.float32)
    for row in range(2 * ears):
        air, added_row = in_air[row], sound[row]
        if row < ears:
            heard = np.float32(0)
            for n in range(block):
                heard += (air[n] + share * added_row[n]) ** 2
            energy[row] = decay * energy[row] + heard
        old_rest, new_rest = air[block:], added_row[block:]
        for n in range(points - block):
            later[n] = old_rest[n] + share * new_rest[n]
        for n in range(points):
            air[n] = later[n]
    return scale
