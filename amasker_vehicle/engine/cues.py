"""The soft falling tones that tell one seat that its privacy has lapsed or changed."""

import numpy as np

from ..hearing.bands import CENTRES_HZ, EDGES_HZ
from ..hearing.levels import pascals
from ..layout.model import Layout
from .cabin import Cabin
from .timing import Timing

NOTES_HZ = (1000.0, 800.0)
TUNINGS = np.linspace(0.92, 1.08, 17)  # the checks of the loop listen above 1150 Hz
NOTE_S, SWELL_S = 0.14, 0.025

# It also plays while the driver is to hear a warning, so it is no louder than it must be.
OVER_NOISE = 5.0  # in its own band, which is about 10 dB over a tone's threshold
LOUDEST_PA2 = pascals(68) ** 2
SPILL_PA2 = pascals(42) ** 2  # on a quiet road it is raised until the other seats get this much,
SOFTEST_PA2 = pascals(46) ** 2, pascals(60) ** 2  # but within this range
ISOLATED = 10.0  # a door loudspeaker's cue is about as loud in every seat
PASSENGER_SHARE = 0.1  # how much spill at a passenger counts, against spill at the driver
UNCERTAINTY = 0.05  # of a path's power: people disturb it, so no cancelling is counted on beyond this

LAPSE_S = 0.25  # shorter slips pass without a cue
APART_S = 10.0
REMINDER_S = 60.0  # for a seat that goes on talking through a lapse


class Cues:
    def __init__(self, layout: Layout, cabin: Cabin, timing: Timing) -> None:
        self._block, seats = timing.block, len(layout.seats)
        bands = [int(np.abs(CENTRES_HZ - hz).argmin()) for hz in NOTES_HZ]
        self._band = bands[0]
        gains = cabin.speaker_to_ear[..., bands].mean(-1) + 1e-12
        at_seats, own = gains.reshape(-1, seats, 2).max(-1), cabin.speaker_of_ear.reshape(seats, 2)
        isolation = (at_seats[own, np.arange(seats)[:, None]] / np.median(at_seats[own], -1)).max(1)
        self.stay_at_seat = isolation > ISOLATED
        self._softest_pa2 = (SPILL_PA2 * isolation).clip(*SOFTEST_PA2)
        self._speakers = [np.unique(pair) for pair in own]
        spared = np.repeat([1 if seat.driver else PASSENGER_SHARE for seat in layout.seats], 2)
        self._sounds = [
            _steered_cue(cabin.ear_paths[speakers], gains[speakers], seat, spared, timing)
            for seat, speakers in enumerate(self._speakers)
        ]
        self._lapsed_s, self._since_s = np.zeros(seats), np.full(seats, np.inf)
        self._told = np.zeros(seats, bool)
        self._playing: dict[int, tuple[int, float]] = {}  # by seat: the next sample, and the amplitude

    def watch(self, lapsed: np.ndarray, speaking: np.ndarray, elapsed_s: float) -> np.ndarray:
        """The seats that should now be told of a lapse."""
        self._lapsed_s = (self._lapsed_s + elapsed_s) * lapsed
        self._since_s += elapsed_s
        self._told &= lapsed
        news = ~self._told & (self._since_s > APART_S)
        return np.flatnonzero((self._lapsed_s > LAPSE_S) & (news | speaking & (self._since_s > REMINDER_S)))

    def start(self, seat: int, noise_at_ears: np.ndarray) -> None:
        noise_pa2 = noise_at_ears[2 * seat : 2 * seat + 2, self._band].max() * np.diff(EDGES_HZ)[self._band]
        level_pa2 = np.clip(OVER_NOISE * noise_pa2, self._softest_pa2[seat], LOUDEST_PA2)
        self._playing.setdefault(seat, (0, float(np.sqrt(level_pa2))))
        self._since_s[seat], self._told[seat] = 0, True

    def add_to(self, feeds: np.ndarray) -> None:
        """Seats take turns, so that their cues do not add up at the driver."""
        if not self._playing:
            return
        seat, (start, amplitude) = next(iter(self._playing.items()))
        end = start + self._block
        feeds[self._speakers[seat]] += amplitude * self._sounds[seat][:, start:end]
        self._playing[seat] = end, amplitude
        if end == self._sounds[seat].shape[1]:
            del self._playing[seat]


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
