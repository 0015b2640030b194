"""Adds up the sound exposure that the service gives each ear. What a day is, only the service knows."""

from ...dsp.samples import add
from ...jit import bind
from ..cabin_model import CabinModel
from ..margins import LIMITER_AVERAGE_S
from ..stage import Stage
from ..state import State


class Dose(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, timing = state.dose, model.timing
        seconds_a_sample = timing.step_s / (LIMITER_AVERAGE_S * timing.rate_hz)
        self._add = bind(add, state.output.ear_energy, seconds_a_sample, self.out.exposure_pa2s)

    def step(self) -> None:
        self._add()
