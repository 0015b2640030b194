"""How loud each seat's voice is, at its source and at every ear.

A voice is followed at its own microphones, where it is clearest. Their level depends on how the talker sits,
so it is anchored to all of the cabin's microphones, the listener's counting most.
"""

import numpy as np

from ...dsp.samples import add, smallest
from ...hearing.bands import BANDS, smearing
from ...jit import bind, kernel, scratch
from ..cabin_model import TWIN_CROSSTALK, CabinModel
from ..state import State

MEMORY_S = 1.5
FLOOR_HELD_S = 2.5  # after a pause, faint sounds still belong to whoever spoke last
CLEAR_OF_OTHERS = 4.0
LISTENER_WEIGHT = 2.0
LARGEST_CORRECTION = 10.0
CORRECTION_STEPS = 4


class VoicePaths:
    """Corrects the modelled paths from each mouth by what the microphones hear."""

    def __init__(self, model: CabinModel, state: State, heard: np.ndarray, echo: np.ndarray) -> None:
        """`heard` and `echo` are kept up with each step's (microphone, band) means."""
        self._model, self._out, own = model, (out := state.talkers), model.own_microphones
        self._apart = ~(model.twins | np.eye(model.seats, dtype=bool))[..., None]
        weights = own.any(0) / own.sum(1).dot(own).clip(1) * (1 + (LISTENER_WEIGHT - 1) * own)
        self._anchors = weights / weights.sum(1, keepdims=True)  # listener, microphone
        self._whole_cabin, self._steps = self._anchors.mean(0), [0] * model.seats
        self._smear, self._wide_smear = smearing(1.0), smearing(2.0)
        self._to_microphone, self._ratios = model.mouth_to_microphone.copy(), np.ones(heard.shape)
        self.at_source = np.ones((model.seats, BANDS))  # what all microphones make of a voice's density
        out.to_ear[:] = model.mouth_to_ear
        out.crosstalk[:] = np.exp(model.log_crosstalk @ self._wide_smear) * self._apart
        self._learn = bind(
            _learn, heard, out.noise_density, echo, state.microphones.deaf, out.step_density[: model.seats],
            self._apart, self._to_microphone, model.seat_means, model.own_gain, model.mouth_to_microphone,
            np.exp(-model.timing.step_s / MEMORY_S), np.zeros((2, *self._to_microphone.shape)), self._ratios,
        )  # fmt: skip

    def learn(self, talker: int) -> None:
        """From a step of its speech, in the bands where it stood clear of the other voices."""
        self._learn(talker)
        self._steps[talker] += 1
        if self._steps[talker] % CORRECTION_STEPS:
            return
        model, correction = self._model, np.log(self._ratios)
        at_listeners = np.exp(self._anchors @ correction @ self._smear)
        self._to_microphone[talker] = model.mouth_to_microphone[talker] * self._ratios
        self.at_source[talker] = np.exp(self._whole_cabin @ correction @ self._smear)
        self._out.to_ear[talker] = model.mouth_to_ear[talker] * at_listeners.repeat(2, 0)
        crosstalk = (model.log_crosstalk[talker] + model.seat_means @ correction) @ self._wide_smear
        self._out.crosstalk[talker] = np.minimum(np.exp(crosstalk), TWIN_CROSSTALK) * self._apart[talker]


@kernel
def mean_by_seat(means: np.ndarray, densities: np.ndarray, level: np.ndarray) -> None:
    level.fill(0)
    for seat in range(len(means)):
        for microphone, share in enumerate(means[seat]):
            for band in range(BANDS if share else 0):
                level[seat, band] += share * densities[microphone, band]


@kernel
def attribute(
    levels: np.ndarray, shares: np.ndarray, speaking: np.ndarray, silent_s: np.ndarray, crosstalk: np.ndarray,
    own_gain: np.ndarray, density: np.ndarray, clear_density: np.ndarray,
) -> None:  # fmt: skip
    """Each voice at 1 m. `density` is below zero where the noise dips; `clear_density` surely is no noise."""
    heard, noise, echo = levels[0], levels[1], levels[2]
    density.fill(0)
    clear_density.fill(0)
    for seat in range(len(speaking)):
        if not (speaking[seat] or silent_s[seat] == smallest(silent_s) < FLOOR_HELD_S):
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
    heard: np.ndarray, noise: np.ndarray, echo: np.ndarray, deaf: np.ndarray, voices: np.ndarray,
    seats_apart: np.ndarray, to_microphone: np.ndarray, seat_means: np.ndarray, own_gains: np.ndarray,
    modelled: np.ndarray, decay: float, sums: np.ndarray, ratios: np.ndarray, talker: int,
) -> None:  # fmt: skip
    """Gives how much more than modelled each microphone hears, next to the talker's own."""
    apart, own, own_gain, gain = seats_apart[talker], seat_means[talker], own_gains[talker], modelled[talker]
    at_microphones, at_source = sums[0, talker], sums[1, talker]
    floor, others = scratch(heard.shape, np.float64), scratch(heard.shape, np.float64)
    add(noise, 1.0, floor)
    add(echo, 0.5, floor)  # the canceller errs towards too much, and too little speech is the unsafe side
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
            weight *= not deaf[microphone]
            seen = (heard[microphone, band] - floor[microphone, band]) / gain[microphone, band] - rivals
            at_microphones[microphone, band] = decay * at_microphones[microphone, band] + weight * seen
            at_source[microphone, band] = decay * at_source[microphone, band] + weight * source
            ratio = (at_microphones[microphone, band] + 2 * doubt) / (at_source[microphone, band] + 2 * doubt)
            ratios[microphone, band] = min(max(ratio, 1 / LARGEST_CORRECTION), LARGEST_CORRECTION)
