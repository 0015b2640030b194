"""Ordinary life that `--add` puts into any scenario, by name."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ...errors import InputError
from ...layout.model import Layout
from ...layout.names import resolve
from ..everyday import SOUNDS, Kind
from ..interior import behind_front_row_m
from ..script import REMARK_PAUSES_S, REMARK_S, REMARK_SPREAD_DB
from .casting import talkers_of
from .model import Scenario
from .noises import Noise
from .surroundings import ConditionsTable

_NOISE_S = 4.0

Changes = dict[str, Any]  # by the scenario's key


def with_additions(layout: Layout, scenario: Scenario, names: Iterable[str]) -> Scenario:
    """Each name may also be several, with commas between them."""
    typed = [name.strip() for listed in names for name in listed.split(",")]
    for name in dict.fromkeys(resolve(name, _ADDITIONS, "addition") for name in typed):
        scenario = scenario.model_copy(update=_ADDITIONS[name](layout, scenario))
    return scenario


def _remarks(layout: Layout, scenario: Scenario) -> Changes:
    short = {"turn_s": REMARK_S, "pause_s": REMARK_PAUSES_S[0], "spread_db": REMARK_SPREAD_DB}
    return {"talk": tuple(talk.model_copy(update=short) for talk in scenario.talk)}


def _noise(kind: Kind, share: float, layout: Layout, scenario: Scenario) -> Changes:
    """After that share of the talk, from a passenger who is not talking then, if there is one."""
    first_s, last_s = min(t.from_s for t in scenario.talk), max(t.until_s for t in scenario.talk)
    from_s = round(first_s + share * (last_s - first_s - 1), 1)
    until_s = min(from_s + _NOISE_S, max(last_s, from_s + 1))
    talking = {
        seat
        for talk, seats in zip(scenario.talk, talkers_of(layout, scenario), strict=True)
        for seat in seats
        if talk.from_s < until_s and from_s < talk.until_s
    }
    seat = min(layout.seats, key=lambda seat: (seat.name in talking, not seat.occupied, seat.driver))
    source = {"seat": seat.name} if SOUNDS[kind].from_a_mouth else {}
    return {"noises": (*scenario.noises, Noise(kind=kind, from_s=from_s, until_s=until_s, **source))}


def _conditions(layout: Layout, scenario: Scenario, **shares: float) -> Changes:
    return {"conditions": (*scenario.conditions, ConditionsTable(**shares))}


def _cabin(scenario: Scenario, **keys: float) -> Changes:
    return {"cabin": scenario.cabin.model_copy(update=keys)}


def _partition(layout: Layout, scenario: Scenario) -> Changes:
    if (x_m := behind_front_row_m(layout)) is None:
        raise InputError(f"a partition needs two rows of seats, and {layout.name} has one")
    return _cabin(scenario, partition_x_m=round(x_m, 2))


_ADDITIONS: dict[str, Callable[[Layout, Scenario], Changes]] = {
    "postures": lambda layout, scenario: {"postures": "random"},
    "moving": lambda layout, scenario: {"postures": "moving"},
    "remarks": _remarks,
    "laughter": partial(_noise, "laughter", 0.15),
    "crying": partial(_noise, "crying", 0.45),
    "coughing": partial(_noise, "coughing", 0.75),
    "indicator": partial(_noise, "indicator", 0.3),
    "rain": partial(_conditions, rain=1.0),
    "wind": partial(_conditions, gusts=1.0, window_open=0.5),
    "bumps": partial(_conditions, rough=1.0),
    "hard-trim": lambda layout, scenario: _cabin(scenario, reverberation=1.5, direct_db=-6.0),
    "partition": _partition,
}
