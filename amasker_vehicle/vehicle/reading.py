"""One mapped signal's latest value, with its age."""

import math
from collections.abc import Iterable

from ..layout.vehicle import LONGEST_FRESH_S, Signal
from .meaning import Meaning, Value

FRESH_S = {"speed": 1.5, "head": 0.5}
OTHER_FRESH_S = 3.0  # body signals often come only once a second
MISSED_CYCLES = 3


class Reading:
    """A key with fallbacks has a reading for each of its signals."""

    def __init__(self, key: str, name: str, mapping: Signal, meaning: Meaning, cycle_s: float = 0.0) -> None:
        self.key, self.name, self.meaning = key, name, meaning
        self.kind, _, self.place = key.partition(".")
        usual_s = max(FRESH_S.get(self.kind, OTHER_FRESH_S), MISSED_CYCLES * cycle_s)
        self.fresh_s = mapping.fresh_s or min(usual_s, LONGEST_FRESH_S)
        self.on_change = mapping.on_change
        self.value: Value = None
        self.sender: object = None
        self.seen_s = -math.inf
        self.count = 0
        self.longest_gap_s = 0.0

    def take(self, value: Value, now_s: float, sender: object) -> bool:
        """True if `current` has changed. Neither an older value nor an unknown undoes another sender's."""
        before = self.current(now_s)
        if before is not None and sender != self.sender and (value is None or now_s < self.seen_s):
            return False
        if self.count:
            self.longest_gap_s = max(self.longest_gap_s, now_s - self.seen_s)
        self.value, self.seen_s, self.sender = value, now_s, sender
        self.count += 1
        return value != before

    @property
    def stale_after_s(self) -> float:
        return self.seen_s + self.fresh_s

    def current(self, now_s: float) -> Value:
        return self.value if now_s <= self.stale_after_s else None


def leading(readings: Iterable[Reading], now_s: float) -> dict[str, Reading]:
    """For each key, the first of its signals whose value is known, or else the one that was seen last."""
    chosen: dict[str, Reading] = {}
    for reading in readings:
        ahead = chosen.setdefault(reading.key, reading)
        if ahead is reading or ahead.current(now_s) is not None:
            continue
        if reading.current(now_s) is not None or reading.seen_s > ahead.seen_s:
            chosen[reading.key] = reading
    return chosen
