"""Where each seat's mouth would be, if the sound came from that seat: SRP-PHAT over all that it can reach.

Time differences of arrival (TDoA) put a talker who leans forward behind the front seats, whichever microphone
is loudest. They come from the echo-cancelled spectra: on the raw channels a masker would drown the talker.
"""

from typing import NamedTuple

import numpy as np

from ...dsp.fft import irfft_parts, power
from ...dsp.samples import copy
from ...hearing import propagation
from ...hearing.analyser import WINDOW, Analyser
from ...hearing.bands import EDGES_HZ
from ...hearing.postures import MOUTH_CELL_M, MOUTH_OFFSETS_M, mouth_cells
from ...jit import kernel, scratch
from ...layout.model import Layout
from ..timing import Timing

GRID = 2  # lags for each of the engine's samples
POINTS, BINS = GRID * WINDOW, WINDOW // 2
LONGEST_LAG = POINTS // 4
LOWEST_HZ = 300  # below this, road noise is coherent between microphones
PARTNERS = 3  # the nearest seats, with whose microphones a seat's own is compared
MEMORIES_S = 0.06, 0.5
OVER_FLOOR = 4.0  # a bin this far over noise and echo counts half
LEAST_WEIGHT = 2.0  # of bins; less than this says nothing
SCORES = 3  # by a seat's own pairs with each memory, and by all pairs with the longer one


class Positions(NamedTuple):
    pairs: np.ndarray  # pair, microphone
    owns: np.ndarray  # seat, pair: one of its microphones is the seat's
    lags: np.ndarray  # seat, pair, cell: indexes into a correlation
    reach: np.ndarray  # pair: the lags that half a cell spans
    band_of_bin: np.ndarray
    to_power: np.ndarray  # bin: from a density to a frame's power; infinite where the bin is left out
    decays: np.ndarray  # memory
    last_power: np.ndarray  # microphone, bin
    cross: np.ndarray  # pair, and parts: since the last step
    new_weights: np.ndarray  # pair
    correlations: np.ndarray  # memory, pair, lag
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
            pairs, own[:, first] | own[:, second],
            np.ascontiguousarray(lags.round().transpose(1, 0, 2) + LONGEST_LAG, np.uint16),
            np.ceil(lags_per_m * MOUTH_CELL_M / 2 * slopes - 0.3).astype(int),
            np.searchsorted(EDGES_HZ[1:-1], hz).astype(np.uint16), to_power.astype(np.float32),
            np.exp(-timing.step_s / np.array(MEMORIES_S, np.float32)),
            np.zeros((own.shape[1], BINS), np.float32), np.zeros((count, 2, POINTS // 2 + 1), np.float32),
            np.zeros(count, np.float32), np.zeros((2, count, POINTS), np.float32),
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
    for microphone in range(len(spectra)):
        part, last = parts[microphone], positions.last_power[microphone]
        for k in range(BINS):
            band = positions.band_of_bin[k]
            floor[k] = noise[microphone, band] + echo[microphone, band]
            part[0, k], part[1, k] = spectra[microphone, k].real, spectra[microphone, k].imag
            part[2, k] = power(spectra[microphone, k]) + np.float32(1e-20)
        for k in range(BINS):
            now = part[2, k]
            rise = max(now - np.float32(0.5) * last[k], np.float32(0))
            weight = rise / (now + floor[k] * positions.to_power[k])
            scale, last[k], part[2, k] = weight / np.sqrt(now), now, weight
            part[0, k] *= scale
            part[1, k] *= scale
    for pair in range(len(positions.pairs)):
        a, b, cross = parts[positions.pairs[pair, 0]], parts[positions.pairs[pair, 1]], positions.cross[pair]
        total = np.float32(0)
        for k in range(BINS):
            cross[0, k] += a[0, k] * b[0, k] + a[1, k] * b[1, k]
            total += a[2, k] * b[2, k]
        for k in range(BINS):
            cross[1, k] += a[1, k] * b[0, k] - a[0, k] * b[1, k]
        positions.new_weights[pair] += total


@kernel
def _widen(correlation: np.ndarray, reach: int, peaks: np.ndarray) -> None:
    """The highest value within reach of each lag, from the most negative one on."""
    line = scratch((len(peaks) + 2 * reach,), np.float32)
    copy(correlation[POINTS - LONGEST_LAG - reach :], line)
    copy(correlation, line[LONGEST_LAG + reach :])
    copy(line, peaks)
    for shift in range(1, 2 * reach + 1):
        later = line[shift:]
        for lag in range(len(peaks)):
            peaks[lag] = later[lag] if later[lag] > peaks[lag] else peaks[lag]


@kernel
def locate(positions: Positions) -> None:
    """Once a step: score each seat by its best cell."""
    (seats, pairs, cells), weights = positions.lags.shape, positions.weights
    if not pairs:
        return
    new, peaks = scratch((pairs, POINTS), np.float32), scratch((2, pairs, 2 * LONGEST_LAG + 1), np.float32)
    irfft_parts(positions.cross, new)
    for memory, decay in enumerate(positions.decays):
        for pair in range(pairs):
            mean = positions.correlations[memory, pair]
            for lag in range(POINTS):
                mean[lag] = decay * mean[lag] + np.float32(POINTS / 2) * new[pair, lag] + np.float32(1e-20)
            weights[memory, pair] = decay * weights[memory, pair] + positions.new_weights[pair] + 1e-20
            _widen(mean, positions.reach[pair], peaks[memory, pair])
    positions.cross.fill(0)
    positions.new_weights.fill(0)
    sums, totals = scratch((SCORES, cells), np.float32), scratch((SCORES,), np.float32)
    for seat in range(seats):
        sums.fill(0)
        totals.fill(0)
        for pair in range(pairs):
            lags = positions.lags[seat, pair]
            for score in range(0 if positions.owns[seat, pair] else SCORES - 1, SCORES):
                memory = min(score, 1)
                totals[score] += weights[memory, pair] + LEAST_WEIGHT
                for cell in range(cells):
                    sums[score, cell] += peaks[memory, pair, lags[cell]]
        for score in range(SCORES):
            best = sums[score].argmax()
            positions.scores[seat, score] = sums[score, best] / (totals[score] + 1e-9)
            if score == 1:
                positions.cells[seat] = best
