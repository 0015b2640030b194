"""Each seat's time differences of arrival, and how well the sound now matches them (GCC-PHAT).

The correlation is read on a 48 kHz grid, but comes from the echo-cancelled spectra: on the raw channels a
masker would drown the talker.
"""

import itertools

import numpy as np

from ...dsp.fft import irfft
from ...hearing import propagation
from ...hearing.analyser import WINDOW, Analyser
from ...jit import bind, kernel, scratch
from ..cabin_model import CabinModel

GRID = 3  # lags for each of the engine's samples
LOWEST_HZ = 300  # below this, road noise is coherent between microphones
LONGEST_LAG = GRID * WINDOW // 4
PARTNERS = 3  # other microphones that each seat's own is compared with
MEMORY_S = 0.06
HEAD_TRAVEL_M = 0.06  # how far from its label a mouth is looked for
SEAT_TRAVEL_M = 0.2  # how far from the layout a label may wander
LABEL_RATE = 0.15
CLEAR_PEAK = 0.25


class Tdoa:
    def __init__(self, model: CabinModel, analyser: Analyser, noise: np.ndarray) -> None:
        """Follows the microphones' spectra in `analyser`, over their (microphone, band) noise densities."""
        layout, timing = model.layout, model.timing
        mouths, microphones = propagation.mouths(layout), propagation.microphones(layout)
        distance_m = propagation.distances_m(mouths, microphones)
        by_seat = _pairs_by_seat(distance_m, model.own_microphones)
        self.pairs = np.array(sorted({pair for pairs in by_seat for pair in pairs}), int).reshape(-1, 2)
        uses = np.array([[tuple(pair) in pairs for pair in self.pairs] for pairs in by_seat], bool)
        first, second = self.pairs.T
        self.lag_s = 1 / (GRID * timing.rate_hz)
        lags_per_m = 1 / (self.lag_s * propagation.SOUND_SPEED_M_PER_S)
        surveyed = (lags_per_m * (distance_m[:, first] - distance_m[:, second])).clip(
            -LONGEST_LAG, LONGEST_LAG
        )
        self.labels = surveyed.copy()  # seat, pair: how many lags later the first microphone hears it

        # Moving the mouth changes a delay as far as the two microphones lie in different directions.
        rays = (microphones.positions_m - mouths.positions_m[:, None]) / distance_m[..., None]
        lags_per_travel = lags_per_m * np.linalg.norm(rays[:, first] - rays[:, second], axis=-1)
        reach, leash = np.ceil(HEAD_TRAVEL_M * lags_per_travel).astype(int), SEAT_TRAVEL_M * lags_per_travel
        self._cross = np.zeros((len(self.pairs), GRID * WINDOW // 2 + 1), np.complex64)
        self._weights = np.zeros(len(self.pairs))
        self.scores = np.zeros(len(layout.seats))  # near 0 for diffuse sound, 1 for the direct sound alone
        weights = analyser.bands.weights.astype(float)
        to_bins = weights / weights.sum(1, keepdims=True)
        to_bins /= to_bins.sum(0).clip(1e-9) * weights.sum(1, keepdims=True) * len(noise)
        self._whiten = bind(
            _whiten, analyser.spectra, noise, to_bins, self.pairs, round(LOWEST_HZ * WINDOW / timing.rate_hz),
            np.exp(-timing.step_s / MEMORY_S), self._cross, self._weights,
        )  # fmt: skip
        self._match = bind(
            _match, self._cross, self._weights, uses, reach, surveyed, leash, self.labels, self.scores
        )

    def step(self, learner: int | None) -> None:
        """`learner` is a seat that surely is the only talker."""
        if len(self.pairs):
            self._whiten()
            self._match(-1 if learner is None else learner)

    def forget(self) -> None:
        for state in (self._cross, self._weights, self.scores):
            state.fill(0)


def _pairs_by_seat(distance_m: np.ndarray, own_microphones: np.ndarray) -> list[set[tuple[int, int]]]:
    """A seat's nearest microphone, paired with those of the nearest seats, or its own if there are few."""
    leads = np.where(own_microphones, distance_m, np.inf).argmin(1).tolist()
    by_seat = []
    for seat, lead in enumerate(leads):
        nearest = distance_m[seat].argsort().tolist()
        others = sorted((m for m in nearest if m != lead), key=lambda m: m not in leads)
        by_seat.append({(min(lead, m), max(lead, m)) for m in itertools.islice(others, PARTNERS)})
    return by_seat


@kernel
def _whiten(
    bins: np.ndarray, noise: np.ndarray, to_bins: np.ndarray, pairs: np.ndarray, lowest: int, decay: float,
    cross: np.ndarray, weights: np.ndarray,
) -> None:  # fmt: skip
    """The phase transform, except that bins which hold only noise count for little."""
    noise_power = scratch((bins.shape[1],), np.float64)
    for band in range(len(to_bins)):
        density = noise[:, band].sum()
        for k in range(len(noise_power)):
            noise_power[k] += density * to_bins[band, k]
    for pair in range(len(pairs)):
        weights[pair] = decay * weights[pair] + 1e-3
        for k in range(lowest, WINDOW // 2):
            product = bins[pairs[pair, 0], k] * bins[pairs[pair, 1], k].conjugate()
            size = np.sqrt(np.float64(product.real) ** 2 + np.float64(product.imag) ** 2)
            scale = size / (size**2 + (4 * noise_power[k]) ** 2 + 1e-40)
            cross[pair, k] = decay * cross[pair, k] + product * scale
            weights[pair] += size * scale


@kernel
def _peak(correlation: np.ndarray, centre: float, reach: int) -> int:
    """Negative lags lie at the end, where negative indexes find them."""
    best = round(centre)
    for lag in range(best - reach, best + reach + 1):
        if correlation[lag] > correlation[best]:
            best = lag
    return best


@kernel
def _match(
    cross: np.ndarray, weights: np.ndarray, uses: np.ndarray, reach: np.ndarray, surveyed: np.ndarray,
    leash: np.ndarray, labels: np.ndarray, scores: np.ndarray, learner: int,
) -> None:  # fmt: skip
    points = GRID * WINDOW
    correlation = scratch((len(cross), points), np.float32)
    irfft(cross, correlation)
    for seat in range(len(uses)):
        total = 0.0
        for pair in range(len(correlation)):
            if not uses[seat, pair]:
                continue
            scale = points / 2 / weights[pair]
            total += (
                scale * correlation[pair, _peak(correlation[pair], labels[seat, pair], reach[seat, pair])]
            )
            if seat != learner:
                continue
            # The talker is known, so their label may follow them as far as the seat allows.
            best = _peak(correlation[pair], surveyed[seat, pair], int(leash[seat, pair]))
            if scale * correlation[pair, best] > CLEAR_PEAK:
                labels[seat, pair] += LABEL_RATE * (best - labels[seat, pair])
        scores[seat] = total / uses[seat].sum()
