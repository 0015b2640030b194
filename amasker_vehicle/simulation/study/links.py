"""Who can understand whom: each talker at each listener, judged turn by turn."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

import numpy as np

from ...engine.audience import Audience, audience
from ...engine.controls import Controls, VehicleState
from ...engine.verdict import PARTIAL_SII
from ...layout.model import SII_LIMITS
from ..recording import Span
from ..scenario.steps import Steps
from ..script import Turn
from .ears import Ears, over_time
from .plan import Plan

CLEAR_SII = 0.45  # below this, ANSI S3.5 calls a channel poor
_SHORTEST_S = 0.5
_WINDOW_STEP_S = 0.25
_DECIMALS = 3  # as in the JSON, or a table made from that could show 0.20 where a sentence says 0.19

Wish = Literal["hidden", "shared", "open"]  # masked there; in one zone; neither
Verdict = Literal["exposed", "lost", "partial", "strained", "private", "clear", "audible", "faint"]
WORST_FIRST: tuple[Verdict, ...] = get_args(Verdict)


@dataclass(frozen=True)
class Score:
    """Of one stretch in one ride. An outsider is judged by their best seconds, and a partner by the whole."""

    mean_sii: float
    judged_sii: float
    judged_span: Span


class Pair(NamedTuple):
    talker: int
    listener: int
    wish: Wish

    @property
    def worse(self) -> int:
        """The sign of a change of SII that is bad news."""
        return -1 if self.wish == "shared" else 1


@dataclass(frozen=True)
class Hearing:
    """What there is to judge: a turn, or the part of one in which no switch changes, at one listener."""

    turn: Turn
    span: Span
    pair: Pair
    aim: float  # the most SII for a hidden talker, and otherwise the least for a clear one
    audience: Audience

    def score(self, ears: Ears) -> Score:
        talker, listener, wish = self.pair
        mean_sii = ears.sii(talker, listener, self.span)
        windows = [] if wish == "shared" else ears.windows(talker, listener, self.span, _WINDOW_STEP_S)
        judged_sii, judged_span = max([(mean_sii, self.span), *windows])
        return Score(round(mean_sii, _DECIMALS), round(judged_sii, _DECIMALS), judged_span)


@dataclass(frozen=True)
class Stretch:
    """A hearing, with its scores in a study's two rides."""

    turn: Turn
    span: Span
    aim: float
    off: Score
    on: Score

    def score(self, privacy: bool) -> Score:
        return self.on if privacy else self.off


@dataclass(frozen=True)
class Link:
    """The wish is what the switches ask for with privacy on. A pair has a link for each wish of the ride."""

    talker: int
    listener: int
    wish: Wish
    stretches: list[Stretch]

    @property
    def pair(self) -> Pair:
        return Pair(self.talker, self.listener, self.wish)

    @property
    def spans(self) -> list[Span]:
        return [stretch.span for stretch in self.stretches]

    def sii(self, privacy: bool = True) -> float:
        """The mean over time."""
        means = [stretch.score(privacy).mean_sii for stretch in self.stretches]
        return round(over_time(means, self.spans), _DECIMALS)

    def worst(self, privacy: bool = True) -> Stretch:
        return max(self.stretches, key=lambda stretch: self._miss(stretch, privacy))

    def miss(self, privacy: bool = True) -> float:
        """By how much SII the worst stretch misses its aim; below zero if none does."""
        return self._miss(self.worst(privacy), privacy)

    def verdict(self, privacy: bool = True) -> Verdict:
        """By the worst stretch, so that a good mean never hides a leak."""
        verdicts = {self.verdict_of(stretch, privacy) for stretch in self.stretches}
        return next(verdict for verdict in WORST_FIRST if verdict in verdicts)

    def verdict_of(self, stretch: Stretch, privacy: bool = True) -> Verdict:
        return verdict(self.wish, stretch.score(privacy).judged_sii, stretch.aim)

    def _miss(self, stretch: Stretch, privacy: bool) -> float:
        return (stretch.score(privacy).judged_sii - stretch.aim) * self.pair.worse


def verdict(wish: Wish, sii: float, aim: float) -> Verdict:
    sii = round(sii, 2)  # as it is shown
    if wish == "shared":
        return "clear" if sii >= CLEAR_SII else "strained" if sii > PARTIAL_SII else "lost"
    if wish == "open":
        return "audible" if sii > PARTIAL_SII else "faint"
    return "private" if sii <= aim else "partial" if sii <= PARTIAL_SII else "exposed"


def find_links(plan: Plan, off: Ears, on: Ears) -> list[Link]:
    found = defaultdict(list)
    for each in hearings(plan):
        found[each.pair].append(Stretch(each.turn, each.span, each.aim, each.score(off), each.score(on)))
    return [Link(*pair, stretches) for pair, stretches in sorted(found.items())]


def hearings(plan: Plan) -> Iterator[Hearing]:
    names = plan.layout.seat_names
    first_words_s = {turn.seat: turn.start_s for turn in reversed(plan.turns)}
    for turn, span, controls in _stretches(plan):
        talker = names.index(turn.seat)
        spoke = tuple(first_words_s.get(name, np.inf) < span[1] for name in names)
        listeners = audience(plan.layout, controls, spoke)
        for listener, present in enumerate(listeners.occupied):
            if present and listener != talker:
                wish, aim = _wish(listeners, talker, listener)
                yield Hearing(turn, span, Pair(talker, listener, wish), aim, listeners)


def weakest(links: list[Link], wish: Wish) -> Link | None:
    """The verdict counts first, since seats may have different aims."""
    return min(
        (link for link in links if link.wish == wish),
        key=lambda link: (WORST_FIRST.index(link.verdict()), -link.miss()),
        default=None,
    )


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
