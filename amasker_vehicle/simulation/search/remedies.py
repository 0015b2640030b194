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
from ..study.advice import weak_links
from ..study.links import Link, Pair, hearings
from ..study.outcomes import Outcome, excerpt_s, mean_of, outcome_of, ride_turns, seeds_from
from ..study.plan import Plan
from ..study.progress import Progress, progress_bar
from ..study.rides import Study
from .candidates import Change, candidates, other_methods
from .forecast import Forecast, anchored
from .savings import Saving, find_saving
from .worth import PART_SII, shortfall

SEEDS = 3  # each gives the talker another of the shipped voices
LEAST_GAIN_SII = 0.02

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
        return self.gain >= LEAST_GAIN_SII and min(self.gains) > 0 and not self.harms_privacy


@dataclass(frozen=True)
class Attempt:
    """On one link."""

    pair: Pair
    considered: int
    trials: list[Trial]  # the best first


@dataclass(frozen=True)
class Search:
    draft: Draft
    seeds: list[int]
    attempts: list[Attempt]
    saving: Saving | None


def search(study: Study, draft: Draft, wanted: int, savings: bool = True) -> Search:
    """About `wanted` remedies, shared among the weakest leak and the weakest connection if they fail."""
    measured, forecast = outcome_of(study.on, hearings(study.plan)), Forecast(study.plan)
    failing = [link for link in weak_links(study) if not measured[link.pair].met]
    seeds, each = seeds_from(study.plan.sources.seed, SEEDS), math.ceil(wanted / max(len(failing), 1))
    riding_s = sum(excerpt_s(_worst_turns(link)) for link in failing) * ((each + 1) * SEEDS + 1)
    with progress_bar(riding_s + savings * study.plan.seconds, "trying changes to the layout") as progress:
        attempts = [
            _attempt(study.plan, draft, forecast, measured, link, seeds, each, progress) for link in failing
        ]
        savings &= not any(trial.helps and trial.change.parts for each in attempts for trial in each.trials)
        saving = find_saving(study.plan, draft, forecast, measured, progress) if savings else None
    return Search(draft, seeds, attempts, saving)


def _attempt(
    plan: Plan, draft: Draft, forecast: Forecast, measured: Outcome, link: Link, seeds: list[int],
    wanted: int, progress: Progress,
) -> Attempt:  # fmt: skip
    turns = _worst_turns(link)
    changes = candidates(plan.layout, link.pair, keep_parts=bool(plan.responses))
    ranked = _ranked(changes, draft, forecast, measured, link.pair)

    @cache
    def before(seed: int) -> Outcome:
        return ride_turns(plan.again(plan.layout, seed), turns, progress)

    def tried(change: Change) -> Trial:
        """It is given up at the first seed on which it does no good."""
        trial, layout = Trial(change, link.pair, [], []), draft.layout(change.edits)
        for seed in (seed for seed in seeds if link.pair in before(seed)):
            after = ride_turns(plan.again(layout, seed), turns, progress)
            trial.before.append(old := before(seed))
            trial.after.append({pair: replace(after.get(pair, it), aim=it.aim) for pair, it in old.items()})
            if trial.gains[-1] <= 0:
                break
        return trial

    trials: list[Trial] = []
    for change in [*other_methods(plan.layout), *ranked][: wanted + 2]:
        with suppress(InputError):  # the scenario may not fit the changed car, as when its music would clip
            if sum(trial.helps for trial in trials) < wanted and (trial := tried(change)).after:
                trials.append(trial)
    trials.sort(key=lambda trial: shortfall(mean_of(trial.after)) + PART_SII * trial.change.parts)
    return Attempt(link.pair, len(changes), trials)


def _worst_turns(link: Link) -> list[Turn]:
    stretches = sorted(link.stretches, key=lambda each: link.pair.worse * (each.aim - each.on.judged_sii))
    return [*dict.fromkeys(stretch.turn for stretch in stretches)][:_TURNS]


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
