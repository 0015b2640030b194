"""What a listener gets of a talker."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from amasker_vehicle.simulation.recording import Recording
from amasker_vehicle.simulation.script import Turn
from tools.scenes.corpus import text_of

from .rides import RATE_HZ


@dataclass(frozen=True)
class Passage:
    """One turn at one ear, in parts."""

    text: str
    speech_pa: np.ndarray
    playback_pa: np.ndarray
    rest_pa: np.ndarray  # the road, added noise and other voices, but not the listener's own

    def heard(self) -> tuple[str, np.ndarray]:
        return self.text, self.speech_pa + self.playback_pa + self.rest_pa


def best_placed(heard: Recording, turns: list[Turn], listeners: Iterable[str]) -> tuple[float, str]:
    """The highest SII of these turns, and who has it."""
    spans = [(turn.start_s, turn.end_s) for turn in turns]
    return max((heard.sii(turns[0].seat, listener, *spans), listener) for listener in listeners)


def passage(heard: Recording, turn: Turn, listener: str) -> Passage:
    """At the ear where the talker's treble stands out more."""
    span = slice(round(turn.start_s * RATE_HZ), round(turn.end_s * RATE_HZ))
    there = np.s_[heard.layout.seat_names.index(listener), :, span]
    others = [sound[there] for seat, sound in heard.speech_pa.items() if seat not in (turn.seat, listener)]
    parts = [heard.speech_pa[turn.seat][there], heard.playback_pa[there], sum(others, heard.noise_pa[there])]
    treble_pa2 = (np.diff(parts) ** 2).sum(-1)
    ear = (treble_pa2[0] / treble_pa2[1:].sum(0)).argmax()
    return Passage(text_of(turn.clip), *(part[ear] for part in parts))
