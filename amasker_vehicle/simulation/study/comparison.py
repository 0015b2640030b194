"""Several layouts in one scenario, over several seeds, with people upright and in ordinary postures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from .advice import GRADES
from .figures import VERSION
from .links import WORST_FIRST, Wish, hearings
from .outcomes import WISHES, Outcome, loudest_masker_dba, outcome_of, seeds_from, weakest_of
from .plan import Plan
from .progress import progress_bar
from .rides import calibrate, ride_plan

FIGURE_OF: dict[Wish, str] = {"hidden": "sii", "shared": "partner_sii"}


@dataclass(frozen=True)
class _Ride:
    seed: int
    postures: str
    outcome: Outcome


def compare(plans: dict[str, Plan], seeds: int) -> dict[str, Any]:
    """Takes plans by their labels. Gives what `simulate --json` prints, with the best layout first."""
    first = next(iter(plans.values()))
    drawn, postures = seeds_from(first.sources.seed, seeds), _postures(first)
    layouts = []
    with progress_bar(
        sum(plan.seconds for plan in plans.values()) * seeds * len(postures), "riding"
    ) as progress:
        for label, plan in plans.items():
            rides = []
            for seed in drawn:
                calibration = calibrate(plan.again(plan.layout, seed))
                for posture in postures:
                    posed = replace(plan, scenario=plan.scenario.model_copy(update={"postures": posture}))
                    posed = posed.again(plan.layout, seed)
                    ears = ride_plan(posed, calibration, progress=progress)
                    rides.append(_Ride(seed, posture, outcome_of(ears, hearings(posed))))
            layouts.append(_layout(label, plan, rides))
    return {
        "version": VERSION,
        "simulated": True,
        "scenario": first.scenario.name,
        "seeds": drawn,
        "postures": postures,
        "settings": list(first.sources.settings),
        "layouts": sorted(layouts, key=_rank),
    }


def _postures(plan: Plan) -> list[str]:
    """Measured responses hold only for upright people."""
    given = plan.scenario.postures
    return ["upright"] if plan.responses else ["upright", "random" if given == "upright" else given]


def _layout(label: str, plan: Plan, rides: Sequence[_Ride]) -> dict[str, Any]:
    names = plan.layout.seat_names
    return {
        "layout": label,
        "microphones": len(plan.layout.microphones),
        "loudspeakers": len(plan.layout.loudspeakers),
        "rides_met": sum(all(each.met for each in ride.outcome.values()) for ride in rides),
        **worst_figures(names, [ride.outcome for ride in rides]),
        "rides": [
            {"seed": ride.seed, "postures": ride.postures, **worst_figures(names, [ride.outcome])}
            for ride in rides
        ],
    }


def worst_figures(names: Sequence[str], outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """`mean` is that of each ride's worst."""
    summary: dict[str, Any] = dict.fromkeys(FIGURE_OF.values())
    for wish in WISHES:
        by_ride = [each for outcome in outcomes if (each := weakest_of(outcome.values(), wish))]
        if worst := weakest_of(by_ride, wish):
            summary[FIGURE_OF[wish]] = {
                "worst": round(worst.sii, 3),
                "mean": round(fmean(each.sii for each in by_ride), 3),
                "aim": worst.aim,
                "verdict": worst.verdict,
                "grade": GRADES[worst.verdict],
                "talker": names[worst.pair.talker],
                "listener": names[worst.pair.listener],
            }
    return summary | {"masker_dba": round(max(map(loudest_masker_dba, outcomes)), 1)}


def _rank(layout: dict[str, Any]) -> tuple[object, ...]:
    """By the worst verdict, then by the rides in which every aim was met, and then by the fewest parts."""
    verdicts = sorted(WORST_FIRST.index(layout[key]["verdict"]) for key in FIGURE_OF.values() if layout[key])
    return [-each for each in verdicts], -layout["rides_met"], layout["microphones"] + layout["loudspeakers"]
