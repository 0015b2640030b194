"""Calls, uplinks and media inputs, as the switches and the status see them."""

from collections.abc import Mapping

from ..engine.controls import Controls
from ..engine.report import MediaReport, Report
from ..layout import ports
from ..layout.model import Layout
from .messages import MediaStatus, SeatChange, UplinkStatus
from .notices import notice

LINES = ("call", "assistant")  # each is a switch of a seat, and a table of the layout


def holders(controls: Controls, line: str) -> tuple[str, ...]:
    return tuple(seat.name for seat in controls.seats if getattr(seat, line))


def microphone_sharers(layout: Layout, name: str) -> set[str]:
    """The other seats that all of this seat's microphones serve too."""
    return set.intersection(*(set(part.seats) for part in layout.microphones if name in part.seats)) - {name}


def line_notes(layout: Layout, controls: Controls, names: tuple[str, ...], change: SeatChange) -> list[str]:
    """After a change of these seats."""
    notes = []
    for line in LINES:
        having, wanted = holders(controls, line), getattr(change, line)
        if wanted is False and having:
            notes.append(notice("line_held", line=line, seats=having))
        if wanted and (left_out := [name for name in names if name not in having]):
            notes.append(notice("left_out", line=line, seats=left_out))
        for name in having if wanted else ():
            if sharers := microphone_sharers(layout, name) - set(having):
                notes.append(notice("shared_microphones", seats=sorted(sharers), seat=name))
    callers = [name for name in holders(controls, "call") if name in names]
    if callers and (change.private is False or change.zone):
        notes.append(notice("after_call", seats=callers))
    return notes


def open_line_notes(controls: Controls) -> list[str]:
    """After a change that sounds as if it closed the uplinks, such as `mute on`."""
    return [
        notice("line_open", line=line, seats=having) for line in LINES if (having := holders(controls, line))
    ]


def media_statuses(
    layout: Layout, report: Report | None, problems: Mapping[str, str]
) -> dict[str, MediaStatus]:
    """`problems` are those of the PCMs."""
    statuses = {}
    for media in layout.media:
        now = report.media.get(media.name, MediaReport()) if report else MediaReport()
        problem = problems.get(f"media.{media.name}") or (now.problem.text if now.problem else None)
        statuses[media.name] = MediaStatus(
            media.kind, media.role, media.seats, now.playing, now.ducked_at, problem
        )
    return statuses


def uplink_statuses(
    layout: Layout, controls: Controls, report: Report | None, problems: Mapping[str, str]
) -> dict[str, UplinkStatus]:
    statuses, shut = {}, report.uplink_problem.text if report and report.uplink_problem else None
    for line in ports.uplinks(layout):
        seats = holders(controls, line)
        problem = problems.get(line) or (problems.get(ports.FAR_END) if line == "call" else None)
        statuses[line] = UplinkStatus(bool(seats), seats, problem or (shut if seats else None))
    return statuses
