"""Who says what, and when."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from .pose import AHEAD, Pose
from .speech import LONGEST_S, NORMAL_DBA, find_voices, read_speech

PAUSES_S = (0.3, 0.9)
REMARK_S, REMARK_PAUSES_S, REMARK_SPREAD_DB = 1.0, (2.0, 4.0), 12.0


@dataclass(frozen=True)
class Turn:
    seat: str
    start_s: float
    clip: Path
    dba: float = NORMAL_DBA  # at 1 m
    pose: Pose = AHEAD  # of the mouth, unless the cabin or a movement poses this seat
    longest_s: float = LONGEST_S

    def speech_pa(self, rate_hz: int) -> np.ndarray:
        return read_speech(self.clip, rate_hz, self.dba, self.longest_s)

    @cached_property
    def end_s(self) -> float:
        return self.start_s + len(self.speech_pa(16_000)) / 16_000


def conversation(
    seats: Sequence[str],
    voices: Sequence[Sequence[Path]] | None = None,
    *,
    start_s: float = 1.0,
    dba: float = NORMAL_DBA,
    longest_s: float = 8.0,
    pauses_s: tuple[float, float] = PAUSES_S,
    seed: int = 0,
) -> Iterator[Turn]:
    """The seats speak in turn for ever, each in one voice, with a short pause and a new pose each time."""
    rng = np.random.default_rng([seed, 3])
    voices = voices or find_voices()
    by_voice = [itertools.cycle(clips) for clips in voices]
    for index, seat in itertools.cycle(enumerate(seats, seed)):
        turn = Turn(seat, start_s, next(by_voice[index % len(voices)]), dba, Pose.random(rng), longest_s)
        yield turn
        start_s = turn.end_s + rng.uniform(*pauses_s)


def remarks(
    seats: Sequence[str],
    voices: Sequence[Sequence[Path]] | None = None,
    *,
    dba: float = NORMAL_DBA,
    seed: int = 0,
) -> Iterator[Turn]:
    """A few words after each silence, muttered or called out."""
    rng = np.random.default_rng([seed, 5])
    for turn in conversation(seats, voices, longest_s=REMARK_S, pauses_s=REMARK_PAUSES_S, seed=seed):
        yield replace(turn, dba=dba + REMARK_SPREAD_DB * rng.uniform(-0.5, 0.5))
