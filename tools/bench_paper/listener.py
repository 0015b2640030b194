"""What a listener gets of a talker."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from amasker_vehicle.simulation.recording import Recording
from amasker_vehicle.simulation.script import Turn
from amasker_vehicle.simulation.words import Recogniser, WordCount

from .conversations import text_of
from .rides import RATE_HZ

WINDOW_S = 29.5


@dataclass(frozen=True)
class Passage:
    """As many turns of one voice as fill the recogniser's window, in parts, at one ear."""

    text: str
    speech_pa: np.ndarray
    playback_pa: np.ndarray
    rest_pa: np.ndarray  # the road, added noise and other voices, but not the listener's own

    def words(self, recogniser: Recogniser, sound: np.ndarray | None = None) -> WordCount:
        """In `sound`, or by default in all the parts together."""
        sound = self.speech_pa + self.playback_pa + self.rest_pa if sound is None else sound
        return recogniser.count([sound], [self.text], RATE_HZ)


def total(counts: Iterable[WordCount]) -> WordCount:
    return sum(counts, WordCount())


def spans(turns: list[Turn]) -> list[tuple[float, float]]:
    return [(turn.start_s, turn.end_s) for turn in turns]


def best_placed(heard: Recording, turns: list[Turn], listeners: Iterable[str]) -> tuple[float, str]:
    """The highest SII of these turns, and who has it."""
    return max((heard.sii(turns[0].seat, listener, *spans(turns)), listener) for listener in listeners)


def joined(turns: list[Turn]) -> list[list[Turn]]:
    """The recogniser takes as long for one turn as for a full window."""
    groups: list[list[Turn]] = [[]]
    for turn in turns:
        if sum(each.end_s - each.start_s for each in [*groups[-1], turn]) > WINDOW_S:
            groups.append([])
        groups[-1].append(turn)
    return groups


def text_in(turns: list[Turn]) -> str:
    return " ".join(text_of(turn.clip) for turn in turns)


def passages(heard: Recording, turns: list[Turn], listener: str) -> list[Passage]:
    """At the ear where the talker's treble stands out more."""
    talker, seat = turns[0].seat, heard.layout.seat_names.index(listener)
    others = [
        speech_pa[seat] for name, speech_pa in heard.speech_pa.items() if name not in (talker, listener)
    ]
    parts = np.array(
        [heard.speech_pa[talker][seat], heard.playback_pa[seat], sum(others, heard.noise_pa[seat])]
    )
    found = []
    for group in joined(turns):
        cuts = [
            parts[..., round(start_s * RATE_HZ) : round(end_s * RATE_HZ)] for start_s, end_s in spans(group)
        ]
        cut = np.concatenate(cuts, -1)
        treble_pa2 = (np.diff(cut) ** 2).sum(-1)
        ear = (treble_pa2[0] / treble_pa2[1:].sum(0)).argmax()
        found.append(Passage(text_in(group), *cut[:, ear]))
    return found
