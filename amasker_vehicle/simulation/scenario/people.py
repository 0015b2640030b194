"""How a scenario's people sit and move."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from ...control.rules import seats_called
from ...engine.controls import Controls
from ...errors import InputError
from ...layout.table import Table
from ..cabin import Cabin
from ..movement import MOVE_S, Move, Movement, random_movement, random_postures
from ..pose import Pose
from ..script import Turn
from ..user_files import Names, Number, blaming
from .tables import Seconds

Postures = Literal["upright", "random", "moving"]


class MoveTable(Table):
    """From sitting upright, in the seat's own axes."""

    seats: Names = Field(min_length=1, max_length=20)
    at_s: Seconds = 0.0
    forward_m: Number = Field(0.0, ge=-0.08, le=0.5)
    left_m: Number = Field(0.0, ge=-0.4, le=0.4)
    up_m: Number = Field(0.0, ge=-0.4, le=0.1)
    turn_deg: Number = Field(0.0, ge=-120, le=120)
    down_deg: Number = Field(0.0, ge=-30, le=60)
    takes_s: Number = Field(MOVE_S, ge=0.1, le=10)

    @property
    def pose(self) -> Pose:
        return Pose(self.turn_deg, (self.forward_m, self.left_m, self.up_m), self.down_deg)


def plan_movement(
    cabin: Cabin, postures: Postures, tables: Sequence[MoveTable], turns: Sequence[Turn], seconds: float
) -> Movement:
    """A seat that a table names makes only the moves that it is given."""
    layout, given = cabin.layout, []
    for index, table in enumerate(tables):
        with blaming(f"moves.{index}"):
            given += _moves(cabin, table)
    if postures == "upright":
        return Movement(given)
    rng = np.random.default_rng([cabin.seed, 8])
    drawn = (
        random_movement(layout, turns, seconds, rng)
        if postures == "moving"
        else random_postures(layout, turns, rng)
    )
    present = {seat.name for seat in layout.seats if seat.occupied or seat.driver} | {
        turn.seat for turn in turns
    }
    free = present - {move.seat for move in given}
    return Movement([*given, *(move for move in drawn.moves if move.seat in free)])


def _moves(cabin: Cabin, table: MoveTable) -> list[Move]:
    controls = Controls.from_layout(cabin.layout)
    seats = [seat for name in table.seats for seat in seats_called(controls, name)]
    for seat in seats:
        if not cabin.has_room_for(cabin.head(seat, table.pose)):
            raise InputError(
                f"this would put the head at {seat} through the side of the car; give a smaller left_m"
            )
    # A posture at the start is how somebody got in.
    return [Move(seat, table.at_s, table.pose, table.takes_s if table.at_s else 0) for seat in seats]
