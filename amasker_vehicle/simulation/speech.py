"""Recordings of speech, at a known level."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import soxr

from ..audio.files import read_audio
from ..errors import InputError
from .sounds import at_level

CLIPS = Path(__file__).with_name("clips")
NORMAL_DBA = 60.0  # at 1 m
LONGEST_S = 30.0
SUFFIXES = (".wav", ".flac", ".opus", ".ogg")

_SHORTEST_S = 0.25
_MOST_CHANNELS = 32
_SILENCE = 0.01  # of the peak


def raised_by_db(speed_kph: float) -> float:
    """People speak up on a fast road, by about half of what its noise rises above that of a town."""
    return 0.08 * max(speed_kph - 50, 0)


def find_voices(folder: Path = CLIPS) -> list[list[Path]]:
    """Each voice's recordings. A voice is a file name's start up to a hyphen, or else the file's folder."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give one that holds recordings of speech")
    voices = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file():
            voices[path.stem.partition("-")[0] if "-" in path.stem else path.parent].append(path)
    if not voices:
        raise InputError(f"{folder} holds no recordings; their names must end in {', '.join(SUFFIXES)}")
    return list(voices.values())


def read_speech(
    path: Path, rate_hz: int, dba: float = NORMAL_DBA, longest_s: float = LONGEST_S
) -> np.ndarray:
    """Pascals at 1 m, with no silence at either end. The level is the mean over what is returned."""
    sound, file_rate_hz = (_read_shipped if path.parent == CLIPS else _read_mono)(path)
    magnitude = np.abs(sound)
    sounding = np.flatnonzero(magnitude > _SILENCE * magnitude.max(initial=0))
    if len(sounding) == 0 or sounding[-1] - sounding[0] < _SHORTEST_S * file_rate_hz:
        raise InputError(f"{path} is silent or too short; it must hold at least {_SHORTEST_S} s of speech")
    sound = sound[sounding[0] : sounding[-1]][: round(longest_s * file_rate_hz)] / magnitude.max()
    return at_level(soxr.resample(sound, file_rate_hz, rate_hz), rate_hz, dba)


def _read_mono(path: Path) -> tuple[np.ndarray, int]:
    sound, rate_hz = read_audio(path, LONGEST_S, _MOST_CHANNELS)
    mono = sound.mean(1, dtype=float)
    return mono - mono.sum() / max(len(mono), 1), rate_hz


_read_shipped = cache(_read_mono)  # a search reads the same few, ride after ride
