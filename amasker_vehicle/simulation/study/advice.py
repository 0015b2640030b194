"""A study's answer in plain words."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...hearing.levels import db_spl
from ...layout.advice import warnings
from ...layout.explain import in_words
from .ears import WINDOW_S
from .links import WORST_FIRST, Link, Verdict, weakest
from .rides import Study

Grade = Literal["good", "fair", "poor", "note"]
GRADES: dict[Verdict, Grade] = {
    "private": "good",
    "partial": "fair",
    "exposed": "poor",
    "clear": "good",
    "strained": "fair",
    "lost": "poor",
    "audible": "note",
    "faint": "note",
}
GRADE_WORDS: dict[Grade, str] = {
    "poor": "Problem",
    "fair": "Caution",
    "good": "Good",
    "note": "Note",
}  # worst first

_HEADLINES: dict[Verdict, str] = {
    "private": "Private talk stays private.",
    "partial": "Private talk is hard to follow, but not always as private as asked.",
    "exposed": "Private talk can be overheard.",
    "clear": "Partners hear each other clearly.",
    "strained": "Partners have to strain {when}.",
    "lost": "Partners fail to follow each other {when}.",
}
_VERBS: dict[Verdict, str] = {
    "partial": "may catch some words from",
    "exposed": "can overhear",
    "strained": "has to strain to follow",
    "lost": "cannot follow",
}
INAUDIBLE_DBA = 10
_OVERCLAIM_SII = 0.05
_MASKER_LINGERS_S = 3.0
_NOTICEABLE_DBA = 45.0


@dataclass(frozen=True)
class Finding:
    grade: Grade
    title: str
    sentences: list[str]


def answers(study: Study) -> list[Finding]:
    """Whether privacy holds, and whether partners can talk. The worse answer comes first."""
    found = {link.wish: _answer(study, link) for link in weak_links(study)}
    found.setdefault("hidden", Finding("note", "Nobody is hidden from anybody in this scenario.", []))
    return _worst_first(found.values())


def headline(study: Study) -> Finding:
    first, *others = answers(study)
    nothing_tested = first.grade == "good" and any(other.grade == "note" for other in others)
    return Finding("note" if nothing_tested else first.grade, first.title, [other.title for other in others])


def weak_links(study: Study) -> list[Link]:
    """The weakest comes first: a leak before a poor connection, and either before a link that holds."""
    links = [link for wish in ("hidden", "shared") if (link := weakest(study.links, wish))]
    return sorted(links, key=lambda link: WORST_FIRST.index(link.verdict()))


def advise(study: Study) -> list[Finding]:
    findings = [_about(study, link) for link in weak_links(study)]
    findings += [*_unwired_music(study), *_audible_replies(study), *_overclaims(study)]
    if about_layout := warnings(study.plan.layout):
        findings.append(Finding("note", "About the layout", about_layout))
    return _worst_first(findings)


def _worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: list(GRADE_WORDS).index(finding.grade))


def _answer(study: Study, weakest_link: Link) -> Finding:
    verdict, links = weakest_link.verdict(), [link for link in study.links if link.wish == weakest_link.wish]
    return Finding(GRADES[verdict], _HEADLINES[verdict].format(when=_how_often(links, verdict)), [])


def _how_often(links: list[Link], verdict: Verdict) -> str:
    turns = {stretch.turn for link in links for stretch in link.stretches}
    so = {each.turn for link in links for each in link.stretches if link.verdict_of(each) == verdict}
    return "in every turn" if so == turns else f"in {len(so)} of {len(turns)} turns"


def _about(study: Study, link: Link) -> Finding:
    talker, listener = (study.plan.layout.seat_names[seat] for seat in (link.talker, link.listener))
    stretch, verdict = link.worst(), link.verdict()
    grade, start_s = GRADES[verdict], stretch.span[0]
    bound = "at most" if link.wish == "hidden" else "at least"
    score = stretch.on
    facts = (
        f"In the turn at {start_s:.0f} s, at {study.plan.driving.speed_kph.at(start_s):.0f} km/h, the SII is "
    )
    facts += f"{score.judged_sii:.2f}"
    if score.judged_span != stretch.span:
        facts += (
            f" for {WINDOW_S:g} s from {score.judged_span[0]:.1f} s, and {score.mean_sii:.2f} over the turn"
        )
    facts += f"; the aim is {bound} {stretch.aim:.2f}."
    if grade != "good":
        facts += f" This pair is {verdict} {_how_often([link], verdict)}."
    if grade != "good":
        return Finding(grade, f"{listener} {_VERBS[verdict]} {talker}", [facts, *_circumstances(study, link)])
    if link.wish == "shared":
        return Finding(grade, f"Even at the worst, {listener} follows {talker}", [facts])
    margin = (
        "Before you buy, try other seeds, --add moving, and a raised voice (level_dba = 70 in a scenario)."
    )
    return Finding(grade, f"Privacy holds, with least to spare for {talker} at {listener}", [facts, margin])


def _circumstances(study: Study, link: Link) -> Iterator[str]:
    """What was at that ear then, and what the service itself said was in its way."""
    span = link.worst().on.judged_span
    levels_dba = study.on.levels_dba(link.talker, link.listener, [span])
    parts = zip(("the voice", "its relay", "other playback", "the road"), levels_dba, strict=True)
    if heard := [f"{name} was at {dba:.0f} dBA" for name, dba in parts if dba > INAUDIBLE_DBA]:
        yield f"At that seat, {in_words(heard)}."
    moments, told = study.on.moments_in(span), Counter[str]()
    if any(moment.controls.muted for moment in moments):
        yield "The service was muted, so it played nothing."
        return
    for moment in moments:
        report = moment.report
        reason = (
            report.obstacles[link.talker] if link.wish == "hidden" else report.relay_limits.get(link.talker)
        )
        capped = link.wish == "hidden" and report.capped[link.listener]
        told.update([reason.text] if reason else ["the masker is at its level cap"] * capped)
    for words, times in told.most_common(1):
        yield f"For {times / len(moments):.0%} of that time the service reported: {words}."


def _unwired_music(study: Study) -> Iterator[Finding]:
    plan = study.plan
    if plan.soundtrack.unwired is None:
        return
    sentences = [
        "The layout has no media input for it, so the service hears it only through the microphones."
    ]
    times_s = (np.arange(len(study.on.playback)) + 0.5) * study.on.step_s
    quiet = np.any([(music.from_s < times_s) & (times_s < music.until_s) for music in plan.scenario.music], 0)
    for turn in plan.turns:
        quiet &= (times_s < turn.start_s) | (times_s > turn.end_s + _MASKER_LINGERS_S)
    if quiet.sum() * study.on.step_s >= 1:
        added_pa2 = (study.on.playback[quiet] - study.off.playback[quiet])[..., -1].mean(0).max()
        added_dba = float(db_spl(max(added_pa2, 0)))
        sentences.append(
            f"It took the music for a voice: while nobody spoke, it played a masker of {added_dba:.0f} dBA."
            if added_dba > _NOTICEABLE_DBA
            else "While nobody spoke, this piece set off no masker worth the name, but a song or a talk can."
        )
    else:
        sentences.append("It can take a song for a passenger, and mask it.")
    sentences.append(
        "Wire the head unit's output to the sound card and add a [[media]] table, so that the music is "
        "cancelled from the microphones and counts as masking."
    )
    yield Finding("fair", "The service does not know about the music", sentences)


def _audible_replies(study: Study) -> Iterator[Finding]:
    names, links = study.plan.layout.seat_names, study.links
    if audible := dict.fromkeys(names[link.talker] for link in links if link.verdict() == "audible"):
        yield Finding(
            "note",
            "Some talk is not private, as the switches ask",
            [f"Other zones can follow {in_words(audible)} at times when privacy is off for that seat."],
        )


def _overclaims(study: Study) -> Iterator[Finding]:
    names = study.plan.layout.seat_names
    wrong = {
        (stretch.span[1], names[link.talker])
        for link in study.links
        for stretch in link.stretches
        if link.wish == "hidden"
        and stretch.on.mean_sii > stretch.aim + _OVERCLAIM_SII
        and study.told(names[link.talker], stretch.span).privacy == "private"
    }
    if wrong:
        time_s, seat = min(wrong)
        turns = "one turn" if len(wrong) == 1 else f"{len(wrong)} turns"
        yield Finding(
            "poor",
            "The status was too hopeful",
            [
                f'At the end of {turns} it read "private", though the turn as a whole missed its level '
                f"by over {_OVERCLAIM_SII}; first for {seat} at {time_s:.0f} s. The status is an estimate, "
                "and covers only the last 3 s."
            ],
        )
