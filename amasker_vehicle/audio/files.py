"""Reading the sound files that users give."""

from pathlib import Path

import numpy as np
import soundfile

from ..errors import InputError

_RATES_HZ = (8000, 192_000)


def read_audio(path: Path, longest_s: float, most_channels: int) -> tuple[np.ndarray, int]:
    """(frame, channel) from the start of the file, and its rate."""
    low_hz, high_hz = _RATES_HZ
    if not path.is_file():
        raise InputError(f"{path} is not a file; give a WAV, FLAC, Opus or Vorbis recording")
    try:
        with path.open("rb") as stream, soundfile.SoundFile(stream) as file:
            if not low_hz <= file.samplerate <= high_hz or file.channels > most_channels:
                raise InputError(
                    f"{path} has {file.channels} channels at {file.samplerate} Hz; "
                    f"at most {most_channels} at {low_hz} to {high_hz} Hz are allowed"
                )
            sound = file.read(round(longest_s * file.samplerate), "float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"{path} cannot be read as WAV, FLAC, Opus or Vorbis: {error.error_string}"
        ) from None
    if not np.isfinite(sound).all():
        raise InputError(f"{path} holds samples that are not finite numbers")
    return sound, file.samplerate
