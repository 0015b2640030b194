"""The calibration file: a signature line, a line of JSON, the paths as float32, and a CRC-32 of all that."""

import logging
import math
import os
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from pydantic_core import from_json

from ..audio.mixer import CARD_BACKENDS
from ..errors import InputError
from ..files import write_atomically
from ..layout.model import Layout
from ..layout.names import quote
from .hardware import Hardware
from .header import VERSION, Header, in_words
from .model import Calibration, Provenance
from .record import Record

log = logging.getLogger(__name__)

SIGNATURE = b"amasker-vehicle calibration\n"
LARGEST_FILE_BYTES = 64 * 2**20  # 32 channels each way and 9 seats take 25 MB
LONGEST_HEADER_BYTES = 2**20
LARGEST_TAP = 1e5  # a loudspeaker of 160 dB SPL, at the most sensitive microphone that is allowed
SMALLEST_EAR_GAIN = 1e-5  # 100 dB under the microphones' full scale, where no measurement could find it
SHORTEST_PATH_S = 0.01  # sound takes this long to cross a cabin
CHANGES_NAMED = 4


class OutdatedError(InputError):
    """The file is a calibration, but a damaged one or one for other hardware, so it may be replaced."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}; run `calibrate` again")
        self.cause = cause


def load_calibration(path: str | Path, layout: Layout) -> Calibration:
    return load_complete_record(Path(path), layout).calibration(layout)


def load_complete_record(path: Path, layout: Layout) -> Record:
    record = load_record(path, layout)
    if missing := record.what_is_missing(layout):
        raise InputError(f"{path}: the calibration is incomplete: {missing}")
    if np.linalg.norm(record.ear_paths, axis=-1).max(axis=(1, 2)).min() < SMALLEST_EAR_GAIN:
        raise OutdatedError(f"{path}: a loudspeaker reaches no ear in this calibration, so no cap would hold")
    if conflict := record.full_scale_conflict(layout):
        log.warning("%s", conflict)
    return record


def refuse_unfit_to_play(path: Path, record: Record, rate_hz: int, backend: str) -> None:
    if (
        taps := min(record.microphone_paths.shape[-1], record.ear_paths.shape[-1])
    ) < SHORTEST_PATH_S * rate_hz:
        raise OutdatedError(f"{path}: a path of {taps} taps ends before sound has crossed the cabin")
    if record.simulated and backend in CARD_BACKENDS:
        raise InputError(
            f"{path}: this calibration was made with --audio sim, so the level caps would "
            f"not hold on a real card; run `calibrate --fresh --audio {backend}` in the car"
        )


def save_calibration(path: str | Path, layout: Layout, calibration: Calibration) -> None:
    save_record(Path(path), layout, Record.of(calibration))


def load_record(path: Path, layout: Layout) -> Record:
    if not path.exists():
        raise InputError(f"{path}: no such calibration; make one with `calibrate LAYOUT --out {path}`")
    content = _read(path, LARGEST_FILE_BYTES + 1)
    if not content.startswith(SIGNATURE):
        raise InputError(f"{path}: this is not a calibration; give a file that `calibrate --out` wrote")
    if len(content) > LARGEST_FILE_BYTES:
        raise InputError(f"{path}: too large; a calibration is at most {LARGEST_FILE_BYTES // 2**20} MiB")
    try:
        return _parse(path, content, layout)
    except ValueError as error:
        cause = in_words(error) if isinstance(error, ValidationError) else error
        raise OutdatedError(f"{path}: the calibration is damaged ({cause})") from None


def save_record(path: Path, layout: Layout, record: Record) -> Provenance:
    check_destination(path)
    header = Header(
        hardware=Hardware.of(layout),
        loop_delay_frames=int(record.loop_delay_frames),
        microphone_taps=record.microphone_paths.shape[-1],
        ear_taps=record.ear_paths.shape[-1],
        microphones_measured=record.microphones_measured.tolist(),
        ears_measured=record.ears_measured.tolist(),
        full_scale_db_spl=record.full_scale_db_spl,
        meter_noise_dbfs=record.meter_noise_dbfs,
        simulated=record.simulated,
        made=record.provenance.made,
        release=record.provenance.release,
        vehicle=record.provenance.vehicle,
        mixer=record.mixer,
    )
    paths = np.concatenate([record.microphone_paths.ravel(), record.ear_paths.ravel()]).astype("<f4")
    content = SIGNATURE + header.model_dump_json().encode() + b"\n" + paths.tobytes()
    checksum = _checksum(content)
    write_atomically(path.resolve(), content + checksum)
    return replace(record.provenance, checksum=checksum.hex())


def check_destination(path: Path) -> None:
    """Refuses a path that cannot take a calibration, or where one would destroy something else."""
    if not path.resolve().parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist; give a file in one that does")
    if not os.access(path.resolve().parent, os.W_OK):
        raise InputError(
            f"{path}: the folder {path.parent} cannot be written to; give a file in one that can"
        )
    if path.exists() and _read(path, len(SIGNATURE)) not in (SIGNATURE, b""):
        raise InputError(f"{path}: this is not a calibration, so it is left as it is; give another file")


def _read(path: Path, most_bytes: int) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: this is a folder or a device; a calibration is an ordinary file")
    try:
        with path.open("rb") as file:
            return file.read(most_bytes)
    except OSError as error:
        raise InputError(f"{path}: cannot read the calibration: {error.strerror}") from None


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")


def _parse(path: Path, content: bytes, layout: Layout) -> Record:
    line, _, rest = content.removeprefix(SIGNATURE).partition(b"\n")
    if len(line) > LONGEST_HEADER_BYTES:
        raise ValueError("its header has no end")
    _check_version(path, from_json(line))
    if content[-4:] != _checksum(content[:-4]):
        raise ValueError("its checksum is wrong")
    header = Header.model_validate_json(line)
    if changes := list(header.hardware.changes(layout)):
        more = f"; and {len(changes) - CHANGES_NAMED} more" if len(changes) > CHANGES_NAMED else ""
        raise OutdatedError(
            f"{path}: the calibration was made for other hardware ({'; '.join(changes[:CHANGES_NAMED])}"
            f"{more})"
        )
    record = Record(
        header.loop_delay_frames,
        *_paths(rest[:-4], header, layout),
        np.array(header.microphones_measured, bool).reshape(len(layout.microphones)),
        np.array(header.ears_measured, bool).reshape(len(layout.seats), 2),
        header.full_scale_db_spl,
        header.meter_noise_dbfs,
        header.simulated,
        header.mixer,
        Provenance(content[-4:].hex(), header.made, header.release, header.vehicle),
    )
    if header.hardware == Hardware.of(layout):
        return record
    from .estimate import estimate_ears  # loads scipy, which only a corrected position needs

    return replace(record, ear_paths=estimate_ears(layout, record))


def _check_version(path: Path, header: object) -> None:
    """This comes first, because a newer file may differ in any other way."""
    if not isinstance(header, dict) or "version" not in header:
        raise ValueError("it has no version")
    if header["version"] != VERSION:
        raise InputError(
            f"{path}: the calibration has version {quote(header['version'])} and this program reads version "
            f"{VERSION}; update the program, or calibrate into another file"
        )


def _paths(content: bytes, header: Header, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Those to the microphones, and those to the ears."""
    loudspeakers = len(layout.loudspeakers)
    to_microphones = (loudspeakers, len(layout.microphones), header.microphone_taps)
    to_ears = (loudspeakers, len(layout.seats), 2, header.ear_taps)
    if len(content) != 4 * (math.prod(to_microphones) + math.prod(to_ears)):
        raise ValueError("its paths are not as long as microphone_taps and ear_taps say")
    taps = np.frombuffer(content, "<f4").astype(np.float32)
    if not (np.abs(taps) <= LARGEST_TAP).all():
        raise ValueError("a path is not a number, or louder than any loudspeaker")
    microphone_paths, ear_paths = np.split(taps, [math.prod(to_microphones)])
    return microphone_paths.reshape(to_microphones), ear_paths.reshape(to_ears)
