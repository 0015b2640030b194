"""What the package hands to its callers. Nothing here imports the CAN libraries."""

from dataclasses import dataclass
from typing import Any

from ..engine.controls import VehicleState
from ..layout.vehicle import Action


@dataclass(frozen=True)
class ButtonEvent:
    action: Action
    seat: str | None  # for privacy and focus
    on: bool | None  # a latching switch's position; None for a push button, which toggles


def state_json(state: VehicleState) -> dict[str, Any]:
    """The form of `vehicle --json` and of the status's "vehicle"."""
    return {key: dict(value) if isinstance(value, dict) else value for key, value in vars(state).items()}
