"""Reading sound files as recorders leave them: a second at a time, and whatever length the header gives."""

import io
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from .errors import InputError

log = logging.getLogger(__name__)

_LOWEST_HZ, _HIGHEST_HZ = 8_000, 384_000
_WAV_FORMATS = ("WAV", "WAVEX", "RF64")
_SAMPLE_BYTES = {"PCM_U8": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
_STREAMED_BYTES = 0x7FFF_0000  # a WAV that was written to a pipe claims at least this many
_STREAMED_FRAMES = 2**63 - 1  # libsndfile's length of a FLAC that was
_CHUNK_NAME, _TAG = re.compile(rb"[ -~]{4}"), re.compile(rb"TAG|ID3[\2-\4]|APETAGEX")
_MOST_CHUNKS = 1000


class _Forward(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after each read, which fails at the end of a FLAC of unknown length."""
        return False


class SoundReader:
    """Raises InputError, with the path first, for a file that cannot be read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stale_from: int | None = None  # where the samples begin, if they run on past the header's end
        with self._open() as (stream, file):
            self.rate_hz, self.channels, self._subtype = file.samplerate, file.channels, file.subtype
            if not _LOWEST_HZ <= self.rate_hz <= _HIGHEST_HZ:
                raise InputError(
                    f"{path}: is sampled at {self.rate_hz} Hz; {_LOWEST_HZ} to {_HIGHEST_HZ} are allowed"
                )
            self._promised_frames = 0 if file.frames == _STREAMED_FRAMES else file.frames
            if file.format in _WAV_FORMATS and file.subtype in _SAMPLE_BYTES:
                self._measure_wav(stream, file.frames)

    def seconds(self) -> Iterator[np.ndarray]:
        """(frame, channel) blocks of float32, from the start. The last one may be shorter."""
        frames = 0
        with self._open() as (stream, file):
            try:
                for block in self._decoded(file) if self._stale_from is None else self._raw(stream):
                    frames += len(block)
                    yield block
            except soundfile.LibsndfileError as error:
                raise InputError(
                    f"{self.path}: the recording is damaged or cut off after {frames // self.rate_hz} s: "
                    f"{error.error_string}"
                ) from None
        if self._promised_frames > frames or (self._stale_from and self._promised_frames < frames):
            log.warning(
                "%s: its header says %.1f s, but it holds %.1f s, which are used",
                *(self.path, self._promised_frames / self.rate_hz, frames / self.rate_hz),
            )
            self._promised_frames = frames

    @contextmanager
    def _open(self) -> Iterator[tuple[BinaryIO, soundfile.SoundFile]]:
        try:
            if not self.path.is_file():
                cause = "not a plain file" if self.path.exists() else "no such file"
                raise InputError(f"{self.path}: {cause}; give a WAV, FLAC or Ogg recording")
            stream = self.path.open("rb", buffering=0)
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from None
        with stream:
            try:
                file = _Forward(os.dup(stream.fileno()))  # which libsndfile closes, even if it fails
            except soundfile.LibsndfileError as error:
                raise InputError(
                    f"{self.path}: not a WAV or FLAC recording, nor an Ogg one: {error.error_string}"
                ) from None
            with file:
                yield stream, file

    def _measure_wav(self, stream: BinaryIO, frames: int) -> None:
        """A recorder that is killed leaves a header that ends early, and a cut copy one that ends late."""
        start = stream.tell()  # libsndfile has stopped at the first sample
        frame_bytes = self.channels * _SAMPLE_BYTES[self._subtype]
        stream.seek(0)
        if stream.read(4) == b"RIFX":  # big-endian, which no recorder writes
            return
        stream.seek(start - 4)
        if (promised_bytes := int.from_bytes(stream.read(4), "little")) < _STREAMED_BYTES:
            self._promised_frames = promised_bytes // frame_bytes
        if not _only_notes_follow(stream, start + frames * frame_bytes):
            self._stale_from = start

    def _decoded(self, file: soundfile.SoundFile) -> Iterator[np.ndarray]:
        while len(block := file.read(self.rate_hz, "float32", always_2d=True)):
            yield block

    def _raw(self, stream: BinaryIO) -> Iterator[np.ndarray]:
        frame_bytes = self.channels * _SAMPLE_BYTES[self._subtype]
        stream.seek(self._stale_from or 0)
        while len(data := stream.read(self.rate_hz * frame_bytes)) >= frame_bytes:
            settings = self.rate_hz, self.channels, self._subtype, "LITTLE", "RAW"
            with soundfile.SoundFile(io.BytesIO(data), "r", *settings) as second:
                yield second.read(dtype="float32", always_2d=True)


def _only_notes_follow(stream: BinaryIO, position: int) -> bool:
    """Whether the rest of the file is RIFF chunks or a tag, which samples do not pass for."""
    end = stream.seek(0, io.SEEK_END)
    for chunks in range(_MOST_CHUNKS):
        stream.seek(position)
        if position % 2 and stream.read(1) != b"\0":  # not every writer pads a chunk to an even length
            stream.seek(position)
        position, header = stream.tell(), stream.read(8)
        if len(header) < 8 or _TAG.match(header):
            return True
        position += 8 + int.from_bytes(header[4:], "little")
        if not _CHUNK_NAME.match(header) or position > end:
            return chunks > 0 and not any(header)  # zeros may pad the file
    return False
