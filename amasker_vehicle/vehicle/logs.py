"""Streaming the frames of a CAN log, on a clock that starts at zero and never goes back."""

import csv
import gzip
import io
import logging
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO, cast

import can

from ..errors import InputError
from .can_signal import FrameFilter
from .log_formats import asc, candump, python_can, tables
from .log_formats.lines import CutShort, Lines, Unreadable

log = logging.getLogger(__name__)

LONGEST_GAP_S = 3600
LONGEST_DISORDER_S = 0.5  # a logger's buses interleave out of order; a longer step back is its clock's
_LATEST_S = 1e11  # a date in milliseconds is beyond it

Messages = Mapping[str, FrameFilter]
Reader = Callable[[Lines], Iterator[can.Message]]


def read_log(
    path: Path, channel: str | int | None = None, messages: Messages | None = None
) -> Iterator[tuple[float, can.Message]]:
    """Each frame with its seconds since the log's first.

    `channel` picks one bus of several. `messages` are the database's, for a log that gives their names.
    """
    if not path.is_file():
        raise InputError(f"{path}: there is no such CAN log")
    other, is_chosen = None, False
    try:
        for time_s, frame in _on_one_clock(path, _frames(path, messages or {})):
            if channel is None or str(frame.channel) == str(channel):
                is_chosen = True
                yield time_s, frame
            else:
                other = frame
    except (Unreadable, OSError, zlib.error) as error:
        if not (isinstance(error, CutShort) and (is_chosen or other)):
            raise InputError(f"{path}: {error}") from None
        log.warning("%s: %s", path, error)
    if other and not is_chosen:
        raise InputError(f"{path}: no frame is on vehicle.log_channel {channel!r}; try {other.channel!r}")
    if not is_chosen:
        raise InputError(f"{path}: the log has no frames")


def _on_one_clock(path: Path, frames: Iterator[can.Message]) -> Iterator[tuple[float, can.Message]]:
    zero_s, time_s, has_warned = 0.0, 0.0, False
    for count, frame in enumerate(frames, 1):
        if not abs(frame.timestamp) < _LATEST_S:
            raise Unreadable(f"frame {count} has the time {frame.timestamp:.6g}, which is none in seconds")
        zero_s = frame.timestamp if count == 1 else zero_s
        step_s = frame.timestamp - zero_s - time_s
        if step_s > LONGEST_GAP_S:
            raise Unreadable(
                f"time jumps by {step_s:.0f} s at frame {count}; "
                f"at most {LONGEST_GAP_S} s are allowed, so split the log there"
            )
        if step_s < -LONGEST_DISORDER_S:
            zero_s += step_s
            if not has_warned:
                has_warned = True
                text = "%s: the clock steps back by %.6g s at frame %d; time goes on from where it was"
                log.warning(text, path, -step_s, count)
        time_s = max(time_s, frame.timestamp - zero_s)
        yield time_s, frame


def _frames(path: Path, messages: Messages) -> Iterator[can.Message]:
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    with cast(IO[bytes], gzip.open(path)) if name.endswith(".gz") else path.open("rb") as file:
        if suffix in python_can.BINARY_SUFFIXES:
            yield from python_can.read_binary(path, suffix, file)
            return
        # Only dates and comments hold letters beyond ASCII.
        lines = Lines(io.TextIOWrapper(file, "utf-8-sig", "replace"))
        form, read = _recognise(lines.opening, messages)
        try:
            yield from read(lines)
        except (ValueError, LookupError, OverflowError, csv.Error) as error:
            raise lines.fault(form, error) from None


def _recognise(opening: list[str], messages: Messages) -> tuple[str, Reader]:
    """By content, since tools and people give text logs any suffix."""
    formats: list[tuple[Callable[[str], bool], str, Reader]] = [
        (candump.recognises, candump.NAME, candump.read),
        (asc.recognises, asc.NAME, partial(asc.read, messages=messages)),
        (tables.recognises, tables.NAME, tables.read),
        (python_can.recognises_trc, python_can.TRC_NAME, python_can.read_trc),
    ]
    for line in opening:
        for recognises, form, read in formats:
            if recognises(line):
                return form, read
    if not (first := next((line.strip() for line in opening if line.strip()), "")):
        raise Unreadable("the log has no frames")
    if "\0" in first:
        binary = ", ".join(python_can.BINARY_SUFFIXES)
        raise Unreadable(f"it is UTF-16, or not text; save it as UTF-8, or name a binary log {binary}")
    raise Unreadable(
        f"it begins {first[:80]!r}, as no known log does. Text logs are candump's, ASC, TRC, "
        "and the CSV of python-can, SavvyCAN or cabana"
    )
