"""The last stage: it predicts the sound at every ear from the feeds, and trusts nothing that came before.

Each block is convolved with the ear paths before it is played and added to the sound still in the air, so
tones, coherent loudspeakers and reverberation all count.
"""

from typing import NamedTuple

import numpy as np

from ...dsp.fade import ramp
from ...dsp.fft import as_parts, irfft_parts, rfft_parts
from ...dsp.hermitian import add_product
from ...dsp.resampling import trimmed
from ...dsp.samples import as_sound, copy, sounds
from ...hearing.levels import a_weighting
from ...jit import kernel, scratch
from ..margins import LIMITER_AVERAGE_S, LIMITER_HEADROOM, PEAK_PA
from ..timing import Timing

# The level follows a lasting overload. The gain may dive under it for a moment, and is soon back.
FALL_DB_PER_S, RISE_DB_PER_S, REBOUND_DB_PER_S = 60.0, 30.0, 600.0
LEAST_GAIN, DEEPEST_DIVE = 1e-3, 0.1
TAIL_DB = -22.0


class Limiter(NamedTuple):
    paths: np.ndarray  # loudspeaker, ear, and parts
    weighting: np.ndarray  # parts
    in_air: np.ndarray  # at each ear A-weighted, and then plain: the pascals still to arrive
    energy: np.ndarray  # ear: A-weighted, already heard, decaying
    amplitudes: np.ndarray  # the gain and the level
    paces: tuple[float, float, float]  # the fall, the rise and the rebound in a block
    decay: float
    budget_samples: float

    @classmethod
    def of(cls, ear_paths: np.ndarray, timing: Timing) -> "Limiter":
        """(loudspeaker, ear, tap) paths in pascals, with their safety margins."""
        paths, ears = trimmed(ear_paths, TAIL_DB), ear_paths.shape[1]
        points = 128 * -(-(paths.shape[-1] + timing.block) // 128)
        fall, rise, rebound = (
            10 ** (db_per_s * timing.block_s / 20)
            for db_per_s in (FALL_DB_PER_S, RISE_DB_PER_S, REBOUND_DB_PER_S)
        )
        return cls(
            as_parts(np.fft.rfft(paths, points)),
            as_parts(a_weighting(np.fft.rfftfreq(points, 1 / timing.rate_hz))),
            np.zeros((2 * ears, points), np.float32), np.zeros(ears), np.ones(2), (fall, rise, rebound),
            timing.decay(LIMITER_AVERAGE_S), LIMITER_HEADROOM * LIMITER_AVERAGE_S * timing.rate_hz,
        )  # fmt: skip


@kernel
def limit(
    limiter: Limiter, feeds: np.ndarray, caps_pa2: np.ndarray, ceiling: float, gains: np.ndarray
) -> None:
    """Turn (loudspeaker, sample) feeds down in place, as far as needed, and give each sample's gain."""
    (fall, rise, rebound), gain, level = limiter.paces, limiter.amplitudes[0], limiter.amplitudes[1]
    level = min(max(gain * rise, level / fall, LEAST_GAIN), 1.0)
    recovered, peak = min(max(gain, DEEPEST_DIVE * level) * rebound, level), np.float32(1e-30)
    gains.fill(1)
    ramp(gains, gain, recovered)
    for speaker in range(len(feeds)):
        size = np.float32(0)
        for n in range(len(gains)):
            feeds[speaker, n] = as_sound(feeds[speaker, n]) * gains[n]
            size += abs(feeds[speaker, n])
        for n in range(len(gains) if size > ceiling else 0):
            peak = max(peak, abs(feeds[speaker, n]))
    sound = scratch(limiter.in_air.shape, np.float32)
    _predict(limiter, feeds, sound)
    share = _admit(limiter, sound, caps_pa2, min(ceiling / float(peak), 1.0), len(gains))
    for speaker in range(len(feeds)):
        ramp(feeds[speaker], share, share)
    ramp(gains, share, share)
    limiter.amplitudes[0], limiter.amplitudes[1] = recovered * share, level


@kernel
def _predict(limiter: Limiter, feeds: np.ndarray, sound: np.ndarray) -> None:
    """What this block adds to the sound in the air."""
    (speakers, ears, _, bins), count = limiter.paths.shape, 0
    padded, playing = scratch((speakers, sound.shape[1]), np.float32), scratch((speakers,), np.int64)
    for speaker in range(speakers):
        if sounds(feeds[speaker]):
            copy(feeds[speaker], padded[count])
            playing[count] = speaker
            count += 1
    if not count:
        return
    spectra, at_ears = scratch((count, 2, bins), np.float32), scratch((2 * ears, 2, bins), np.float32)
    rfft_parts(padded[:count], spectra)
    for ear in range(ears):
        for row in range(count):
            add_product(at_ears[ears + ear], limiter.paths[playing[row], ear], spectra[row], 1.0)
        add_product(at_ears[ear], limiter.weighting, at_ears[ears + ear], 1.0)
    irfft_parts(at_ears, sound)


@kernel
def _admit(limiter: Limiter, sound: np.ndarray, caps_pa2: np.ndarray, scale: float, block: int) -> float:
    """Let in the largest share of a block, up to `scale`, that keeps every ear within its limits."""
    in_air, energy, ears, points = limiter.in_air, limiter.energy, len(caps_pa2), sound.shape[1]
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
        room = max(caps_pa2[ear] * limiter.budget_samples - energy[ear] - old, 0.0)
        if scale * (scale * new + 2 * both) > room:
            scale = (np.sqrt(np.float64(both) ** 2 + new * room) - both) / new
        if over:
            for n in range(points):
                added = sound[ears + ear, n]
                if abs(in_air[ears + ear, n] + scale * added) > PEAK_PA and added:
                    scale = min(max((np.sign(added) * PEAK_PA - in_air[ears + ear, n]) / added, 0.0), scale)
    share = np.float32(scale)
    later = scratch((points,), np.float32)
    for row in range(2 * ears):
        air, added_row = in_air[row], sound[row]
        if row < ears:
            heard = np.float32(0)
            for n in range(block):
                heard += (air[n] + share * added_row[n]) ** 2
            energy[row] = limiter.decay * energy[row] + heard + 1e-30
        old_rest, new_rest = air[block:], added_row[block:]
        for n in range(points - block):
            later[n] = old_rest[n] + share * new_rest[n]
        copy(later, air)
    return scale
