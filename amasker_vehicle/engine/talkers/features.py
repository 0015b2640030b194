"""What the talker network is shown of each seat. It is alike for any number of seats and microphones."""

from typing import NamedTuple

import numpy as np

from ...hearing import propagation
from ...hearing.bands import BANDS
from ...hearing.sii import NORMAL_SPEECH_DENSITY
from ...jit import kernel, scratch
from ...layout.model import Layout
from .noise import SILENCE
from .position import SCORES, Positions

# Rows by band: what a seat hears over the noise, the residual echo over the noise, what it hears over a
# normal voice, and what it hears over the loudest of its rivals.
BY_BAND = 4
FIRST_SCORE = BY_BAND * BANDS
FIRST_FIXED = FIRST_SCORE + 2 * SCORES + 3
FEATURES = FIRST_FIXED + 4
NEPER = 0.4  # so that the features are about 1 in size


class Features(NamedTuple):
    seat_means: np.ndarray  # seat, microphone
    rivals: np.ndarray  # seat, seat: the second has other microphones
    log_sensitivity: np.ndarray  # seat: of its microphones, over the others'
    log_normal: np.ndarray  # seat, band: a normal voice at its microphones
    levels: np.ndarray  # heard, noise and echo, by seat and band
    values: np.ndarray  # seat, feature

    @classmethod
    def of(cls, layout: Layout, sensitivities: np.ndarray) -> "Features":
        """`sensitivities` are the microphones', as gains of power."""
        own = propagation.own_microphones(layout)
        means, rivals = own / own.sum(1, keepdims=True), (own[:, None] != own).any(-1)
        mouths, microphones = propagation.mouths(layout), propagation.microphones(layout)
        log_gains = np.log(means @ propagation.modelled_gains(mouths, microphones))  # talker, seat, band
        log_own = np.einsum("ssb->sb", log_gains)
        crosstalk = (log_gains - log_own[:, None]).mean(-1).max(1, where=rivals, initial=-4)
        values = np.zeros((len(own), FEATURES), np.float32)
        values[:, FIRST_FIXED:] = np.transpose(
            [crosstalk + 1.5, (~rivals).sum(1) > 1, log_own.mean(1) - 2, own.sum(1) > 1]
        )
        log_sensitivity, log_normal = np.log(means @ sensitivities), log_own + np.log(NORMAL_SPEECH_DENSITY)
        return cls(means, rivals, log_sensitivity, log_normal, np.zeros((3, len(own), BANDS)), values)


@kernel
def mean_by_seat(means: np.ndarray, densities: np.ndarray, level: np.ndarray) -> None:
    level.fill(0)
    for seat in range(len(means)):
        for microphone, share in enumerate(means[seat]):
            for band in range(BANDS if share else 0):
                level[seat, band] += share * densities[microphone, band]


@kernel
def describe_levels(features: Features, heard: np.ndarray, noise: np.ndarray, echo: np.ndarray) -> None:
    """Each hop, from (microphone, band) densities."""
    levels, seats = features.levels, len(features.values)
    mean_by_seat(features.seat_means, heard, levels[0])
    mean_by_seat(features.seat_means, noise, levels[1])
    mean_by_seat(features.seat_means, echo, levels[2])
    logs = scratch((seats, BANDS), np.float32)
    for seat in range(seats):
        row = features.values[seat]
        for band in range(BANDS):
            floor = levels[1, seat, band] + SILENCE
            level = levels[0, seat, band] + 0.3 * floor  # the dips of noise say nothing
            logs[seat, band] = np.log(np.float32(level)) - features.log_sensitivity[seat]
            row[band] = NEPER * min(np.log(np.float32(level / floor)), 12)
            row[BANDS + band] = NEPER * min(np.log(np.float32(1 + levels[2, seat, band] / floor)), 12)
            row[2 * BANDS + band] = NEPER * (max(logs[seat, band] - features.log_normal[seat, band], -12) + 2)
    for seat in range(seats):
        row = features.values[seat, 3 * BANDS :]
        for band in range(BANDS):
            lead = 4.0
            for other in range(seats):
                if features.rivals[seat, other]:
                    lead = min(lead, logs[seat, band] - logs[other, band])
            row[band] = 2 * NEPER * max(lead, -4)


@kernel
def describe_positions(features: Features, positions: Positions) -> None:
    """Each step."""
    scores = positions.scores
    for seat in range(len(scores)):
        row = features.values[seat, FIRST_SCORE:]
        for score in range(SCORES):
            best_other = np.float32(0)
            for other in range(len(scores)):
                best_other = max(best_other, scores[other, score] * np.float32(other != seat))
            row[score], row[SCORES + score] = 6 * scores[seat, score], 8 * (scores[seat, score] - best_other)
        offset_m = positions.offsets_m[positions.cells[seat]]
        for axis in range(3):
            row[2 * SCORES + axis] = 20 * scores[seat, 1] * abs(offset_m[axis])
