"""`simulate`: will this layout work in my car?"""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ...files import write_atomically
from ..arguments import Commands, add_layout, layout_from
from ..rides import SEEDS, add_ride_options, check_ranges, make_folder

if TYPE_CHECKING:
    from ...simulation.study.plan import Plan

DEFAULT_REPORT = Path("simulation.html")


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "simulate",
        help="test a layout in a simulated car, before building it",
        description="Ride through a scenario with privacy off and on, and report who can understand whom.",
    )
    add_layout(parser)
    parser.add_argument(
        "--scenario", type=Path, metavar="FILE", help="who talks and what happens (default: everybody talks)"
    )
    parser.add_argument(
        "--can-log", type=Path, metavar="FILE", help="drive by this log, not as the scenario says"
    )
    parser.add_argument("--responses", type=Path, metavar="FILE", help="a list of measured impulse responses")
    add_ride_options(parser)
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
    check_ranges(args, {"seed": SEEDS})
    report = args.out or (None if args.json else DEFAULT_REPORT)
    if report and (report.suffix.lower() not in (".html", ".htm") or report.is_dir()):
        raise InputError(f"--out is {report}; it must be a file whose name ends in .html")
    plan = _plan(args)
    if args.show_scenario:
        from ...simulation.scenario.files import scenario_text

        sys.stdout.buffer.write(scenario_text(plan.scenario).encode())  # TOML is UTF-8 in any locale
    else:
        _study(args, plan, report)


def _plan(args: argparse.Namespace) -> "Plan":
    from ...simulation.scenario.additions import with_additions
    from ...simulation.scenario.files import load_scenario
    from ...simulation.scenario.usual import usual_scenario

    layout = layout_from(args)
    scenario = load_scenario(args.scenario) if args.scenario else usual_scenario(layout)
    if args.can_log:
        scenario = scenario.model_copy(update={"speed_kph": None, "speed": (), "can_log": str(args.can_log)})
        if not args.scenario:
            scenario = scenario.model_copy(update={"name": "Everybody talks, on a logged drive"})
    scenario = with_additions(layout, scenario, args.add)

    from ...simulation.study.plan import Sources, make_plan

    sources = Sources(args.speech, args.responses, args.seed, args.measure, args.set)
    return make_plan(layout, scenario, str(args.scenario or "the usual scenario"), sources)


def _study(args: argparse.Namespace, plan: "Plan", report: Path | None) -> None:
    from ...simulation.study.figures import figures
    from ...simulation.study.overheard import transcribe_study
    from ...simulation.study.rides import run_study
    from ...simulation.study.summary import summarise
    from ...simulation.words import DEFAULT_MODEL, Recogniser

    recogniser = None if args.words is None else Recogniser(args.words or DEFAULT_MODEL, args.language)
    if report:
        make_folder(report.parent)
    study = run_study(plan)
    found = figures(study, transcribe_study(study, recogniser) if recogniser else None)
    if report:
        from ...simulation.report.page import render

        write_atomically(report, render(study, found).encode())
    print(json.dumps(found, indent=2) if args.json else summarise(found))
    if report and not args.json:
        print(f"\nOpen {report} in a browser for the full report, and to listen at each seat.")
