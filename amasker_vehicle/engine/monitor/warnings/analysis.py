"""The kernel that turns one spectrum into the features.

A machine holds its pitch to a few hertz, so the phase of its harmonics turns by the same angle in every
stride. A voice's rarely does. Changing anything here needs a newly trained model.
"""

from typing import NamedTuple

import numpy as np

from ....dsp import hermitian
from ....dsp.lanes import LANES, Lanes, lanes, load, sqrt, store
from ....dsp.noise_floor import follow_floor
from ....dsp.samples import add, copy, square
from ....jit import kernel, scratch
from .harmonics import find_overtones, note_table, sum_lines, sum_turns
from .place import SOUNDS, judge_place, leader, no_leads
from .whitening import HISS_PA2, TINY, take_out_the_usual

FIRST_BIN, BINS = 10, 256  # 150 to 4150 Hz
SETTLING_STRIDES = 12
FEATURES = 14
(
    NEW,  # the power that is left after whitening
    USUAL,  # the power from the loudest direction
    OVER_FLOOR,  # the raw power over the quietest of late
    NEARNESS,  # the share of it at the microphone that leads over all bins,
    NEARNESS_LATELY,  # and at the one that led in the last 1.6 s
    OVERTONES,  # of what is new
    HELD,  # the cosine and
    BENT,  # the sine of the change in the turn
    STEADY,  # how well the turns of the last 0.1 s agree,
    LONG_STEADY,  # and those of the last 0.4 s
    LINES_LATELY,  # steady power in the last 0.5 s,
    LINES_EARLIER,  # and in the last 3 s
    HARMONIC_LINES,  # these two run over a horn's notes, and not over bins
    HARMONIC_TURNS,
) = range(FEATURES)

KEPT_STRIDES = 4  # a spectrum is learned only when it leaves this history, and is known not to be a tone
_MEMORY_STRIDES = 125
_TONE_GROWTH, _MOST_GROWTH = 0.002, 1.0  # of a bin's usual power in one stride
_FLOOR_RISE = 1.025  # 3 dB a second, so an endless tone ends up as part of the car's noise
_PLACES, _UNDO = note_table(FIRST_BIN, BINS)


class Memory(NamedTuple):
    """Vectors are over the microphones, in the form of `hermitian`. The last axis is the bin."""

    history: np.ndarray  # a vector for each kept stride
    covariance: np.ndarray
    vectors: np.ndarray  # the loudest direction, and the last two whitened spectra
    turns: np.ndarray  # the last, the mean and the long mean, in parts; each ends in a 0
    levels: np.ndarray  # the smoothed power, its floor, and the last whitened power
    leads: np.ndarray

    @classmethod
    def of(cls, microphones: int) -> "Memory":
        history, vectors = (
            np.zeros((count, microphones, 2, BINS), np.float32) for count in (KEPT_STRIDES, 3)
        )
        turns, levels = np.zeros((3, 2, BINS + 1), np.float32), np.zeros((3, BINS), np.float32)
        return cls(history, hermitian.zeros(microphones, BINS), vectors, turns, levels, no_leads(microphones))


@kernel
def analyse(
    stride: int, warned: bool, spectrum: np.ndarray, memory: Memory, features: np.ndarray, place: np.ndarray
) -> None:
    oldest, microphones = memory.history[stride % KEPT_STRIDES], len(spectrum)
    white, white_before = memory.vectors[1 + stride % 2], memory.vectors[2 - stride % 2]
    _learn(stride, warned, oldest, features, memory.levels[1], memory.covariance)
    oldest.fill(np.sqrt(TINY))
    add(spectrum, 1.0, oldest)
    shares = scratch((microphones, BINS), np.float32)
    _judge_levels(stride, spectrum, memory.levels[0], memory.levels[1], shares, features[OVER_FLOOR])

    products, rows = scratch((2, 2, BINS), np.float32), scratch((2, BINS), np.float32)
    along, turn, new, lines = products[0], products[1], rows[0], rows[1]
    take_out_the_usual(memory.covariance, memory.vectors[0], spectrum, white, along)
    hermitian.squared_norm(white, new)
    hermitian.inner_product(white_before, white, turn)
    per_direction = np.float32(1 / (microphones - 1 if microphones > 2 else microphones))
    new_before = memory.levels[2]
    for k in range(BINS):
        # Every stride gets one vote, however loud, so a syllable cannot outweigh the tone under it.
        now = per_direction * new[k]
        scale = per_direction / (np.sqrt(now * new_before[k]) + np.float32(1e-6))
        turn[0, k], turn[1, k], new[k], new_before[k] = scale * turn[0, k], scale * turn[1, k], now, now
    for k in range(0, BINS, LANES):
        real, imaginary = load(along, (0, k)), load(along, (1, k))
        store(features, (NEW, k), _compressed(load(new, k)))
        store(features, (USUAL, k), _compressed(real * real + imaginary * imaginary))
    _judge_turns(turn, new, memory.turns, lines, features)
    sum_lines(lines, _PLACES, features[HARMONIC_LINES])
    sum_turns(memory.turns[1], _PLACES, _UNDO, features[HARMONIC_TURNS])
    find_overtones(features[NEW], FIRST_BIN, features[OVERTONES])
    _judge_nearness(shares, lines, memory.leads, features, place)


@kernel
def _judge_turns(
    vote: np.ndarray, new: np.ndarray, turns: np.ndarray, lines: np.ndarray, features: np.ndarray
) -> None:
    """In short loops, since one that writes to many rows does not vectorise."""
    before, mean, long, half, one = turns[0], turns[1], turns[2], np.float32(0.5), np.float32(1)
    for k in range(BINS):
        features[HELD, k] = half + half * (vote[0, k] * before[0, k] + vote[1, k] * before[1, k])
        features[BENT, k] = half + half * (vote[1, k] * before[0, k] - vote[0, k] * before[1, k])
        lines[k] = new[k] / (new[k] + one)
    for part in range(2):
        copy(vote[part], before[part])
        for k in range(BINS):
            mean[part, k] += np.float32(0.4) * (vote[part, k] + TINY - mean[part, k])
            long[part, k] += np.float32(0.08) * (vote[part, k] * lines[k] + TINY - long[part, k])
    for k in range(BINS):
        steady = square(mean[0, k]) + square(mean[1, k])
        lines[k] *= steady
        features[STEADY, k], features[LONG_STEADY, k] = (
            steady,
            np.sqrt(square(long[0, k]) + square(long[1, k])),
        )
    for k in range(BINS):
        strong = min(np.float32(4) * square(lines[k]), one)
        features[LINES_LATELY, k] += np.float32(0.06) * (lines[k] + TINY - features[LINES_LATELY, k])
        features[LINES_EARLIER, k] += np.float32(0.012) * (strong + TINY - features[LINES_EARLIER, k])


@kernel
def _judge_nearness(
    shares: np.ndarray, lines: np.ndarray, leads: np.ndarray, features: np.ndarray, place: np.ndarray
) -> None:
    weights, zero = scratch((SOUNDS, BINS), np.float32), np.float32(0)
    for k in range(BINS):
        excess = max(features[OVER_FLOOR, k] - np.float32(0.45), zero)
        weights[0, k] = excess * excess
        weights[1, k] = excess * max(features[NEW, k] - np.float32(0.47), zero)
        weights[2, k] = max(lines[k] - np.float32(0.35), zero)
    copy(shares[leader(leads[0, -1])], features[NEARNESS_LATELY])  # before this stride has a say
    judge_place(shares, weights, leads, place)
    copy(shares[leader(leads[0, 0])], features[NEARNESS])


@kernel
def _compressed(ratio: Lanes) -> Lanes:
    """Nearly proportional to decibels from -15 to 35, and cheaper than a logarithm."""
    root = sqrt(sqrt(ratio))
    return root / (root + 1.8)


@kernel
def _learn(
    stride: int,
    warned: bool,
    spectrum: np.ndarray,
    features: np.ndarray,
    floor_pa2: np.ndarray,
    covariance: np.ndarray,
) -> None:
    """Each bin is learned as usual: hardly at all under a tone, and never in one leap."""
    powers, rates = scratch((BINS,), np.float32), scratch((BINS,), np.float32)
    hermitian.squared_norm(spectrum, powers)
    usual = 1 / min(max(stride - KEPT_STRIDES, 1), _MEMORY_STRIDES)
    for k in range(0, BINS, LANES):
        power, known = load(powers, k), lanes(HISS_PA2)
        for row in range(len(spectrum)):
            known += load(covariance, (hermitian.entry(row, row), 0, k))
        tone = (load(features, (STEADY, k)) > 0.45) * (
            load(features, (OVER_FLOOR, k)) > _compressed(lanes(3))
        )
        if warned:
            tone = max(tone, power > 3 * load(floor_pa2, k))
        growth = lanes(1e12) if stride < SETTLING_STRIDES else max((1 - tone) * _MOST_GROWTH, _TONE_GROWTH)
        store(rates, k, min(growth * known / (power + HISS_PA2), usual))
    hermitian.blend_outer(covariance, spectrum, rates)


@kernel
def _judge_levels(
    stride: int,
    raw: np.ndarray,
    smooth_pa2: np.ndarray,
    floor_pa2: np.ndarray,
    shares: np.ndarray,
    over_floor: np.ndarray,
) -> None:
    total_pa2, rise = scratch((BINS,), np.float32), _FLOOR_RISE if stride >= SETTLING_STRIDES else 1e12
    hermitian.squared_norm(raw, total_pa2)
    for k in range(0, BINS, LANES):
        total, smooth, floor = load(total_pa2, k) + HISS_PA2, load(smooth_pa2, k), load(floor_pa2, k)
        smooth += 0.5 * (total - smooth)
        floor = follow_floor(floor + HISS_PA2 / rise, 0.8 * floor + 0.2 * smooth, rise, 0.0)
        store(total_pa2, k, total)
        store(smooth_pa2, k, smooth)
        store(floor_pa2, k, floor)
        store(over_floor, k, _compressed(total / floor))
    for row in range(len(raw)):
        for k in range(BINS):
            shares[row, k] = (square(raw[row, 0, k]) + square(raw[row, 1, k])) / total_pa2[k]
