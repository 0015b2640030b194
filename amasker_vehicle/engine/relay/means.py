"""What a relay is planned from: each voice, what separation keeps of it, and the cover at each ear."""

import numpy as np

from ...hearing.bands import BANDS
from ...hearing.sii import NORMAL_SPEECH_DENSITY
from ...jit import kernel
from ..maskers.situation import Situation
from ..maskers.waterfill import a_weighted
from ..timing import Timing
from ..voices import Voices

VOICE_S, COVER_S = 8.0, 4.0  # slow, since a relay whose gain wanders is harder to follow
LEAP, LEAP_S = 2.5, 0.25  # a rise by this ratio is followed this fast: a masker has started

# What separation leaves in a seat's speech, as shares of power at its microphone.
NOISE_LEFT, OTHER_VOICE_LEFT = 0.25, 0.012
FIRST_KEPT = 0.5  # of the seat's own speech, until it has been measured


class Means:
    def __init__(self, now: Situation, voices: Voices, timing: Timing) -> None:
        self._now, self._voices, self._step_s = now, voices, timing.step_s
        seats = len(now.speaking)
        self._spoken_s = np.full(seats, 0.2)
        normal = 0.1 * NORMAL_SPEECH_DENSITY * voices.own_gain
        self._separated = np.array([FIRST_KEPT * normal, normal])  # what separation gives, and is given
        self.speech = np.tile(NORMAL_SPEECH_DENSITY, (seats, 1))  # at 1 m
        self.cover = np.full((2 * seats, BANDS), 1e-16)
        self.carried = FIRST_KEPT * voices.own_gain  # from a voice at 1 m to its separated speech

    @property
    def noise(self) -> np.ndarray:
        """(seat, band): the road noise in each seat's separated speech."""
        return NOISE_LEFT * self._voices.levels[1]

    def listen(self, talkers: np.ndarray, cover: np.ndarray, separated: np.ndarray | None) -> None:
        """Take a step's (ear, band) cover and, if it was made, the (seat, band) separated speech."""
        now, step_s = self._now, self._step_s
        _follow_cover(cover if any(talkers.tolist()) else now.road, now.road, step_s, self.cover)
        _follow_speech(talkers, now.step_voices, step_s, self._spoken_s, self.speech)
        if separated is not None:
            _measure_kept(
                talkers, now.step_voices, separated - self.noise, self._voices.own_gain, step_s,
                self._separated, self.carried,
            )  # fmt: skip

    def in_signals(self, relayed: np.ndarray) -> np.ndarray:
        """(talker, seat, band): how much of each voice is in each relayed seat's separated speech."""
        return _in_signals(self._voices.crosstalk, self._voices.own_gain, self.carried, relayed)


@kernel
def _follow_cover(cover: np.ndarray, road: np.ndarray, step_s: float, mean: np.ndarray) -> None:
    for ear in range(len(cover)):
        rate = step_s / (LEAP_S if a_weighted(cover[ear]) > LEAP * a_weighted(mean[ear]) else COVER_S)
        for band in range(BANDS):
            moved = mean[ear, band] + rate * (cover[ear, band] - mean[ear, band])
            mean[ear, band] = max(moved, road[ear, band], 1e-16)


@kernel
def _follow_speech(
    talkers: np.ndarray, voices: np.ndarray, step_s: float, spoken_s: np.ndarray, mean: np.ndarray
) -> None:
    for seat in range(len(talkers)):
        spoken_s[seat] = min(spoken_s[seat] + step_s * talkers[seat], VOICE_S)
        for band in range(BANDS if talkers[seat] else 0):
            moved = mean[seat, band] + step_s / spoken_s[seat] * (voices[seat, band] - mean[seat, band])
            mean[seat, band] = max(moved, 1e-16)


@kernel
def _measure_kept(
    talkers: np.ndarray,
    voices: np.ndarray,
    separated: np.ndarray,
    own_gain: np.ndarray,
    step_s: float,
    means: np.ndarray,
    carried: np.ndarray,
) -> None:
    for seat in range(len(talkers)):
        given_out, taken_in = means[0, seat], means[1, seat]
        for band in range(BANDS if talkers[seat] else 0):
            given_out[band] += step_s / VOICE_S * (separated[seat, band] - given_out[band])
            taken_in[band] += step_s / VOICE_S * (voices[seat, band] * own_gain[seat, band] - taken_in[band])
            kept = given_out[band] / max(taken_in[band], 1e-16)
            carried[seat, band] = own_gain[seat, band] * min(max(kept, 0.1), 1.5)


@kernel
def _in_signals(
    crosstalk: np.ndarray, own_gain: np.ndarray, carried: np.ndarray, relayed: np.ndarray
) -> np.ndarray:
    shares = np.empty(crosstalk.shape)
    for talker in range(len(relayed)):
        for seat in range(len(relayed)):
            for band in range(BANDS):
                left = OTHER_VOICE_LEFT * crosstalk[talker, seat, band] * own_gain[talker, band]
                shares[talker, seat, band] = carried[talker, band] if seat == talker else left * relayed[seat]
    return shares
