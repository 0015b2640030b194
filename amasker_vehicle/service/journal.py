"""Faults and lapses of privacy in the log, each as `code: words`.

A log outlives the ride and is read by others, so it must not show when somebody spoke. Only the reasons that
are known to come with or without speech are written as they happen.
"""

import asyncio
import logging
from collections.abc import Callable, Iterator
from time import monotonic

from ..control.messages import Status
from ..engine.report import Report

log = logging.getLogger(__name__)

FAULTS = frozenset(
    {
        *("sensitivity_unknown", "microphones_silent", "microphone_silent"),
        *("loudspeakers_louder", "loudspeakers_quiet", "loudspeaker_quiet"),
        *("playback_order", "capture_order", "channel_order", "reference_late", "reference_unheard"),
    }
)
PAUSES = frozenset({"muted", "not_playing", "reversing", "warning_chime", "siren", "horn", "beeps"})

_LOOK_S = 0.5
OVER_S = 10.0  # so that a fault which comes and goes is one entry
SUMMARY_S = 900.0


class Journal:
    def __init__(self, now_s: float) -> None:
        self._standing: dict[tuple[str, str], float] = {}  # by code and words, when it was last seen
        self._unwritten_lapses: set[str] = set()
        self._summary_s = now_s + SUMMARY_S
        self._xruns = 0

    async def keep(self, look: Callable[[], tuple[Status, Report | None]]) -> None:
        try:
            while True:
                await asyncio.sleep(_LOOK_S)
                self.note(monotonic(), *look())
        finally:
            self._write_lapses()

    def note(self, now_s: float, status: Status, report: Report | None) -> None:
        for entry in self._troubles(status, report):
            if entry not in self._standing:
                log.warning("%s: %s", *entry)
            self._standing[entry] = now_s
        earlier = {code for code, _ in self._standing}
        self._standing = {
            entry: seen_s for entry, seen_s in self._standing.items() if now_s < seen_s + OVER_S
        }
        for code in sorted(earlier - {code for code, _ in self._standing}):
            log.info("over: %s", code)
        lapses = {seat.coded_reason.code for seat in status.seats.values() if seat.coded_reason}
        self._unwritten_lapses |= lapses - FAULTS - PAUSES
        if now_s >= self._summary_s:
            self._summary_s = now_s + SUMMARY_S
            self._write_lapses()

    def _troubles(self, status: Status, report: Report | None) -> Iterator[tuple[str, str]]:
        health = status.health
        if health.not_playing:
            yield "not_playing", health.not_playing
        if health.xruns > self._xruns:
            self._xruns = health.xruns
            yield "xrun", "the sound has dropped out"
        if health.shed != "nothing":
            yield "overload", f"to keep up with the sound card, the work left out is now: {health.shed}"
        for seat in status.seats.values():
            if (lapse := seat.coded_reason) and lapse.code in PAUSES:
                yield lapse.code, lapse.text
        if report:
            for fault in (*report.obstacles, *(media.problem for media in report.media.values())):
                if fault and fault.code in FAULTS:
                    yield fault.code, fault.text

    def _write_lapses(self) -> None:
        for code in sorted(self._unwritten_lapses):
            log.warning("%s: privacy fell short at some time in the last %d minutes", code, SUMMARY_S / 60)
        self._unwritten_lapses.clear()
