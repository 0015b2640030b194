"""The cabin from above, in centimetres, with its front at the top."""

import math
import textwrap
from dataclasses import dataclass

import numpy as np

from ...layout.model import Layout
from ...layout.values import Position
from ..interior import Partition
from ..study.links import Link

_BEHIND_CM, _AHEAD_CM, _BESIDE_CM = 48, 62, 40
_CLEAR_OF_HEAD_CM = 15
_LABEL_LETTERS, _LABEL_LINES = 10, 3  # at the full size
_LONGEST_WORD = 20

Place = tuple[float, float]


@dataclass(frozen=True)
class Label:
    lines: list[str]
    scale: float

    @classmethod
    def of(cls, name: str) -> "Label":
        """A long name is set smaller, and never cut short."""
        words = name.replace("_", " ")
        letters = max(_LABEL_LETTERS, *(min(len(word), _LONGEST_WORD) for word in words.split()))
        while len(lines := textwrap.wrap(words, letters)) > _LABEL_LINES * letters / _LABEL_LETTERS:
            letters += 1
        return cls(lines, round(_LABEL_LETTERS / letters, 2))


@dataclass(frozen=True)
class Drawing:
    width: float
    length: float
    heads: list[Place]
    turns_deg: list[float]  # clockwise, from facing the front
    labels: list[Label]
    partition: float | None  # how far from the top
    microphones: list[Place]
    loudspeakers: list[Place]
    tweeters: list[Place]
    arrow: tuple[Place, Place] | None  # from talker to listener


def draw_cabin(layout: Layout, partition: Partition | None, link: Link | None) -> Drawing:
    def centimetres(positions_m: list[Position]) -> np.ndarray:
        return -100 * np.reshape(positions_m, (-1, 3))[:, 1::-1]

    heads = centimetres([seat.head for seat in layout.seats])
    microphones, loudspeakers = (
        centimetres([part.position for part in parts]) for parts in (layout.microphones, layout.loudspeakers)
    )
    tweeters = centimetres([each.position for part in layout.loudspeakers for each in part.drivers[1:]])
    parts = np.vstack([microphones, loudspeakers, tweeters])
    ahead = -np.array([seat.ahead for seat in layout.seats])[:, 1::-1]
    around = [
        heads + _AHEAD_CM * ahead,
        heads - (_BESIDE_CM, _BEHIND_CM),
        heads + np.array([_BESIDE_CM, _BEHIND_CM]),
    ]
    low = np.minimum(np.vstack(around).min(0), parts.min(0) - (8, 14))
    high = np.maximum(np.vstack(around).max(0), parts.max(0) + 8)

    def places(points: np.ndarray) -> list[Place]:
        return [(round(x, 1), round(y, 1)) for x, y in (points - low).tolist()]

    arrow = None
    if link:
        start, end = heads[link.talker], heads[link.listener]
        inset = (end - start) * min(_CLEAR_OF_HEAD_CM / max(math.dist(start, end), 1), 0.4)
        first, last = places(np.array([start + inset, end - inset]))
        arrow = first, last
    return Drawing(
        *places(high[None])[0],
        heads=places(heads),
        turns_deg=np.degrees(np.arctan2(ahead[:, 0], -ahead[:, 1])).tolist(),
        labels=[Label.of(name) for name in layout.seat_names],
        partition=round(-100 * partition.x_m - low[1], 1) if partition else None,
        microphones=places(microphones),
        loudspeakers=places(loudspeakers),
        tweeters=places(tweeters),
        arrow=arrow,
    )
