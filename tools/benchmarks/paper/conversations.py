"""Conversations as in the paper's section 7.2.2, from speech that is laid out like LibriSpeech."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, cycle
from pathlib import Path

import numpy as np

from amasker_vehicle.errors import InputError
from amasker_vehicle.simulation.script import Turn
from amasker_vehicle.simulation.speech import find_voices

TURN_S = (5, 15)
OVERLAP_S = (0.1, 0.4)
INTRUSION_S = (0.3, 0.5)
OVERLAPPED_SHARE = 0.05
START_S = 1.0


@dataclass(frozen=True)
class Talk:
    seconds: float
    turns: list[Turn]  # the last of each conversation runs past the end
    intrusions: list[Turn]

    def scored(self, talker: str) -> list[Turn]:
        return [turn for turn in self.turns if turn.seat == talker and turn.end_s < self.seconds]

    @property
    def talkers(self) -> list[str]:
        return [seat for seat in dict.fromkeys(turn.seat for turn in self.turns) if self.scored(seat)]


def draw_voices(folder: Path, seed: int) -> Iterator[Iterator[Path]]:
    """Voices in random order, each as an endless run of its clips that are as long as a turn."""
    rng, voices = np.random.default_rng(seed), find_voices(folder)
    for voice in rng.permutation(len(voices)):
        yield _fitting([voices[voice][clip] for clip in rng.permutation(len(voices[voice]))])


def _fitting(clips: list[Path]) -> Iterator[Path]:
    yield from cycle(clip for clip in clips if TURN_S[0] <= Turn("", 0, clip).end_s <= TURN_S[1])
    raise InputError(f"{clips[0].parent}: this voice has no clip of {TURN_S[0]} to {TURN_S[1]} s")


def talk_of(pairs: Sequence[tuple[str, str]], folder: Path, seconds: float, seed: int) -> Talk:
    """Each pair of seats holds a conversation, all at the same time."""
    rng, talk = np.random.default_rng([seed, 1]), Talk(seconds, [], [])
    seats = [seat for pair in pairs for seat in pair]
    voices = dict(zip(seats, draw_voices(folder, seed), strict=False))
    if len(voices) < len(seats):
        raise InputError(f"{folder} has {len(voices)} voices; {len(seats)} are needed")
    for pair in pairs:
        start_s, overlapped_s = START_S, 0.0
        for index in count():
            talker, partner = pair[index % 2], pair[1 - index % 2]
            talk.turns.append(turn := Turn(talker, start_s, next(voices[talker])))
            overlap_s = rng.uniform(*OVERLAP_S)
            start_s, overlapped_s = turn.end_s - overlap_s, overlapped_s + overlap_s
            while overlapped_s + np.mean(INTRUSION_S) / 2 < OVERLAPPED_SHARE * (turn.end_s - START_S):
                at_s, length_s = rng.uniform(turn.start_s + 1, turn.end_s - 1.5), rng.uniform(*INTRUSION_S)
                talk.intrusions.append(Turn(partner, at_s, next(voices[partner]), longest_s=length_s))
                overlapped_s += length_s
            if start_s > seconds:
                break
    return talk
