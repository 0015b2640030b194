"""Candidate signals in a database, for an installer who is writing a map."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import can

from .can_signal import CanSignal, FrameFilter
from .database import Database
from .units import kph_per

SHOWN_FOR_EACH_KEY = 8

# For each key: what its name must hold, and what makes it likelier. Makers abbreviate freely.
_CLUES = {
    "speed": ("speed|spd|veh_v|vanz", r"veh|wh(ee)?l|^speed$|ui_?speed|actl"),
    "fan_speed": ("blower|blwr?|fan", "front|disp|segment|duty|level|stat"),
    "gear": ("gear|rvrse|reverse|prnd", r"gear$|lvr|lever|pos"),
    "warning_chime": ("chime|buz|beep|sound", "wa?r?ng?|park|alert|rq"),
    "sunroof": ("sunroof|moonroof", "open|pos"),
    "door": ("door|drsw|drstat|latchstat", "open|ajar|drsw|drstat|latchstat"),
    "window": ("window|wn?dw", "open|pos|stat"),
    "seat": ("occup|occstat|psngr.*dete?ct", "switch|stat|actl"),
}
_UNLIKELY = re.compile("checksum|counter|cnt|crc|set|limit|target|req|fault|err|lock|heat|cruise|type")


@dataclass
class Candidate:
    signal: CanSignal
    lowest: float = math.inf  # of the raw values in the log
    highest: float = -math.inf

    def describe(self, logged: bool) -> str:
        signal = self.signal
        facts = [f"id 0x{signal.frames.can_id:X}", f"{signal.bits.length} bit"]
        facts += [f"unit {signal.unit!r}"] if signal.unit else []
        facts += [f"{raw}={name!r}" for raw, name in sorted(signal.value_names.items())[:8]]
        if self.lowest <= self.highest:
            low, high = sorted(raw * signal.scale + signal.offset for raw in (self.lowest, self.highest))
            facts.append(f"in the log: {low:g}" + (f" to {high:g}" if high > low else ", never changes"))
        elif logged:
            facts.append("not in the log")
        return f"{signal.name}  ({', '.join(facts)})"

    def liveliness(self) -> int:
        """2 if it changes in the log, 1 if it is only there."""
        return (self.lowest <= self.highest) + (self.lowest < self.highest)


def find_candidates(
    database: Database, words: list[str], frames: Iterable[can.Message] = ()
) -> dict[str, list[Candidate]]:
    """By key, likeliest first; or, given words, every signal whose name or comment holds them all."""
    if words:
        found = {" ".join(words): [Candidate(s) for s in _usable_signals(database) if _mentions(s, words)]}
    else:
        found = {key: [] for key in _CLUES}
        for signal in _usable_signals(database):
            for key, (required, _) in _CLUES.items():
                if re.search(required, _own_name(signal)):
                    found[key].append(Candidate(signal))
        for key, group in found.items():
            group.sort(key=partial(_likelihood, key), reverse=True)
    _observe([candidate for group in found.values() for candidate in group], frames)
    shown = None if words else SHOWN_FOR_EACH_KEY
    return {
        key: sorted(group, key=Candidate.liveliness, reverse=True)[:shown] for key, group in found.items()
    }


def _usable_signals(database: Database) -> Iterator[CanSignal]:
    for message in database.messages:
        for name in database.signal_names(message):
            with suppress(ValueError):
                yield database.signal(message, name)


def _own_name(signal: CanSignal) -> str:
    return signal.name.partition(".")[2].lower()


def _mentions(signal: CanSignal, words: list[str]) -> bool:
    text = f"{signal.name} {signal.comment}".casefold()
    return all(word.casefold() in text for word in words)


def _likelihood(key: str, candidate: Candidate) -> int:
    name = _own_name(candidate.signal)
    is_speed = key == "speed" and kph_per(candidate.signal.unit) is not None
    return 2 * is_speed + bool(re.search(_CLUES[key][1], name)) - 2 * bool(_UNLIKELY.search(name))


def _observe(candidates: list[Candidate], frames: Iterable[can.Message]) -> None:
    by_frames: dict[FrameFilter, list[Candidate]] = {}
    for candidate in candidates:
        wanted = candidate.signal.frames
        by_frames.setdefault(wanted._replace(can_id=wanted.can_id & wanted.can_mask), []).append(candidate)
    masks = {wanted.can_mask for wanted in by_frames}
    for frame in frames:
        matching = (FrameFilter(frame.arbitration_id & mask, frame.is_extended_id, mask) for mask in masks)
        for candidate in (each for wanted in matching for each in by_frames.get(wanted, ())):
            if not frame.is_error_frame and (raw := candidate.signal.raw(frame.data)) is not None:
                candidate.lowest, candidate.highest = min(candidate.lowest, raw), max(candidate.highest, raw)
