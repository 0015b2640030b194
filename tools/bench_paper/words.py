"""Counting the words of many turns at the least cost."""

from collections.abc import Iterable

import numpy as np

from amasker_vehicle.simulation.words import Recogniser, WordCount

from .rides import RATE_HZ

WINDOW = 30 * RATE_HZ

Said = tuple[str, np.ndarray]  # the text, and the sound in which to listen for it


def _packed(turns: Iterable[Said]) -> list[list[Said]]:
    """Whisper takes as long for one turn as for a full window."""
    windows: list[list[Said]] = []
    for text, sound in sorted(turns, key=lambda turn: -len(turn[1])):
        roomy = [each for each in windows if sum(len(other) for _, other in each) + len(sound) <= WINDOW]
        if not roomy:
            windows.append([])
        (roomy[0] if roomy else windows[-1]).append((text, sound / sound.std()))
    return windows


def count_words(recogniser: Recogniser, turns: Iterable[Said]) -> WordCount:
    windows = _packed(turns)
    sounds = [np.concatenate([sound for _, sound in window]) for window in windows]
    return recogniser.count(sounds, [" ".join(text for text, _ in window) for window in windows], RATE_HZ)
