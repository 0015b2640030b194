"""What a relay is planned from: each voice, what separation keeps of it, and the cover at each ear."""

import numpy as np

from ....dsp.ring import Ring, spectra_of
from ....hearing.analyser import BandMeans, powers_of, to_bands
from ....hearing.bands import BANDS
from ....hearing.cover import a_weighted
from ....hearing.sii import NORMAL_SPEECH_DENSITY
from ....jit import bind, kernel, scratch
from ...cabin_model import CabinModel
from ...state import State

VOICE_S, COVER_S = 8.0, 4.0  # slow, since a relay whose gain wanders is harder to follow
LEAP, LEAP_S = 2.5, 0.25  # a rise by this ratio is followed this fast: a masker has started

# What separation leaves in a seat's speech, as shares of power at its microphone. The noise is then
# turned up or down together with that speech.
NOISE_LEFT, OTHER_VOICE_LEFT = 0.25, 0.012
FIRST_KEPT, KEPT_RANGE = 1.0, (0.1, 8.0)  # of the seat's own speech, by separation and compression together


class Means:
    def __init__(self, model: CabinModel, state: State) -> None:
        self._model, self._talkers, step_s = model, state.talkers, model.timing.step_s
        self._lifts = state.relay.mean_lifts
        self._relayed, voices = np.zeros(model.seats, bool), state.talkers.step_density
        self.speech = np.tile(NORMAL_SPEECH_DENSITY, (model.seats, 1))  # at 1 m
        self.cover = np.full((2 * model.seats, BANDS), 1e-16)
        self.carried = FIRST_KEPT * model.own_gain  # from a voice at 1 m to its separated speech
        self._follow = bind(
            _follow, self._relayed, voices, state.exposure.cover_density, state.road.density, step_s,
            np.full(model.seats, 0.2), self.speech, self.cover,
        )  # fmt: skip
        recent, normal = state.relay.recent_voices_pa, 0.1 * NORMAL_SPEECH_DENSITY * model.own_gain
        window = np.hanning(recent.sound.shape[1]).astype(np.float32)
        self.powers = np.zeros((model.seats, len(window) // 2 + 1), np.float32)  # of the last step's speech
        self._measure_kept = bind(
            _measure_kept, self._relayed, recent, window, BandMeans.of(window, model.timing.rate_hz), voices,
            state.talkers.noise_density, model.seat_means, model.own_gain, step_s,
            np.array([FIRST_KEPT * normal, normal]), self.powers, self.carried,
        )  # fmt: skip

    def noise(self, seat: int) -> np.ndarray:
        """The road noise in a seat's separated speech."""
        kept = self.carried[seat] / self._model.own_gain[seat]
        return NOISE_LEFT * kept * (self._model.seat_means[seat] @ self._talkers.noise_density)

    def listen(self, talkers: np.ndarray, separated: bool) -> None:
        """To a step of these talkers, and to their separated speech if all of it was made."""
        self._relayed[:] = talkers
        self._follow()
        if separated:
            self._measure_kept()

    def in_signals(self, relayed: np.ndarray) -> np.ndarray:
        """(talker, seat, band): how much of each voice is in each relayed seat's separated speech."""
        left = OTHER_VOICE_LEFT * relayed * self._lifts
        shares = self._talkers.crosstalk * (self._model.own_gain[:, None] * left[:, None])
        shares.reshape(-1, BANDS)[:: len(relayed) + 1] = self.carried
        return shares


@kernel
def _follow(
    talkers: np.ndarray, voices: np.ndarray, cover: np.ndarray, road: np.ndarray, step_s: float,
    spoken_s: np.ndarray, mean_voices: np.ndarray, mean_cover: np.ndarray,
) -> None:  # fmt: skip
    for ear in range(len(cover)):
        now, mean = cover[ear] if talkers.any() else road[ear], mean_cover[ear]
        rate = step_s / (LEAP_S if a_weighted(now) > LEAP * a_weighted(mean) else COVER_S)
        for band in range(BANDS):
            mean[band] = max(mean[band] + rate * (now[band] - mean[band]), road[ear, band], 1e-16)
    for seat in range(len(talkers)):
        spoken_s[seat], mean = min(spoken_s[seat] + step_s * talkers[seat], VOICE_S), mean_voices[seat]
        for band in range(BANDS if talkers[seat] else 0):
            mean[band] = max(mean[band] + step_s / spoken_s[seat] * (voices[seat, band] - mean[band]), 1e-16)


@kernel
def _measure_kept(
    talkers: np.ndarray, speech: Ring, window: np.ndarray, bands: BandMeans, voices: np.ndarray,
    noise: np.ndarray, seat_means: np.ndarray, own_gain: np.ndarray, step_s: float, means: np.ndarray,
    powers: np.ndarray, carried: np.ndarray,
) -> None:  # fmt: skip
    """`means` are what separation gives, and what it is given."""
    spectra, separated = scratch(powers.shape, np.complex64), scratch(carried.shape, np.float64)
    spectra_of(speech, len(window), window, spectra)
    powers_of(spectra, powers)
    to_bands(bands, powers, separated)
    for seat in range(len(talkers)):
        given_out, taken_in = means[0, seat], means[1, seat]
        for band in range(BANDS if talkers[seat] else 0):
            given = voices[seat, band] * own_gain[seat, band]
            for microphone in range(len(noise)):
                given += NOISE_LEFT * seat_means[seat, microphone] * noise[microphone, band]
            given_out[band] += step_s / VOICE_S * (separated[seat, band] - given_out[band])
            taken_in[band] += step_s / VOICE_S * (given - taken_in[band])
            kept = given_out[band] / max(taken_in[band], 1e-16)
            carried[seat, band] = own_gain[seat, band] * min(max(kept, KEPT_RANGE[0]), KEPT_RANGE[1])
