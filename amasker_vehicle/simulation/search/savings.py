"""Parts that a layout can do without."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import get_args

from ...errors import InputError
from ...layout import ports
from ...layout.drafts import Draft, Drop, Parts
from ...layout.model import Layout
from ..study.links import WORST_FIRST
from ..study.outcomes import WISHES, Outcome, loudest_masker_dba, ride_whole, weakest_of
from ..study.plan import Plan
from ..study.progress import Progress
from .forecast import Forecast, anchored
from .worth import shortfall

_AS_WELL_SII, _AS_QUIET_DB = 0.03, 2.0  # in a ride; a forecast gets half of each


@dataclass(frozen=True)
class Saving:
    edits: list[Drop]
    before: Outcome
    after: Outcome


def find_saving(
    plan: Plan, draft: Draft, forecast: Forecast, measured: Outcome, progress: Progress
) -> Saving | None:
    """The whole scenario is ridden without the parts, and if that is worse, without the least missed half."""
    if (
        plan.responses
        or not measured
        or any(each.verdict in ("exposed", "lost") for each in measured.values())
    ):
        return None
    spare = _least_missed(draft, forecast, measured)
    for count in filter(None, dict.fromkeys((len(spare), len(spare) // 2))):
        edits = _in_order(spare[:count])
        with suppress(InputError):  # the separator or the scenario may need a part that is gone
            after = ride_whole(plan.again(draft.layout(edits), plan.sources.seed), progress)
            if _as_well(measured, after, 1.0):
                return Saving(edits, measured, after)
    return None


def _least_missed(draft: Draft, forecast: Forecast, measured: Outcome) -> list[Drop]:
    now, dropped, left = forecast(draft.layout()), list[Drop](), [*_droppable(draft.layout())]
    while True:
        layouts = {drop: draft.allows(_in_order([*dropped, drop])) for drop in left}
        expected = {drop: anchored(measured, now, forecast(each)) for drop, each in layouts.items() if each}
        left = [drop for drop, outcome in expected.items() if _as_well(measured, outcome, 0.5)]
        if not left:
            return dropped
        dropped.append(min(left, key=lambda drop: shortfall(expected[drop])))
        left.remove(dropped[-1])


def _droppable(layout: Layout) -> Iterator[Drop]:
    """A loudspeaker that plays mixed media has more to do than a study shows."""
    playing = {
        channel for each in layout.media if each.kind == "mixed" for channel in ports.pans(layout, each)
    }
    for table in get_args(Parts):
        for index, part in enumerate(getattr(layout, table)):
            if table == "microphones" or part.channel not in playing:
                yield Drop(table, index)


def _in_order(drops: list[Drop]) -> list[Drop]:
    return sorted(drops, key=lambda drop: -drop.index)


def _as_well(before: Outcome, after: Outcome, share: float) -> bool:
    for wish in WISHES:
        old, new = weakest_of(before.values(), wish), weakest_of(after.values(), wish)
        if old and new:
            worse_verdict = WORST_FIRST.index(new.verdict) < WORST_FIRST.index(old.verdict)
            if worse_verdict or new.miss > old.miss + share * _AS_WELL_SII:
                return False
    return loudest_masker_dba(after) <= loudest_masker_dba(before) + share * _AS_QUIET_DB
