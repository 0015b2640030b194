"""`verify`: checks a car against the calibration of another of its kind."""

import argparse
import logging
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ..arguments import Commands, add_audio, add_layout, add_vehicle, check_range, check_vehicle, layout_from
from ..report import Report

if TYPE_CHECKING:
    from ...calibration.record import Record
    from ...calibration.verification import Verdict
    from ...layout.model import Layout

log = logging.getLogger(__name__)

TOLERANCE_RANGE_DB = (1, 12)
NOTABLE_DB = 1.0


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "verify",
        help="check a car's loudspeakers and microphones against a calibration",
        description="Play short chirps, and name each part that differs.",
    )
    add_layout(parser)
    parser.add_argument("--calibration", type=Path, required=True, metavar="FILE", help="the reference")
    add_audio(parser)
    parser.add_argument(
        "--tolerance-db",
        type=float,
        metavar="DB",
        help="how far a level may differ (default: 5.5 for a loudspeaker, 4 for a microphone or for all)",
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="if the car passes, save the reference with its levels"
    )
    add_vehicle(parser)
    parser.add_argument("--json", action="store_true", help="print the result as one object")
    parser.set_defaults(handler=_verify)


def _verify(args: argparse.Namespace) -> int:
    from ...calibration.file import check_destination, load_complete_record, refuse_unfit_to_play, save_record
    from ...calibration.verification import fitted

    layout = layout_from(args)
    check_range("--tolerance-db", args.tolerance_db, TOLERANCE_RANGE_DB)
    check_vehicle(args.vehicle)
    with Report(args) as report:
        record = load_complete_record(args.calibration, layout)
        refuse_unfit_to_play(args.calibration, record, layout.audio.rate, args.audio)
        if args.out:
            check_destination(args.out)
            if args.out.exists() and args.out.samefile(args.calibration):
                raise InputError(f"--out {args.out} is the reference, which is kept; give another file")
        verdict = _measure(args, layout, record)
        outcome = "FAILED: this car differs from" if verdict.defects else "Passed: this car matches"
        lines = [f"{defect.code}: {defect.message}" for defect in verdict.defects]
        lines.append(f"{outcome} calibration {record.provenance}.")
        facts = {"ok": not verdict.defects, "calibration": asdict(record.provenance), "saved": None}
        if args.out and not verdict.defects:
            own = fitted(record, layout, verdict).stamped(args.vehicle or layout.name)
            own = replace(own, simulated=record.simulated or args.audio == "sim")
            facts["saved"] = asdict(save_record(args.out, layout, own))
            lines.append(f"Saved {args.out}, with this car's own levels.")
        elif not verdict.defects:
            _warn_if_louder(verdict)
        report.show(lines, facts | asdict(verdict))
    return int(bool(verdict.defects))


def _warn_if_louder(verdict: "Verdict") -> None:
    loudest_db, channel = max(
        (db or 0.0, channel) for channel, db in verdict.levels_db["loudspeaker"].items()
    )
    if loudest_db > NOTABLE_DB:
        log.warning(
            "playback channel %d is %.1f dB louder than in this calibration, so with it the level caps can "
            "be exceeded by as much; --out writes one that fits this car",
            channel,
            loudest_db,
        )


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
