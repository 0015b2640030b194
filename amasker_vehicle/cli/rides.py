"""The arguments that `demo` and `simulate` share."""

import argparse
import os
from pathlib import Path

from ..errors import InputError

SEEDS = (0, 2**32 - 1)


def add_ride_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--speech", type=Path, metavar="DIR", help="talk with these WAV, FLAC or Opus files")
    parser.add_argument(
        "--seed", type=int, default=0, help="draws another cabin and other voices (default: %(default)s)"
    )
    parser.add_argument("--measure", action="store_true", help="calibrate with sweeps, as in a real car")
    parser.add_argument(
        "--add",
        action="append",
        default=[],
        metavar="WHAT[,WHAT...]",
        help="ordinary life: postures, moving, remarks, laughter, crying, coughing, indicator, "
        "rain, wind, bumps, hard-trim or partition",
    )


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
