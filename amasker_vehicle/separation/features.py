"""The network's input. Each feature is the logarithm of a ratio between one seat and the rest, so none
depends on the level, or on the number and order of seats and microphones."""

import numpy as np

from ..jit import kernel
from . import hermitian
from .frames import BAND_EDGES, BANDS, BINS, RUMBLE_BINS, SILENCE, band_sums
from .geometry import Geometry
from .noise_floor import NoiseFloor
from .tracker import Tracker

FEATURES = 18

# The powers that are summed into bands, for each seat.
_POWERS = 8
_HEARD, _PAIR, _CANCELLED, _AIMED, _OWNED, _NOISE, _BEAM, _BEAM_REST = range(_POWERS)


class Features:
    def __init__(self, geometry: Geometry) -> None:
        self.tracker = Tracker(geometry)
        self._geometry = geometry
        self._alignment = hermitian.split(geometry.pair_alignment())
        self._steering = hermitian.split(geometry.steering)
        self._noise = NoiseFloor((geometry.seats, BANDS))
        self._smoothed = np.full((3, geometry.seats, BANDS), SILENCE)
        self._level = np.full(1, SILENCE)
        self._paired = geometry.references != geometry.partners

    def extract(self, spectrum: np.ndarray, outsiders: np.ndarray) -> np.ndarray:
        """(seat, band, feature) for a (microphone, bin) frame. Give its masks to `tracker.learn` next."""
        parts = hermitian.split(spectrum)
        shares, beams = self.tracker.listen(parts)
        references, partners = self._geometry.references, self._geometry.partners
        powers = _powers(parts, references, partners, self._alignment, self._steering, shares, beams)
        bands = band_sums(powers.reshape(-1, BINS)).reshape(_POWERS, -1, BANDS)
        self.beams, self.powers, self.band_powers = beams, powers[_HEARD], bands[_HEARD]
        self._noise.update(bands[_HEARD])
        evidence = band_sums(self.tracker.evidence_frames)
        ratios = _ratios(
            bands, self._noise.floor, self._smoothed, self._level, evidence, self._paired, outsiders
        )
        return np.log(ratios) * np.float32(0.4)


@kernel
def _powers(
    parts: np.ndarray,
    references: np.ndarray,
    partners: np.ndarray,
    alignment: np.ndarray,
    steering: np.ndarray,
    shares: np.ndarray,
    beams: np.ndarray,
) -> np.ndarray:
    powers = np.empty((_POWERS, len(references), BINS), np.float32)
    for seat in range(len(references)):
        own, partner = parts[references[seat]], parts[partners[seat]]
        cancelled = own.copy()
        hermitian.add_product(cancelled, alignment[seat], partner, -1.0, False)
        aimed = np.zeros_like(own)
        for microphone in range(len(parts)):
            hermitian.add_product(aimed, steering[seat, microphone], parts[microphone], 1.0, True)
        beam = beams[seat]
        for f in range(BINS):
            heard = own[0, f] ** 2 + own[1, f] ** 2
            powers[_HEARD, seat, f] = heard
            powers[_PAIR, seat, f] = heard + partner[0, f] ** 2 + partner[1, f] ** 2
            powers[_CANCELLED, seat, f] = cancelled[0, f] ** 2 + cancelled[1, f] ** 2
            powers[_AIMED, seat, f] = aimed[0, f] ** 2 + aimed[1, f] ** 2
            powers[_OWNED, seat, f] = heard * shares[seat, f]
            powers[_NOISE, seat, f] = heard * shares[-1, f]
            powers[_BEAM, seat, f] = beam[0, f] ** 2 + beam[1, f] ** 2
            powers[_BEAM_REST, seat, f] = (own[0, f] - beam[0, f]) ** 2 + (own[1, f] - beam[1, f]) ** 2
    return powers


@kernel
def _loudest_other(powers: np.ndarray, seat: int) -> np.ndarray:
    loudest = np.zeros(BANDS, np.float32)
    for other in range(len(powers)):
        if other != seat:
            for band in range(BANDS):
                loudest[band] = max(loudest[band], powers[other, band])
    return loudest


@kernel
def _odds(share: float) -> float:
    return (share + 1e-3) / (1.001 - min(share, 1.0))


@kernel
def _ratios(
    bands: np.ndarray,
    floor: np.ndarray,
    smoothed: np.ndarray,
    level: np.ndarray,
    evidence: np.ndarray,
    paired: np.ndarray,
    outsiders: np.ndarray,
) -> np.ndarray:
    heard, pair, aimed, beam = bands[_HEARD], bands[_PAIR], bands[_AIMED], bands[_BEAM]
    fast, slow, lately_owned = smoothed[0], smoothed[1], smoothed[2]
    ratios = np.empty((len(heard), BANDS, FEATURES), np.float32)
    owned, all_round, now = heard.copy(), np.zeros(BANDS, np.float32), 0.0
    for seat in range(len(heard)):
        for band in range(BANDS):
            ratios[seat, band, 2] = pair[seat, band] / fast[seat, band]
            owned[seat, band] = bands[_OWNED, seat, band] / heard[seat, band]
            fast[seat, band] += 0.3 * (pair[seat, band] - fast[seat, band])
            slow[seat, band] += 0.05 * (pair[seat, band] - slow[seat, band])
            lately_owned[seat, band] += 0.2 * (owned[seat, band] + SILENCE - lately_owned[seat, band])
            all_round[band] += pair[seat, band] / len(heard)
            if band >= RUMBLE_BINS:
                now += heard[seat, band] / (len(heard) * (BANDS - RUMBLE_BINS))
    level[0] = max(level[0] + 0.01 * (now - level[0]), 0.05 * now)

    for seat in range(len(heard)):
        rival, rival_aimed = _loudest_other(pair, seat), _loudest_other(aimed, seat)
        rival_fast, rival_slow = _loudest_other(fast, seat), _loudest_other(slow, seat)
        for band in range(BANDS):
            power = heard[seat, band]
            outside_owned = outside_beams = 0.0
            for other in range(len(heard)):
                outside_owned += outsiders[seat, other] * owned[other, band]
                outside_beams += outsiders[seat, other] * beam[other, band]
            below, above = max(band - 1, 0), min(band + 1, BANDS - 1)
            row = ratios[seat, band]
            row[0] = power / floor[seat, band] / 8
            row[1] = 10 * power / level[0]
            row[3] = pair[seat, band] / rival[band]
            row[4] = (fast[seat, band] / rival_fast[band]) ** 2
            row[5] = (slow[seat, band] / rival_slow[band]) ** 2
            row[6] = 8 * bands[_CANCELLED, seat, band] / power if paired[seat] else 1.0
            row[7] = aimed[seat, band] / all_round[band]
            row[8] = aimed[seat, band] / rival_aimed[band]
            row[9] = _odds(owned[seat, band])
            row[10] = _odds(bands[_NOISE, seat, band] / power)
            row[11] = _odds(lately_owned[seat, band])
            row[12] = _odds((owned[seat, below] + owned[seat, above]) / 2)
            row[13] = 8 * beam[seat, band] / power
            row[14] = bands[_BEAM_REST, seat, band] / power
            row[15] = evidence[seat, band] / (15 * (BAND_EDGES[band + 1] - BAND_EDGES[band]))
            row[16] = _odds(outside_owned)
            row[17] = 8 * outside_beams / power
            for feature in range(FEATURES):
                row[feature] = min(max(row[feature], np.float32(1e-4)), np.float32(1e4))
    return ratios
