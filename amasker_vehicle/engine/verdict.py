"""How private a seat is. The status says it, and the engine's cues follow it."""

from enum import StrEnum, auto
from typing import NamedTuple

from ..layout.model import SII_LIMITS
from .audience import Audience
from .reasons import Reason
from .report import Report

PARTIAL_SII = 0.35  # above this, a listener can follow


class Privacy(StrEnum):
    OFF = auto()
    READY = auto()
    PRIVATE = auto()
    PARTIAL = auto()
    EXPOSED = auto()


class Verdict(NamedTuple):
    privacy: Privacy
    obstacle: Reason | None  # why the speech is not masked, or not everywhere
    sii: float | None  # at the outsider who hears it best,
    listener: int  # who is this one
    heard_by: tuple[int, ...]


def judge(audience: Audience, report: Report, talker: int, silenced: Reason | None = None) -> Verdict:
    """`silenced` says why no sound leaves the service."""
    obstacle = Reason("muted") if audience.muted else silenced or report.obstacles[talker]
    heard, far_end = report.sii[talker], report.far_end_sii if audience.call[talker] else None
    if far_end:  # a call is only as private as its less private end
        pairs = zip(heard if report.spoke_lately[talker] else far_end, far_end, strict=True)
        heard = tuple(max((sii for sii in pair if sii is not None), default=None) for pair in pairs)
    others = [seat for seat, occupied in enumerate(audience.occupied) if occupied and seat != talker]
    estimates = {i: sii for i in others if not audience.invited[talker][i] and (sii := heard[i]) is not None}
    best = max(estimates, key=estimates.__getitem__, default=talker)
    sii, level = estimates.get(best), audience.masked[talker][best]
    missed = sii is not None and level is not None and sii > SII_LIMITS[level]
    # A miss at the cap will happen again, so it still stands in a pause.
    current = bool(far_end) or report.spoke_lately[talker] or (missed and report.capped[best])

    if not audience.private[talker]:
        privacy = Privacy.OFF
    elif obstacle:
        privacy = Privacy.EXPOSED
    elif sii is None or not current:
        privacy = Privacy.READY
    else:
        privacy = (
            Privacy.PRIVATE if not missed else Privacy.PARTIAL if sii <= PARTIAL_SII else Privacy.EXPOSED
        )

    still_masked = () if audience.muted or silenced else report.still_masked.get(talker, ())

    def follows(listener: int) -> bool:
        masked = audience.masked[talker][listener] is not None
        if masked and obstacle and listener not in still_masked:
            return True
        if listener not in estimates or (masked and not current):
            return not masked
        return estimates[listener] > PARTIAL_SII

    return Verdict(privacy, obstacle, sii, best, tuple(filter(follows, others)))
