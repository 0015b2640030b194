"""Adds up the sound exposure that the service gives each ear. What a day is, only the service knows."""

from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State


class Dose(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state = state.dose, state
        self._rate_hz, self._counted = model.timing.rate_hz, state.output.ear_energy.copy()

    def step(self) -> None:
        """The limiter allows for an ear at its headrest, where nobody spends the day."""
        energy, over_upright = self._state.output.ear_energy, self._state.listeners.over_upright
        self.out.exposure_pa2s += (energy - self._counted) / (over_upright * self._rate_hz)
        self._counted[:] = energy
