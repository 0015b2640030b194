"""Speech for training and measuring, held in memory as one recording a speaker."""

import csv
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
from tqdm import tqdm

from amasker_vehicle.errors import InputError

RATE_HZ = 16_000
SUFFIXES = {".flac", ".mp3", ".ogg", ".opus", ".wav"}
LONGEST_S, SHORTEST_S = 120, 8  # of each speaker; the longest bounds the memory that a large corpus takes


def sound_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)


def read_sound(path: Path) -> np.ndarray:
    try:
        sound, rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: cannot be read as sound: {error.error_string}") from None
    return soxr.resample(sound.mean(1), rate_hz, RATE_HZ)


def read_speakers(folder: Path) -> list[np.ndarray]:
    """From SPEAKER/.../FILE as in LibriSpeech, or from an index.csv with `file` and `speaker` columns."""
    files: dict[str, dict[Path, None]] = defaultdict(dict)
    if (folder / "index.csv").exists():
        with (folder / "index.csv").open(encoding="utf-8-sig", newline="") as index:
            for row in csv.DictReader(index):
                files[row["speaker"]][folder / row["file"]] = None
    else:
        for path in sound_files(folder):
            files[path.relative_to(folder).parts[0]][path] = None
    speakers = [_joined(list(paths)) for paths in tqdm(files.values(), "reading speech", disable=None)]
    speakers = [speech for speech in speakers if len(speech) >= SHORTEST_S * RATE_HZ]
    if len(speakers) < 8:
        raise InputError(
            f"{folder}: has {len(speakers)} speakers with {SHORTEST_S} s of speech; 8 are needed"
        )
    return speakers


@cache
def text_of(clip: Path) -> str:
    """From the line that begins with the clip's name, in a .trans.txt file beside it."""
    for path in clip.parent.glob("*.trans.txt"):
        for line in path.read_text("utf-8-sig").splitlines():
            name, _, text = line.partition(" ")
            if name == clip.stem:
                return text
    raise InputError(f"{clip} has no transcript; give a folder that is laid out like LibriSpeech")


def _joined(paths: list[Path]) -> np.ndarray:
    pieces: list[np.ndarray] = []
    for path in paths:
        if sum(map(len, pieces)) < LONGEST_S * RATE_HZ:
            pieces.append(read_sound(path))
    speech = np.concatenate(pieces)[: LONGEST_S * RATE_HZ]
    return (speech / (speech.std() + 1e-9)).astype(np.float16)
