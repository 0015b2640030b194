"""Takes the microphones from the card: in pascals, at the engine's rate, and fit to compute with."""

import numpy as np

from ..hearing.bands import BANDS
from ..jit import kernel
from ..layout.model import Layout
from .resampling import Resampler
from .timing import Timing

DC_S = 0.03
DEAD_SHARE = 0.01  # of the middle microphone's power
DEAD_PA2_PER_HZ = 1e-14  # far under any microphone's own hiss
RUMBLE_BANDS, HISS_BANDS = 6, 3  # the lowest, and those under the highest
FLAT = 3.0
DEAD_AFTER_S, ALL_DEAD_AFTER_S = 1.5, 8.0
FORGIVING = 3.0  # how much faster the count of silent seconds falls than it rises

WHITE = 1.2  # the power of a sound's differences over its own: 2 for a hiss, and near 0 for a cabin's rumble
HUSHED_SHARE, HUSHED_AFTER_S = 0.1, 2.0  # of the cabin's quietest moments
SETTLING_S, QUIETEST_RISE_S, QUIETEST_FALL = 0.5, 30.0, 0.5


class Microphones:
    def __init__(self, layout: Layout, full_scale_pa: float) -> None:
        self._timing = timing = Timing.of(layout.audio)
        self._channels = np.array([microphone.channel for microphone in layout.microphones])
        self._full_scale_pa = full_scale_pa
        self._picked = np.zeros((layout.audio.period_frames, len(self._channels)), np.float32)
        self._down = Resampler(timing.block, layout.audio.decimation, len(self._channels), up=False)
        self._offsets = np.zeros(len(self._channels))
        self._silent_s = np.zeros(len(self._channels))
        self._energies = np.zeros(2)  # in this step, of all the sound and of its differences
        self._quietest, self._hushed_s = np.inf, 0.0
        self._settling_steps = timing.steps(SETTLING_S)

    def process(self, capture: np.ndarray) -> np.ndarray:
        """(microphone, sample) from (frame, channel)."""
        _pick(capture, self._channels, self._full_scale_pa, self._picked)
        dc_rate = 1 / (DC_S * self._timing.rate_hz)
        return _without_dc(self._down.process(self._picked), dc_rate, self._offsets, self._energies)

    def step(self, densities: np.ndarray) -> None:
        """Takes the step's (microphone, band) means, without the echo."""
        _count_silence(densities, self._timing.step_s, self._silent_s)
        self._count_hush(*self._energies.tolist())
        self._energies.fill(0)

    @property
    def fault(self) -> str | None:
        silent_s = self._silent_s.tolist()
        if self._hushed_s >= HUSHED_AFTER_S or min(silent_s) > ALL_DEAD_AFTER_S:
            return "no microphone hears anything"
        if max(silent_s) > DEAD_AFTER_S and not all(silent_s):
            return f"the microphone on channel {self._channels[self._silent_s.argmax()]} is silent"
        return None

    def _count_hush(self, energy: float, differences: float) -> None:
        """When all die together, the cabin's quietest sound gives way to the card's own, far softer hiss."""
        step_s = self._timing.step_s
        if self._settling_steps:
            if energy:  # a card may start with zeros
                self._settling_steps -= 1
                self._quietest = min(self._quietest, energy)
        elif differences >= WHITE * energy and energy < HUSHED_SHARE * self._quietest:
            self._hushed_s = min(self._hushed_s + step_s, HUSHED_AFTER_S + 0.5)
        else:
            self._hushed_s = max(self._hushed_s - FORGIVING * step_s, 0)
            # The fall is limited, or it would follow the last ring of the filters down to the hiss.
            least, most = QUIETEST_FALL * self._quietest, (1 + step_s / QUIETEST_RISE_S) * self._quietest
            self._quietest = min(max(energy, least), most)


@kernel
def _count_silence(densities: np.ndarray, step_s: float, silent_s: np.ndarray) -> None:
    count, all_silent, loudest = len(densities), True, 0.0
    level, rumble, hiss = np.zeros(count), np.zeros(count), np.zeros(count)
    for microphone in range(count):
        for band in range(BANDS):
            density = densities[microphone, band]
            level[microphone] += density / BANDS
            rumble[microphone] += density / RUMBLE_BANDS * (band < RUMBLE_BANDS)
            hiss[microphone] += density / HISS_BANDS * (BANDS - 1 - HISS_BANDS <= band < BANDS - 1)
        loudest = max(loudest, rumble[microphone])
    for microphone in range(count):
        louder = 0
        for other in range(count):
            louder += DEAD_SHARE * level[other] + DEAD_PA2_PER_HZ > level[microphone]
        # Where most are dead, they show by hearing only their converter's flat hiss, and none of the rumble.
        silent = 2 * louder >= count or rumble[microphone] < min(
            FLAT * hiss[microphone], DEAD_SHARE * loudest
        )
        all_silent &= silent
        # A lull in a quiet cabin, which makes a dead microphone seem like the rest, only sets the count back.
        silent_s[microphone] += step_s if silent else -FORGIVING * step_s
    longest_s = ALL_DEAD_AFTER_S + 1 if all_silent else 2 * DEAD_AFTER_S
    for microphone in range(count):
        silent_s[microphone] = min(max(silent_s[microphone], 0.0), longest_s)


@kernel
def _pick(capture: np.ndarray, channels: np.ndarray, full_scale_pa: float, picked: np.ndarray) -> None:
    for frame in range(len(picked)):
        for microphone, channel in enumerate(channels):
            sample = capture[frame, channel]
            # Too small a number would slow every later stage, and NaN fails this test too.
            picked[frame, microphone] = full_scale_pa * min(max(sample, -1), 1) if abs(sample) > 1e-9 else 0


@kernel
def _without_dc(sound: np.ndarray, rate: float, offsets: np.ndarray, energies: np.ndarray) -> np.ndarray:
    samples, microphones = sound.shape
    result = np.empty((microphones, samples), np.float32)
    for n in range(samples):
        for microphone in range(microphones):
            rest = sound[n, microphone] - offsets[microphone]
            offsets[microphone] += rate * rest
            result[microphone, n] = rest if abs(rest) > 1e-9 else 0
    energy = differences = np.float32(0)
    for microphone in range(microphones):
        offsets[microphone] *= abs(offsets[microphone]) > 1e-9
        row = result[microphone]
        for n in range(samples - 1):
            energy += row[n] ** 2
            differences += (row[n + 1] - row[n]) ** 2
    energies[0] += energy
    energies[1] += differences
    return result
