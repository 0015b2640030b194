"""`verify`: checks a car against the calibration of another of its kind."""

import argparse
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ..arguments import Commands, add_audio, add_layout, check_range, layout_from
from ..report import Report

if TYPE_CHECKING:
    from ...calibration.record import Record
    from ...calibration.verification import Verdict
    from ...layout.model import Layout

TOLERANCE_RANGE_DB = (1, 12)


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "verify",
        help="check a car's loudspeakers and microphones against a calibration",
        description="Play short chirps, and name each part that differs. Nothing is saved.",
    )
    add_layout(parser)
    parser.add_argument("--calibration", type=Path, required=True, metavar="FILE", help="the reference")
    add_audio(parser)
    parser.add_argument(
        "--tolerance-db",
        type=float,
        metavar="DB",
        help="how far a level may differ (default: 5 for a loudspeaker, 4 for a microphone, 3 for all)",
    )
    parser.add_argument("--json", action="store_true", help="print the result as one object")
    parser.set_defaults(handler=_verify)


def _verify(args: argparse.Namespace) -> int:
    from ...calibration.file import load_complete_record, refuse_simulated

    layout = layout_from(args)
    check_range("--tolerance-db", args.tolerance_db, TOLERANCE_RANGE_DB)
    with Report(args) as report:
        record = load_complete_record(args.calibration, layout)
        refuse_simulated(args.calibration, record, args.audio)
        verdict = _measure(args, layout, record)
        outcome = "FAILED: this car differs from" if verdict.defects else "Passed: this car matches"
        lines = [f"{defect.code}: {defect.message}" for defect in verdict.defects]
        lines.append(f"{outcome} calibration {record.provenance}.")
        report.show(
            lines, {"ok": not verdict.defects, "calibration": asdict(record.provenance)} | asdict(verdict)
        )
    return int(bool(verdict.defects))


def _measure(args: argparse.Namespace, layout: "Layout", record: "Record") -> "Verdict":
    from ...audio.backends import open_device
    from ...audio.device import Device
    from ...audio.mixer import CARD_BACKENDS
    from ...calibration.verification import Verdict, mixer_defects, verify

    if args.audio == "sim":
        from ...simulation.device import open_simulated_car

        device: Device = open_simulated_car(layout)
    else:
        device = open_device(args.audio, layout)
    with closing(device):
        if args.audio in CARD_BACKENDS and (defects := mixer_defects(layout, record)):
            return Verdict(defects)  # nothing is played, since the volume may be anything
        return verify(device, layout, record.calibration(layout), args.tolerance_db, progress=True)
