"""The kernel that turns one spectrum into the features.

A machine holds its pitch to a few hertz, so the phase of its harmonics turns by the same angle in every hop.
A voice's rarely does. Changing anything here needs a newly trained model.
"""

import math

import numpy as np

from ...jit import kernel
from .harmonics import sum_lines, sum_turns
from .whitening import HISS_PA2, TINY, follow_loudest, inner_products, learn, whiten

FIRST_BIN, BINS = 10, 256  # 150 to 4150 Hz
SETTLING_HOPS = 12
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

KEPT_HOPS = 4  # a spectrum is learned only when it leaves this history, and is known not to be a tone
_MEMORY_HOPS = 125
_TONE_GROWTH, _MOST_GROWTH = 0.002, 1.0  # of a bin's usual power in one hop
_FLOOR_RISE = 1.025  # 3 dB a second, so an endless tone ends up as part of the car's noise


@kernel
def analyse(
    hop: int,
    warned: bool,
    spectrum: np.ndarray,
    history: np.ndarray,
    matrices: np.ndarray,
    vectors: np.ndarray,
    turns: np.ndarray,
    levels: np.ndarray,
    leads: np.ndarray,
    places: np.ndarray,
    notes: np.ndarray,
    features: np.ndarray,
) -> None:
    covariance, factor, raw = matrices[0], matrices[1], history[hop % KEPT_HOPS]
    loudest, removed, white, white_before = vectors[0], vectors[1], vectors[2 + hop % 2], vectors[3 - hop % 2]
    along, power, turn, turn_before, mean_turn, long_turn = (
        turns[0],
        turns[1],
        turns[2],
        turns[3],
        turns[4],
        turns[5],
    )
    rates, smooth_pa2, floor_pa2, power_before, lines = levels[0], levels[1], levels[2], levels[3], levels[4]
    microphones = raw.shape[0]

    _choose_rates(hop, warned, raw, covariance, features, floor_pa2, power, rates)
    learn(raw, rates, covariance, factor)
    if microphones > 2:
        follow_loudest(covariance, factor, loudest, removed, power)
    for row in range(microphones):
        for k in range(BINS):
            raw[row, k] = spectrum[row, FIRST_BIN + k]
    _judge_levels(hop, raw, smooth_pa2, floor_pa2, levels[5], leads, features)

    whiten(factor, raw, white)
    inner_products(white, removed, along)
    for row in range(microphones):
        for k in range(BINS):
            white[row, k] -= along[k] * removed[row, k]
    inner_products(white, white, power)
    inner_products(white, white_before, turn)
    directions = microphones - 1 if microphones > 2 else microphones
    for k in range(BINS):
        new = power[k].real / directions
        # Every hop gets one vote, however loud, so a syllable cannot outweigh the tone under it.
        vote = turn[k] * np.float32(1 / (directions * math.sqrt(new * power_before[k]) + 1e-6))
        change = vote * turn_before[k].conjugate()
        mean_turn[k] += np.float32(0.4) * (vote + TINY - mean_turn[k])
        long_turn[k] += np.float32(0.08) * (vote * np.float32(new / (new + 1)) + TINY - long_turn[k])
        turn_before[k], power_before[k] = vote, new
        steady = mean_turn[k].real ** 2 + mean_turn[k].imag ** 2
        lines[k] = steady * new / (new + 1)
        features[NEW, k] = _compressed(new)
        features[USUAL, k] = _compressed(along[k].real ** 2 + along[k].imag ** 2)
        features[HELD, k], features[BENT, k] = 0.5 + 0.5 * change.real, 0.5 + 0.5 * change.imag
        features[STEADY, k] = steady
        features[LONG_STEADY, k] = np.sqrt(long_turn[k].real ** 2 + long_turn[k].imag ** 2)
        features[LINES_LATELY, k] += 0.06 * (lines[k] + TINY - features[LINES_LATELY, k])
        features[LINES_EARLIER, k] += 0.012 * (min(4 * lines[k] ** 2, 1) + TINY - features[LINES_EARLIER, k])
    sum_lines(lines, places, features[HARMONIC_LINES])
    sum_turns(mean_turn, places, notes[0], notes[1], features[HARMONIC_TURNS])


@kernel
def _compressed(ratio: float) -> float:
    """Nearly proportional to decibels from -15 to 35, and cheaper than a logarithm."""
    root = np.sqrt(np.sqrt(np.float32(ratio)))
    return root / (root + np.float32(1.8))


@kernel
def _choose_rates(
    hop: int,
    warned: bool,
    raw: np.ndarray,
    covariance: np.ndarray,
    features: np.ndarray,
    floor_pa2: np.ndarray,
    power: np.ndarray,
    rates: np.ndarray,
) -> None:
    """How fast each bin is learned as usual: hardly at all under a tone, and never in one leap."""
    inner_products(raw, raw, power)
    for k in range(BINS):
        rates[k] = HISS_PA2
    for row in range(raw.shape[0]):
        for k in range(BINS):
            rates[k] += covariance[row, row, k].real
    usual = 1 / min(max(hop - KEPT_HOPS, 1), _MEMORY_HOPS)
    for k in range(BINS):
        is_tone = (features[STEADY, k] > 0.45) & (features[OVER_FLOOR, k] > _compressed(3.0))
        is_tone |= warned & (power[k].real > 3 * floor_pa2[k])
        growth = 1e12 if hop < SETTLING_HOPS else _TONE_GROWTH if is_tone else _MOST_GROWTH
        rates[k] = min(usual, growth * rates[k] / (power[k].real + HISS_PA2))


@kernel
def _judge_levels(
    hop: int,
    raw: np.ndarray,
    smooth_pa2: np.ndarray,
    floor_pa2: np.ndarray,
    total_pa2: np.ndarray,
    leads: np.ndarray,
    features: np.ndarray,
) -> None:
    """A passenger is near one microphone, and a warning is not."""
    for k in range(BINS):
        total_pa2[k] = HISS_PA2
    for row in range(raw.shape[0]):
        for k in range(BINS):
            total_pa2[k] += raw[row, k].real ** 2 + raw[row, k].imag ** 2
    rise = _FLOOR_RISE if hop >= SETTLING_HOPS else 1e12
    for k in range(BINS):
        smooth_pa2[k] += 0.5 * (total_pa2[k] - smooth_pa2[k])
        floor_pa2[k] = min(rise * floor_pa2[k] + HISS_PA2, 0.8 * floor_pa2[k] + 0.2 * smooth_pa2[k])
        features[OVER_FLOOR, k] = _compressed(total_pa2[k] / floor_pa2[k])
    leader = 0
    for row in range(raw.shape[0]):
        lead = np.float32(0.5) * leads[row] + TINY
        for k in range(BINS):
            excess = max(features[OVER_FLOOR, k] - np.float32(0.45), np.float32(0))
            lead += excess * excess * (raw[row, k].real ** 2 + raw[row, k].imag ** 2) / total_pa2[k]
        leads[row] = lead
        leader = row if lead > leads[leader] else leader
    for k in range(BINS):
        features[NEARNESS, k] = (raw[leader, k].real ** 2 + raw[leader, k].imag ** 2) / total_pa2[k]
