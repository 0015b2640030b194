"""The media at each ear: the least that is surely there, which masks, and the most, which uses up the cap."""

import numpy as np

from ...calibration.model import Calibration
from ...hearing.bands import A_WEIGHTED_WIDTHS_HZ, BANDS, band_gains, band_means, smearing
from ...jit import kernel
from ...layout.model import Layout
from ..cabin import Cabin
from ..timing import Timing
from .hops import in_hops
from .mixer import Mixer

SURE = 0.9
BORNE_OUT = 0.6  # of the calibrated echo: people absorb the rest, and the canceller has doubts
RISE_S, FALL_S = 0.016, 0.008  # of what is counted: a click hides no word, and a gap must be filled at once
LEVEL_S, LEVEL_FALL_S = 0.1, 0.5
LEAST_ROOM = 0.05  # of a cap, so that a cue can still be played
# A reference is known only at the microphones. An ear gets at least and at most this share of that.
LEAST_AT_EAR, MOST_AT_EAR = 0.6, 1.6


class Presence:
    def __init__(
        self, layout: Layout, calibration: Calibration, cabin: Cabin, mixer: Mixer, timing: Timing
    ) -> None:
        signals, ears, speakers = 2 * len(layout.media), 2 * len(layout.seats), len(layout.loudspeakers)
        self._mixer, self._cabin = mixer, cabin
        routes, rate_hz = mixer.routes.reshape(signals, speakers), layout.audio.rate
        paths = cabin.full_scale_pa * calibration.ear_paths.reshape(speakers, ears, -1)
        self.to_ear = band_gains(np.tensordot(routes, paths, 1), rate_hz)
        paths = cabin.full_scale_pa * np.tensordot(routes, calibration.microphone_paths, 1)
        self._smear = smearing(1.0)
        self._to_microphones = band_gains(paths, rate_hz).mean(1) @ self._smear + 1e-30
        self._to_bands = band_means(2 * timing.block, timing.rate_hz)
        at_seat = mixer.seat_of_speaker == np.arange(len(layout.seats))[:, None]
        shares = np.einsum("is,ts,se->ite", mixer.routes[:, 0] ** 2, at_seat, cabin.speaker_to_ear.mean(-1))
        self._seat_shares = (shares + 1e-30) / (shares + 1e-30).sum(1, keepdims=True)  # input, seat, ear
        self._mixed = mixer.routes.any((1, 2)).repeat(2)[:, None, None]
        self._safety = cabin.safety_factor[cabin.speaker_of_ear, np.arange(ears)][:, None]
        self._gains = np.array([0 * self.to_ear, self.to_ear * self._safety])  # least, most
        self._decays = np.array([in_hops(timing).decay(s) for s in (RISE_S, FALL_S, LEVEL_S, LEVEL_FALL_S)])
        self.signal_densities, self._levels_pa2 = np.zeros((signals, BANDS)), np.zeros((2, ears))
        self._sums, self._blocks = np.zeros((2, ears, BANDS)), 0
        self.density = np.zeros((ears, BANDS))  # surely there now
        self.room_pa2 = cabin.caps_pa2.copy()  # what the caps leave for the service's own sound

    def process(self, densities: np.ndarray) -> None:
        """Once a hop, with each signal's density by band."""
        _at_ears(
            densities, self._gains, self._mixer.gains[1], self._seat_shares, self._decays,
            self._cabin.caps_pa2, self.signal_densities, self._levels_pa2, self.density, self.room_pa2,
        )  # fmt: skip

    def verify(self, learned: np.ndarray, doubt: np.ndarray, trusted: bool) -> None:
        """Count only what the microphones bear out. Takes (signal, microphone, bin) path powers."""
        most = learned @ self._to_bands @ self._smear
        least = (learned - doubt).clip(0) @ self._to_bands @ self._smear
        mixed = (
            self.to_ear
            * np.minimum(least.mean(1) / (BORNE_OUT * self._to_microphones), 1)[:, None]
            / self._safety
        )
        at_seats = np.minimum(self._cabin.seat_means @ least, np.median(least, 1, keepdims=True))
        self._gains[0] = trusted * SURE * np.where(self._mixed, mixed, LEAST_AT_EAR * at_seats.repeat(2, 1))
        at_seats = MOST_AT_EAR * (self._cabin.seat_means @ most).repeat(2, 1)
        self._gains[1] = np.where(self._mixed, self._gains[1], at_seats)

    def left_of(self, need: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """What the masker must still play of an (ear, band) need, of which each ear may have a share."""
        self._blocks += 1
        return _left_of(need, self.density, shares, self.room_pa2, self._safety, self._sums)

    def take_means(self) -> np.ndarray:
        """Since the last call, by ear and band: the media that stood in for a masker, and all of it."""
        means = self._sums / max(self._blocks, 1)
        self._sums[:], self._blocks = 0, 0
        return means


@kernel
def _at_ears(
    densities: np.ndarray,
    gains: np.ndarray,
    seat_gains: np.ndarray,
    seat_shares: np.ndarray,
    decays: np.ndarray,
    caps_pa2: np.ndarray,
    counted: np.ndarray,
    levels_pa2: np.ndarray,
    density: np.ndarray,
    room_pa2: np.ndarray,
) -> None:
    for signal in range(len(counted)):
        for band in range(BANDS):
            excess = counted[signal, band] - densities[signal, band]
            counted[signal, band] += 1e-30 - excess * (1 - (decays[1] if excess > 0 else decays[0]))
    for ear in range(len(density)):
        power_pa2 = 1e-30
        for band in range(BANDS):
            density[ear, band] = 0
        for signal in range(len(counted)):
            share = 0.0
            for seat in range(seat_gains.shape[1]):
                share += seat_shares[signal // 2, seat, ear] * seat_gains[signal // 2, seat] ** 2
            for band in range(BANDS):
                density[ear, band] += share * gains[0, signal, ear, band] * counted[signal, band]
                most = share * gains[1, signal, ear, band] * densities[signal, band]
                power_pa2 += most * A_WEIGHTED_WIDTHS_HZ[band]
        levels_pa2[0, ear] = power_pa2 + decays[2] * (levels_pa2[0, ear] - power_pa2)
        levels_pa2[1, ear] = max(levels_pa2[0, ear], decays[3] * levels_pa2[1, ear])
        room_pa2[ear] = max(caps_pa2[ear] - levels_pa2[1, ear], LEAST_ROOM * caps_pa2[ear])


@kernel
def _left_of(
    need: np.ndarray,
    media: np.ndarray,
    shares: np.ndarray,
    room_pa2: np.ndarray,
    safety: np.ndarray,
    sums: np.ndarray,
) -> np.ndarray:
    left = np.empty(need.shape)
    for ear in range(len(need)):
        power_pa2 = 1e-30
        for band in range(BANDS):
            covered = min(media[ear, band], need[ear, band])
            sums[0, ear, band] += covered
            sums[1, ear, band] += media[ear, band]
            left[ear, band] = shares[ear] * (need[ear, band] - covered)
            power_pa2 += safety[ear, 0] * left[ear, band] * A_WEIGHTED_WIDTHS_HZ[band]
        for band in range(BANDS if power_pa2 > room_pa2[ear] else 0):
            left[ear, band] *= room_pa2[ear] / power_pa2
    return left
