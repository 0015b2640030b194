"""`vehicle`: what the layout's mapping of the car's signals decodes to, and help with writing one."""

import argparse
import contextlib
from pathlib import Path

from ...errors import InputError
from ..arguments import Commands, add_layout, layout_from


def register(commands: Commands) -> None:
    parser = commands.add_parser("vehicle", help="show the decoded vehicle state, or find signals in a DBC")
    add_layout(parser)
    parser.add_argument("--can-log", type=Path, metavar="FILE", help="read this log instead of the bus")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print one JSON object a line")
    output.add_argument(
        "--find", nargs="*", metavar="WORD", help="list likely signals of the DBC, or those with these words"
    )
    parser.set_defaults(handler=show_vehicle)


def show_vehicle(args: argparse.Namespace) -> None:
    import asyncio

    from ...vehicle.display import show_live, show_log

    layout = layout_from(args)
    vehicle, needs_dbc = layout.vehicle, args.can_log or args.find is not None
    if vehicle is None or (vehicle.dbc is None and (needs_dbc or not vehicle.vss_signals)):
        raise InputError(f"{args.layout}: vehicle.dbc is not set; add it, or pass --set vehicle.dbc=FILE")
    # Ctrl-C and `| head` are the usual ways to end this command.
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError):
        if vehicle.dbc and args.find is not None:
            _find(vehicle.dbc, args.find, args.can_log, vehicle.log_channel)
        elif vehicle.can_signals and args.can_log:
            show_log(vehicle, args.can_log, args.json)
        elif not args.can_log and (vehicle.can_signals or vehicle.kuksa):
            asyncio.run(show_live(vehicle, layout.seats, args.json))
        elif not args.can_log and vehicle.vss_signals:
            raise InputError(
                f"{args.layout}: without vehicle.kuksa, only the service gets VSS; see its `status`"
            )
        else:
            raise InputError(
                f"{args.layout}: no signals are mapped; set vehicle.map or vehicle.signals (see --find)"
            )


def _find(dbc: str, words: list[str], log: Path | None, channel: str | int | None) -> None:
    from ...vehicle.database import load_database
    from ...vehicle.logs import read_log
    from ...vehicle.search import find_candidates

    database = load_database(dbc)
    frames = (frame for _, frame in read_log(log, channel, database.messages)) if log else ()
    for heading, candidates in find_candidates(database, words, frames).items():
        print(f"{heading}:")
        for line in [candidate.describe(log is not None) for candidate in candidates] or ["nothing found"]:
            print(f"  {line}")
