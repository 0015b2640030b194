"""Where each seat's mouth would be, if the sound came from that seat: SRP-PHAT over all that it can reach.

Time differences of arrival (TDoA) put a talker who leans forward behind the front seats, whichever microphone
is loudest. They come from the echo-cancelled spectra: on the raw channels a masker would drown the talker.
"""

from typing import NamedTuple

import numpy as np

from ...dsp.fft import irfft_parts, split
from ...dsp.lanes import LANES, aligned, lanes, load, padded, sqrt, store, sum_of
from ...hearing import propagation
from ...hearing.analyser import WINDOW, Analyser
from ...hearing.bands import BANDS, EDGES_HZ
from ...hearing.postures import MOUTH_CELL_M, MOUTH_OFFSETS_M, mouth_cells
from ...jit import kernel, scratch
from ...layout.model import Layout
from ..timing import Timing

GRID = 2  # lags for each of the engine's samples
POINTS, BINS = GRID * WINDOW, WINDOW // 2
LONGEST_LAG = POINTS // 4
LAGS = 2 * LONGEST_LAG + 1
LOWEST_HZ = 300  # below this, road noise is coherent between microphones
PARTNERS = 3  # the nearest seats, with whose microphones a seat's own is compared
MEMORIES_S = 0.06, 0.5
OVER_FLOOR = 4.0  # a bin this far over noise and echo counts half
LEAST_WEIGHT = 2.0  # of bins; less than this says nothing
SCORES = 3  # by a seat's own pairs with each memory, and by all pairs with the longer one


class Positions(NamedTuple):
    pairs: np.ndarray  # pair, microphone
    owns: np.ndarray  # seat, pair: 1 if one of its microphones is the seat's
    lags: np.ndarray  # seat, cell, pair: indexes into a correlation
    reach: np.ndarray  # pair: the lags that half a cell spans
    band_of_bin: np.ndarray
    to_power: np.ndarray  # bin: from a density to a frame's power; infinite where the bin is left out
    decays: np.ndarray  # memory
    last_power: np.ndarray  # microphone, bin
    cross: np.ndarray  # pair, and parts: since the last step
    new_weights: np.ndarray  # pair
    correlations: np.ndarray  # memory, pair, lag: with no delay in the middle
    weights: np.ndarray  # memory, pair
    scores: np.ndarray  # seat, score: near 0 for diffuse sound, and 1 for the direct sound alone
    cells: np.ndarray  # seat: the best one
    offsets_m: np.ndarray  # cell: forward, aside and up

    @classmethod
    def of(cls, layout: Layout, timing: Timing, analyser: Analyser) -> "Positions":
        microphones, own = propagation.microphones(layout), propagation.own_microphones(layout)
        pairs = _pairs(propagation.distances_m(propagation.mouths(layout), microphones), own)
        rays = microphones.positions_m[:, None, None] - mouth_cells(layout)  # microphone, seat, cell
        distance_m, (first, second) = np.linalg.norm(rays, axis=-1).clip(0.03), pairs.T
        lags_per_m = GRID * timing.rate_hz / propagation.SOUND_SPEED_M_PER_S
        lags = (lags_per_m * (distance_m[first] - distance_m[second])).clip(-LONGEST_LAG, LONGEST_LAG)
        # Moving the mouth changes a delay as far as the two microphones lie in different directions.
        directions = rays / distance_m[..., None]
        slopes = np.linalg.norm(directions[first] - directions[second], axis=-1).mean((1, 2))
        hz = np.arange(BINS) * timing.rate_hz / WINDOW
        to_power = np.where(hz < LOWEST_HZ, np.inf, OVER_FLOOR / analyser.bands.weights[-2].sum())
        count, seats = len(pairs), len(own)
        return cls(
            pairs, np.ascontiguousarray(own[:, first] | own[:, second], np.float32),
            np.ascontiguousarray(lags.round().transpose(1, 2, 0) + LONGEST_LAG, np.uint16),
            np.ceil(lags_per_m * MOUTH_CELL_M / 2 * slopes - 0.3).astype(int),
            np.searchsorted(EDGES_HZ[1:-1], hz).astype(np.uint16), to_power.astype(np.float32),
            np.exp(-timing.step_s / np.array(MEMORIES_S, np.float32)),
            np.zeros((own.shape[1], BINS), np.float32), aligned(np.zeros((count, 2, POINTS // 2 + 1))),
            np.zeros(count, np.float32), aligned(np.zeros((2, count, POINTS))),
            np.zeros((2, count), np.float32), np.zeros((seats, SCORES), np.float32), np.zeros(seats, int),
            MOUTH_OFFSETS_M,
        )  # fmt: skip


def _pairs(distance_m: np.ndarray, own: np.ndarray) -> np.ndarray:
    """A seat's nearest microphone, with its others and with the nearest of its neighbours."""
    leads = np.where(own, distance_m, np.inf).argmin(1).tolist()
    pairs = set()
    for seat, lead in enumerate(leads):
        neighbours = sorted(set(leads) - {lead}, key=distance_m[seat].__getitem__)[:PARTNERS]
        others = {*neighbours, *np.flatnonzero(own[seat]).tolist()} - {lead}
        pairs |= {(min(lead, other), max(lead, other)) for other in others}
    return np.array(sorted(pairs), int).reshape(-1, 2)


@kernel
def correlate(positions: Positions, spectra: np.ndarray, noise: np.ndarray, echo: np.ndarray) -> None:
    """The phase transform of a frame. Rising bins count most, since direct sound comes first."""
    parts, floor = scratch((len(spectra), 3, BINS), np.float32), scratch((BINS,), np.float32)
    by_band = scratch((BANDS,), np.float32)
    split(spectra[:, :BINS], parts)
    for microphone in range(len(spectra)):
        part, last = parts[microphone], positions.last_power[microphone]
        for band in range(BANDS):
            by_band[band] = noise[microphone, band] + echo[microphone, band]
        for k in range(BINS):
            floor[k] = by_band[positions.band_of_bin[k]]
        for k in range(0, BINS, LANES):
            real, imaginary = load(part, (0, k)), load(part, (1, k))
            now = real * real + imaginary * imaginary + 1e-20
            weight = max(now - 0.5 * load(last, k), 0) / (now + load(floor, k) * load(positions.to_power, k))
            scale = weight / sqrt(now)
            store(last, k, now)
            store(part, (0, k), scale * real)
            store(part, (1, k), scale * imaginary)
            store(part, (2, k), weight)
    for pair in range(len(positions.pairs)):
        a, b, cross = parts[positions.pairs[pair, 0]], parts[positions.pairs[pair, 1]], positions.cross[pair]
        total = lanes(0)
        for k in range(0, BINS, LANES):
            a_real, a_imaginary, b_real, b_imaginary = (
                load(a, (0, k)),
                load(a, (1, k)),
                load(b, (0, k)),
                load(b, (1, k)),
            )
            store(cross, (0, k), load(cross, (0, k)) + a_real * b_real + a_imaginary * b_imaginary)
            store(cross, (1, k), load(cross, (1, k)) + a_imaginary * b_real - a_real * b_imaginary)
            total += load(a, (2, k)) * load(b, (2, k))
        positions.new_weights[pair] += sum_of(total)


@kernel
def _widen(correlation: np.ndarray, reach: int, peaks: np.ndarray) -> None:
    """The highest value within reach of each lag, from the most negative one on."""
    for lag in range(0, LAGS, LANES):
        middle = POINTS // 2 - LONGEST_LAG + lag
        peak = load(correlation, middle)
        for shift in range(1, reach + 1):
            peak = max(peak, max(load(correlation, middle - shift), load(correlation, middle + shift)))
        store(peaks, lag, peak)


@kernel
def locate(positions: Positions) -> None:
    """Once a step: score each seat by its best cell."""
    (seats, cells, pairs), weights = positions.lags.shape, positions.weights
    if not pairs:
        return
    new, peaks = scratch((pairs, POINTS), np.float32), scratch((2, pairs, padded(LAGS)), np.float32)
    irfft_parts(positions.cross, new)
    for memory, decay in enumerate(positions.decays):
        for pair in range(pairs):
            mean = positions.correlations[memory, pair]
            for lag in range(0, POINTS, LANES):
                fresh = POINTS / 2 * load(new, (pair, (lag + POINTS // 2) % POINTS))
                store(mean, lag, decay * load(mean, lag) + fresh + 1e-20)
            weights[memory, pair] = decay * weights[memory, pair] + positions.new_weights[pair] + 1e-20
            _widen(mean, positions.reach[pair], peaks[memory, pair])
    positions.cross.fill(0)
    positions.new_weights.fill(0)
    for seat in range(seats):
        own, best = positions.owns[seat], positions.scores[seat]
        best.fill(-np.inf)
        for cell in range(cells):
            by_short = by_long = by_all = np.float32(0)
            for pair, lag in enumerate(positions.lags[seat, cell]):
                by_short += own[pair] * peaks[0, pair, lag]
                by_long += own[pair] * peaks[1, pair, lag]
                by_all += peaks[1, pair, lag]
            if by_long > best[1]:
                positions.cells[seat] = cell
            best[0], best[1], best[2] = max(best[0], by_short), max(best[1], by_long), max(best[2], by_all)
        for score in range(SCORES):
            total = 1e-9
            for pair in range(pairs):
                total += max(own[pair], score == SCORES - 1) * (weights[min(score, 1), pair] + LEAST_WEIGHT)
            best[score] /= total
