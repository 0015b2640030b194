"""How loud each seat's voice is, at its source and at every ear.

A voice is followed at its own microphones, where it is clearest. Their level depends on how the talker sits,
so it is anchored to the other seats' microphones, the listener's counting most. Where those hear too little
of it, the mouth's position stands in for them.
"""

from typing import NamedTuple

import numpy as np

from ...hearing import propagation
from ...hearing.bands import BANDS, smearing
from ...hearing.cover import a_weighted
from ...hearing.postures import mouth_cells
from ...hearing.sii import IMPORTANCE
from ...jit import bind, kernel, scratch
from ..cabin_model import TWIN_CROSSTALK, CabinModel
from ..state import State
from .estimator import Estimator
from .position import Positions

MEMORY_S, PLACE_MEMORY_S = 0.7, 0.2
CLEAR_OF_OTHERS, OUTLIER = 10.0, 10.0
OWN_WEIGHT, LISTENER_WEIGHT = 0.2, 2.5  # of a seat's microphones
ECHO_SHARE = 0.35  # the canceller errs towards too much, and too little speech is the unsafe side
UNHEARD_RATIO = 1.3  # a talker is rarely better placed for their own microphones than the model has them
LARGEST_CORRECTION, LARGEST_RIPPLE = 12.0, 4.0
PRIOR_STEPS = 2.0  # of a voice as loud as the noise, which a guess is worth
DIFFUSE_SCORE, CLEAR_SCORE = 0.15, 0.3  # of a position
CORRECTION_STEPS = 4


class Paths(NamedTuple):
    """Ratios are of what a microphone hears of a talker to the model's, both over the talker's own."""

    modelled: np.ndarray  # talker, microphone, band: over the talker's own microphones
    seat_of: np.ndarray  # microphone
    apart: np.ndarray  # seat, seat
    by_cell: np.ndarray  # talker, cell, and each microphone and ear: its log ratio with the mouth there
    decays: tuple[float, float]
    by_place: np.ndarray  # talker, and each microphone and ear: that, for where the mouth has lately been
    sums: np.ndarray  # at the microphone and as modelled; talker, microphone, band
    ratios: np.ndarray  # talker, microphone, band


class VoicePaths:
    """Corrects the modelled paths from each mouth by what the microphones hear."""

    def __init__(self, model: CabinModel, state: State, estimator: Estimator, to_source: np.ndarray) -> None:
        """Keeps `to_source` up, which leads from what a seat's microphones hear to its voice at 1 m."""
        self._model, self._out, own, seats = model, (out := state.talkers), model.own_microphones, model.seats
        self._apart = ~(model.twins | np.eye(seats, dtype=bool))[..., None]
        weights = np.where(own[:, None], OWN_WEIGHT, np.where(own, LISTENER_WEIGHT, 1))
        weights *= model.seat_means.max(0)
        self._anchors = weights / weights.sum(-1, keepdims=True)  # talker, listener, microphone
        self._whole_cabin, self._steps = self._anchors.mean(1), [0] * seats
        self._smear, self._wide_smear = smearing(1.0), smearing(2.0)
        self._to_source = to_source
        out.to_ear[:] = model.mouth_to_ear
        out.crosstalk[:] = np.exp(model.log_crosstalk @ self._wide_smear) * self._apart
        modelled, by_cell = model.mouth_to_microphone / model.own_gain[:, None], _by_cell(model)
        decays = np.exp(-model.timing.step_s / np.array([MEMORY_S, PLACE_MEMORY_S])).tolist()
        self._paths = Paths(
            modelled, own.argmax(0), self._apart[..., 0].copy(), by_cell, tuple(decays), 0 * by_cell[:, 0],
            np.zeros((2, *modelled.shape)), np.ones(modelled.shape),
        )  # fmt: skip
        self._learn = bind(
            _learn, self._paths, estimator.positions, estimator.heard, estimator.echo, estimator.own,
            estimator.rest, out.noise_density, state.microphones.deaf,
        )  # fmt: skip

    def learn(self, talker: int) -> None:
        self._learn(talker)
        self._steps[talker] += 1
        if self._steps[talker] % CORRECTION_STEPS:
            return
        model, correction, anchors = self._model, np.log(self._paths.ratios[talker]), self._anchors[talker]
        at_source = self._whole_cabin[talker] @ correction @ self._smear
        self._to_source[talker] = np.exp(at_source) / model.own_gain[talker]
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
    _follow_place(paths, positions, talker)
    rows = scratch((5, BANDS), np.float64)
    voice, floor, others, clarity, stray = rows[0], rows[1], rows[2], rows[3], rows[4]
    for microphone, seat in enumerate(paths.seat_of):
        others.fill(0)
        for other in range(len(voices)):
            for band in range(BANDS if paths.apart[talker, other] else 0):
                gain = paths.modelled[other, microphone, band] * paths.ratios[other, microphone, band]
                others[band] += voices[other, band] * gain
        for band in range(BANDS):
            voice[band] = voices[talker, band] * paths.modelled[talker, microphone, band]
            floor[band] = noise[microphone, band] + ECHO_SHARE * echo[microphone, band]
            likely = voice[band] * paths.ratios[talker, microphone, band]
            # Other voices and sounds are known only roughly, so they count for more than the floor does.
            unexplained = max(rest[seat, band] - likely, heard[microphone, band] - OUTLIER * likely)
            stray[band] = max(unexplained - 3 * floor[band] - others[band], 0.0)
            rivals = others[band] + stray[band]
            clarity[band] = (
                likely / (likely + floor[band] + CLEAR_OF_OTHERS * rivals) * (not deaf[microphone])
            )
        if a_weighted(stray) > a_weighted(voice) * np.exp(paths.by_place[talker, microphone]):
            clarity.fill(0)  # the other bands of that sound may pass for the voice
        _add_step(paths, talker, microphone, heard[microphone], rows)
        _find_ratios(paths, talker, microphone, floor)


@kernel
def _add_step(paths: Paths, talker: int, microphone: int, heard: np.ndarray, rows: np.ndarray) -> None:
    """A band is weighed by its neighbours too. Its own chance peaks would bias the ratio low."""
    seen, expected = paths.sums[0, talker, microphone], paths.sums[1, talker, microphone]
    voice, floor, others, clarity = rows[0], rows[1], rows[2], rows[3]
    for band in range(BANDS):
        around = clarity[max(band - 1, 0)] * clarity[min(band + 1, BANDS - 1)]
        weight = np.sqrt(around) * min(4 * clarity[band], 1.0)
        seen[band] = (
            paths.decays[0] * seen[band] + weight * (heard[band] - floor[band] - others[band]) + 1e-30
        )
        expected[band] = paths.decays[0] * expected[band] + weight * voice[band] + 1e-30


@kernel
def _find_ratios(paths: Paths, talker: int, microphone: int, floor: np.ndarray) -> None:
    """The bands that are clear speak for the others, and the mouth's position for all."""
    seen, expected = paths.sums[0, talker, microphone], paths.sums[1, talker, microphone]
    total, weights = UNHEARD_RATIO * np.exp(paths.by_place[talker, microphone]), 1.0
    for band in range(BANDS):
        scale = 1 / (expected[band] + 2 * PRIOR_STEPS * floor[band])
        total += scale * seen[band]
        weights += scale * expected[band]
    overall = min(max(total / weights, 1 / LARGEST_CORRECTION), LARGEST_CORRECTION)
    for band in range(BANDS):
        doubt = PRIOR_STEPS * floor[band]
        ratio = (seen[band] + overall * doubt) / (expected[band] + doubt)
        paths.ratios[talker, microphone, band] = min(
            max(ratio, overall / LARGEST_RIPPLE), overall * LARGEST_RIPPLE
        )
