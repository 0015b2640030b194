"""How loud each seat's voice is, at its source and at every ear.

A voice is followed at its own microphones, where it is clearest. Their level depends on how the talker sits,
so it is anchored to the other seats' microphones, the listener's counting most. Where those hear too little
of it, the mouth's position stands in for them.
"""

from typing import NamedTuple

import numpy as np

from ...hearing import propagation
from ...hearing.bands import BANDS, smearing
from ...hearing.postures import mouth_cells
from ...hearing.sii import IMPORTANCE
from ...jit import bind, kernel, scratch
from ..cabin_model import TWIN_CROSSTALK, CabinModel
from ..state import State
from .position import Positions

MEMORY_S, PLACE_MEMORY_S = 0.7, 0.2
CLEAR_OF_OTHERS = 3.0
OWN_WEIGHT, LISTENER_WEIGHT = 0.2, 2.5  # of a seat's microphones
LARGEST_CORRECTION = 20.0
PRIOR_STEPS = 2.0  # of a voice as loud as the noise, which a guess is worth
DIFFUSE_SCORE, CLEAR_SCORE = 0.15, 0.3  # of a position
CORRECTION_STEPS = 3


class Paths(NamedTuple):
    """Ratios are of what a microphone hears of a talker to the model's, both over the talker's own."""

    modelled: np.ndarray  # talker, microphone, band: over the talker's own microphones
    seat_of: np.ndarray  # microphone
    apart: np.ndarray  # seat, seat
    by_cell: (
        np.ndarray
    )  # talker, cell, and each microphone and ear: the log of its ratio with the mouth there
    decays: tuple[float, float]
    by_place: np.ndarray  # talker, and each microphone and ear: that, for where the mouth has lately been
    sums: np.ndarray  # at the microphone and as modelled; talker, microphone, band
    ratios: np.ndarray  # talker, microphone, band


class VoicePaths:
    """Corrects the modelled paths from each mouth by what the microphones hear."""

    def __init__(self, model: CabinModel, state: State, positions: Positions, *means: np.ndarray) -> None:
        """`means` are each step's: heard and echo by microphone, and voices and the rest by seat."""
        self._model, self._out, own, seats = model, (out := state.talkers), model.own_microphones, model.seats
        self._apart = ~(model.twins | np.eye(seats, dtype=bool))[..., None]
        weights = np.where(
            own[:, None], OWN_WEIGHT, np.where(own, LISTENER_WEIGHT, 1)
        ) * model.seat_means.max(0)
        self._anchors = weights / weights.sum(-1, keepdims=True)  # talker, listener, microphone
        self._whole_cabin, self._steps = self._anchors.mean(1), [0] * seats
        self._smear, self._wide_smear = smearing(1.0), smearing(2.0)
        self.to_source = 1 / model.own_gain  # from a seat's microphones to its voice at 1 m
        out.to_ear[:] = model.mouth_to_ear
        out.crosstalk[:] = np.exp(model.log_crosstalk @ self._wide_smear) * self._apart
        modelled, by_cell = model.mouth_to_microphone / model.own_gain[:, None], _by_cell(model)
        decays = np.exp(-model.timing.step_s / np.array([MEMORY_S, PLACE_MEMORY_S])).tolist()
        self._paths = Paths(
            modelled, own.argmax(0), self._apart[..., 0].copy(), by_cell, tuple(decays), 0 * by_cell[:, 0],
            np.zeros((2, *modelled.shape)), np.ones(modelled.shape),
        )  # fmt: skip
        self._learn = bind(_learn, self._paths, positions, *means, out.noise_density, state.microphones.deaf)

    def learn(self, talker: int) -> None:
        self._learn(talker)
        self._steps[talker] += 1
        if self._steps[talker] % CORRECTION_STEPS:
            return
        model, correction, anchors = self._model, np.log(self._paths.ratios[talker]), self._anchors[talker]
        at_source = self._whole_cabin[talker] @ correction @ self._smear
        self.to_source[talker] = np.exp(at_source) / model.own_gain[talker]
        # No microphone is at an ear, so a mouth that has moved changes the two differently.
        to_microphones, to_ears = np.split(self._paths.by_place[talker], [len(correction)])
        at_seats = anchors @ correction @ self._smear - at_source - (anchors @ to_microphones)[:, None]
        self._out.to_ear[talker] = model.mouth_to_ear[talker] * np.exp(
            at_seats.repeat(2, 0) + to_ears[:, None]
        )
        crosstalk = (model.log_crosstalk[talker] + model.seat_means @ correction) @ self._wide_smear
        self._out.crosstalk[talker] = np.minimum(np.exp(crosstalk), TWIN_CROSSTALK) * self._apart[talker]


def _by_cell(model: CabinModel) -> np.ndarray:
    layout, rows = model.layout, []
    mouths, receivers = propagation.mouths(layout), propagation.receivers(layout)
    for talker, cells_m in enumerate(mouth_cells(layout)):
        places_m = np.r_[mouths.positions_m[[talker]], cells_m]
        aimed = propagation.Aimed(places_m, mouths.directions[[talker] * len(places_m)])
        logs = np.log(propagation.modelled_gains(aimed, receivers)) @ IMPORTANCE
        logs -= (logs[:, : len(layout.microphones)] @ model.seat_means[talker])[:, None]
        rows.append(logs[1:] - logs[0])
    return np.array(rows)


@kernel
def _follow_place(paths: Paths, positions: Positions, talker: int) -> None:
    trust = min(max((positions.scores[talker, 1] - DIFFUSE_SCORE) / (CLEAR_SCORE - DIFFUSE_SCORE), 0.0), 1.0)
    place, cell = paths.by_place[talker], paths.by_cell[talker, positions.cells[talker]]
    for receiver in range(len(place)):
        place[receiver] += trust * (1 - paths.decays[1]) * (cell[receiver] - place[receiver])


@kernel
def _learn(
    paths: Paths, positions: Positions, heard: np.ndarray, echo: np.ndarray, voices: np.ndarray,
    rest: np.ndarray, noise: np.ndarray, deaf: np.ndarray, talker: int,
) -> None:  # fmt: skip
    """From a step of its speech, in the bands where it stood clear of other sounds."""
    _follow_place(paths, positions, talker)
    others, doubts = scratch((BANDS,), np.float64), scratch((BANDS,), np.float64)
    for microphone, seat in enumerate(paths.seat_of):
        seen, expected = paths.sums[0, talker, microphone], paths.sums[1, talker, microphone]
        others.fill(0)
        for other in range(len(voices)):
            for band in range(BANDS if paths.apart[talker, other] else 0):
                gain = paths.modelled[other, microphone, band] * paths.ratios[other, microphone, band]
                others[band] += voices[other, band] * gain
        guess, total, weights = np.exp(paths.by_place[talker, microphone]), 0.0, 0.0
        for band in range(BANDS):
            # The canceller errs towards too much, and too little speech is the unsafe side.
            floor = noise[microphone, band] + 0.5 * echo[microphone, band]
            disturbance = max(rest[seat, band] - 2 * floor, 0.0)
            voice, rivals = (
                voices[talker, band] * paths.modelled[talker, microphone, band],
                others[band] + disturbance,
            )
            # Trust a moment as far as the voice should stand over this microphone's floor.
            weight = (
                voice / (voice + floor) * (guess * voice > CLEAR_OF_OTHERS * rivals) * (not deaf[microphone])
            )
            seen[band] = (
                paths.decays[0] * seen[band] + weight * (heard[microphone, band] - floor - rivals) + 1e-30
            )
            expected[band] = paths.decays[0] * expected[band] + weight * voice + 1e-30
            doubts[band] = PRIOR_STEPS * floor
            trust = expected[band] / (expected[band] + 5 * doubts[band])
            total += trust * np.log(_bounded(seen[band] / expected[band]) / guess)
            weights += trust
        guess *= np.exp(total / (weights + 1))  # the bands that are clear speak for the others
        for band in range(BANDS):
            ratio = (seen[band] + guess * doubts[band]) / (expected[band] + doubts[band])
            paths.ratios[talker, microphone, band] = _bounded(ratio)


@kernel
def _bounded(ratio: float) -> float:
    return min(max(ratio, 1 / LARGEST_CORRECTION), LARGEST_CORRECTION)
