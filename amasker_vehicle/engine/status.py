"""What the engine's measurements mean for each seat, in the names and words that people read."""

from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

from ..layout.model import Layout, Level
from ..layout.sounds import DEFAULT_SOUND
from .audience import Audience, audience
from .controls import Controls
from .reasons import Reason
from .report import Report
from .verdict import Privacy, judge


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
    privacy: Privacy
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
    sound: str = DEFAULT_SOUND
    bed: bool = False
    speak_softly: bool = False  # that would let the masker drop
    dose_dba: float | None = None  # LEX,8h, which only a running service knows


def seat_statuses(
    layout: Layout, controls: Controls, report: Report | None, not_playing: str | None = None
) -> dict[str, SeatStatus]:
    """`report` is None before the first period. `not_playing` says why no sound leaves the service."""
    count = len(layout.seats)
    nobody = (False,) * count
    if report is None:
        report = Report(nobody, nobody, nobody, ((None,) * count,) * count, (None,) * count, nobody)
        not_playing = not_playing or "the service has not played yet"
    silenced = Reason("not_playing", {"cause": not_playing}) if not_playing else None
    plan = audience(layout, controls, report.found_by_voice)
    return {
        seat.name: _seat_status(index, controls, report, plan, silenced)
        for index, seat in enumerate(controls.seats)
    }


def _seat_status(
    talker: int, controls: Controls, report: Report, plan: Audience, silenced: Reason | None
) -> SeatStatus:
    seat, verdict, reason = controls.seats[talker], judge(plan, report, talker, silenced), None
    if verdict.privacy in (Privacy.PARTIAL, Privacy.EXPOSED):
        code = "masker_capped" if report.capped[verdict.listener] else "masker_behind"
        reason = verdict.obstacle or Reason(code, {"seat": controls.seats[verdict.listener].name})
    relay_limit = report.relay_limits.get(talker)
    return SeatStatus(
        zone=plan.zones[talker],
        private=plan.private[talker],
        focus=seat.focus,
        occupied=plan.occupied[talker],
        level=seat.level,
        speaking=report.speaking[talker],
        privacy=verdict.privacy,
        reason=reason.text if reason else None,
        sii=None if verdict.sii is None else round(verdict.sii, 3),
        heard_by=tuple(controls.seats[i].name for i in verdict.heard_by),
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
        sound=seat.sound,
        bed=seat.bed,
        speak_softly=talker in report.needlessly_loud and not verdict.obstacle,
    )
