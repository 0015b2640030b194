"""Calls, uplinks and media inputs, as the switches and the status see them."""

from collections.abc import Mapping
from dataclasses import replace

from ..engine.controls import Controls
from ..engine.status import MediaReport, Report
from ..layout import ports
from ..layout.model import Layout
from .messages import MediaStatus, SeatChange, UplinkStatus

LINES = ("call", "assistant")  # each is a switch of a seat, and a table of the layout


def holders(controls: Controls, line: str) -> tuple[str, ...]:
    return tuple(seat.name for seat in controls.seats if getattr(seat, line))


def with_lines_of(controls: Controls, other: Controls) -> Controls:
    pairs = zip(controls.seats, other.seats, strict=True)
    return replace(controls, seats=tuple(replace(a, call=b.call, assistant=b.assistant) for a, b in pairs))


def line_notes(layout: Layout, controls: Controls, names: tuple[str, ...], change: SeatChange) -> list[str]:
    """After a change of these seats."""
    notes = []
    for line in LINES:
        having, wanted = holders(controls, line), getattr(change, line)
        if wanted is False and having:
            notes.append(f"the {line} is still with {', '.join(having)}")
        microphones = [set(part.seats) for part in layout.microphones]
        for name in having if wanted else ():
            if sharers := set.intersection(*(each for each in microphones if name in each)) - set(having):
                notes.append(f"{', '.join(sorted(sharers))} may be heard too, on the microphones of {name}")
    callers = [name for name in holders(controls, "call") if name in names]
    if callers and (change.private is False or change.zone):
        notes.append(f"this takes effect for {', '.join(callers)} when the call ends")
    return notes


def open_line_notes(controls: Controls) -> list[str]:
    """After a change that sounds as if it closed the uplinks, such as `mute on`."""
    return [
        f"the {line}'s uplink is still open for {', '.join(having)}"
        for line in LINES
        if (having := holders(controls, line))
    ]


def media_statuses(
    layout: Layout, report: Report | None, problems: Mapping[str, str]
) -> dict[str, MediaStatus]:
    """`problems` are those of the PCMs."""
    statuses = {}
    for media in layout.media:
        now = report.media.get(media.name, MediaReport()) if report else MediaReport()
        problem = problems.get(f"media.{media.name}") or now.problem
        statuses[media.name] = MediaStatus(
            media.kind, media.role, media.seats, now.playing, now.ducked_at, problem
        )
    return statuses


def uplink_statuses(
    layout: Layout, controls: Controls, problems: Mapping[str, str]
) -> dict[str, UplinkStatus]:
    statuses = {}
    for line in ports.uplinks(layout):
        seats = holders(controls, line)
        problem = problems.get(line) or (problems.get(ports.FAR_END) if line == "call" else None)
        statuses[line] = UplinkStatus(bool(seats), seats, problem)
    return statuses
