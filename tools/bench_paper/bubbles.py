"""Figures 13, 15, 20 and 21: both rows talk at once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from amasker_vehicle.simulation.recording import Recording
from amasker_vehicle.simulation.words import Recogniser, WordCount

from .listener import best_placed, passages, total
from .rides import PARTNER, ByTalker, Condition, Trial, outsiders, power_pa2

HEADINGS = ("partner's WER", "outsider's SII", "MSR, dB", "words overheard", "the paper: WER, SII, MSR")


@dataclass(frozen=True)
class Row:
    name: str
    system: str  # a value of privacy.masker, or a baseline
    condition: Condition
    paper: str = ""  # no more exactly than its text gives it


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
    def __init__(self, trials: list[Trial], recogniser: Recogniser) -> None:
        self._trials, self._recogniser = trials, recogniser
        self._unprocessed: dict[int, Recording] = {}

    def rows(self, figure: str) -> Iterator[list[str]]:
        for row in FIGURES[figure]:
            yield [row.name, *self._cells(row), row.paper]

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

    def _cells(self, row: Row) -> list[str]:
        """Means over talkers, each at their partner and at the outsider who hears them best."""
        understood, overheard, indexes, ratios = WordCount(), WordCount(), [], []
        for trial in self._trials:
            by_talker = self._heard(trial, row)
            for talker in trial.talk.talkers:
                heard, turns = by_talker(talker), trial.talk.scored(talker)
                understood += total(
                    each.words(self._recogniser) for each in passages(heard, turns, PARTNER[talker])
                )
                if row.system == "alone":
                    continue
                index, outsider = best_placed(heard, turns, outsiders(talker))
                leaks = passages(heard, turns, outsider)
                if row.condition == Condition(row.condition.speed_kph):  # to halve the other figures' cost
                    overheard += total(each.words(self._recogniser) for each in leaks)
                indexes.append(index)
                ratios += [power_pa2(each.playback_pa) / power_pa2(each.speech_pa) for each in leaks]
        if not indexes:
            return [f"{understood.error_rate:.2f}", "", "", ""]
        msr_db = f"{np.mean(10 * np.log10(ratios)):.1f}" if row.system not in ("none", "relay") else ""
        return [
            f"{understood.error_rate:.2f}",
            f"{np.mean(indexes):.2f}",
            msr_db,
            f"{overheard.recovered:.2f}" if overheard.spoken else "",
        ]
