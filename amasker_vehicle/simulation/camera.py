"""A driver-monitoring camera that sees every head, and seats that report their slide."""

from dataclasses import replace

import numpy as np

from ..engine.controls import Controls
from .cabin import Cabin
from .movement import Movement
from .pose import Head

FRAME_S, LATENCY_S = 0.04, 0.08


class Camera:
    def __init__(self, cabin: Cabin, movement: Movement | None) -> None:
        self._cabin, self._movement = cabin, movement or Movement()
        self._given: tuple[Controls, object] | None = None

    def seen(self, controls: Controls, time_s: float) -> Controls:
        """These controls, with the heads as they were a moment ago."""
        poses = self._movement.at(max(time_s // FRAME_S * FRAME_S - LATENCY_S, 0))
        if (controls, poses) != self._given:
            cabin, self._given = self._cabin, (controls, poses)
            heads = {name: cabin.head(name, poses.get(name)) for name in cabin.layout.seat_names}
            seats = zip(cabin.layout.seats, cabin.heads_m, strict=True)
            vehicle = replace(
                controls.vehicle,
                heads={name: tuple(head.centre_m.tolist()) for name, head in heads.items()},
                head_yaws_deg={name: _yaw_deg(head) for name, head in heads.items()},
                slides_m={seat.name: float((at_m - seat.head) @ seat.ahead) for seat, at_m in seats},
            )
            self._controls = replace(controls, vehicle=vehicle)
        return self._controls


def _yaw_deg(head: Head) -> float:
    return float(np.degrees(np.arctan2(head.gaze[1], head.gaze[0])))
