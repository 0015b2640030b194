"""Whether the first arrivals at the microphones fit a mouth anywhere within each seat's reach.

Levels mislead when somebody leans past their own microphone and speaks at the next row's, but their sound
still reaches their own first. Each seat is scored on its own pairs, so several can score at once.
"""

from typing import NamedTuple

import numpy as np

from ..dsp.fft import irfft_parts
from ..dsp.samples import square
from ..jit import kernel, scratch
from .frames import BAND_EDGES, BAND_OF_BIN, BINS, FRAME, SILENCE
from .geometry import Geometry

LOWEST_BIN, TOP_BIN = 10, 128  # road noise is coherent below, and a cell is too coarse above
NEIGHBOURS = 3
OVER_FLOOR = 8.0  # a bin this far over the noise's dips counts half
KEPT = np.float32(0.82)  # from one frame to the next
LEAST_WEIGHT = np.float32(10)  # of bins; less than this says nothing
SCORES = 2  # by the pair that fits worst, and by the mean of the pairs

_FLOOR_SHARES = np.where(
    np.arange(TOP_BIN) < LOWEST_BIN, np.inf, OVER_FLOOR / np.diff(BAND_EDGES)[BAND_OF_BIN[:TOP_BIN]]
).astype(np.float32)


class Arrivals(NamedTuple):
    pairs: np.ndarray  # pair: two seats, whose reference microphones it compares
    own_pairs: np.ndarray  # seat, neighbour
    lags: np.ndarray  # seat, neighbour, cell: indexes into that pair's correlation
    last_powers: np.ndarray  # seat, bin
    cross: np.ndarray  # pair, and parts
    weights: np.ndarray  # pair
    scores: np.ndarray  # seat, score: near 0 for diffuse sound, and 1 for the direct sound alone

    @classmethod
    def of(cls, geometry: Geometry) -> "Arrivals":
        references, seats = geometry.references, np.arange(geometry.seats)
        microphones, leads = np.unique(references, return_index=True)
        away_m = np.where(microphones == references[:, None], np.inf, geometry.distances_m[:, microphones])
        neighbours = leads[away_m.argsort(1)[:, : min(NEIGHBOURS, len(leads) - 1)]]
        ends = np.sort(np.stack(np.broadcast_arrays(seats[:, None], neighbours), -1))
        pairs, own_pairs = np.unique(ends.reshape(-1, 2), axis=0, return_inverse=True)
        flights = geometry.flights_samples[seats[:, None, None], references[ends]]
        return cls(
            np.ascontiguousarray(pairs),
            own_pairs.reshape(neighbours.shape),
            np.ascontiguousarray((flights[:, :, 0] - flights[:, :, 1]).round() % FRAME, np.uint16),
            np.zeros((len(seats), TOP_BIN), np.float32),
            np.zeros((len(pairs), 2, BINS), np.float32),
            np.zeros(len(pairs), np.float32),
            np.zeros((len(seats), SCORES), np.float32),
        )


@kernel
def correlate(arrivals: Arrivals, parts: np.ndarray, references: np.ndarray, floor: np.ndarray) -> None:
    """The phase transform, in which rising bins count most. `floor` is each seat's noise by band."""
    units = scratch((len(references), 3, TOP_BIN), np.float32)
    for seat in range(len(references)):
        own, unit, last = parts[references[seat]], units[seat], arrivals.last_powers[seat]
        for k in range(TOP_BIN):
            unit[2, k] = floor[seat, BAND_OF_BIN[k]] * _FLOOR_SHARES[k]
        for k in range(TOP_BIN):
            now = square(own[0, k]) + square(own[1, k]) + SILENCE
            weight = max(now - np.float32(0.5) * last[k], np.float32(0)) / (now + unit[2, k])
            scale, last[k], unit[2, k] = weight / np.sqrt(now), now, weight
            unit[0, k], unit[1, k] = scale * own[0, k], scale * own[1, k]
    for pair in range(len(arrivals.pairs)):
        a, b, cross = units[arrivals.pairs[pair, 0]], units[arrivals.pairs[pair, 1]], arrivals.cross[pair]
        total = SILENCE
        for k in range(TOP_BIN):
            cross[0, k] = KEPT * cross[0, k] + a[0, k] * b[0, k] + a[1, k] * b[1, k] + SILENCE
            total += a[2, k] * b[2, k]
        for k in range(TOP_BIN):
            cross[1, k] = KEPT * cross[1, k] + a[1, k] * b[0, k] - a[0, k] * b[1, k] + SILENCE
        arrivals.weights[pair] = KEPT * arrivals.weights[pair] + total


@kernel
def score(arrivals: Arrivals) -> None:
    """Each seat by its best cell. A cell spans a lag to either side."""
    seats, neighbours, cells = arrivals.lags.shape
    if not neighbours:
        return
    correlations, fits = scratch((len(arrivals.pairs), FRAME), np.float32), scratch((2, cells), np.float32)
    irfft_parts(arrivals.cross, correlations)
    for seat in range(seats):
        fits[0].fill(1)
        fits[1].fill(0)
        for neighbour in range(neighbours):
            pair, lags = arrivals.own_pairs[seat, neighbour], arrivals.lags[seat, neighbour]
            line, scale = correlations[pair], np.float32(FRAME / 2) / (arrivals.weights[pair] + LEAST_WEIGHT)
            for cell in range(cells):
                lag = lags[cell]
                fit = scale * max(line[(lag - 1) % FRAME], line[lag], line[(lag + 1) % FRAME])
                fits[0, cell], fits[1, cell] = min(fits[0, cell], fit), fits[1, cell] + fit
        worst = mean = np.float32(0)
        for cell in range(cells):
            worst, mean = max(worst, fits[0, cell]), max(mean, fits[1, cell])
        arrivals.scores[seat, 0], arrivals.scores[seat, 1] = worst, mean / neighbours
