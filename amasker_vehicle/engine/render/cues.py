"""The soft falling tones that tell one seat that its privacy has lapsed or changed."""

import numpy as np

from ...hearing.bands import EDGES_HZ
from ...hearing.levels import pascals
from ..cabin_model import CUE_BANDS, CabinModel
from ..stage import Stage
from ..state import State
from ..timing import Timing

NOTES_HZ = (1000.0, 800.0)
TUNINGS = np.linspace(0.92, 1.08, 17)  # the checks of the loop listen above 1150 Hz
NOTE_S, SWELL_S = 0.14, 0.025
FIRST_WAIT_S = 0.15  # until a new engine knows the noise that a cue must be heard over

# It also plays while the driver is to hear a warning, so it is no louder than it must be.
OVER_NOISE = 5.0  # in its own band, which is about 10 dB over a tone's threshold
LOUDEST_PA2 = pascals(68) ** 2
SPILL_PA2 = pascals(42) ** 2  # on a quiet road it is raised until the other seats get this much,
SOFTEST_PA2 = pascals(46) ** 2, pascals(60) ** 2  # but within this range
PASSENGER_SHARE = 0.1  # how much spill at a passenger counts, against spill at the driver
UNCERTAINTY = 0.05  # of a path's power: people disturb it, so no cancelling is counted on beyond this


class Cues(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state, own_sound = state.cues, state, state.inputs.cue
        self._softest_pa2 = (SPILL_PA2 * model.cue_isolation).clip(*SOFTEST_PA2)
        self._speakers = [np.unique(pair) for pair in model.speaker_of_ear.reshape(-1, 2)]
        spared = np.repeat([1 if seat.driver else PASSENGER_SHARE for seat in model.layout.seats], 2)
        self._sounds = [
            _steered_cue(model.ear_paths[speakers], model.cue_gains[speakers], seat, spared, model.timing)
            if own_sound is None
            else _own_cue(own_sound, model.ear_paths[speakers], seat, spared, model.timing)
            for seat, speakers in enumerate(self._speakers)
        ]
        self._started, self._sounding = [0] * model.seats, False
        self._waiting_blocks = model.timing.blocks(FIRST_WAIT_S)
        self._playing: dict[int, tuple[int, float]] = {}  # by seat: the next sample, and the amplitude

    def process(self) -> None:
        """Seats take turns, so that their cues do not add up at the driver."""
        if self._waiting_blocks:
            self._waiting_blocks -= 1
        elif (asked := self._state.lapses.cues.tolist()) != self._started:
            for seat in np.flatnonzero(np.greater(asked, self._started)).tolist():
                self._playing.setdefault(seat, (0, self._amplitude(seat)))
            self._started = asked
        if self._sounding:
            self.out.feeds.fill(0)
        self._sounding = bool(self._playing)
        if self._sounding:
            seat, (start, amplitude) = next(iter(self._playing.items()))
            end = start + self.out.feeds.shape[1]
            self.out.feeds[self._speakers[seat]] = amplitude * self._sounds[seat][:, start:end]
            self._playing[seat] = end, amplitude
            if end == self._sounds[seat].shape[1]:
                del self._playing[seat]

    def _amplitude(self, seat: int) -> float:
        cover, band = self._state.exposure.cover_density, CUE_BANDS[0]
        noise_pa2 = cover[2 * seat : 2 * seat + 2, band].max() * np.diff(EDGES_HZ)[band]
        return float(np.sqrt(np.clip(OVER_NOISE * noise_pa2, self._softest_pa2[seat], LOUDEST_PA2)))


def _own_cue(
    sound: np.ndarray, paths: np.ndarray, seat: int, spared: np.ndarray, timing: Timing
) -> np.ndarray:
    """An installer's sound, for 1 Pa at the seat's better ear, from the loudspeaker that spills least."""
    points, own = len(sound) + paths.shape[-1], np.arange(len(spared)) // 2 == seat
    spectrum = np.abs(np.fft.rfft(sound, points)) ** 2
    gains = np.abs(np.fft.rfft(paths, points)) ** 2 @ spectrum / spectrum.sum() + 1e-12
    reach = gains[:, own].max(1)
    chosen = np.arange(len(paths)) == (reach / (gains @ (spared * ~own))).argmax()
    return np.outer(chosen / np.sqrt(reach), np.pad(sound, (0, -len(sound) % timing.block))).astype(
        np.float32
    )


def _steered_cue(
    paths: np.ndarray, gains: np.ndarray, seat: int, spared: np.ndarray, timing: Timing
) -> np.ndarray:
    """(loudspeaker, sample) for 1 Pa at the seat's better ear, and as little as can be at the spared ones.

    A tone meets the cabin's standing waves, so both its exact pitch and the loudspeakers' phases are chosen.
    """
    own = np.arange(len(spared)) // 2 == seat
    spared = spared * ~own
    hz = np.outer(TUNINGS, NOTES_HZ)
    delays_s = np.arange(paths.shape[-1]) / timing.rate_hz
    responses = np.einsum("sek,tnk->tnse", paths, np.exp(-2j * np.pi * hz[..., None] * delays_s))
    spill = (responses.conj() * spared) @ responses.swapaxes(2, 3)
    spill += np.diag(UNCERTAINTY * gains @ spared + 1e-9)
    weights = np.linalg.solve(spill, responses[..., own].conj())  # tuning, note, loudspeaker, own ear
    contrasts = (weights * responses[..., own]).sum(2).real
    tuning = contrasts.max(2).min(1).argmax()

    time_s = np.arange(timing.blocks(NOTE_S) * timing.block) / timing.rate_hz
    swell = np.sin(np.pi / 2 * (np.minimum(time_s, time_s[::-1]) / SWELL_S).clip(0, 1)) ** 2
    notes = []
    for note, ear in enumerate(contrasts[tuning].argmax(1)):
        chosen = weights[tuning, note, :, ear]
        chosen = chosen / (np.abs(chosen @ responses[tuning, note][:, own]).max() + 1e-12)
        notes.append(
            np.sqrt(2) * swell * np.outer(chosen, np.exp(2j * np.pi * hz[tuning, note] * time_s)).imag
        )
    return np.hstack(notes).astype(np.float32)
