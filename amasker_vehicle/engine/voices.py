"""How loud each seat's voice is, at its source and at every ear.

A voice is followed at its own microphones, where it is clearest. Their level depends on how the talker sits,
so it is anchored to all of the cabin's microphones, the listener's counting most.
"""

import numpy as np

from ..hearing.bands import BANDS, smearing
from ..jit import kernel
from .cabin import Cabin
from .timing import Timing

MEMORY_S = 1.5
FLOOR_HELD_S = 2.5  # after a pause, faint sounds still belong to whoever spoke last
TWIN_CROSSTALK = 0.63
CLEAR_OF_OTHERS = 4.0
DEAF_SHARE = 0.01  # of the modelled voice; a microphone that hears less is dead, and must not teach
LISTENER_WEIGHT = 2.0
LARGEST_CORRECTION = 10.0
CORRECTION_STEPS = 4


class Voices:
    def __init__(self, cabin: Cabin, timing: Timing) -> None:
        self._cabin = cabin
        own = cabin.own_microphones
        seats = len(own)
        self.seat_means = cabin.seat_means
        gains = self.seat_means @ cabin.mouth_to_microphone  # talker, seat, band
        self.own_gain = gains[np.arange(seats), np.arange(seats)]
        self._modelled_crosstalk = np.log(gains / self.own_gain[:, None])
        shared = (own[:, None] == own).all(-1) | (self._modelled_crosstalk.mean(-1) > np.log(TWIN_CROSSTALK))
        self.twins = shared & ~np.eye(seats, dtype=bool)
        self._apart = ~shared[..., None]
        weights = own.any(0) / own.sum(1).dot(own).clip(1) * (1 + (LISTENER_WEIGHT - 1) * own)
        self._anchors = weights / weights.sum(1, keepdims=True)  # listener, microphone
        self._whole_cabin, self._steps = self._anchors.mean(0), [0] * seats
        self._smear, self._wide_smear = smearing(1.0), smearing(2.0)
        self._decay = np.exp(-timing.step_s / MEMORY_S)
        self._at_microphones = np.zeros(cabin.mouth_to_microphone.shape)
        self._to_microphone = cabin.mouth_to_microphone.copy()
        self._expected = np.zeros(cabin.mouth_to_microphone.shape)

        self.levels = np.zeros((3, seats, BANDS))  # heard, noise and echo at each seat's microphones
        self.density = np.zeros((seats, BANDS))  # Pa²/Hz at 1 m; below zero where the noise dips
        self.clear_density = np.zeros((seats, BANDS))  # the part that surely is not noise
        self.crosstalk = np.exp(self._modelled_crosstalk @ self._wide_smear) * self._apart
        self.at_source = np.ones((seats, BANDS))  # what all microphones make of `density`
        self.to_ear = cabin.mouth_to_ear.copy()  # talker, ear, band

    def listen(self, heard: np.ndarray, noise: np.ndarray, echo: np.ndarray) -> None:
        _seat_levels(self.seat_means, heard, noise, echo, self.levels)

    def attribute(self, speaking: np.ndarray, silent_s: np.ndarray, shares: np.ndarray) -> None:
        """`shares` is the separator's (seat, band) estimate of how much is the seat's own speech."""
        _attribute(
            self.levels,
            shares,
            speaking,
            silent_s,
            self.crosstalk,
            self.own_gain,
            self.density,
            self.clear_density,
        )

    def learn(self, speaking: np.ndarray, heard: np.ndarray, floor: np.ndarray, voices: np.ndarray) -> None:
        """From a step with speech, in the bands where each talker stood clear of the other `voices`."""
        for talker in speaking.nonzero()[0].tolist():
            ratios = _learn(
                heard, floor, voices, self._apart[talker], self._to_microphone, self.seat_means[talker],
                self.own_gain[talker], self._cabin.mouth_to_microphone[talker], self._decay,
                self._at_microphones[talker], self._expected[talker],
            )  # fmt: skip
            self._steps[talker] += 1
            if self._steps[talker] % CORRECTION_STEPS == 0:
                self._correct(talker, np.log(ratios))

    def _correct(self, talker: int, correction: np.ndarray) -> None:
        at_listeners = np.exp(self._anchors @ correction @ self._smear)
        self._to_microphone[talker] = self._cabin.mouth_to_microphone[talker] * np.exp(correction)
        self.at_source[talker] = np.exp(self._whole_cabin @ correction @ self._smear)
        self.to_ear[talker] = self._cabin.mouth_to_ear[talker] * at_listeners.repeat(2, 0)
        crosstalk = (self._modelled_crosstalk[talker] + self.seat_means @ correction) @ self._wide_smear
        self.crosstalk[talker] = np.minimum(np.exp(crosstalk), TWIN_CROSSTALK) * self._apart[talker]


@kernel
def _seat_levels(
    means: np.ndarray, heard: np.ndarray, noise: np.ndarray, echo: np.ndarray, levels: np.ndarray
) -> None:
    levels[:] = 0
    for seat in range(len(means)):
        for microphone, share in enumerate(means[seat]):
            if share:
                for band in range(BANDS):
                    levels[0, seat, band] += share * heard[microphone, band]
                    levels[1, seat, band] += share * noise[microphone, band]
                    levels[2, seat, band] += share * echo[microphone, band]


@kernel
def _attribute(
    levels: np.ndarray,
    shares: np.ndarray,
    speaking: np.ndarray,
    silent_s: np.ndarray,
    crosstalk: np.ndarray,
    own_gain: np.ndarray,
    density: np.ndarray,
    clear_density: np.ndarray,
) -> None:
    heard, noise, echo = levels[0], levels[1], levels[2]
    density[:] = 0
    clear_density[:] = 0
    for seat in range(len(speaking)):
        if not (speaking[seat] or silent_s[seat] == silent_s.min() < FLOOR_HELD_S):
            continue
        for band in range(BANDS):
            own = heard[seat, band] - noise[seat, band]
            spill = 0.0
            for other in range(len(speaking)):
                if speaking[other]:
                    theirs = heard[other, band] - noise[other, band] - crosstalk[seat, other, band] * own
                    spill += crosstalk[other, seat, band] * max(theirs, 0.0)
            if spill and own > 0:  # the separator decides, unless it rests or has plainly lost the voice
                least = (own - spill) * (0.5 if shares[seat, band] else 1.0)
                own = min(max(shares[seat, band] * heard[seat, band], least), own)
            density[seat, band] = own / own_gain[seat, band]
            clear = own - 0.5 * noise[seat, band] - 2 * echo[seat, band]
            clear_density[seat, band] = max(clear, 0.0) / own_gain[seat, band]


@kernel
def _learn(
    heard: np.ndarray,
    floor: np.ndarray,
    voices: np.ndarray,
    apart: np.ndarray,
    to_microphone: np.ndarray,
    own: np.ndarray,
    own_gain: np.ndarray,
    gain: np.ndarray,
    decay: float,
    at_microphones: np.ndarray,
    at_source: np.ndarray,
) -> np.ndarray:
    """Returns how much more than modelled each microphone hears, next to the talker's own."""
    ratios, others = np.empty(heard.shape), np.zeros(heard.shape)
    for other in range(len(voices)):
        for microphone in range(len(own) * apart[other, 0]):
            for band in range(BANDS):
                others[microphone, band] += (
                    max(voices[other, band], 0.0) * to_microphone[other, microphone, band]
                )
    for band in range(BANDS):
        source = 0.0
        for microphone in range(len(own)):
            rest = floor[microphone, band] + others[microphone, band]
            source += own[microphone] * (heard[microphone, band] - rest) / own_gain[band]
        source = max(source, 0.0)
        for microphone in range(len(own)):
            # Trust a moment as far as the voice should stand over this microphone's floor.
            doubt = floor[microphone, band] / gain[microphone, band]
            rivals = others[microphone, band] / gain[microphone, band]
            weight = source / (source + doubt) * (source > CLEAR_OF_OTHERS * rivals)
            weight *= heard[microphone, band] > DEAF_SHARE * source * gain[microphone, band]
            seen = (heard[microphone, band] - floor[microphone, band]) / gain[microphone, band] - rivals
            at_microphones[microphone, band] = decay * at_microphones[microphone, band] + weight * seen
            at_source[microphone, band] = decay * at_source[microphone, band] + weight * source
            ratio = (at_microphones[microphone, band] + 2 * doubt) / (at_source[microphone, band] + 2 * doubt)
            ratios[microphone, band] = min(max(ratio, 1 / LARGEST_CORRECTION), LARGEST_CORRECTION)
    return ratios
