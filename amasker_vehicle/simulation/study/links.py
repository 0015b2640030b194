"""Who can understand whom: each talker at each listener, judged turn by turn."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from ...engine.audience import Audience, audience
from ...engine.controls import Controls, VehicleState
from ...engine.status import PARTIAL_SII
from ...layout.model import SII_LIMITS
from ..recording import Span
from ..scenario.steps import Steps
from ..script import Turn
from .ears import Ears, over_time
from .plan import Plan

CLEAR_SII = 0.45  # below this, ANSI S3.5 calls a channel poor
_SHORTEST_S = 0.5

Wish = Literal["hidden", "shared", "open"]  # masked there; in one zone; neither
Verdict = Literal["private", "partial", "exposed", "clear", "strained", "lost", "audible", "faint"]


@dataclass(frozen=True)
class Stretch:
    """A turn, or the part of one in which no switch changes, as one listener heard it."""

    turn: Turn
    span: Span
    aim: float  # the most SII for a hidden talker, and otherwise the least for a clear one
    sii_off: float
    sii_on: float

    def sii(self, privacy: bool) -> float:
        return self.sii_on if privacy else self.sii_off


@dataclass(frozen=True)
class Link:
    """The wish is what the switches ask for with privacy on. A pair has a link for each wish of the ride."""

    talker: int
    listener: int
    wish: Wish
    stretches: list[Stretch]

    @property
    def spans(self) -> list[Span]:
        return [stretch.span for stretch in self.stretches]

    def sii(self, privacy: bool = True) -> float:
        """The mean over time."""
        return over_time([stretch.sii(privacy) for stretch in self.stretches], self.spans)

    def worst(self, privacy: bool = True) -> Stretch:
        return max(self.stretches, key=lambda stretch: self._miss(stretch, privacy))

    def miss(self, privacy: bool = True) -> float:
        """By how much SII the worst stretch misses its aim; below zero if none does."""
        return self._miss(self.worst(privacy), privacy)

    def verdict(self, privacy: bool = True) -> Verdict:
        """By the worst stretch, so that a good mean never hides a leak."""
        siis = [round(stretch.sii(privacy), 2) for stretch in self.stretches]  # as they are shown
        if self.wish == "shared":
            return "clear" if min(siis) >= CLEAR_SII else "strained" if min(siis) > PARTIAL_SII else "lost"
        if self.wish == "open":
            return "audible" if max(siis) > PARTIAL_SII else "faint"
        if all(sii <= stretch.aim for sii, stretch in zip(siis, self.stretches, strict=True)):
            return "private"
        return "partial" if max(siis) <= PARTIAL_SII else "exposed"

    def _miss(self, stretch: Stretch, privacy: bool) -> float:
        return (stretch.sii(privacy) - stretch.aim) * (-1 if self.wish == "shared" else 1)


def find_links(plan: Plan, off: Ears, on: Ears) -> list[Link]:
    names, found = plan.layout.seat_names, defaultdict(list)
    first_words_s = {turn.seat: turn.start_s for turn in reversed(plan.turns)}
    for turn, span, controls in _stretches(plan):
        talker = names.index(turn.seat)
        spoke = tuple(first_words_s.get(name, np.inf) < span[1] for name in names)
        listeners = audience(plan.layout, controls, spoke)
        for listener, present in enumerate(listeners.occupied):
            if present and listener != talker:
                wish, aim = _wish(listeners, talker, listener)
                siis = off.sii(talker, listener, span), on.sii(talker, listener, span)
                found[talker, listener, wish].append(Stretch(turn, span, aim, *siis))
    return [Link(*key, stretches) for key, stretches in sorted(found.items())]


def weakest(links: list[Link], wish: Wish) -> Link | None:
    return max((link for link in links if link.wish == wish), key=Link.miss, default=None)


def _wish(listeners: Audience, talker: int, listener: int) -> tuple[Wish, float]:
    if level := listeners.masked[talker][listener]:
        return "hidden", SII_LIMITS[level]
    return "shared" if listeners.invited[talker][listener] else "open", CLEAR_SII


def _stretches(plan: Plan) -> Iterator[tuple[Turn, Span, Controls]]:
    settings = Steps[Controls]()
    for time_s in sorted({*plan.switches.times_s, *plan.driving.told.times_s}):
        sensors = VehicleState(occupied=plan.driving.told.at(time_s).occupied)
        settings.add(time_s, replace(plan.switches.at(time_s), vehicle=sensors))
    for turn in plan.turns:
        changes_s = [time_s for time_s in settings.times_s if turn.start_s < time_s < turn.end_s]
        spans = list(pairwise([turn.start_s, *changes_s, turn.end_s]))
        for span in spans:
            if span[1] - span[0] >= _SHORTEST_S or not changes_s:
                yield turn, span, settings.at(span[0])
