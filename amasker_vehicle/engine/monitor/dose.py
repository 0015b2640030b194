"""Adds up the sound exposure that the service gives each ear. What a day is, only the service knows."""

from ..cabin_model import CabinModel
from ..margins import LIMITER_AVERAGE_S
from ..stage import Stage
from ..state import State


class Dose(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state = state.dose, state
        self._seconds_a_sample = model.timing.step_s / (LIMITER_AVERAGE_S * model.timing.rate_hz)

    def step(self) -> None:
        """The limiter allows for an ear at its headrest, where nobody spends the day."""
        upright = self._state.output.ear_energy / self._state.listeners.over_upright
        self.out.exposure_pa2s += self._seconds_a_sample * upright
