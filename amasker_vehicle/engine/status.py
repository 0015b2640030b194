"""What the engine has measured, and what that means for each seat."""

from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Literal, Self

from ..layout.model import SII_LIMITS, Layout, Level
from .audience import Audience, audience
from .controls import Controls
from .reasons import Reason

PARTIAL_SII = 0.35  # above this, a listener can follow

Verdict = Literal["off", "ready", "private", "partial", "exposed"]


@dataclass(frozen=True)
class MediaReport:
    playing: bool = False
    ducked_at: tuple[str, ...] = ()  # seats
    problem: str | None = None


@dataclass(frozen=True)
class Report:
    """The engine's measurements at one moment. Tuples are by seat."""

    speaking: tuple[bool, ...]
    spoke_lately: tuple[bool, ...]
    found_by_voice: tuple[bool, ...]  # the seat has spoken, so somebody is in it
    sii: tuple[tuple[float | None, ...], ...]  # talker, listener: the last 3 s of speech at the better ear
    obstacles: tuple[str | None, ...]  # why the seat's speech is not being masked at all
    capped: tuple[bool, ...]  # a level cap holds this listener's masker down
    relayed_to: dict[int, tuple[int, ...]] = field(default_factory=dict)  # by talker, at this moment
    relay_limits: dict[int, str] = field(default_factory=dict)  # why a talker's relay falls short
    limiter_db: float = 0.0  # gain taken off by the final limiter
    echo_removed_db: float | None = None
    media: dict[str, MediaReport] = field(default_factory=dict)  # by name
    far_end_sii: tuple[float | None, ...] | None = None  # by listener, as `sii`; None unless it spoke lately


@dataclass(frozen=True)
class Coded:
    """A message for programs and translations. The code and its parameters are stable; the text is not."""

    code: str
    parameters: dict[str, Any]
    text: str

    @classmethod
    def of(cls, reason: Reason) -> Self:
        return cls(reason.code, dict(reason.parameters), reason.text)


@dataclass(frozen=True)
class AfterCall:
    """The switches that wait underneath a call."""

    private: bool
    zone: str


@dataclass(frozen=True)
class SeatStatus:
    zone: str
    private: bool
    focus: bool
    occupied: bool
    level: Level
    speaking: bool
    privacy: Verdict
    reason: str | None
    sii: float | None
    heard_by: tuple[str, ...]
    unaccepted: tuple[str, ...]
    relay: bool
    relay_db: float
    relayed_to: tuple[str, ...]
    relay_limit: str | None
    call: bool = False
    assistant: bool = False
    intercom: bool = False
    after_call: AfterCall | None = None
    coded_reason: Coded | None = None
    coded_relay_limit: Coded | None = None


def seat_statuses(
    layout: Layout, controls: Controls, report: Report | None, not_playing: str | None = None
) -> dict[str, SeatStatus]:
    """`report` is None before the first period. `not_playing` says why no sound leaves the service."""
    count = len(layout.seats)
    nobody = (False,) * count
    if report is None:
        report = Report(nobody, nobody, nobody, ((None,) * count,) * count, (None,) * count, nobody)
        not_playing = not_playing or "the service has not played yet"
    silenced = Reason("muted") if controls.muted else _in_words(not_playing)
    plan = audience(layout, controls, report.found_by_voice)
    return {
        seat.name: _seat_status(index, controls, report, plan, silenced or _in_words(report.obstacles[index]))
        for index, seat in enumerate(controls.seats)
    }


def _in_words(cause: str | None) -> Reason | None:
    return Reason("not_playing", {"cause": cause}) if cause else None


def _seat_status(
    talker: int, controls: Controls, report: Report, plan: Audience, obstacle: Reason | None
) -> SeatStatus:
    seat, heard, occupied = controls.seats[talker], report.sii[talker], plan.occupied
    far_end = report.far_end_sii if plan.call[talker] else None
    if far_end:  # a call is only as private as its less private end
        own = heard if report.spoke_lately[talker] else far_end
        heard = tuple(
            max((sii for sii in pair if sii is not None), default=None)
            for pair in zip(own, far_end, strict=True)
        )
    others = [i for i in range(len(occupied)) if occupied[i] and i != talker]
    outsiders = [i for i in others if not plan.invited[talker][i]]
    estimates = {i: sii for i in outsiders if (sii := heard[i]) is not None}
    sii = max(estimates.values(), default=None)

    best = max(estimates, key=estimates.__getitem__, default=talker)
    # A miss at the cap will happen again, so it still stands in a pause.
    current = (
        bool(far_end)
        or report.spoke_lately[talker]
        or (report.capped[best] and (sii or 0) > SII_LIMITS[seat.level])
    )

    verdict: Verdict
    reason = None
    if not plan.private[talker]:
        verdict = "off"
    elif obstacle:
        verdict, reason = "exposed", obstacle
    elif sii is None or not current:
        verdict = "ready"
    elif sii <= SII_LIMITS[seat.level]:
        verdict = "private"
    else:
        verdict = "partial" if sii <= PARTIAL_SII else "exposed"
        code = "masker_capped" if report.capped[best] else "masker_behind"
        reason = Reason(code, {"seat": controls.seats[best].name})
    relay_limit = _in_words(report.relay_limits.get(talker))

    def follows(listener: int) -> bool:
        masked = plan.masked[talker][listener] is not None
        if masked and obstacle:
            return True
        if listener not in estimates or (masked and not current):
            return not masked
        return estimates[listener] > PARTIAL_SII

    return SeatStatus(
        zone=plan.zones[talker],
        private=plan.private[talker],
        focus=seat.focus,
        occupied=occupied[talker],
        level=seat.level,
        speaking=report.speaking[talker],
        privacy=verdict,
        reason=reason.text if reason else None,
        sii=None if sii is None else round(sii, 3),
        heard_by=tuple(controls.seats[i].name for i in others if follows(i)),
        unaccepted=tuple(sorted(compress((other.name for other in controls.seats), plan.waiting[talker]))),
        relay=seat.relay,
        relay_db=seat.relay_db,
        relayed_to=tuple(controls.seats[i].name for i in report.relayed_to.get(talker, ())),
        relay_limit=relay_limit.text if relay_limit else None,
        call=plan.call[talker],
        assistant=plan.assistant[talker],
        intercom=plan.intercom[talker],
        after_call=AfterCall(seat.private, seat.zone) if plan.call[talker] else None,
        coded_reason=Coded.of(reason) if reason else None,
        coded_relay_limit=Coded.of(relay_limit) if relay_limit else None,
    )
