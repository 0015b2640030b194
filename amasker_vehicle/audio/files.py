"""Reading the start of a sound file that a user gives."""

import math
from itertools import islice
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..sound_files import SoundReader


def read_audio(path: Path, longest_s: float, most_channels: int) -> tuple[np.ndarray, int]:
    """(frame, channel) from the start of the file, and its rate."""
    file = SoundReader(path)
    if file.channels > most_channels:
        raise InputError(f"{path} has {file.channels} channels; at most {most_channels} are allowed")
    nothing = np.zeros((0, file.channels), np.float32)
    sound = np.concatenate([nothing, *islice(file.seconds(), math.ceil(longest_s))])
    sound = sound[: round(longest_s * file.rate_hz)]
    if not np.isfinite(sound).all():
        raise InputError(f"{path} holds samples that are not finite numbers")
    return sound, file.rate_hz
