"""A study's answer in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...hearing.levels import db_spl
from ...layout.advice import warnings
from ...layout.explain import in_words
from .causes import Causes
from .links import Link, Verdict, weakest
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

_HEADLINES: dict[Verdict, str] = {
    "private": "Private talk stays private.",
    "partial": "Private talk is hard to follow, but not always as private as asked.",
    "exposed": "Private talk can be overheard.",
    "clear": "Partners hear each other clearly.",
    "strained": "Partners have to strain at times.",
    "lost": "Partners cannot always follow each other.",
}
_VERBS: dict[Verdict, str] = {
    "partial": "may catch some words from",
    "exposed": "can overhear",
    "strained": "has to strain to follow",
    "lost": "cannot follow",
}
_OVERCLAIM_SII = 0.05
_MASKER_LINGERS_S = 3.0
_NOTICEABLE_DBA = 45.0


@dataclass(frozen=True)
class Finding:
    grade: Grade
    title: str
    sentences: list[str]


def headline(study: Study) -> Finding:
    hidden, shared = (_worst_verdict(study, wish) for wish in ("hidden", "shared"))
    grades = [GRADES[verdict] for verdict in (hidden, shared) if verdict]
    privacy = _HEADLINES[hidden] if hidden else "Nobody is hidden from anybody in this scenario."
    grade: Grade = (
        "poor" if "poor" in grades else "fair" if "fair" in grades else "good" if hidden else "note"
    )
    return Finding(grade, privacy, [_HEADLINES[shared]] if shared else [])


def weak_links(study: Study) -> list[Link]:
    """The weakest comes first: a leak before a poor connection, and either before a link that holds."""
    links = [link for wish in ("hidden", "shared") if (link := weakest(study.links, wish))]
    return sorted(links, key=lambda link: ["poor", "fair", "good"].index(GRADES[link.verdict()]))


def advise(study: Study) -> list[Finding]:
    findings = [_about(study, link) for link in weak_links(study)]
    findings += [*_unwired_music(study), *_audible_replies(study), *_overclaims(study)]
    if about_layout := warnings(study.plan.layout):
        findings.append(Finding("note", "About the layout", about_layout))
    return findings


def _worst_verdict(study: Study, wish: str) -> Verdict | None:
    verdicts = {link.verdict() for link in study.links if link.wish == wish}
    return next((verdict for verdict in reversed(_HEADLINES) if verdict in verdicts), None)


def _about(study: Study, link: Link) -> Finding:
    talker, listener = (study.plan.layout.seat_names[seat] for seat in (link.talker, link.listener))
    stretch, verdict = link.worst(), link.verdict()
    grade, start_s = GRADES[verdict], stretch.span[0]
    bound = "at most" if link.wish == "hidden" else "at least"
    facts = (
        f"In the turn at {start_s:.0f} s, at {study.plan.driving.speed_kph.at(start_s):.0f} km/h, the SII is "
        f"{stretch.sii_on:.2f}; the aim is {bound} {stretch.aim:.2f}."
    )
    if grade != "good":
        return Finding(grade, f"{listener} {_VERBS[verdict]} {talker}", [facts, *Causes(study, link).told()])
    if link.wish == "shared":
        return Finding(grade, f"Even at the worst, {listener} follows {talker}", [facts])
    margin = "Before you buy, try other seeds and a raised voice (level_dba = 70 in a scenario)."
    return Finding(grade, f"Privacy holds, with least to spare for {talker} at {listener}", [facts, margin])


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
        and stretch.sii_on > stretch.aim + _OVERCLAIM_SII
        and study.told(names[link.talker], stretch.span).privacy == "private"
    }
    if wrong:
        time_s, seat = min(wrong)
        turns = "one turn" if len(wrong) == 1 else f"{len(wrong)} turns"
        yield Finding(
            "fair",
            "The status was too hopeful",
            [
                f'At the end of {turns} it read "private", though the turn as a whole missed its level '
                f"by over {_OVERCLAIM_SII}; first for {seat} at {time_s:.0f} s. The status is an estimate, "
                "and covers only the last 3 s."
            ],
        )
