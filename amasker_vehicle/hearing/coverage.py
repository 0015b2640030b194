"""How the loudspeakers cover a seat's ears, wherever its head is.

A headrest loudspeaker is 12 cm from an ear, so leaning away from it loses 5 dB. A door's sounds alike all
round the seat, but is heard in the other seats too. A seat gets the mix of both that costs least.
"""

import copy
from dataclasses import dataclass

import numpy as np

from ..layout.model import Layout
from . import propagation
from .bands import A_WEIGHTED_WIDTHS_HZ, BANDS, band_gains, smearing
from .cover import SHAPE
from .postures import ORDINARY, ORDINARY_LEAN_M, TURNED, UPRIGHT, axes, posed_ears, tracked_postures
from .propagation import Aimed
from .sharing import Loudspeakers, share_out
from .sii import IMPORTANCE

HEADREST_M = 0.3  # a loudspeaker this near an ear moves with the seat
SURVEY_ERROR_M = 0.04
SETTLED = 0.04, 0.04, 0.04, 20.0  # a posture this near to upright
DEAD = 1e-4  # of what the best loudspeaker brings
DIRECT_S = 0.0012  # after the first arrival
LATE_OVER_FAR, LEAST_DIRECT_SHARE = 3.0, 0.1
FAR_SHARES = 0.0, 0.5, 0.84  # of the cover
SPILL_COST = 2.0  # of a masker's power at another seat, which a relay must overcome, over that at its own
LARGEST_BOOST = 10.0  # of a band that a loudspeaker plays weakly, over its middle band
_LOUDNESS = SHAPE * A_WEIGHTED_WIDTHS_HZ / (SHAPE @ A_WEIGHTED_WIDTHS_HZ)  # each band's share of a masker


@dataclass(frozen=True)
class SeatCover:
    """For the seat's two ears."""

    loudspeakers: Loudspeakers  # with each ear in the posture where it gets the least masker
    feeds: np.ndarray  # loudspeaker, band: the densities for a need of 1 there
    gains: np.ndarray  # ear, posture, loudspeaker, band
    voices: np.ndarray  # ear, posture, talker, band: over upright
    upright_levels: np.ndarray  # loudspeaker, ear: what it brings to an upright head, for a need of 1
    loudest: np.ndarray  # loudspeaker, ear: the most that any of the postures gets of it, over upright


class Coverage:
    """The direct part of each calibrated path follows the head by geometry, and its reflections stay."""

    def __init__(self, layout: Layout, paths: np.ndarray, rate_hz: float, speaker_of_ear: np.ndarray) -> None:
        """`paths` are (loudspeaker, ear, tap), to upright heads."""
        self._layout, self._speaker_of_ear = layout, speaker_of_ear
        self._speakers, self._mouths = _centred_loudspeakers(layout), propagation.mouths(layout)
        ears, self._to_ear = propagation.ears(layout), band_gains(paths, rate_hz)
        self._near = propagation.distances_m(self._speakers, ears) <= HEADREST_M
        # The ripples of a response are gone a few centimetres away, unless it is nearly all direct sound.
        smooth = np.where(self._near[..., None], self._to_ear, _smoothed(self._to_ear))
        # A loudspeaker's own ringing is late too, but is not heard across the cabin.
        most = LATE_OVER_FAR * _smoothed(np.median(self._to_ear, 1, keepdims=True))
        self._reflected = np.minimum(_smoothed(band_gains(_late(paths, rate_hz), rate_hz)), most)
        self._reflected = np.minimum(self._reflected, (1 - LEAST_DIRECT_SHARE) * smooth)
        self._upright_levels = smooth @ _LOUDNESS + 1e-30
        self._upright_voices = propagation.modelled_gains(self._mouths, ears)
        self._strengths = (smooth - self._reflected) / propagation.direct_gains(self._speakers, ears)

    def slid(self, seat: int, forward_m: float) -> "Coverage":
        """As this seat's occupant has the cabin: all but their headrest has moved back by so much."""
        coverage, shift_m = copy.copy(self), -forward_m * np.array(self._layout.seats[seat].ahead)
        stays = ~self._near[:, 2 * seat : 2 * seat + 2].any(1, keepdims=True)
        coverage._speakers = Aimed(self._speakers.positions_m + stays * shift_m, self._speakers.directions)
        coverage._mouths = Aimed(self._mouths.positions_m + shift_m, self._mouths.directions)
        return coverage

    def ordinary(self, seat: int, seat_travel_m: float) -> SeatCover:
        """For any ordinary posture, with the seat slid so far towards the loudspeakers that stay behind."""
        return self._cover(seat, ORDINARY, self._loudest_ordinary(seat, seat_travel_m))

    def tracked(self, seat: int, head_m: np.ndarray, yaw_deg: float | None) -> SeatCover:
        """For a head that a camera reports. One that has left its place may land anywhere before the next."""
        postures = tracked_postures(self._layout.seats[seat], head_m, yaw_deg)
        loudest = self._loudest(seat, posed_ears(self._layout.seats[seat], postures))
        settled = np.all(np.abs(postures.mean(0)) < SETTLED)
        floor = 1 if settled else self._loudest_ordinary(seat, 0.0)
        return self._cover(seat, postures, np.maximum(loudest, floor))

    def _loudest_ordinary(self, seat: int, seat_travel_m: float) -> np.ndarray:
        sitter, ears = self._layout.seats[seat], slice(2 * seat, 2 * seat + 2)
        upright = posed_ears(sitter, UPRIGHT)
        # The headrest stops an ear, however the head is turned. So no ear leaves the upright one's box.
        towards_m = (self._speakers.positions_m - upright.positions_m[:, None]) @ axes(sitter).T
        nearest_m = upright.positions_m[:, None] + towards_m.clip(*ORDINARY_LEAN_M) @ axes(sitter)
        nearest = Aimed(nearest_m.reshape(-1, 3), upright.directions.repeat(nearest_m.shape[1], 0))
        distance_m = propagation.distances_m(self._speakers, upright)
        slid = (distance_m / (distance_m - seat_travel_m * ~self._near[:, ears])) ** 2
        louder = (self._loudest(seat, each) for each in (nearest, posed_ears(sitter, TURNED)))
        return np.max([*louder, slid], 0)

    def _cover(self, seat: int, postures: np.ndarray, loudest: np.ndarray) -> SeatCover:
        posed, ears = posed_ears(self._layout.seats[seat], postures), slice(2 * seat, 2 * seat + 2)
        gains, voices = self._gains(seat, posed), propagation.modelled_gains(self._mouths, posed)
        voices = voices.reshape(len(voices), 2, -1, BANDS) / self._upright_voices[:, ears, None]
        mixes = [_least_covered(gains, shares) for shares in self._candidates(seat)]
        loudspeakers, feeds = min(mixes, key=lambda mix: self._cost(seat, mix[1]))
        upright_levels = feeds[:, None] * self._to_ear[:, ears] @ _LOUDNESS + 1e-30
        by_ear = gains.transpose(1, 2, 0, 3), voices.transpose(1, 2, 0, 3)
        return SeatCover(loudspeakers, feeds, *by_ear, upright_levels, loudest)

    def _loudest(self, seat: int, posed: Aimed) -> np.ndarray:
        return (self._gains(seat, posed) @ _LOUDNESS).max(-1) / self._upright_levels[
            :, 2 * seat : 2 * seat + 2
        ]

    def _gains(self, seat: int, posed: Aimed) -> np.ndarray:
        """(loudspeaker, ear, place, band), for the places of the left ear and then of the right."""
        direct, ears = propagation.direct_gains(self._speakers, posed), slice(2 * seat, 2 * seat + 2)
        direct = direct.reshape(len(direct), 2, -1, BANDS) * self._strengths[:, ears, None]
        return direct + self._reflected[:, ears, None] + 1e-30

    def _candidates(self, seat: int) -> list[np.ndarray]:
        """(loudspeaker, ear) shares: the ears' own loudspeakers, with the seat's best far one, if any."""
        ears, name = slice(2 * seat, 2 * seat + 2), self._layout.seat_names[seat]
        own = np.arange(len(self._to_ear))[:, None] == self._speaker_of_ear[ears]
        far = np.array([name in part.seats for part in self._layout.loudspeakers])
        far &= ~self._near[:, ears].any(1)
        far[self._speaker_of_ear] = False
        reach = np.log(self._to_ear[:, ears].mean(1) + 1e-30) @ IMPORTANCE
        far &= reach > reach.max() + np.log(DEAD)
        best = far & (reach == reach.max(where=far, initial=-np.inf))
        return [own + share * best[:, None] for share in (FAR_SHARES if far.any() else (0.0,))]

    def _cost(self, seat: int, feeds: np.ndarray) -> float:
        at_seats = _levels(feeds, self._to_ear).reshape(-1, 2).max(1)
        return float(at_seats[seat] + SPILL_COST * np.median(np.delete(at_seats, seat)))


def _centred_loudspeakers(layout: Layout) -> Aimed:
    """A head is midway between its headrest's pair. A tape measure errs by 1 cm, which is 2 dB there."""
    speakers = propagation.loudspeakers(layout)
    for seat in layout.seats:
        offsets_m = speakers.positions_m - seat.head
        own = np.linalg.norm(offsets_m, axis=1) <= HEADREST_M
        if own.any() and abs(aside_m := (offsets_m[own] @ seat.left).mean()) < SURVEY_ERROR_M:
            speakers.positions_m[own] -= aside_m * np.array(seat.left)
    return speakers


def _smoothed(gains: np.ndarray) -> np.ndarray:
    return gains @ smearing(0.7)


def _late(paths: np.ndarray, rate_hz: float) -> np.ndarray:
    sizes = np.abs(paths)
    first = (sizes >= 0.3 * sizes.max(-1, keepdims=True)).argmax(-1)
    since_s = (np.arange(paths.shape[-1]) - first[..., None]) / rate_hz
    return paths * (2 * since_s / DIRECT_S - 1).clip(0, 1)


def _levels(feeds: np.ndarray, to_ear: np.ndarray) -> np.ndarray:
    return np.einsum("sb,seb->eb", feeds, to_ear) @ _LOUDNESS + 1e-30


def _least_covered(gains: np.ndarray, shares: np.ndarray) -> tuple[Loudspeakers, np.ndarray]:
    """From (loudspeaker, ear, posture, band) gains. Also gives the densities that bring 1 to each ear."""
    to_ear = mean = gains.mean(2)
    for attempt in range(3):
        drives = 1 / (np.maximum(to_ear, np.median(to_ear, -1, keepdims=True) / LARGEST_BOOST) + 1e-30)
        # An ear that loses the far loudspeaker has turned to its headrest, which makes that up more cheaply.
        kept = np.exp(np.log(to_ear / mean) @ IMPORTANCE)
        kept /= kept.max(1, keepdims=True)
        loudspeakers = Loudspeakers(to_ear, np.where(shares < 1, shares * kept, 1), drives)
        feeds = np.zeros((len(gains), BANDS))
        share_out(np.ones((2, BANDS)), loudspeakers, feeds, np.zeros(len(gains), int))
        if attempt < 2:
            worst = (np.log(np.einsum("sb,sepb->epb", feeds, gains) + 1e-40) @ IMPORTANCE).argmin(1)
            to_ear = np.ascontiguousarray(gains[:, [0, 1], worst])
    return loudspeakers, feeds + 1e-30
