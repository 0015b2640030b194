"""A ride with privacy on, boiled down to each link's worst SII, so that layouts can be compared."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from ..cabin import exact_calibration
from ..script import Turn
from .ears import Ears
from .links import WORST_FIRST, Hearing, Pair, Verdict, Wish, hearings, verdict
from .plan import Plan
from .progress import Progress
from .rides import ride_plan

WISHES: tuple[Wish, ...] = "hidden", "shared"  # those that have an aim

_LEAD_S = 2.0  # for a new engine to check the loop and to learn the road
_LONGEST_EXCERPT_S = 12.0


@dataclass(frozen=True)
class Judged:
    pair: Pair
    sii: float
    aim: float
    masker_dba: float = 0.0  # at the listener, in the turn where it is loudest
    turn: Turn | None = None  # the worst, if this is from one ride

    @property
    def miss(self) -> float:
        """Below zero if the aim is met."""
        return self.pair.worse * (self.sii - self.aim)

    @property
    def verdict(self) -> Verdict:
        return verdict(self.pair.wish, self.sii, self.aim)

    @property
    def met(self) -> bool:
        return self.verdict in ("private", "clear")


Outcome = dict[Pair, Judged]


def worst_of(judged: Iterable[Judged]) -> Outcome:
    ordered = sorted(judged, key=lambda each: each.miss)
    loudest_dba = {each.pair: each.masker_dba for each in sorted(ordered, key=lambda each: each.masker_dba)}
    worst = {each.pair: each for each in ordered if each.pair.wish in WISHES}
    return {pair: replace(each, masker_dba=loudest_dba[pair]) for pair, each in worst.items()}


def mean_of(outcomes: Sequence[Outcome]) -> Outcome:
    """Of the links that all of them have."""
    return {
        pair: Judged(
            pair, fmean(o[pair].sii for o in outcomes), first.aim, fmean(o[pair].masker_dba for o in outcomes)
        )
        for pair, first in outcomes[0].items()
        if all(pair in outcome for outcome in outcomes)
    }


def worst_first(judged: Iterable[Judged]) -> list[Judged]:
    return sorted(judged, key=lambda each: (WORST_FIRST.index(each.verdict), -each.miss))


def weakest_of(judged: Iterable[Judged], wish: Wish) -> Judged | None:
    return next((each for each in worst_first(judged) if each.pair.wish == wish), None)


def loudest_masker_dba(outcome: Outcome) -> float:
    return max([0.0, *(each.masker_dba for each in outcome.values())])


def seeds_from(first: int, count: int) -> list[int]:
    return [(first + step) % 2**32 for step in range(count)]


def judge(ears: Ears, heard: Hearing) -> Judged:
    _, _, masker_dba, _ = ears.levels_dba(heard.pair.talker, heard.pair.listener, [heard.span])
    return Judged(heard.pair, heard.score(ears).judged_sii, heard.aim, masker_dba, heard.turn)


def outcome_of(ears: Ears, heard: Iterable[Hearing]) -> Outcome:
    return worst_of(judge(ears, each) for each in heard)


def ride_whole(plan: Plan, progress: Progress | None = None) -> Outcome:
    return outcome_of(ride_plan(plan, exact_calibration(plan.cabin), progress=progress), hearings(plan))


def ride_turns(plan: Plan, turns: Iterable[Turn], progress: Progress | None = None) -> Outcome:
    """Only these turns, each in a ride of its own. On another seed, those most like them."""
    calibration, judged = exact_calibration(plan.cabin), list[Judged]()
    for turn in dict.fromkeys(filter(None, (_most_like(turn, plan) for turn in turns))):
        start_s = max(turn.start_s - _LEAD_S, 0.0)
        part = plan.excerpt(start_s, min(turn.end_s + 0.1, start_s + _LONGEST_EXCERPT_S, plan.seconds))
        begins = turn.seat, turn.start_s - start_s
        own = [each for each in hearings(part) if (each.turn.seat, each.turn.start_s) == begins]
        judged += outcome_of(ride_plan(part, calibration, progress=progress), own).values()
    return worst_of(judged)


def excerpt_s(turns: Iterable[Turn]) -> float:
    """About how long `ride_turns` rides."""
    return sum(min(_LEAD_S + turn.end_s - turn.start_s, _LONGEST_EXCERPT_S) for turn in turns)


def _most_like(turn: Turn, plan: Plan) -> Turn | None:
    own = (each for each in plan.turns if each.seat == turn.seat)
    return min(own, key=lambda each: abs(each.start_s - turn.start_s), default=None)
