"""The last stage: it predicts the sound at every ear from the feeds, and trusts nothing that came before.

Each block is convolved with the ear paths before it is played and added to the sound still in the air, so
tones, coherent loudspeakers and reverberation all count. Each ear has a leaky bucket, which that sound fills
and which drains at a steady rate. A running average would give the same bound, but be half full between
syllables, and so leave them half the room.
"""

from typing import NamedTuple

import numpy as np

from ...dsp.fade import ramp
from ...dsp.fft import as_parts, irfft_parts, rfft_parts
from ...dsp.lanes import LANES, aligned, in_strips, lanes, load, store, sum_of
from ...dsp.resampling import trimmed
from ...dsp.samples import as_sound, copy, energy, sounds
from ...hearing.levels import a_weighting
from ...jit import kernel, scratch
from ..margins import LIMITER_BURST_S, LIMITER_HEADROOM, PEAK_PA
from ..timing import Timing

# The level follows a lasting overload. The gain may dive under it for a moment, and is soon back.
FALL_DB_PER_S, RISE_DB_PER_S, REBOUND_DB_PER_S = 60.0, 30.0, 600.0
LEAST_GAIN, DEEPEST_DIVE = 1e-3, 0.1
TAIL_DB = -22.0


class Limiter(NamedTuple):
    margins: np.ndarray  # loudspeaker, ear: amplitudes, over the usual margins
    paths: np.ndarray  # ear, strip, loudspeaker, part, lane
    weighting: np.ndarray  # padded parts
    in_air: (
        np.ndarray
    )  # at each ear A-weighted, and then plain: the pascals still to arrive, and a block of zeros
    fills: np.ndarray  # ear: of its bucket, as a share
    energy: np.ndarray  # ear: A-weighted, all that has been heard
    amplitudes: np.ndarray  # the gain and the level
    points: int  # of a block's sound
    paces: tuple[float, float, float]  # the fall, the rise and the rebound in a block
    drain: float  # of a bucket, in a block
    bucket_samples: float  # at the cap

    @classmethod
    def of(cls, ear_paths: np.ndarray, timing: Timing) -> "Limiter":
        """(loudspeaker, ear, tap) paths in pascals, with their usual safety margins."""
        paths, ears = trimmed(ear_paths, TAIL_DB), ear_paths.shape[1]
        points = 128 * -(-(paths.shape[-1] + timing.block) // 128)
        fall, rise, rebound = (
            10 ** (db_per_s * timing.block_s / 20)
            for db_per_s in (FALL_DB_PER_S, RISE_DB_PER_S, REBOUND_DB_PER_S)
        )
        return cls(
            np.ones(paths.shape[:2], np.float32),
            in_strips(as_parts(np.fft.rfft(paths.swapaxes(0, 1), points)), 1),
            aligned(as_parts(a_weighting(np.fft.rfftfreq(points, 1 / timing.rate_hz)))),
            aligned(np.zeros((2 * ears, points + timing.block))), np.zeros(ears), np.zeros(ears), np.ones(2),
            points, (fall, rise, rebound),
            timing.block_s / LIMITER_BURST_S, LIMITER_HEADROOM * LIMITER_BURST_S * timing.rate_hz,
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
    sound = scratch((len(limiter.in_air), limiter.points), np.float32)
    _predict(limiter, feeds, sound)
    share = _admit(limiter, sound, caps_pa2, min(ceiling / float(peak), 1.0), len(gains))
    for speaker in range(len(feeds)):
        ramp(feeds[speaker], share, share)
    ramp(gains, share, share)
    limiter.amplitudes[0], limiter.amplitudes[1] = recovered * share, level


@kernel
def _predict(limiter: Limiter, feeds: np.ndarray, sound: np.ndarray) -> None:
    """What this block adds to the sound in the air."""
    (speakers, ears), width, count = limiter.margins.shape, limiter.weighting.shape[1], 0
    padded, playing = scratch((speakers, sound.shape[1]), np.float32), scratch((speakers,), np.int64)
    for speaker in range(speakers):
        if sounds(feeds[speaker]):
            copy(feeds[speaker], padded[count])
            playing[count] = speaker
            count += 1
    if not count:
        return
    spectra, at_ears = scratch((count, 2, width), np.float32), scratch((2 * ears, 2, width), np.float32)
    rfft_parts(padded[:count], spectra)
    for ear in range(ears):
        for k in range(0, width, LANES):
            paths, real, imaginary = limiter.paths[ear, k // LANES], lanes(0), lanes(0)
            for row, speaker in enumerate(playing[:count]):
                margin = limiter.margins[speaker, ear]
                a, b = margin * load(paths, (speaker, 0, 0)), margin * load(paths, (speaker, 1, 0))
                c, d = load(spectra, (row, 0, k)), load(spectra, (row, 1, k))
                real, imaginary = real + (a * c - b * d), imaginary + (a * d + b * c)
            a, b = load(limiter.weighting, (0, k)), load(limiter.weighting, (1, k))
            store(at_ears, (ear, 0, k), a * real - b * imaginary)
            store(at_ears, (ear, 1, k), a * imaginary + b * real)
            store(at_ears, (ears + ear, 0, k), real)
            store(at_ears, (ears + ear, 1, k), imaginary)
    irfft_parts(at_ears, sound)


@kernel
def _admit(limiter: Limiter, sound: np.ndarray, caps_pa2: np.ndarray, scale: float, block: int) -> float:
    """Let in the largest share of a block, up to `scale`, that keeps every ear within its limits."""
    in_air, fills, ears, points = limiter.in_air, limiter.fills, len(caps_pa2), limiter.points
    for ear in range(ears):
        news = boths = olds = over = lanes(0)
        for n in range(0, points, LANES):
            added, air = load(sound, (ear, n)), load(in_air, (ear, n))
            news, boths, olds = news + added * added, boths + added * air, olds + air * air
            over += abs(load(sound, (ears + ear, n))) + abs(load(in_air, (ears + ear, n))) > PEAK_PA
        new, both = sum_of(news), sum_of(boths)
        room = max(caps_pa2[ear] * limiter.bucket_samples * (1 - fills[ear]) - sum_of(olds), 0.0)
        if scale * (scale * new + 2 * both) > room:
            scale = (np.sqrt(np.float64(both) ** 2 + new * room) - both) / new
        if sum_of(over):
            for n in range(points):
                plain = sound[ears + ear, n]
                if abs(in_air[ears + ear, n] + scale * plain) > PEAK_PA and plain:
                    scale = min(max((np.sign(plain) * PEAK_PA - in_air[ears + ear, n]) / plain, 0.0), scale)
    for row in range(2 * ears):
        for n in range(0, points, LANES):
            store(in_air, (row, n), load(in_air, (row, n)) + scale * load(sound, (row, n)))
        if row < ears:
            heard, bucket = energy(in_air[row, :block]), caps_pa2[row] * limiter.bucket_samples
            fills[row] = min(max(fills[row] + heard / bucket - limiter.drain, 0.0), 1.0)
            limiter.energy[row] += heard
        for n in range(0, points, LANES):
            store(in_air, (row, n), load(in_air, (row, n + block)))
    return scale
