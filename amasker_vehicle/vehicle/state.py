"""What the package hands to its callers. Nothing here imports the CAN libraries."""

from typing import Any

from ..engine.controls import VehicleState


def state_json(state: VehicleState) -> dict[str, Any]:
    """The form of `vehicle --json` and of the status's "vehicle"."""
    return {key: dict(value) if isinstance(value, dict) else value for key, value in vars(state).items()}
