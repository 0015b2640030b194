"""Separating a recording, a second at a time, so that memory does not grow with its length."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
import soxr
from tqdm import tqdm

from ..errors import InputError
from ..layout.model import Layout
from .separator import Separator
from .whole_frames import DELAY_SAMPLES, WholeFrames

RATE_HZ = 16_000
RATE_RANGE_HZ = (8_000, 384_000)
WAV_BYTES = 2**32 - 2**20


def separate_recording(layout: Layout, path: Path, folder: Path) -> list[Path]:
    """Write each seat's speech, in step with the recording and at its rate and length."""
    outputs = [folder / f"{name}.wav" for name in layout.seat_names]
    with _open(path) as recording:
        channels = _microphone_channels(layout, recording, path)
        separator = WholeFrames(Separator(layout, RATE_HZ), len(channels))
        _prepare(folder, outputs, path)
        # A run that fails leaves no short files that look like results.
        with TemporaryDirectory(dir=folder, prefix=".separate.") as drafts:
            speech = _speech(separator, recording, channels, path)
            _write(speech, [Path(drafts, output.name) for output in outputs], recording)
            for output in outputs:
                Path(drafts, output.name).replace(output)
    return outputs


def _open(path: Path) -> soundfile.SoundFile:
    if not path.is_file():
        raise InputError(f"{path}: no such file; give a WAV or FLAC recording")
    try:
        return soundfile.SoundFile(path)
    except (soundfile.LibsndfileError, TypeError) as error:  # TypeError is for raw samples, with no header
        raise InputError(
            f"{path}: not a WAV or FLAC recording: {getattr(error, 'error_string', error)}"
        ) from None


def _microphone_channels(layout: Layout, recording: soundfile.SoundFile, path: Path) -> list[int]:
    lowest_hz, highest_hz = RATE_RANGE_HZ
    if not lowest_hz <= recording.samplerate <= highest_hz:
        raise InputError(
            f"{path}: its rate is {recording.samplerate} Hz; it must be {lowest_hz} to {highest_hz}"
        )
    if not recording.frames:
        raise InputError(f"{path}: the recording holds no sound")
    channels = [microphone.channel for microphone in layout.microphones]
    if recording.channels > max(channels):
        return channels
    if recording.channels == len(channels):  # the microphones alone, in the order of their channels
        return [sorted(channels).index(channel) for channel in channels]
    raise InputError(
        f"{path}: has {recording.channels} channels, and the layout {layout.name!r} has {len(channels)} "
        f"microphones, on channels {', '.join(map(str, sorted(channels)))}; "
        "record those, or every capture channel"
    )


def _prepare(folder: Path, outputs: list[Path], recording: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--out {folder}: cannot be used as a folder: {error.strerror}") from None
    if any(output.exists() and output.samefile(recording) for output in outputs):
        raise InputError(f"{recording}: a seat's file would overwrite the recording; choose another --out")


def _seconds(recording: soundfile.SoundFile, path: Path) -> Iterator[np.ndarray]:
    total = -(-recording.frames // recording.samplerate)
    try:
        blocks = recording.blocks(recording.samplerate, dtype="float32", always_2d=True)
        yield from tqdm(blocks, total=total, unit="s", disable=None, leave=False)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: the recording is damaged: {error.error_string}") from None
    yield np.zeros((recording.samplerate // 2, recording.channels), np.float32)  # flushes every filter


def _speech(
    separator: WholeFrames, recording: soundfile.SoundFile, channels: list[int], path: Path
) -> Iterator[np.ndarray]:
    """(frame, seat) blocks at the recording's rate, which run a little past its end."""
    down, up = soxr.ResampleStream(recording.samplerate, RATE_HZ, len(channels)), None
    delay = DELAY_SAMPLES
    for block in _seconds(recording, path):
        microphones = np.nan_to_num(block.take(channels, axis=1), posinf=0, neginf=0)
        speech = separator.process(down.resample_chunk(microphones).T).T
        speech, delay = speech[delay:].copy(), max(delay - len(speech), 0)
        up = up or soxr.ResampleStream(RATE_HZ, recording.samplerate, speech.shape[1])
        yield up.resample_chunk(speech)


def _write(speech: Iterator[np.ndarray], paths: list[Path], recording: soundfile.SoundFile) -> None:
    kind = "WAV" if 4 * recording.frames < WAV_BYTES else "RF64"
    with ExitStack() as stack:
        files = [
            stack.enter_context(soundfile.SoundFile(path, "w", recording.samplerate, 1, "FLOAT", format=kind))
            for path in paths
        ]
        for block in speech:
            for file, seat in zip(files, block.T, strict=True):
                file.write(seat[: recording.frames - file.frames])
