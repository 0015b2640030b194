"""Figures 13, 15, 20 and 21: both rows talk at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from amasker_vehicle.simulation.recording import Recording

from .listener import best_placed, passage
from .rides import PARTNER, ByTalker, Condition, Trial, outsiders, power_pa2
from .words import Said, Transcriber

HEADINGS = ("partner's WER", "outsider's SII", "MSR, dB", "words overheard", "the paper: WER, SII, MSR")


@dataclass(frozen=True)
class Row:
    name: str
    system: str  # a value of privacy.masker, or a baseline
    condition: Condition
    paper: str = ""  # no more exactly than its text gives it


@dataclass(frozen=True)
class Found:
    partners: list[Said]
    outsiders: list[Said]
    indexes: list[float]
    ratios_db: list[float]


def _both(name: str, condition: Condition, paper: str) -> list[Row]:
    return [Row(f"{name}, AMasker", "paper", condition, paper), Row(f"{name}, ours", "adaptive", condition)]


FIGURES = {
    "figure-13": [
        Row("no processing", "none", Condition(), "over 0.35, 0.7286"),
        Row("the target alone", "alone", Condition(), "under 0.03"),
        Row("relay only", "relay", Condition(), "0.0703, 0.5247"),
        Row("fixed masker", "fixed", Condition(), "over 0.65, often over 0.2"),
        Row("AMasker", "paper", Condition(), "0.0754, 0.1270, 9.41"),
        Row("ours", "adaptive", Condition()),
    ],
    "figure-15": _both("50 km/h", Condition(50), "under 0.08, under 0.2, under 13"),
    "figure-20": _both("noise as loud as the other talk", Condition(noise_db=0), "unaffected")
    + _both("noise 10 dB louder", Condition(noise_db=10), "0.1587, lower than in quiet"),
    "figure-21": _both("moderate movement", Condition(movement="moderate"), "not impaired")
    + _both("intensive movement", Condition(movement="intensive"), "over 0.1"),
}


class Bubbles:
    def __init__(self, trials: list[Trial], recogniser: Transcriber) -> None:
        self._trials, self._recogniser = trials, recogniser
        self._unprocessed: dict[int, Recording] = {}

    def rows(self, figure: str) -> Iterator[list[str]]:
        found = [self._measure(row) for row in FIGURES[figure]]
        groups = [said for each in found for said in (each.partners, each.outsiders)]
        counts = iter(self._recogniser.count_all(groups))
        for row, each in zip(FIGURES[figure], found, strict=True):
            understood, overheard = next(counts), next(counts)
            index = f"{np.mean(each.indexes):.2f}" if each.indexes else ""
            msr_db = f"{np.mean(each.ratios_db):.1f}" if each.ratios_db else ""
            words = f"{overheard.recovered:.2f}" if overheard.spoken else ""
            yield [row.name, f"{understood.error_rate:.2f}", index, msr_db, words, row.paper]

    def _heard(self, trial: Trial, row: Row) -> ByTalker:
        if row.system in ("paper", "adaptive"):
            heard = trial.engine(row.system, row.condition)
            return lambda _: heard
        if trial.seed not in self._unprocessed:
            self._unprocessed[trial.seed] = trial.unprocessed()
        quiet = self._unprocessed[trial.seed]
        if row.system == "relay":
            return trial.relay_only(quiet)
        if row.system == "alone":
            return lambda talker: replace(quiet, speech_pa={talker: quiet.speech_pa[talker]})
        heard = trial.fixed_masker(quiet) if row.system == "fixed" else quiet
        return lambda _: heard

    def _measure(self, row: Row) -> Found:
        """Each talker at their partner, and at the outsider who hears them best."""
        found = Found([], [], [], [])
        for trial in self._trials:
            by_talker = self._heard(trial, row)
            for talker in trial.talk.talkers:
                heard, turns = by_talker(talker), trial.talk.scored(talker)
                found.partners.extend(passage(heard, turn, PARTNER[talker]).heard() for turn in turns)
                if row.system == "alone":
                    continue
                index, outsider = best_placed(heard, turns, outsiders(talker))
                found.indexes.append(index)
                for leak in (passage(heard, turn, outsider) for turn in turns):
                    if row.condition == Condition(
                        row.condition.speed_kph
                    ):  # the rest are left out to save time
                        found.outsiders.append(leak.heard())
                    if row.system not in ("none", "relay"):
                        ratio = power_pa2(leak.playback_pa) / power_pa2(leak.speech_pa)
                        found.ratios_db.append(10 * np.log10(ratio))
        return found
