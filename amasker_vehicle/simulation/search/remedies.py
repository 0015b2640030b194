"""Remedies for a study's weak links: many are forecast, and the best are ridden over several seeds."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from ...errors import InputError
from ...layout.drafts import Draft
from ...layout.model import Layout
from ..script import Turn
from ..study.ears import Ears
from ..study.links import Pair, hearings
from ..study.outcomes import (
    WISHES,
    Outcome,
    excerpt_s,
    judge,
    mean_of,
    outcome_of,
    ride_turns,
    seeds_from,
    weakest_of,
    worst_first,
)
from ..study.plan import Plan
from ..study.progress import Progress, progress_bar
from .candidates import Change, candidates, other_methods
from .forecast import Forecast, anchored
from .savings import Saving, find_saving
from .worth import PART_SII, shortfall

SEEDS = 3  # each gives the talker another of the shipped voices
LEAST_GAIN_SII = 0.02  # on every seed; a smaller gain is often a loss with the next voice

_TURNS = 2  # of a link: its worst
_WORTH_RIDING_SII = 0.005


@dataclass(frozen=True)
class Trial:
    """A link's worst turns, ridden without and with a change. Both are by seed, and held to the old aims."""

    change: Change
    pair: Pair
    before: list[Outcome]
    after: list[Outcome]

    @property
    def gains(self) -> list[float]:
        """Of SII, by seed. A gain is a fall for a hidden voice."""
        rides = zip(self.before, self.after, strict=True)
        return [old[self.pair].miss - new[self.pair].miss for old, new in rides]

    @property
    def gain(self) -> float:
        return sum(self.gains) / len(self.gains)

    @property
    def harms_privacy(self) -> bool:
        """It lets an outsider hear this talker better than before, and than the aim allows."""
        before, after = mean_of(self.before), mean_of(self.after)
        hidden = (each for pair, each in after.items() if pair.wish == "hidden" and pair in before)
        return any(not each.met and each.sii > before[each.pair].sii + LEAST_GAIN_SII for each in hidden)

    @property
    def helps(self) -> bool:
        return min(self.gains) >= LEAST_GAIN_SII and not self.harms_privacy


@dataclass(frozen=True)
class Attempt:
    """On one link."""

    pair: Pair
    considered: int
    trials: list[Trial]  # the best first

    @property
    def remedies(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.helps]


@dataclass(frozen=True)
class Search:
    draft: Draft
    seeds: list[int]
    attempts: list[Attempt]
    saving: Saving | None


def search(plan: Plan, ears: Ears, draft: Draft, wanted: int, savings: bool = True) -> Search:
    """Up to `wanted` remedies, shared among the weakest leak and the weakest connection if they fail.

    `ears` are those of the plan's ride with privacy on.
    """
    measured, forecast = outcome_of(ears, hearings(plan)), Forecast(plan)
    weakest = worst_first(filter(None, (weakest_of(measured.values(), wish) for wish in WISHES)))
    failing = {each.pair: _worst_turns(plan, ears, each.pair) for each in weakest if not each.met}
    seeds, attempts = seeds_from(plan.sources.seed, SEEDS), list[Attempt]()
    riding_s = sum(map(excerpt_s, failing.values())) * SEEDS * (1 + wanted / max(len(failing), 1))
    with progress_bar(riding_s + savings * plan.seconds, "trying changes to the layout") as progress:
        for pair, turns in failing.items():
            if share := math.ceil(wanted / (len(failing) - len(attempts))):
                attempts.append(
                    _attempt(plan, draft, forecast, measured, pair, turns, seeds, share, progress)
                )
                wanted -= len(attempts[-1].remedies)
        savings &= not any(trial.change.refits for each in attempts for trial in each.remedies)
        saving = find_saving(plan, draft, forecast, measured, progress) if savings else None
    return Search(draft, seeds, attempts, saving)


def _attempt(
    plan: Plan, draft: Draft, forecast: Forecast, measured: Outcome, pair: Pair, turns: list[Turn],
    seeds: list[int], wanted: int, progress: Progress,
) -> Attempt:  # fmt: skip
    changes = candidates(plan.layout, pair, keep_parts=bool(plan.responses))
    ranked = _ranked(changes, draft, forecast, measured, pair)

    @cache
    def before(seed: int) -> Outcome:
        return ride_turns(plan.again(plan.layout, seed), turns, progress)

    def tried(change: Change) -> Trial:
        """It is given up at the first seed on which it does too little."""
        trial, layout = Trial(change, pair, [], []), draft.layout(change.edits)
        for seed in (seed for seed in seeds if pair in before(seed)):
            after = ride_turns(plan.again(layout, seed), turns, progress)
            trial.before.append(old := before(seed))
            trial.after.append({key: replace(after.get(key, it), aim=it.aim) for key, it in old.items()})
            if trial.gains[-1] < LEAST_GAIN_SII:
                break
        return trial

    trials: list[Trial] = []
    for change in [*other_methods(plan.layout), *ranked][: wanted + 2]:
        mended = [trial.change.kind for trial in trials if trial.helps]
        with suppress(InputError):  # the scenario may not fit the changed car, as when its music would clip
            if len(mended) < wanted and change.kind not in mended and (trial := tried(change)).after:
                trials.append(trial)
    trials.sort(key=lambda trial: shortfall(mean_of(trial.after)) + PART_SII * trial.change.parts)
    return Attempt(pair, len(changes), trials)


def _worst_turns(plan: Plan, ears: Ears, pair: Pair) -> list[Turn]:
    heard = sorted((each for each in hearings(plan) if each.pair == pair), key=lambda h: -judge(ears, h).miss)
    return [*dict.fromkeys(each.turn for each in heard)][:_TURNS]


def _ranked(
    changes: Sequence[Change], draft: Draft, forecast: Forecast, measured: Outcome, pair: Pair
) -> list[Change]:
    """Those that should help the link, by what they leave undone in the car. Each kind gets a turn."""
    now, costs = forecast(draft.layout()), {}
    for change, layout in _valid(changes, draft):
        expected = anchored(measured, now, forecast(layout))
        if measured[pair].miss - expected[pair].miss > _WORTH_RIDING_SII:
            costs[change.title] = shortfall(expected) + PART_SII * change.parts, change
    seen, ranked = Counter[str](), []
    for _, change in sorted(costs.values(), key=lambda each: each[0]):
        ranked.append((seen[change.kind], change))
        seen[change.kind] += 1
    return [change for _, change in sorted(ranked, key=lambda each: each[0])]


def _valid(changes: Sequence[Change], draft: Draft) -> Iterator[tuple[Change, Layout]]:
    return ((change, layout) for change in changes if (layout := draft.allows(change.edits)))
