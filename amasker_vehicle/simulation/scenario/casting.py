"""Who says which recording, and when."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from ...control.rules import seats_called
from ...engine.controls import Controls
from ...errors import InputError
from ...layout.model import Layout
from ...layout.names import find
from ..pose import Pose
from ..script import PAUSES_S, Turn
from ..speech import NORMAL_DBA, raised_by_db
from ..user_files import blaming
from .model import Scenario, Talk
from .steps import Steps


def talkers_of(layout: Layout, scenario: Scenario) -> list[list[str]]:
    """The seats of each [[talk]] table. A zone stands for its occupied seats in the layout."""
    controls, groups = Controls.from_layout(layout), []
    occupied = {seat.name for seat in layout.seats if seat.occupied or seat.driver}
    for index, talk in enumerate(scenario.talk):
        with blaming(f"talk.{index}.seats"):
            seats = [
                seat
                for name in talk.seats
                for seat in seats_called(controls, name)
                if seat in occupied or find(name, [seat])
            ]
            if not seats:
                raise InputError("nobody sits in that zone; name a seat, or a zone with an occupied one")
        groups.append(seats)
    for one, other in itertools.combinations(range(len(groups)), 2):
        first, second = scenario.talk[one], scenario.talk[other]
        both = set(groups[one]) & set(groups[other])
        if both and first.from_s < second.until_s and second.from_s < first.until_s:
            raise InputError(
                f"talk.{one} and talk.{other} both have {min(both)} talking at "
                f"{max(first.from_s, second.from_s):g} s; a seat can be in one conversation at a time"
            )
    return groups


def cast_turns(
    talks: Sequence[Talk],
    groups: Sequence[Sequence[str]],
    voices: Sequence[Sequence[Path]],
    speed_kph: Steps[float],
    seed: int,
) -> list[Turn]:
    """A seat keeps one voice for the ride. Seats that have to share a voice say different things."""
    rng = np.random.default_rng([seed, 3])
    by_voice = [itertools.cycle(clips) for clips in voices]
    talkers = dict.fromkeys(itertools.chain(*groups))
    clips = {seat: by_voice[index % len(voices)] for index, seat in enumerate(talkers, seed)}
    turns = (_turns(talk, seats, clips, speed_kph, rng) for talk, seats in zip(talks, groups, strict=True))
    return sorted(itertools.chain(*turns), key=attrgetter("start_s"))


def _turns(
    talk: Talk,
    seats: Sequence[str],
    clips: dict[str, "itertools.cycle[Path]"],
    speed_kph: Steps[float],
    rng: np.random.Generator,
) -> Iterator[Turn]:
    """A recording that would overrun is left out if most of it would be lost, and is otherwise cut."""
    start_s = talk.from_s
    for seat in itertools.cycle(seats):
        if (left_s := talk.until_s - start_s) < 1 - 1e-9:
            return
        dba = talk.level_dba or NORMAL_DBA + raised_by_db(speed_kph.at(start_s))
        if talk.spread_db:
            dba += talk.spread_db * rng.uniform(-0.5, 0.5)
        turn = Turn(seat, start_s, next(clips[seat]), dba, Pose.random(rng), talk.turn_s)
        if turn.end_s > talk.until_s:
            if start_s == talk.from_s or 2 * left_s > turn.end_s - start_s:
                yield replace(turn, longest_s=left_s)
            return
        yield turn
        start_s = turn.end_s + (rng.uniform(*PAUSES_S) if talk.pause_s is None else talk.pause_s)
