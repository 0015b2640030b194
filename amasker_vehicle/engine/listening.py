"""From echo-cancelled microphones to who is speaking, what they say, how loudly, and over what noise."""

from collections.abc import Iterable

import numpy as np

from ..hearing.bands import BANDS, band_means
from ..jit import kernel
from ..layout.model import Layout
from ..separation.frames import FRAME, SILENCE
from ..separation.separator import Separator
from .cabin import Cabin
from .identity import Identity
from .noise import NoiseTracker
from .seats import Seats
from .spectra import Spectra
from .tdoa import Tdoa
from .timing import Timing
from .voices import Voices

OTHER_VOICE = 0.3  # a voice score under this keeps a seat's TDoA label from learning


class Listening:
    def __init__(self, layout: Layout, cabin: Cabin, timing: Timing) -> None:
        microphones, seats = len(layout.microphones), len(layout.seats)
        self._spectra = Spectra(microphones, timing)
        self.separator = Separator(layout, timing.rate_hz)
        self.noise = NoiseTracker(microphones, timing)
        self.voices = Voices(cabin, timing)
        self.seats = Seats(self.voices.twins, timing)
        self.tdoa = Tdoa(layout, cabin.own_microphones, timing, timing.step_s)
        self.identity = Identity(seats)
        self._to_bands = np.ascontiguousarray(band_means(FRAME, timing.rate_hz).T, np.float32)
        self._shares = self._no_shares = np.zeros((seats, BANDS), np.float32)
        estimate = self.separator.estimate
        _band_shares(estimate.masks, estimate.powers, self._to_bands)  # only to compile it
        self._silence = np.zeros((seats, timing.block), np.float32)
        self._sums = np.zeros((2 * microphones + seats, BANDS))
        self._means = np.zeros_like(self._sums)
        self._blocks = 0
        self.wants_masks = self.wants_audio = False
        # The means over the last step.
        self.heard, self._echo, self.step_voices = np.split(self._means, [microphones, 2 * microphones])

    def separate(self, cleaned: np.ndarray, results: Iterable[object]) -> np.ndarray:
        """Each seat's speech, if audio is wanted. The separator rests while not even masks are."""
        separator, frames = self.separator, self.separator.frames
        if not self.wants_masks:
            separator.rest()
            self._shares = self._no_shares
            return self._silence
        speech = separator.process(cleaned, results, self.wants_audio)
        if separator.frames != frames:
            self._shares = _band_shares(separator.estimate.masks, separator.estimate.powers, self._to_bands)
        return speech

    def process(self, cleaned: np.ndarray, residual_echo: np.ndarray, *, eager: bool) -> None:
        """Unless `eager`, as for a masker, only every other block is analysed, and an onset may show late."""
        spectra, voices, seats = self._spectra, self.voices, self.seats
        spectra.take(cleaned)
        if eager or self._blocks % 2:
            spectra.analyse(residual_echo)
            voices.listen(spectra.density, self.noise.density, spectra.echo_density)
        if self.noise.known:
            seats.process(voices.levels, voices.crosstalk, self.tdoa.scores, self._shares, eager)
        voices.attribute(seats.speaking, seats.silent_s, self._shares)
        _add_up(spectra.density, spectra.echo_density, voices.density, self._sums)
        self._blocks += 1

    def step(self) -> None:
        np.divide(self._sums, self._blocks, out=self._means)
        self._sums.fill(0)
        self._blocks = 0
        talker, speech = self.seats.sole_talker, any(self.seats.speaking.tolist())
        self.noise.step(self.heard, speech)
        self.seats.step()
        if not speech:
            self.tdoa.forget()
            return
        voice_scores = self.separator.voiceprints.scores
        # The canceller errs towards too much leftover, and too little speech is the unsafe side.
        floor = self.noise.density + 0.5 * self._echo
        self.voices.learn(self.seats.speaking, self.heard, floor, self.step_voices)
        learner = talker if talker is not None and voice_scores[talker] > OTHER_VOICE else None
        self.tdoa.step(self._spectra.bins, self._spectra.bin_power(self.noise.density), learner)
        self.identity.fuse(voice_scores, self.tdoa.scores)

    def occupant_left(self, seat: int) -> None:
        self.seats.found[seat] = False
        self.separator.voiceprints.forget(seat)


@kernel
def _band_shares(masks: np.ndarray, powers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares = np.empty((len(masks), BANDS), np.float32)
    for seat in range(len(masks)):
        for band in range(BANDS):
            own, total = np.float32(0), SILENCE
            for k in range(masks.shape[1]):
                own += weights[band, k] * powers[seat, k] * masks[seat, k]
                total += weights[band, k] * powers[seat, k]
            shares[seat, band] = own / total
    return shares


@kernel
def _add_up(heard: np.ndarray, echo: np.ndarray, voices: np.ndarray, sums: np.ndarray) -> None:
    for band in range(BANDS):
        for row in range(len(heard)):
            sums[row, band] += heard[row, band]
            sums[len(heard) + row, band] += echo[row, band]
        for row in range(len(voices)):
            sums[2 * len(heard) + row, band] += voices[row, band]
