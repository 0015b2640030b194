"""The kernel that turns one spectrum into the features.

A machine holds its pitch to a few hertz, so the phase of its harmonics turns by the same angle in every
stride. A voice's rarely does. Changing anything here needs a newly trained model.
"""

import math
from typing import NamedTuple

import numpy as np

from ....dsp import hermitian
from ....dsp.noise_floor import follow_floor
from ....dsp.samples import add
from ....jit import kernel, scratch
from .harmonics import note_table, sum_lines, sum_turns
from .whitening import HISS_PA2, TINY, take_out_the_usual

FIRST_BIN, BINS = 10, 256  # 150 to 4150 Hz
SETTLING_STRIDES = 12
FEATURES = 12
(
    NEW,  # the power that is left after whitening
    USUAL,  # the power from the loudest direction
    OVER_FLOOR,  # the raw power over the quietest of late
    NEARNESS,  # the share of it at the microphone that leads over all bins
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
    turns: np.ndarray  # the last, the mean and the long mean; each ends in a 0
    levels: np.ndarray  # the smoothed power, its floor, and the last whitened power
    leads: np.ndarray  # microphone

    @classmethod
    def of(cls, microphones: int) -> "Memory":
        history, vectors = (
            np.zeros((count, microphones, 2, BINS), np.float32) for count in (KEPT_STRIDES, 3)
        )
        turns, levels = np.zeros((3, BINS + 1), np.complex64), np.zeros((3, BINS), np.float32)
        return cls(history, hermitian.zeros(microphones, BINS), vectors, turns, levels, np.zeros(microphones))


@kernel
def analyse(stride: int, warned: bool, spectrum: np.ndarray, memory: Memory, features: np.ndarray) -> None:
    oldest, microphones = memory.history[stride % KEPT_STRIDES], len(spectrum)
    white, white_before = memory.vectors[1 + stride % 2], memory.vectors[2 - stride % 2]
    turn_before, mean_turn, long_turn = memory.turns[0], memory.turns[1], memory.turns[2]
    _learn(stride, warned, oldest, features, memory.levels[1], memory.covariance)
    oldest.fill(np.sqrt(TINY))
    add(spectrum, 1.0, oldest)
    _judge_levels(stride, spectrum, memory.levels[0], memory.levels[1], memory.leads, features)

    products, rows = scratch((2, 2, BINS), np.float32), scratch((2, BINS), np.float32)
    along, turn, power, lines, power_before = products[0], products[1], rows[0], rows[1], memory.levels[2]
    take_out_the_usual(memory.covariance, memory.vectors[0], spectrum, white, along)
    hermitian.squared_norm(white, power)
    hermitian.inner_product(white_before, white, turn)
    directions = microphones - 1 if microphones > 2 else microphones
    for k in range(BINS):
        new = power[k] / directions
        # Every stride gets one vote, however loud, so a syllable cannot outweigh the tone under it.
        vote = complex(turn[0, k], turn[1, k]) * np.float32(
            1 / (directions * math.sqrt(new * power_before[k]) + 1e-6)
        )
        change = vote * turn_before[k].conjugate()
        mean_turn[k] += np.float32(0.4) * (vote + TINY - mean_turn[k])
        long_turn[k] += np.float32(0.08) * (vote * np.float32(new / (new + 1)) + TINY - long_turn[k])
        turn_before[k], power_before[k] = vote, new
        steady = mean_turn[k].real ** 2 + mean_turn[k].imag ** 2
        lines[k] = steady * new / (new + 1)
        features[NEW, k] = _compressed(new)
        features[USUAL, k] = _compressed(along[0, k] ** 2 + along[1, k] ** 2)
        features[HELD, k], features[BENT, k] = 0.5 + 0.5 * change.real, 0.5 + 0.5 * change.imag
        features[STEADY, k] = steady
        features[LONG_STEADY, k] = np.sqrt(long_turn[k].real ** 2 + long_turn[k].imag ** 2)
        features[LINES_LATELY, k] += 0.06 * (lines[k] + TINY - features[LINES_LATELY, k])
        features[LINES_EARLIER, k] += 0.012 * (min(4 * lines[k] ** 2, 1) + TINY - features[LINES_EARLIER, k])
    sum_lines(lines, _PLACES, features[HARMONIC_LINES])
    sum_turns(mean_turn, _PLACES, _UNDO, features[HARMONIC_TURNS])


@kernel
def _compressed(ratio: float) -> float:
    """Nearly proportional to decibels from -15 to 35, and cheaper than a logarithm."""
    root = np.sqrt(np.sqrt(np.float32(ratio)))
    return root / (root + np.float32(1.8))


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
    power, rates = scratch((BINS,), np.float32), scratch((BINS,), np.float32)
    hermitian.squared_norm(spectrum, power)
    for row in range(len(spectrum)):
        for k in range(BINS):
            rates[k] += covariance[hermitian.entry(row, row), 0, k]
    usual = 1 / min(max(stride - KEPT_STRIDES, 1), _MEMORY_STRIDES)
    for k in range(BINS):
        is_tone = (features[STEADY, k] > 0.45) & (features[OVER_FLOOR, k] > _compressed(3.0))
        is_tone |= warned & (power[k] > 3 * floor_pa2[k])
        growth = 1e12 if stride < SETTLING_STRIDES else _TONE_GROWTH if is_tone else _MOST_GROWTH
        rates[k] = min(usual, growth * (rates[k] + HISS_PA2) / (power[k] + HISS_PA2))
    hermitian.blend_outer(covariance, spectrum, rates)


@kernel
def _judge_levels(
    stride: int,
    raw: np.ndarray,
    smooth_pa2: np.ndarray,
    floor_pa2: np.ndarray,
    leads: np.ndarray,
    features: np.ndarray,
) -> None:
    """A passenger is near one microphone, and a warning is not."""
    total_pa2, rise = scratch((BINS,), np.float32), _FLOOR_RISE if stride >= SETTLING_STRIDES else 1e12
    hermitian.squared_norm(raw, total_pa2)
    for k in range(BINS):
        total_pa2[k] += HISS_PA2
        smooth_pa2[k] += 0.5 * (total_pa2[k] - smooth_pa2[k])
        floor_pa2[k] = follow_floor(
            floor_pa2[k] + HISS_PA2 / rise, 0.8 * floor_pa2[k] + 0.2 * smooth_pa2[k], rise, 0.0
        )
        features[OVER_FLOOR, k] = _compressed(total_pa2[k] / floor_pa2[k])
    leader = 0
    for row in range(len(raw)):
        lead = np.float32(0.5 * leads[row]) + TINY
        for k in range(BINS):
            excess = max(features[OVER_FLOOR, k] - np.float32(0.45), np.float32(0))
            lead += excess * excess * (raw[row, 0, k] ** 2 + raw[row, 1, k] ** 2) / total_pa2[k]
        leads[row] = lead
        leader = row if lead > leads[leader] else leader
    for k in range(BINS):
        features[NEARNESS, k] = (raw[leader, 0, k] ** 2 + raw[leader, 1, k] ** 2) / total_pa2[k]
