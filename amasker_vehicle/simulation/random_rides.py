"""Random people, in random postures, in a random car."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from ..engine.controls import Controls
from .cabin import Cabin
from .movement import random_movement, random_postures
from .random_cars import random_cabin
from .ride import Scene
from .script import conversation
from .speech import NORMAL_DBA, raised_by_db

_TURNS, _TURN_S = 3, 4.0
_ENDING_S = 0.3


def random_ride(
    seed: int, voices: Sequence[Sequence[Path]] | None = None, *, moving: bool = False, rate_hz: int = 16_000
) -> tuple[Cabin, Scene]:
    """The empty cabin, and three turns of private talk in one of its rows, with every seat taken.

    A talker takes a new posture for each turn. With `moving`, everybody also shifts during the turns.
    """
    rng = np.random.default_rng([seed, 7])
    cabin = random_cabin(rng, rate_hz)
    layout = cabin.layout
    zone = layout.seats[rng.integers(len(layout.seats))].zone
    talkers = rng.permutation([seat.name for seat in layout.seats if seat.zone == zone]).tolist()
    speed_kph = 0.0 if rng.random() < 0.2 else rng.triangular(20, 50, 130)
    dba = NORMAL_DBA + raised_by_db(speed_kph) + rng.uniform(-4, 4)
    turns = list(islice(conversation(talkers, voices, dba=dba, longest_s=_TURN_S, seed=seed), _TURNS))
    seconds = turns[-1].end_s + _ENDING_S
    movement = random_movement(layout, turns, seconds, rng) if moving else random_postures(layout, turns, rng)
    controls = Controls.from_layout(layout)
    controls = replace(controls, seats=tuple(replace(s, private=s.name in talkers) for s in controls.seats))
    return cabin, Scene(seconds, turns, controls, speed_kph, seed=seed, movement=movement)
