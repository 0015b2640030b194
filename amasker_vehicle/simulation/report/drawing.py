"""The cabin from above, in centimetres, with its front at the top."""

import math
import textwrap
from dataclasses import dataclass

import numpy as np

from ...layout.model import Layout
from ...layout.values import Position
from ..study.links import Link

_BEHIND_CM, _AHEAD_CM, _BESIDE_CM = 48, 62, 40
_CLEAR_OF_HEAD_CM = 15
_LABEL_LETTERS = 10

Place = tuple[float, float]


@dataclass(frozen=True)
class Drawing:
    width: float
    length: float
    heads: list[Place]
    labels: list[list[str]]  # each seat's name, in lines
    microphones: list[Place]
    loudspeakers: list[Place]
    arrow: tuple[Place, Place] | None  # from talker to listener


def draw_cabin(layout: Layout, link: Link | None) -> Drawing:
    def centimetres(positions_m: list[Position]) -> np.ndarray:
        return -100 * np.array(positions_m)[:, 1::-1]

    heads = centimetres([seat.head for seat in layout.seats])
    microphones, loudspeakers = (
        centimetres([part.position for part in parts]) for parts in (layout.microphones, layout.loudspeakers)
    )
    parts = np.vstack([microphones, loudspeakers])
    low = np.minimum(heads.min(0) - (_BESIDE_CM, _AHEAD_CM), parts.min(0) - (8, 14))
    high = np.maximum(heads.max(0) + np.array([_BESIDE_CM, _BEHIND_CM]), parts.max(0) + 8)

    def places(points: np.ndarray) -> list[Place]:
        return [(round(x, 1), round(y, 1)) for x, y in (points - low).tolist()]

    arrow = None
    if link:
        start, end = heads[link.talker], heads[link.listener]
        inset = (end - start) * min(_CLEAR_OF_HEAD_CM / max(math.dist(start, end), 1), 0.4)
        first, last = places(np.array([start + inset, end - inset]))
        arrow = first, last
    labels = [
        textwrap.wrap(name.replace("_", " "), _LABEL_LETTERS, max_lines=3, placeholder="…")
        for name in layout.seat_names
    ]
    return Drawing(
        *places(high[None])[0], places(heads), labels, places(microphones), places(loudspeakers), arrow
    )
