"""What a recogniser makes of each turn, at the best placed outsider and the worst placed partner."""

from dataclasses import dataclass

import numpy as np

from ..recording import Span
from ..words import Recogniser, WordCount
from .links import Link, Stretch, Wish
from .progress import progress_bar
from .rides import Study

_SHORTEST_S = 1.5
_MOST_TURNS = 40  # each takes five runs of the recogniser


@dataclass(frozen=True)
class Transcript:
    link: Link
    span: Span
    said: str  # what the recogniser makes of the voice alone
    heard: dict[bool, str]  # with privacy off and on, like the counts
    counts: dict[bool, WordCount]


def transcribe_study(study: Study, recogniser: Recogniser) -> list[Transcript]:
    chosen, transcripts, said = _chosen(study.links), [], {}
    with progress_bar(len(chosen), "counting words") as progress:
        for link, stretch in chosen:
            turn, span, rate_hz = stretch.turn, stretch.span, study.on.sound_rate_hz
            if (link.talker, span) not in said:
                voice = _cut(turn.speech_pa(rate_hz), span, turn.start_s, rate_hz)
                said[link.talker, span] = recogniser.transcribe(voice, rate_hz)
            heard = {}
            for privacy, ears in ((False, study.off), (True, study.on)):
                ear = np.argmax(ears.sii_by_ear(link.talker, link.listener, span))
                sound_pa = _cut(ears.sound_pa[link.listener, ear], span, 0, rate_hz)
                heard[privacy] = recogniser.transcribe(sound_pa, rate_hz)
            text = said[link.talker, span]
            counts = {privacy: recogniser.compare(text, words) for privacy, words in heard.items()}
            transcripts.append(Transcript(link, span, text, heard, counts))
            progress(1)
    return transcripts


def total(transcripts: list[Transcript], wish: Wish, privacy: bool) -> WordCount:
    return sum((each.counts[privacy] for each in transcripts if each.link.wish == wish), WordCount())


def _chosen(links: list[Link]) -> list[tuple[Link, Stretch]]:
    """In order of time. Of a long ride, turns are taken evenly from start to end."""
    heard = [
        (link, stretch)
        for link in links
        for stretch in link.stretches
        if link.wish != "open" and stretch.span[1] - stretch.span[0] >= _SHORTEST_S
    ]
    heard.sort(key=lambda pair: pair[1].on.judged_sii * (1 if pair[0].wish == "hidden" else -1))
    worst = {(stretch.span, link.talker, link.wish): (link, stretch) for link, stretch in heard}
    spans = sorted({span for span, _, _ in worst})
    kept = {spans[index * len(spans) // _MOST_TURNS] for index in range(_MOST_TURNS) if spans}
    return [worst[key] for key in sorted(worst) if key[0] in kept]


def _cut(sound: np.ndarray, span: Span, starts_at_s: float, rate_hz: int) -> np.ndarray:
    start = round((span[0] - starts_at_s) * rate_hz)
    return sound[start : start + int((span[1] - span[0]) * rate_hz)].astype(np.float32)
