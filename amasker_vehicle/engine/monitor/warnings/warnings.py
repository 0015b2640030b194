"""Says when the service must yield to the driver: for what the car reports, and for what can be heard."""

from ...cabin_model import CabinModel
from ...reasons import Reason
from ...stage import Stage
from ...state import State
from .detector import AlertDetector


class Warnings(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._inputs, self._cleaned_pa = state.warnings, state.inputs, state.aec.cleaned_pa
        self._detector = AlertDetector(model.timing.rate_hz, model.timing.block, len(self._cleaned_pa))

    def process(self) -> None:
        vehicle, alert = self._inputs.controls.vehicle, self._detector.process(self._cleaned_pa)
        code = "reversing" if vehicle.reversing else "warning_chime" if vehicle.warning_chime else alert
        self.out.pause = Reason(code) if code else None
