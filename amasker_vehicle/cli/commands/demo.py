"""`demo`: the real engine in a simulated car."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ..arguments import Commands, add_play, layout_from
from ..rides import SEEDS, add_ride_options, check_ranges, make_folder

if TYPE_CHECKING:
    from ...layout.model import Layout

DEFAULT_PORT = 8080
RIDE_DEFAULTS: dict[str, object] = {
    "out": Path("demo"),
    "speech": None,
    "speed": 50.0,
    "seed": 0,
    "measure": False,
    "add": [],
    "blind_test": False,
}
RANGES = {"speed": (0, 140), "seed": SEEDS, "serve": (0, 65_535)}


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "demo",
        help="hear it work in a simulated car",
        description="Ride through a conversation in a simulated car, with privacy off and then on.",
    )
    parser.add_argument(
        "layout",
        nargs="?",
        default="sedan",
        metavar="LAYOUT",
        help="a file or a shipped one (default: sedan)",
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="override one key of the layout"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="for the WAV files (default: %(default)s)")
    parser.add_argument("--speed", type=float, metavar="KPH", help="in km/h (default: %(default)g)")
    add_ride_options(parser)
    parser.add_argument(
        "--blind-test", action="store_true", help="write a listening test of the masking sounds instead"
    )
    live = parser.add_argument_group("a live ride instead")
    live.add_argument(
        "--serve",
        nargs="?",
        const=DEFAULT_PORT,
        type=int,
        metavar="PORT",
        help="open the touch page on this computer (default port: %(const)s; 0 takes a free one)",
    )
    live.add_argument("--no-browser", action="store_true", help="only print the page's address")
    add_play(live)
    parser.set_defaults(handler=demo, **RIDE_DEFAULTS)


def demo(args: argparse.Namespace) -> None:
    check_ranges(args, RANGES)
    if args.play and args.serve is None:
        raise InputError("--play applies to the live ride, so it needs --serve")
    (_serve if args.serve is not None else _blind_test if args.blind_test else _ride)(args, layout_from(args))


def _ride(args: argparse.Namespace, layout: "Layout") -> None:
    from ...simulation.demo import describe, write_sounds
    from ...simulation.scenario.additions import with_additions
    from ...simulation.scenario.usual import demo_scenario
    from ...simulation.study.logbook import Listening
    from ...simulation.study.plan import Sources, make_plan
    from ...simulation.study.rides import run_study

    sources = Sources(speech=args.speech, seed=args.seed, measure=args.measure)
    scenario = with_additions(layout, demo_scenario(layout, args.speed), args.add)
    plan = make_plan(layout, scenario, "the demo", sources)
    make_folder(args.out)
    study = run_study(plan, Listening(layout.audio.rate, own_voice=True))
    print(describe(study))
    write_sounds(study, args.out)
    print(f"\nListen on headphones to {args.out / 'SEAT-privacy-off.wav'} and then to SEAT-privacy-on.wav.")


def _blind_test(args: argparse.Namespace, layout: "Layout") -> None:
    if args.add or args.measure:
        raise InputError("the blind test is in a plain car, so it takes neither --add nor --measure")
    from ...simulation.blind_test import write_blind_test
    from ...simulation.speech import CLIPS, find_voices

    voices = find_voices(args.speech or CLIPS)
    make_folder(args.out)
    page = write_blind_test(layout, voices, args.speed, args.seed, args.out)
    print(f"This is a simulation. Put on headphones, and open {page} in a browser.")


def _serve(args: argparse.Namespace, layout: "Layout") -> None:
    for option, default in RIDE_DEFAULTS.items():
        if getattr(args, option) != default:
            flag = option.replace("_", "-")
            raise InputError(f"--{flag} applies to the recorded ride, so it cannot be given with --serve")
    from ...service.demo import serve_demo

    serve_demo(layout, args.serve, not args.no_browser, args.play)
