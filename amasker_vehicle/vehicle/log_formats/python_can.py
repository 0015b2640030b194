"""The formats that python-can reads well: PEAK's TRC, and the binary ones."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

import can

from .lines import CutShort, Lines, Unreadable

BINARY_SUFFIXES = (".blf", ".db", ".mf4")
TRC_NAME = "a TRC log"

_LARGEST_BLF_OBJECT_BYTES = 2**24
_BLF_OBJECT_OF_NO_LENGTH = re.compile(rb"LOBJ.{4}\0{4}", re.DOTALL)


def recognises_trc(line: str) -> bool:
    return line.startswith((";$FILEVERSION", ";##########"))


def read_trc(lines: Lines) -> Iterator[can.Message]:
    remaining = (line for line in lines if line.strip())
    yield from can.TRCReader(cast(Any, remaining))  # it only iterates and closes


def read_binary(path: Path, suffix: str, file: IO[bytes]) -> Iterator[can.Message]:
    try:
        if suffix == ".blf":
            yield from _read_blf(file)
        else:
            with can.SqliteReader(path) if suffix == ".db" else can.MF4Reader(cast(Any, file)) as reader:
                yield from reader
    except Unreadable:
        raise
    except EOFError:
        raise CutShort("the compressed file is cut short") from None
    except Exception as error:  # each of python-can's readers fails in its own way
        raise Unreadable(f"it is damaged, or no {suffix} log: {str(error)[:120] or 'a wrong mark'}") from None


class _BlfReader(can.BLFReader):
    def stop(self) -> None:
        """The file stays open, so that its length can be checked."""

    @property
    def ends_inside_an_object(self) -> bool:
        return b"LOBJ" in self._tail

    def _parse_container(self, data: bytes) -> Iterator[can.Message]:
        """python-can would read an object of no length for ever, and keep all that follows a huge one."""
        if len(self._tail) > _LARGEST_BLF_OBJECT_BYTES or _BLF_OBJECT_OF_NO_LENGTH.search(self._tail + data):
            raise ValueError("an object has an impossible length")
        return super()._parse_container(data)


def _read_blf(file: IO[bytes]) -> Iterator[can.Message]:
    """python-can ends quietly where a BLF breaks off. The header tells how long it should be."""
    reader = _BlfReader(cast(Any, file))
    try:
        yield from reader
    except struct.error:
        if file.read(1):
            raise
    if (size := file.tell()) < reader.file_size:
        raise CutShort(f"the file is cut short, at {size} of its {reader.file_size} bytes")
    if not reader.object_count:
        raise CutShort("the logger did not close the file, so its end may be cut")
    if reader.ends_inside_an_object:
        raise CutShort("an object runs past the end of the file, so any frames after its start are lost")
