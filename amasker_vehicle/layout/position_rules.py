"""Whether a layout's positions can be a car's. Any origin is allowed: only distances count."""

import math
from collections.abc import Sequence
from itertools import combinations

from .parts import Loudspeaker, Seat, Transducer
from .values import Position

LONGEST_CABIN_M = 8.0
CLOSEST_HEADS_M = 0.2
INSIDE_HEAD_M = 0.05


def check_positions(
    seats: Sequence[Seat], microphones: Sequence[Transducer], loudspeakers: Sequence[Loudspeaker]
) -> None:
    heads = {f"the head of {seat.name!r}": seat.head for seat in seats}
    parts = {f"the microphone on channel {part.channel}": part.position for part in microphones}
    parts |= {f"the loudspeaker on channel {part.channel}": part.position for part in loudspeakers}
    parts |= {
        f"the tweeter on channel {d.channel}": d.position for part in loudspeakers for d in part.drivers[1:]
    }
    _check_unit(heads | parts)
    for one, other in combinations(heads, 2):
        if (gap_m := math.dist(heads[one], heads[other])) < CLOSEST_HEADS_M:
            raise ValueError(
                f"{one} and {other} are {gap_m:.2f} m apart; heads must be at least {CLOSEST_HEADS_M} m apart"
            )
    for head, centre in heads.items():
        for part, position in parts.items():
            if math.dist(centre, position) < INSIDE_HEAD_M:
                raise ValueError(
                    f"{part} is inside {head}; its position must be at least {INSIDE_HEAD_M} m from there"
                )


def _check_unit(points: dict[str, Position]) -> None:
    def remoteness(name: str) -> float:
        return sum(math.dist(points[name], other) for other in points.values())

    extent_m = max(math.dist(one, other) for one, other in combinations(points.values(), 2))
    if extent_m <= LONGEST_CABIN_M:
        return
    middle, stray = min(points, key=remoteness), max(points, key=remoteness)
    unit, divisor = ("centimetres", 100) if extent_m <= 60 * LONGEST_CABIN_M else ("millimetres", 1000)
    raise ValueError(
        f"{stray} at {list(points[stray])} is {math.dist(points[stray], points[middle]):.1f} m from "
        f"{middle}, and a cabin spans at most {LONGEST_CABIN_M:g} m. Positions must be in metres; "
        f"if these are {unit}, divide them by {divisor}"
    )
