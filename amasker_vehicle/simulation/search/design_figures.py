"""A design, as `design --json` prints it and as text for a terminal."""

import textwrap
from typing import Any

from ...layout.explain import count_of
from ..study.comparison import worst_figures
from ..study.figures import VERSION
from ..study.plan import Plan
from ..study.summary import LEGEND, WIDTH, aligned
from .design import Choice, Design, Further

_RIDES = (
    ("microphones +", "outsiders'", "", "partners'", "", "masker,", ""),
    ("loudspeakers", "worst SII", "", "worst SII", "", "dBA", ""),
)
_FURTHER = ("one more part", "helps most", "forecast", "ridden")


def design_figures(design: Design, plan: Plan) -> dict[str, Any]:
    names = plan.layout.seat_names

    def ride(chosen: Choice) -> dict[str, Any]:
        counts = {table: sum(p.table == table for p in chosen) for table in ("microphones", "loudspeakers")}
        return counts | worst_figures(names, [design.rides[chosen]])

    def further(each: Further) -> dict[str, Any]:
        return {
            "part": str(each.place),
            "talker": names[each.pair.talker],
            "listener": names[each.pair.listener],
            "wish": each.pair.wish,
            "forecast_gain": round(each.forecast_gain, 3),
            "ridden_gain": each.ridden_gain and round(each.ridden_gain, 3),
        }

    return {
        "version": VERSION,
        "simulated": True,
        "scenario": plan.scenario.name,
        "seed": plan.sources.seed,
        "met": design.met,
        **ride(design.chosen),
        "rides": [ride(each) | {"chosen": each == design.chosen} for each in design.rides],
        "further": [further(each) for each in design.further],
    }


def summarise_design(figures: dict[str, Any]) -> str:
    parts = " and ".join(count_of(figures[f"{kind}s"], kind) for kind in ("microphone", "loudspeaker"))
    answer = (
        f"GOOD: {parts} are the fewest that were found to meet every aim."
        if figures["met"]
        else f"PROBLEM: No choice that was tried meets every aim. The best has {parts}."
    )
    opening = (
        f"This is a simulation: the real engine in a modelled car, with seed {figures['seed']}. It rode:"
    )
    paragraphs = [
        textwrap.fill(answer, WIDTH),
        opening,
        aligned([*_RIDES, *map(_ride, figures["rides"])], ">><><><"),
    ]
    if figures["further"]:
        paragraphs += [
            "The SII that one more part would gain, by a quick model and, for the best, in a ridden turn:",
            aligned([_FURTHER, *map(_further, figures["further"])], "<<>>"),
        ]
    return "\n\n".join([*paragraphs, LEGEND])


def _ride(ride: dict[str, Any]) -> list[str]:
    cells = [f"{ride['microphones']} + {ride['loudspeakers']}"]
    for figure in (ride["sii"], ride["partner_sii"]):
        cells += [f"{figure['worst']:.2f}", figure["verdict"]] if figure else ["", ""]
    return [*cells, f"{ride['masker_dba']:.0f}", "<- chosen" * ride["chosen"]]


def _further(each: dict[str, Any]) -> list[str]:
    gains = ["" if gain is None else f"{gain:+z.2f}" for gain in (each["forecast_gain"], each["ridden_gain"])]
    verb = "hiding from" if each["wish"] == "hidden" else "heard at"
    return [each["part"], f"{each['talker']} {verb} {each['listener']}", *gains]
