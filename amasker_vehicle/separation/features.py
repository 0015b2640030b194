"""The network's input. Each feature is the logarithm of a ratio between one seat and the rest, so none
depends on the level, or on the number and order of seats and microphones."""

from typing import NamedTuple

import numpy as np

from ..dsp import hermitian
from ..dsp.fft import as_parts, split
from ..dsp.lanes import LANES, aligned, load, log, store
from ..dsp.samples import copy, square
from ..jit import kernel, scratch
from .arrival import SCORES, Arrivals, correlate, score
from .frames import BAND_EDGES, BANDS, BINS, RUMBLE_BINS, SILENCE, band_sums
from .geometry import Geometry
from .noise_floor import NoiseFloor, follow_noise
from .tracker import Tracker, listen, widen

FEATURES = 18 + 2 * SCORES
_FULL_EVIDENCE = (15 * np.diff(BAND_EDGES)).astype(np.float32)
_INPUT_SCALE = np.float32(0.4)

# The powers that are summed into bands, for each seat.
_POWERS = 8
_HEARD, _PAIR, _CANCELLED, _AIMED, _OWNED, _NOISE, _BEAM, _BEAM_REST = range(_POWERS)


class Features(NamedTuple):
    tracker: Tracker
    arrivals: Arrivals
    partners: np.ndarray  # seat: the other microphone of its pair, or else its own
    alignment: np.ndarray  # seat, and parts
    steering: np.ndarray  # seat, and a vector
    noise: NoiseFloor
    smoothed: np.ndarray  # fast power, slow power or owned share; seat, band
    level: np.ndarray  # one power
    # Of the last frame:
    beams: np.ndarray  # seat, and parts
    values: np.ndarray  # seat, feature, band

    @classmethod
    def of(cls, geometry: Geometry) -> "Features":
        seats = geometry.seats
        return cls(
            Tracker.of(geometry),
            Arrivals.of(geometry),
            geometry.partners,
            as_parts(geometry.pair_alignment()),
            as_parts(geometry.steering),
            NoiseFloor.of((seats, BANDS)),
            np.full((3, seats, BANDS), SILENCE),
            np.full(1, SILENCE),
            np.zeros((seats, 2, BINS), np.float32),
            aligned(np.zeros((seats, FEATURES, BANDS))),
        )


@kernel
def as_input(ratios: np.ndarray, most: float, values: np.ndarray) -> None:
    """Scaled logarithms of (feature, band) ratios, which are held between `most` and its reciprocal."""
    for feature in range(len(ratios)):
        for k in range(0, BANDS, LANES):
            ratio = min(max(load(ratios, (feature, k)), 1 / most), most)
            store(values, (feature, k), _INPUT_SCALE * log(ratio))


@kernel
def extract(features: Features, spectrum: np.ndarray, outsiders: np.ndarray) -> None:
    """For a (microphone, bin) frame. Give its masks to the tracker next."""
    seats = len(outsiders)
    parts, shares = scratch((len(spectrum), 2, BINS), np.float32), scratch((seats + 1, BINS), np.float32)
    split(spectrum, parts)
    listen(features.tracker, parts, shares, features.beams)
    bands, powers = scratch((seats, _POWERS, BANDS), np.float32), scratch((_POWERS, BINS), np.float32)
    heard = scratch((seats, BANDS), np.float32)
    for seat in range(seats):
        _powers(features, seat, parts, shares, powers)
        band_sums(powers, bands[seat])
        copy(bands[seat, _HEARD], heard[seat])
    follow_noise(features.noise, heard)
    correlate(features.arrivals, parts, features.tracker.references, features.noise.floor)
    if features.noise.frames[0] % 2:
        score(features.arrivals)
    _ratios(features, bands, outsiders)


@kernel
def _powers(features: Features, seat: int, parts: np.ndarray, shares: np.ndarray, powers: np.ndarray) -> None:
    own, partner = parts[features.tracker.references[seat]], parts[features.partners[seat]]
    aligned, aimed = scratch((2, BINS), np.float32), scratch((2, BINS), np.float32)
    hermitian.add_product(aligned, features.alignment[seat], partner, 1.0)
    hermitian.inner_product(features.steering[seat], parts, aimed)
    beam, owned, noise = features.beams[seat], shares[seat], shares[-1]
    for k in range(BINS):
        heard = square(own[0, k]) + square(own[1, k])
        powers[_HEARD, k], powers[_PAIR, k] = heard, heard + square(partner[0, k]) + square(partner[1, k])
        powers[_OWNED, k], powers[_NOISE, k] = heard * owned[k], heard * noise[k]
    for k in range(BINS):
        powers[_CANCELLED, k] = square(own[0, k] - aligned[0, k]) + square(own[1, k] - aligned[1, k])
        powers[_AIMED, k] = square(aimed[0, k]) + square(aimed[1, k])
    for k in range(BINS):
        powers[_BEAM, k] = square(beam[0, k]) + square(beam[1, k])
        powers[_BEAM_REST, k] = square(own[0, k] - beam[0, k]) + square(own[1, k] - beam[1, k])


@kernel
def _odds(share: np.float32) -> np.float32:
    return (share + np.float32(1e-3)) / (np.float32(1.001) - np.minimum(share, np.float32(1)))


@kernel
def _arrival_odds(fit: np.float32) -> np.float32:
    return (np.float32(0.25) + np.float32(5) * fit) ** 5


@kernel
def _ratios(features: Features, bands: np.ndarray, outsiders: np.ndarray) -> None:
    seats, level, floor = len(bands), features.level, features.noise.floor
    fast, slow, lately_owned = features.smoothed[0], features.smoothed[1], features.smoothed[2]
    by_seat, all_round = scratch((3, seats, BANDS), np.float32), scratch((BANDS,), np.float32)
    owned, onset, evidence, now = by_seat[0], by_seat[1], by_seat[2], 0.0
    evidence_frames, scores = scratch((seats, BINS), np.float32), features.arrivals.scores
    widen(features.tracker.evidence_frames, evidence_frames)
    band_sums(evidence_frames, evidence)
    for seat in range(seats):
        heard, pair = bands[seat, _HEARD], bands[seat, _PAIR]
        for band in range(BANDS):
            onset[seat, band] = pair[band] / fast[seat, band]
            owned[seat, band] = bands[seat, _OWNED, band] / heard[band]
            all_round[band] += pair[band] / np.float32(seats)
        for band in range(BANDS):
            fast[seat, band] += np.float32(0.3) * (pair[band] - fast[seat, band])
            slow[seat, band] += np.float32(0.05) * (pair[band] - slow[seat, band])
            lately_owned[seat, band] += np.float32(0.2) * (
                owned[seat, band] + SILENCE - lately_owned[seat, band]
            )
        for band in range(RUMBLE_BINS, BANDS):
            now += heard[band] / (seats * (BANDS - RUMBLE_BINS))
    level[0] = max(level[0] + 0.01 * (now - level[0]), 0.05 * now)

    rivals, rows = scratch((6, BANDS), np.float32), scratch((FEATURES, BANDS), np.float32)
    rival, rival_aimed, rival_fast, rival_slow = rivals[0], rivals[1], rivals[2], rivals[3]
    outside_owned, outside_beams, eight = rivals[4], rivals[5], np.float32(8)
    for seat in range(seats):
        rivals.fill(0)
        for other in range(seats):
            outside = np.float32(outsiders[seat, other])
            for band in range(0 if other == seat else BANDS):
                rival[band] = max(rival[band], bands[other, _PAIR, band])
                rival_aimed[band] = max(rival_aimed[band], bands[other, _AIMED, band])
                rival_fast[band] = max(rival_fast[band], fast[other, band])
                rival_slow[band] = max(rival_slow[band], slow[other, band])
                outside_owned[band] += outside * owned[other, band]
                outside_beams[band] += outside * bands[other, _BEAM, band]
        own, paired = bands[seat], features.partners[seat] != features.tracker.references[seat]
        for band in range(BANDS):
            power = own[_HEARD, band]
            rows[0, band] = power / floor[seat, band] / eight
            rows[1, band] = np.float32(10) * power / level[0]
            rows[2, band] = onset[seat, band]
            rows[3, band] = own[_PAIR, band] / rival[band]
            rows[4, band] = square(fast[seat, band] / rival_fast[band])
            rows[5, band] = square(slow[seat, band] / rival_slow[band])
            rows[6, band] = eight * own[_CANCELLED, band] / power if paired else np.float32(1)
            rows[7, band] = own[_AIMED, band] / all_round[band]
            rows[8, band] = own[_AIMED, band] / rival_aimed[band]
            rows[9, band] = _odds(owned[seat, band])
            rows[10, band] = _odds(own[_NOISE, band] / power)
            rows[11, band] = _odds(lately_owned[seat, band])
            rows[13, band] = eight * own[_BEAM, band] / power
            rows[14, band] = own[_BEAM_REST, band] / power
            rows[15, band] = evidence[seat, band] / _FULL_EVIDENCE[band]
            rows[16, band] = _odds(outside_owned[band])
            rows[17, band] = eight * outside_beams[band] / power
        for kind in range(SCORES):
            best_rival = np.float32(0)
            for other in range(seats):
                best_rival = max(best_rival, scores[other, kind] * np.float32(other != seat))
            rows[18 + 2 * kind].fill(_arrival_odds(scores[seat, kind]))
            rows[19 + 2 * kind].fill(_arrival_odds(best_rival))
        for band in range(BANDS):
            neighbours = owned[seat, max(band - 1, 0)] + owned[seat, min(band + 1, BANDS - 1)]
            rows[12, band] = _odds(neighbours / np.float32(2))
        as_input(rows, 1e4, features.values[seat])
