"""`doctor` and `warm`: getting a computer ready for the service."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ..arguments import Commands, add_audio, add_layout, layout_from

if TYPE_CHECKING:
    from ...service.doctor.finding import Finding

LONGEST_S = 600
WARMING_S = 8  # long enough for two seats to speak, so that every job has run


def register(commands: Commands) -> None:
    parser = commands.add_parser("doctor", help="check this computer, and time the engine on it")
    add_layout(parser)
    parser.add_argument("--calibration", type=Path, metavar="FILE", help="made by `calibrate`")
    add_audio(parser)
    parser.add_argument("--state", type=Path, metavar="DIR", help="where the switches are remembered")
    parser.add_argument(
        "--seconds", type=float, default=10, help="of sound to time the engine on; 0 skips it (default: 10)"
    )
    parser.add_argument("--json", action="store_true", help="print one object a line")
    parser.set_defaults(handler=_doctor)
    parser = commands.add_parser("warm", help="compile the engine for a layout, so that `run` starts quickly")
    add_layout(parser)
    parser.set_defaults(handler=_warm)


def _doctor(args: argparse.Namespace) -> int:
    if args.seconds != 0 and not 1 <= args.seconds <= LONGEST_S:
        raise InputError(f"--seconds is {args.seconds}; it must be 0, or from 1 to {LONGEST_S}")
    verdicts = set()
    for finding in _findings(args):
        verdicts.add(finding.verdict)
        line = f"{finding.verdict:8} {finding.topic}: {finding.text}"
        print(json.dumps(vars(finding)) if args.json else line, flush=True)
    return int("problem" in verdicts)


def _findings(args: argparse.Namespace) -> Iterator["Finding"]:
    from ...control.paths import default_state_folder
    from ...service.doctor import files, speed, system

    layout = layout_from(args)
    yield from files.check_layout(layout)
    yield from files.check_calibration(layout, args.calibration, args.audio)
    yield from (models := list(files.check_models()))
    yield from system.check_card(args.audio, layout)
    yield from system.check_state(args.state or default_state_folder())
    yield from system.check_scheduling()
    if vehicle := layout.vehicle:
        yield from files.check_signals(vehicle)
        if vehicle.dbc and vehicle.interface.lower() == "socketcan":
            yield from system.check_socketcan(vehicle)
    if args.seconds and all(finding.verdict == "ok" for finding in models):
        yield from speed.judge_speed(speed.time_engine(layout, args.seconds), layout.audio)


def _warm(args: argparse.Namespace) -> None:
    from ...audio.drift import DriftCorrector
    from ...service.doctor.speed import time_engine

    layout = layout_from(args)
    DriftCorrector(layout.audio)
    time_engine(layout, WARMING_S)
