"""`design`: which parts do I need, and where?"""

import argparse
import json
import shlex
from pathlib import Path

from ...errors import InputError
from ..arguments import Commands, add_layout
from ..rides import SEEDS, add_ride_options, add_scenario, check_ranges, make_folder, plan_from


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "design",
        help="find the fewest microphones and loudspeakers that will do",
        description="Choose among the places that a layout lists for parts, or else the usual ones, "
        "within the channels of its [audio] table. The status is 1 if the best choice misses an aim.",
    )
    add_layout(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("design.toml"),
        metavar="FILE",
        help="a new file (default: %(default)s)",
    )
    parser.add_argument(
        "--usual-places", action="store_true", help="also allow the roof, the headrests and the doors"
    )
    add_scenario(parser)
    add_ride_options(parser, measure=False)
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.set_defaults(handler=design_layout, responses=None, measure=False)


def design_layout(args: argparse.Namespace) -> int:
    from ...layout.drafts import Draft, write_new

    check_ranges(args, {"seed": SEEDS})
    if args.out.exists():
        raise InputError(f"{args.out} exists, and design never overwrites; choose another --out")
    draft = Draft.of(args.layout, args.set)

    from ...simulation.search.brief import read_brief
    from ...simulation.search.design import design, least_choice
    from ...simulation.search.design_figures import design_figures, summarise_design

    brief = read_brief(draft, args.usual_places)
    plan = plan_from(args, brief.layout(least_choice(brief)))
    make_folder(args.out.parent)
    found = design(brief, plan)
    write_new(args.out, brief.draft.edited(brief.edits(found.chosen)), "design")
    figures = design_figures(found, plan)
    if args.json:
        print(json.dumps(figures, indent=2))
    else:
        next_step = (
            "Try other voices and postures before you buy" if found.met else "A setting may still help"
        )
        print(f"{summarise_design(figures)}\n\nWrote {args.out}. {next_step}:")
        print(f"  amasker-vehicle simulate {shlex.quote(str(args.out))}{' --seeds 3' * found.met}")
    return 0 if found.met else 1
