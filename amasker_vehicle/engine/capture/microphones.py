"""Takes the microphones from the card: in pascals, at the engine's rate, and known to be live or deaf."""

import numpy as np

from ...dsp.fir import Fir
from ...dsp.noise_floor import follow_floor
from ...dsp.resampling import decimate, decimator
from ...dsp.samples import square
from ...jit import bind, kernel
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State

DC_S, LEVEL_S = 0.03, 0.012
RUMBLE_SAMPLES = 15  # their mean passes what is under 500 Hz
DEAF_SHARE = 0.01  # of other microphones' level
FLAT = 3.0  # the most rumble, over its hiss, that a converter makes by itself
SILENCE_PA2 = 1e-10  # far under any microphone's own hiss
# When all die together, the cabin's quietest sound gives way to the card's own, far softer hiss.
HUSHED_SHARE = 0.03
SETTLING_S, QUIETEST_RISE_S, QUIETEST_FALL = 0.5, 30.0, 0.5


class Microphones(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out = out = state.microphones
        timing, channels = model.timing, np.array([part.channel for part in model.layout.microphones])
        self._levels_pa2 = np.zeros((2, len(channels)))
        self._quietest_pa2, self._hushed_pa2 = np.inf, SILENCE_PA2
        self._settling_steps, self._rise = timing.steps(SETTLING_S), 1 + timing.step_s / QUIETEST_RISE_S
        gains = np.array([part.gain for part in model.layout.microphones])
        down = decimator(model.layout.audio.decimation, len(channels), model.full_scale_pa / gains)
        self._follow_floor = bind(follow_floor)
        self._capture = bind(
            _capture, down, state.inputs.period, channels, np.zeros(len(channels), np.float32),
            1 / (DC_S * timing.rate_hz), timing.decay(LEVEL_S), self._levels_pa2, out.heard_pa, out.deaf,
        )  # fmt: skip

    def process(self) -> None:
        self._capture(self._hushed_pa2)

    def step(self) -> None:
        if all(self.out.deaf.tolist()):  # which says nothing of the cabin; a card may start with zeros
            return
        # The fall is limited, or it would follow the last ring of the filters down to the hiss.
        level_pa2 = sum(self._levels_pa2.ravel().tolist()) / len(self.out.deaf)
        if self._settling_steps:
            self._settling_steps, self._quietest_pa2 = self._settling_steps - 1, level_pa2
        else:
            level_pa2 = max(level_pa2, QUIETEST_FALL * self._quietest_pa2)
            self._quietest_pa2 = self._follow_floor(self._quietest_pa2, level_pa2, self._rise, 0.0)
            self._hushed_pa2 = max(HUSHED_SHARE * self._quietest_pa2, SILENCE_PA2)


@kernel
def _capture(
    down: Fir, period: np.ndarray, channels: np.ndarray, offsets_pa: np.ndarray, dc_rate: float, decay: float,
    levels_pa2: np.ndarray, heard_pa: np.ndarray, deaf: np.ndarray, hushed_pa2: float,
) -> None:  # fmt: skip
    decimate(down, period, channels, heard_pa)
    remove_dc(heard_pa, dc_rate, offsets_pa)
    measure_levels(heard_pa, decay, levels_pa2[0], levels_pa2[1])
    find_deaf(levels_pa2[0], levels_pa2[1], hushed_pa2, deaf)


@kernel
def remove_dc(sound: np.ndarray, rate: float, offsets: np.ndarray) -> None:
    for n in range(sound.shape[1]):
        for channel in range(len(sound)):
            sound[channel, n] -= offsets[channel]
            offsets[channel] += np.float32(rate) * sound[channel, n]
    for channel in range(len(sound)):
        offsets[channel] *= abs(offsets[channel]) > 1e-9


@kernel
def measure_levels(sound: np.ndarray, decay: float, rumble: np.ndarray, hiss: np.ndarray) -> None:
    """Running powers of the low and the high frequencies. For white noise, each is the noise's power."""
    samples = sound.shape[1]
    for channel in range(len(sound)):
        row, low, high = sound[channel], 0.0, np.float32(0)
        for start in range(0, samples - RUMBLE_SAMPLES + 1, RUMBLE_SAMPLES):
            low += row[start : start + RUMBLE_SAMPLES].sum() ** 2
        for n in range(samples - 1):
            high += square(row[n + 1] - row[n])
        rumble[channel] += (1 - decay) * (
            low / (samples - samples % RUMBLE_SAMPLES) + 1e-30 - rumble[channel]
        )
        hiss[channel] += (1 - decay) * (high / (2 * samples) + 1e-30 - hiss[channel])


@kernel
def find_deaf(rumble: np.ndarray, hiss: np.ndarray, hushed: float, deaf: np.ndarray) -> None:
    """One is deaf if most hear far more. Where most are dead, they show by their converter's flat hiss."""
    for channel in range(len(deaf)):
        level, louder = rumble[channel] + hiss[channel], 0
        for other in range(len(deaf)):
            louder += DEAF_SHARE * (rumble[other] + hiss[other]) > level
        flat = rumble[channel] < FLAT * hiss[channel]
        deaf[channel] = 2 * louder > len(deaf) or level < SILENCE_PA2 or (flat and (louder or level < hushed))
