"""Reading impulse responses: sound files, and the text that REW exports."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from ..audio.files import read_audio
from ..errors import InputError
from ..layout.names import quote

LONGEST_S = 4.0
MOST_FILE_CHANNELS = 64

_RATES_HZ = 8_000, 384_000
_MOST_HEADER_LINES = 500
_LONGEST_LINE = 10_000
_EXPORT = "in REW, choose File > Export > Export impulse response as text, with its headers, or as WAV"

_Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _File:
    sound: np.ndarray  # frame, channel
    rate_hz: int
    start_s: float = 0.0  # on a clock that all files of a session share


def read_together(paths: Sequence[Path]) -> tuple[np.ndarray, int]:
    """The files' channels side by side as (frame, channel), and their rate."""
    files = [_read(path) for path in paths]
    rate_hz, first_s = files[0].rate_hz, min(file.start_s for file in files)
    delayed = []
    for path, file in zip(paths, files, strict=True):
        if file.rate_hz != rate_hz:
            raise InputError(f"{path} is at {file.rate_hz} Hz and {paths[0]} at {rate_hz}; export all alike")
        if (late_s := file.start_s - first_s) > LONGEST_S / 2:
            raise InputError(f"{path} starts {late_s:.1f} s after another file of its list; export all alike")
        delayed.append(np.pad(file.sound, [(round(late_s * rate_hz), 0), (0, 0)]))
    frames = max(map(len, delayed))
    return np.hstack([np.pad(sound, [(0, frames - len(sound)), (0, 0)]) for sound in delayed]), rate_hz


def _read(path: Path) -> _File:
    if path.suffix.lower() not in (".txt", ".frd", ".mdat"):
        return _File(*read_audio(path, LONGEST_S, MOST_FILE_CHANNELS))
    try:
        # Only the remarks can hold anything but ASCII, and REW writes them in the computer's own encoding.
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            lines = enumerate((line.strip() for line in iter(partial(file.readline, _LONGEST_LINE), "")), 1)
            return _read_rew(lines)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read_rew(lines: _Lines) -> _File:
    remarks, values = _header(lines)
    interval_s = values.get("sample interval", 0.0)
    if not (interval_s > 0 and _RATES_HZ[0] - 1 < 1 / interval_s < _RATES_HZ[1] + 1):
        raise InputError(f"it needs a sample interval for {_RATES_HZ[0]} to {_RATES_HZ[1]} Hz; {_EXPORT}")
    if "ir is the min phase version" in remarks:
        raise InputError(
            "it is the minimum-phase version, which has lost the reflections; export it as measured"
        )
    rate_hz = round(1 / interval_s)
    wanted = round(LONGEST_S * rate_hz)
    # Twice as many lines, since some editors leave a blank one after each.
    numbered = islice(((number, line) for number, line in islice(lines, 2 * wanted + 1) if line), wanted)
    samples = np.array([_number(line, number) for number, line in numbered])
    if len(samples) < (promised := min(values.get("response length", 1), wanted)):
        raise InputError(f"it ends after {len(samples)} of {promised:.0f} samples; export it again")
    if "ir is normalised" in remarks:  # or a file's level would say nothing beside another's
        samples *= values.get("peak value before normalisation") or 1.0
    return _File(samples[:, None], rate_hz, values.get("start time", 0.0))


def _header(lines: _Lines) -> tuple[set[str], dict[str, float]]:
    """The remarks, which start with a star, and the values of lines like `48000 // Peak index`."""
    remarks, values = set[str](), {}
    for number, line in islice(lines, _MOST_HEADER_LINES):
        value, slashes, label = line.partition("//")
        if line.startswith("*"):
            remarks.add(line.lstrip("* ").lower())
        elif slashes and value:
            values[label.partition("(")[0].strip().lower()] = _number(value, number)
        elif "\0" in line:
            raise InputError(f"it is not UTF-8 or ASCII text; {_EXPORT}")
        if "data start" in remarks:
            return remarks, values
    if any(remark.startswith("freq") for remark in remarks):
        raise InputError(f"it is a frequency response, which does not tell when sound arrives; {_EXPORT}")
    raise InputError(f"it is no impulse response as REW exports it, with a line `* Data start`; {_EXPORT}")


def _number(text: str, line: int) -> float:
    try:
        number = float(text.replace(",", "."))  # REW follows the computer's decimal mark
    except ValueError:
        number = math.nan
    if not abs(number) < 1e12:
        raise InputError(f"line {line} is {quote(text)}, where there must be one number")
    return number
