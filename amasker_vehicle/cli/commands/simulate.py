"""`simulate`: will this layout work in my car?"""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import InputError
from ...files import write_atomically
from ..arguments import Commands, add_layout
from ..rides import SEEDS, add_ride_options, add_scenario, check_ranges, make_folder, plan_from

if TYPE_CHECKING:
    from ...simulation.study.plan import Plan

DEFAULT_REPORT = Path("simulation.html")
USUAL_REMEDIES, MOST_REMEDIES = 2, 6
USUAL_SEEDS, MOST_SEEDS = 3, 20
MOST_LAYOUTS = 8

_Result = tuple[dict[str, Any], str, Callable[[], str]]  # the figures, their summary, and the page to be


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "simulate",
        help="test a layout in a simulated car, before building it",
        description="Ride through a scenario, report who can understand whom, and try changes to the car.",
    )
    add_layout(parser)
    parser.add_argument("others", nargs="*", metavar="LAYOUT", help="further layouts, to compare with it")
    add_scenario(parser)
    parser.add_argument("--responses", type=Path, metavar="FILE", help="a list of measured impulse responses")
    add_ride_options(parser)
    parser.add_argument(
        "--seeds",
        type=int,
        metavar="COUNT",
        help=f"compare over so many seeds, upright and in postures (for several layouts: {USUAL_SEEDS})",
    )
    parser.add_argument(
        "--remedies",
        type=int,
        metavar="COUNT",
        help=f"look for so many changes that help; 0 tries none, and is quicker (default: {USUAL_REMEDIES})",
    )
    parser.add_argument(
        "--words",
        nargs="?",
        const="",
        metavar="MODEL",
        help="also count the words that Whisper gets, by a model's name or folder; needs the words extra",
    )
    parser.add_argument(
        "--language", default="en", metavar="CODE", help="of the speech, for --words (default: %(default)s)"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help=f"the HTML report (default: {DEFAULT_REPORT}, but none with --json)",
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the figures as JSON")
    output.add_argument(
        "--show-scenario",
        action="store_true",
        help="only check the scenario and print it, to start one's own from",
    )
    parser.set_defaults(handler=simulate)


def simulate(args: argparse.Namespace) -> None:
    check_ranges(args, {"seed": SEEDS, "seeds": (1, MOST_SEEDS), "remedies": (0, MOST_REMEDIES)})
    report = args.out or (None if args.json else DEFAULT_REPORT)
    if report and (report.suffix.lower() not in (".html", ".htm") or report.is_dir()):
        raise InputError(f"--out is {report}; it must be a file whose name ends in .html")
    labels = [*dict.fromkeys([args.layout, *args.others])]
    if len(labels) > MOST_LAYOUTS:
        raise InputError(f"there are {len(labels)} layouts; at most {MOST_LAYOUTS} can be compared")
    comparing = len(labels) > 1 or args.seeds is not None
    if comparing and (args.words is not None or args.remedies):
        raise InputError(
            "--words and --remedies need one layout and one seed; leave them out of a comparison"
        )
    plans = _plans(args, labels)
    if args.show_scenario:
        from ...simulation.scenario.files import scenario_text

        sys.stdout.buffer.write(scenario_text(plans[args.layout].scenario).encode())  # UTF-8 in any locale
        return
    if report:
        make_folder(report.parent)
    found, summary, page = _compare(args, plans) if comparing else _study(args, plans[args.layout])
    if report:
        write_atomically(report, page().encode())
    print(json.dumps(found, indent=2) if args.json else summary)
    if report and not args.json:
        print(f"\nOpen {report} in a browser for the full report.")


def _plans(args: argparse.Namespace, labels: list[str]) -> dict[str, "Plan"]:
    from ...layout.load import load_layout

    layouts = {label: load_layout(label, args.set) for label in labels}
    return {label: plan_from(args, layout) for label, layout in layouts.items()}


def _study(args: argparse.Namespace, plan: "Plan") -> _Result:
    from ...layout.drafts import Draft
    from ...simulation.report.page import render
    from ...simulation.search.figures import search_figures
    from ...simulation.search.remedies import search
    from ...simulation.study.figures import figures
    from ...simulation.study.overheard import transcribe_study
    from ...simulation.study.rides import run_study
    from ...simulation.study.summary import summarise
    from ...simulation.words import DEFAULT_MODEL, Recogniser

    recogniser = None if args.words is None else Recogniser(args.words or DEFAULT_MODEL, args.language)
    draft, wanted = (
        Draft.of(args.layout, args.set),
        USUAL_REMEDIES if args.remedies is None else args.remedies,
    )
    study = run_study(plan)
    found = figures(study, transcribe_study(study, recogniser) if recogniser else None)
    found |= search_figures(search(plan, study.on, draft, wanted) if wanted else None)
    return found, summarise(found), partial(render, study, found)


def _compare(args: argparse.Namespace, plans: dict[str, "Plan"]) -> _Result:
    from ...simulation.report.page import render_comparison
    from ...simulation.study.comparison import compare
    from ...simulation.study.summary import summarise_comparison

    found = compare(plans, args.seeds or USUAL_SEEDS)
    return found, summarise_comparison(found), partial(render_comparison, plans, found)
