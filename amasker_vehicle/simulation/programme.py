"""What a simulated head unit plays: a user's recording, or else a tune, a prompt or a caller of its own.

Each sound is (frame, left and right) at the card's rate.
"""

from pathlib import Path

import numpy as np

from ..errors import InputError
from .media import read_sound
from .speech import LONGEST_S, find_voices, read_speech

FAR_END_DBFS = -26.0  # as a telephone line carries a normal voice

_BEAT_S = 0.25
_CHORDS = ((57, 60, 64), (53, 57, 60), (48, 55, 64), (55, 59, 62))  # MIDI notes: A minor, F, C and G
_PICKING = (0, 1, 2, 1, 2, 0, 2, 1)
_PROMPT_S, _PAUSE_S = 2.5, 0.8
_DEEPER = 1.12  # so that no passenger has the same voice


def music(file: str | None, rate_hz: int, longest_s: float) -> np.ndarray:
    return _recording(file, rate_hz, longest_s) if file else _tune(rate_hz)


def prompt(file: str | None, rate_hz: int) -> np.ndarray:
    return (
        _recording(file, rate_hz, LONGEST_S) if file else _spoken(find_voices()[0][-1:], rate_hz, _PROMPT_S)
    )


def far_end(file: str | None, rate_hz: int, longest_s: float) -> np.ndarray:
    sound = _recording(file, rate_hz, longest_s) if file else _spoken(find_voices()[-1], rate_hz, LONGEST_S)
    gain = min(10 ** (FAR_END_DBFS / 20) / sound.std(), 1 / np.abs(sound).max())
    return sound * np.float32(gain)


def _recording(file: str, rate_hz: int, longest_s: float) -> np.ndarray:
    sound = read_sound(Path(file), rate_hz, max(longest_s, 1))
    if not sound.any():
        raise InputError(f"{file} is silent; give a recording of music or talk")
    return sound


def _spoken(clips: list[Path], rate_hz: int, longest_s: float) -> np.ndarray:
    sentences = [read_speech(clip, round(_DEEPER * rate_hz), longest_s=longest_s) for clip in clips]
    pause = np.zeros(round(_PAUSE_S * rate_hz), np.float32)
    speech = np.concatenate([part for sentence in sentences for part in (pause, sentence)][1:])
    return np.column_stack([speech, speech])


def _tune(rate_hz: int) -> np.ndarray:
    """Plucked chords over a bass. Notes that ring past its end come round to its start, so it can repeat."""
    beat = round(_BEAT_S * rate_hz)
    tune = np.zeros((len(_CHORDS) * len(_PICKING) * beat, 2), np.float32)
    time_s = np.arange(6 * beat) / rate_hz
    harmonics = np.arange(1, 9)[:, None]
    envelopes = np.exp(-(3 + 1.5 * harmonics) * time_s) * np.minimum(time_s / 0.004, 1) / harmonics
    for index in range(len(tune) // beat):
        bar, step = divmod(index, len(_PICKING))
        string = _PICKING[step]
        notes = [(_CHORDS[bar][string] + 12, 0.25 + 0.25 * string)]
        notes += [(_CHORDS[bar][0] - 12, 0.5)] * (step % 4 == 0)
        for note, right in notes:
            hz = 440 * 2 ** ((note - 69) / 12)
            pluck = (envelopes * np.sin(2 * np.pi * hz * harmonics * time_s)).sum(0)
            tune[(index * beat + np.arange(len(pluck))) % len(tune)] += np.outer(pluck, [1 - right, right])
    return tune / np.abs(tune).max()
