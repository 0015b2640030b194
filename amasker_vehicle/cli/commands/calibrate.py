"""`calibrate`: measures a car's paths, or its microphones' sensitivity."""

import argparse
import logging
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ..arguments import Commands, add_audio, add_layout, add_vehicle, check_range, check_vehicle, layout_from
from ..report import Report

if TYPE_CHECKING:
    from ...audio.device import Device
    from ...calibration.points import EarChannels
    from ...calibration.record import Record
    from ...layout.model import Layout

log = logging.getLogger(__name__)

METER_RANGE_DBA = (30, 110)
CALIBRATOR_RANGE_DB_SPL = (70, 130)
EAR_GAIN_RANGE_DB = (-15, 15)


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "calibrate",
        help="measure the car",
        description="Measure the car. A later call adds to the same file.",
    )
    add_layout(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="the calibration file")
    add_audio(parser)
    parser.add_argument("--fresh", action="store_true", help="keep nothing that FILE already holds")
    add_vehicle(parser)
    parser.add_argument("--json", action="store_true", help="print the result as one object")
    parser.add_argument(
        "--ears",
        action="append",
        default=[],
        metavar="SEAT=LEFT[,RIGHT]",
        help="capture channels, spare or borrowed, with microphones at a seat's ears; SEAT=,RIGHT also works",
    )
    parser.add_argument(
        "--ear-gain-db",
        type=float,
        default=0.0,
        metavar="DB",
        help="how much more sensitive those microphones are than the cabin's (default 0)",
    )
    group = parser.add_argument_group("finding the microphones' sensitivity, in a call of its own")
    group.add_argument(
        "--meter",
        nargs="?",
        const=True,
        type=int,
        metavar="CHANNEL",
        help="play noise for a sound level meter held beside this microphone (default: the layout's first)",
    )
    group.add_argument("--meter-dba", type=float, metavar="DBA", help="what the meter read for that noise")
    group.add_argument(
        "--calibrator",
        nargs="?",
        const=94.0,
        type=float,
        metavar="DB_SPL",
        help="listen for an acoustic calibrator of this level (default 94) on a microphone",
    )
    parser.set_defaults(handler=calibrate)


def calibrate(args: argparse.Namespace) -> None:
    from ...calibration import summary
    from ...calibration.file import save_record

    layout = layout_from(args)
    _check_options(args)
    with Report(args) as report:
        record, lines = _record_so_far(args, layout), []
        if args.calibrator is not None:
            record = _with_calibrator(args, layout, record)
        elif args.meter is not None or args.meter_dba is not None:
            record = _with_meter(args, layout, record)
        else:
            record = _with_paths(args, layout, record)
            lines = summary.describe_paths(layout, record)
        record = record.stamped(args.vehicle or record.provenance.vehicle or layout.name)
        record = replace(record, provenance=save_record(args.out, layout, record))
        if conflict := record.full_scale_conflict(layout):
            log.warning("%s", conflict)
        missing = record.what_is_missing(layout)
        lines.append(summary.describe_sensitivity(layout, record))
        lines.append(
            f"Saved {args.out}, but it is incomplete: {missing}." if missing else f"Saved {args.out}."
        )
        report.show(lines, {"ok": True, "file": str(args.out)} | summary.as_json(layout, record))


def _check_options(args: argparse.Namespace) -> None:
    by_meter = args.meter is not None or args.meter_dba is not None
    if by_meter + (args.calibrator is not None) + bool(args.ears) > 1:
        raise InputError("--ears, the meter and --calibrator each need a call of their own on the same file")
    check_vehicle(args.vehicle)
    check_range("--meter-dba", args.meter_dba, METER_RANGE_DBA)
    check_range("--calibrator", args.calibrator, CALIBRATOR_RANGE_DB_SPL)
    check_range("--ear-gain-db", args.ear_gain_db, EAR_GAIN_RANGE_DB)


def _record_so_far(args: argparse.Namespace, layout: "Layout") -> "Record":
    from ...calibration.file import OutdatedError, check_destination, load_record
    from ...calibration.record import Record

    check_destination(args.out)
    if args.fresh or not args.out.exists() or not args.out.stat().st_size:
        return Record.empty(layout)
    try:
        record = load_record(args.out, layout)
    except OutdatedError as error:
        log.warning("%s; it will be replaced", error.cause)
        return Record.empty(layout)
    if record.simulated != (args.audio == "sim"):
        raise InputError(
            f"{args.out}: one calibration cannot mix the simulated car and a real one; "
            "give another file, or replace this one with --fresh"
        )
    return record


def _open(args: argparse.Namespace, layout: "Layout") -> "closing[Device]":
    from ...audio.backends import open_device

    if args.audio == "sim":
        raise InputError(
            "the simulated car has no meter or calibrator; its sensitivity is stored with its paths"
        )
    return closing(open_device(args.audio, layout))


def _with_mixer(
    args: argparse.Namespace, layout: "Layout", record: "Record", ears: "EarChannels | None" = None
) -> "Record":
    """Call it with the card open: a software volume control exists only from then on."""
    from ...audio.mixer import CARD_BACKENDS, read_controls
    from ...calibration.volume import with_mixer

    if args.audio not in CARD_BACKENDS:
        return record
    return with_mixer(record, layout, read_controls(layout.audio), ears)


def _with_paths(args: argparse.Namespace, layout: "Layout", record: "Record") -> "Record":
    from ...calibration.paths import measure_paths
    from ...calibration.points import parse_ears
    from ...calibration.volume import HIGHEST_SETTING

    ears = parse_ears(args.ears, layout)
    if args.audio == "sim":
        from ...simulation.device import open_simulated_car

        # The car takes (left,) or (left, right). Given one channel for both, it puts the right ear on it.
        channels = {
            name: [ears.get((seat, 0), ears[seat, 1]), ears[seat, 1]]
            if (seat, 1) in ears
            else [ears[seat, 0]]
            for seat, name in enumerate(layout.seat_names)
            if (seat, 0) in ears or (seat, 1) in ears
        }
        car = open_simulated_car(layout, ear_channels=channels)
        record = replace(record, full_scale_db_spl=car.full_scale_db_spl, simulated=True)
        opened: closing[Device] = closing(car)
    else:
        opened = _open(args, layout)
        log.info(HIGHEST_SETTING)
    with opened as device:
        record = _with_mixer(args, layout, record, ears)
        return measure_paths(device, layout, ears, record, ear_gain_db=args.ear_gain_db, progress=True)


def _with_calibrator(args: argparse.Namespace, layout: "Layout", record: "Record") -> "Record":
    from ...calibration.sensitivity import full_scale_from, hear_calibrator

    with _open(args, layout) as device:
        record = _with_mixer(args, layout, record)
        channel, tone_dbfs = hear_calibrator(device, layout)
    log.info("The calibrator is on capture channel %d, at %.1f dB of full scale.", channel, tone_dbfs)
    return replace(record, full_scale_db_spl=full_scale_from(args.calibrator, tone_dbfs))


def _with_meter(args: argparse.Namespace, layout: "Layout", record: "Record") -> "Record":
    from ...calibration.points import microphone_name
    from ...calibration.sensitivity import METER_NOISE_S, full_scale_from, play_for_meter

    reading_dba = args.meter_dba
    if args.meter is not None:
        channels = [microphone.channel for microphone in layout.microphones]
        if args.meter is not True and args.meter not in channels:
            raise InputError(f"--meter {args.meter}: give the channel of a microphone, one of {channels}")
        microphone = 0 if args.meter is True else channels.index(args.meter)
        log.info(
            "Set the meter to dBA and slow, and hold it within 2 cm of %s. After some chirps, "
            "read it during %.0f s of noise.",
            microphone_name(layout, microphone),
            METER_NOISE_S,
        )
        asking = reading_dba is None and args.audio != "pipe" and sys.stdin.isatty()
        if asking:
            _ask("Press Enter to start. ")
        with _open(args, layout) as device:
            record = _with_mixer(args, layout, record)
            noise_dbfs = play_for_meter(device, layout, microphone, record.full_scale(layout), progress=True)
        record = replace(record, meter_noise_dbfs=noise_dbfs)
        if asking:
            reading_dba = _ask_for_reading()
    if record.meter_noise_dbfs is None:
        raise InputError(f"{args.out}: no noise has been played for a meter; call with --meter first")
    if reading_dba is None:
        log.info("Give the reading in another call, with --meter-dba.")
        return record
    return replace(record, full_scale_db_spl=full_scale_from(reading_dba, record.meter_noise_dbfs))


def _ask(question: str) -> str:
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def _ask_for_reading() -> float | None:
    while answer := _ask("What did the meter read, in dBA? "):
        try:
            reading_dba = float(answer.lower().removesuffix("a").removesuffix("db").replace(",", "."))
            check_range("the reading", reading_dba, METER_RANGE_DBA)
        except (ValueError, InputError):
            log.warning("Type a number from %d to %d, or nothing to give it later.", *METER_RANGE_DBA)
        else:
            return reading_dba
    return None
