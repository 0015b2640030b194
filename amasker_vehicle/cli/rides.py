"""The arguments that `demo`, `simulate` and `design` share."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    from ..layout.model import Layout
    from ..simulation.study.plan import Plan

SEEDS = (0, 2**32 - 1)


def add_scenario(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scenario", type=Path, metavar="FILE", help="who talks and what happens (default: everybody talks)"
    )
    parser.add_argument(
        "--can-log", type=Path, metavar="FILE", help="drive by this log, not as the scenario says"
    )


def add_ride_options(parser: argparse.ArgumentParser, measure: bool = True) -> None:
    parser.add_argument("--speech", type=Path, metavar="DIR", help="talk with these WAV, FLAC or Opus files")
    parser.add_argument(
        "--seed", type=int, default=0, help="draws another cabin and other voices (default: %(default)s)"
    )
    if measure:
        parser.add_argument("--measure", action="store_true", help="calibrate with sweeps, as in a real car")
    parser.add_argument(
        "--add",
        action="append",
        default=[],
        metavar="WHAT[,WHAT...]",
        help="ordinary life: postures, moving, remarks, laughter, crying, coughing, indicator, "
        "rain, wind, bumps, hard-trim or partition",
    )


def plan_from(args: argparse.Namespace, layout: "Layout") -> "Plan":
    from ..simulation.scenario.additions import with_additions
    from ..simulation.scenario.files import load_scenario
    from ..simulation.scenario.usual import usual_scenario

    scenario = load_scenario(args.scenario) if args.scenario else usual_scenario(layout)
    if args.can_log:
        scenario = scenario.model_copy(update={"speed_kph": None, "speed": (), "can_log": str(args.can_log)})
        if not args.scenario:
            scenario = scenario.model_copy(update={"name": "Everybody talks, on a logged drive"})
    scenario = with_additions(layout, scenario, args.add)

    from ..simulation.study.plan import Sources, make_plan

    sources = Sources(args.speech, args.responses, args.seed, args.measure, args.set)
    return make_plan(layout, scenario, str(args.scenario or "the usual scenario"), sources)


def check_ranges(args: argparse.Namespace, ranges: dict[str, tuple[int, int]]) -> None:
    for option, (low, high) in ranges.items():
        if (value := getattr(args, option)) is not None and not low <= value <= high:
            raise InputError(f"--{option} is {value}; it must be from {low} to {high}")


def make_folder(folder: Path) -> None:
    """For --out, before any long work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--out {folder}: {error.strerror}; give a folder that can be written to") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"--out {folder} is read-only; give a folder that can be written to")
