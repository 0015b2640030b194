"""Counting the words of many turns at the least cost."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from amasker_vehicle.simulation.words import Recogniser, WordCount

from .rides import RATE_HZ

WINDOW = 30 * RATE_HZ
TOKENS_PER_WINDOW = 128  # brisk speech has about 100; in noise Whisper repeats itself until it is stopped
BATCH = 8

Said = tuple[str, np.ndarray]  # the text, and the sound in which to listen for it


def _packed(turns: Iterable[Said]) -> list[list[Said]]:
    """Whisper takes as long for one turn as for a full window."""
    windows: list[list[Said]] = []
    for text, sound in sorted(turns, key=lambda turn: -len(turn[1])):
        roomy = [each for each in windows if sum(len(other) for _, other in each) + len(sound) <= WINDOW]
        if not roomy:
            windows.append([])
        (roomy[0] if roomy else windows[-1]).append((text, 0.05 * sound / sound.std()))
    return windows


class Transcriber(Recogniser):
    """Decodes many windows side by side, which is much cheaper than one after another."""

    def count_all(self, groups: Iterable[Iterable[Said]]) -> list[WordCount]:
        packed = list(map(_packed, groups))
        sounds = [np.concatenate([sound for _, sound in window]) for group in packed for window in group]
        texts = iter(self.transcribe_all(sounds))
        return [
            sum(
                (self.compare(" ".join(text for text, _ in window), next(texts)) for window in group),
                WordCount(),
            )
            for group in packed
        ]

    def transcribe_all(self, sounds: list[np.ndarray]) -> list[str]:
        options = self._options | {"max_new_tokens": TOKENS_PER_WINDOW}
        inputs: Any = [sound.astype(np.float32) for sound in sounds]  # the pipeline's hints leave out lists
        return [heard["text"] for heard in self._whisper(inputs, batch_size=BATCH, generate_kwargs=options)]
