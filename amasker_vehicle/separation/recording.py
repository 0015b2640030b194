"""Separating a recording, a second at a time, so that memory does not grow with its length."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
import soxr
from tqdm import tqdm

from ..errors import InputError
from ..layout.model import Layout
from ..sound_files import SoundReader
from .separator import Separator
from .survey import Survey
from .whole_frames import separated

log = logging.getLogger(__name__)

RATE_HZ = 16_000
WAV_BYTES = 2**32 - 2**20


def separate_recording(layout: Layout, path: Path, folder: Path) -> list[Path]:
    """Write each seat's speech, in step with the recording and at its rate and length."""
    recording = SoundReader(path)
    columns = _microphone_columns(layout, recording)
    survey = _survey(layout, recording, columns)
    used = _microphones_to_use(layout, survey.dead)
    layout = layout.model_copy(update={"microphones": tuple(layout.microphones[index] for index in used)})
    separator = Separator(layout, RATE_HZ)
    outputs = [folder / f"{name}.wav" for name in layout.seat_names]
    _prepare(folder, outputs, path)
    for warning in survey.warnings():
        log.warning("%s: %s", path, warning)

    total = -(-survey.frames // recording.rate_hz)
    seconds = tqdm(recording.seconds(), total=total, unit="s", disable=None, leave=False)
    gains = np.array([microphone.gain for microphone in layout.microphones], float)
    microphones = (survey.cleaned(block, used, gains) for block in seconds)
    speech = (survey.scale * block for block in _speech(separator, microphones, recording.rate_hz, len(used)))
    # A run that fails leaves no short files that look like results.
    with TemporaryDirectory(dir=folder, prefix=".separate.") as drafts:
        _write(speech, [Path(drafts, output.name) for output in outputs], recording.rate_hz, survey.frames)
        for output in outputs:
            Path(drafts, output.name).replace(output)
    return outputs


def _microphone_columns(layout: Layout, recording: SoundReader) -> list[int]:
    channels = [microphone.channel for microphone in layout.microphones]
    if recording.channels == layout.audio.capture_channels:
        return channels
    if recording.channels == len(channels):  # the microphones alone, in the order of their channels
        return [sorted(channels).index(channel) for channel in channels]
    remedy = "record those, or every capture channel"
    if recording.channels > max(channels):
        remedy = (
            f"if they are on those channels here too, add --set audio.capture_channels={recording.channels}"
        )
    raise InputError(
        f"{recording.path}: has {recording.channels} channels, but the layout {layout.name!r} captures "
        f"{layout.audio.capture_channels}, with {len(channels)} microphones on channels "
        f"{', '.join(map(str, sorted(channels)))}; {remedy}"
    )


def _survey(layout: Layout, recording: SoundReader, columns: list[int]) -> Survey:
    channels = [microphone.channel for microphone in layout.microphones]
    survey = Survey(_ahead(recording.seconds()), columns, channels)
    if not survey.frames:
        raise InputError(f"{recording.path}: the recording holds no sound")
    return survey


def _microphones_to_use(layout: Layout, dead: np.ndarray) -> list[int]:
    """The network does better without a dead microphone, where each of its seats has another."""
    parts = list(zip(layout.microphones, dead, strict=True))
    served = {seat for microphone, is_dead in parts if not is_dead for seat in microphone.seats}
    used = [
        index
        for index, (microphone, is_dead) in enumerate(parts)
        if not (is_dead and served.issuperset(microphone.seats))
    ]
    return used if layout.separation.method == "network" and len(used) > 1 else list(range(len(parts)))


def _prepare(folder: Path, outputs: list[Path], recording: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--out {folder}: cannot be used as a folder: {error.strerror}") from None
    if any(output.exists() and output.samefile(recording) for output in outputs):
        raise InputError(f"{recording}: a seat's file would overwrite the recording; choose another --out")


def _speech(
    separator: Separator, blocks: Iterable[np.ndarray], rate_hz: int, microphones: int
) -> Iterator[np.ndarray]:
    """(frame, seat) blocks from (frame, microphone) ones, which run a little past their end."""
    down = soxr.ResampleStream(rate_hz, RATE_HZ, microphones)
    up = soxr.ResampleStream(RATE_HZ, rate_hz, len(separator.references))
    flush = np.zeros((rate_hz // 2, microphones), np.float32)
    narrow = _ahead(down.resample_chunk(block).T for block in chain(blocks, [flush]))
    for speech in separated(separator, narrow):
        yield up.resample_chunk(np.ascontiguousarray(speech.T))


def _ahead(blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """Another core makes each block while the one before it is used."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = pool.submit(next, blocks, None)
            yield block


def _write(speech: Iterator[np.ndarray], paths: list[Path], rate_hz: int, frames: int) -> None:
    kind = "WAV" if 4 * frames < WAV_BYTES else "RF64"
    with ExitStack() as stack:
        files = [
            stack.enter_context(soundfile.SoundFile(bytes(path), "w", rate_hz, 1, "FLOAT", format=kind))
            for path in paths
        ]
        for block in speech:
            for file, seat in zip(files, block.T, strict=True):
                file.write(seat[: frames - file.frames])
