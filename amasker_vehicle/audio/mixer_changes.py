"""How a card's mixer differs from the calibration's, and the gain that undoes it.

ALSA does not tell which controls a sound passes through. So playback is cut as if every rise added up, and
never raised, and capture is corrected only for a control that can act in just one way.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..layout.audio import Audio
from ..layout.names import find
from .mixer import Control, Side

LARGEST_CORRECTION_DB = 40.0  # beyond this, a control has been muted or unmuted


@dataclass(frozen=True)
class Change:
    calibrated: Control
    now: Control

    @property
    def by_db(self) -> np.ndarray | None:
        """By channel, if the control has a scale in dB."""
        if None in (self.calibrated.highest_db, self.now.highest_db):
            return None
        return np.subtract(self.now.values, self.calibrated.values)

    @property
    def rise_db(self) -> float:
        """The most by which any channel may have become louder."""
        if self.by_db is not None:
            return max(float(self.by_db.max()), 0.0)
        turned_down = self.now.kind == "volume" and np.all(
            np.less_equal(self.now.values, self.calibrated.values)
        )
        return 0.0 if turned_down and self.now.highest_db == self.calibrated.highest_db else math.inf

    def __str__(self) -> str:
        if self.by_db is None or (largest_db := max(self.by_db, key=abs)) ** 2 > LARGEST_CORRECTION_DB**2:
            return f"{self.now} is not as calibrated"
        return f"{self.now} is {largest_db:+.1f} dB from the calibration"


@dataclass(frozen=True)
class Correction:
    gains: np.ndarray | float = 1.0  # of the amplitude, by channel or for all
    warning: str | None = None
    exact: bool = True  # false if the levels are now unknown, so that no privacy may be claimed


def followed(controls: Iterable[Control], audio: Audio, side: Side) -> list[Control]:
    return [c for c in controls if c.side == side and not find(c.name, audio.ignored_mixer_controls)]


def changes(calibrated: Iterable[Control], now: Iterable[Control], audio: Audio, side: Side) -> list[Change]:
    present = {(c.name, c.kind, len(c.values)): c for c in followed(now, audio, side)}
    pairs = [
        (old, present.get((old.name, old.kind, len(old.values)))) for old in followed(calibrated, audio, side)
    ]
    return [Change(old, new) for old, new in pairs if new and new.values != old.values]


def correction(calibrated: Sequence[Control], now: Sequence[Control], audio: Audio, side: Side) -> Correction:
    if not (found := changes(calibrated, now, audio, side)):
        return Correction()
    if side == "playback":
        return _for_playback(found)
    volumes = [c for c in followed(now, audio, side) if c.kind == "volume" and not c.either_side]
    return _for_capture(found, audio.capture_channels, len(volumes) == 1)


def in_words(found: Iterable[Change]) -> str:
    return " and ".join(dict.fromkeys(map(str, found)))


def _for_playback(found: list[Change]) -> Correction:
    rise_db = sum(change.rise_db for change in found)
    if rise_db > LARGEST_CORRECTION_DB:
        return Correction(0.0, f"{in_words(found)}, so nothing is played", exact=False)
    cut = f", so playback is turned down by {rise_db:.1f} dB" if rise_db else ""
    return Correction(10 ** (-rise_db / 20), in_words(found) + cut)


def _for_capture(found: list[Change], channels: int, only_volume: bool) -> Correction:
    unknown = Correction(1.0, f"{in_words(found)}, so the microphones' sensitivity is unknown", exact=False)
    total_db = np.zeros(channels)
    for change in found:
        if (by_db := change.by_db) is None or change.now.either_side:
            return unknown
        if len(by_db) >= channels:
            total_db += by_db[:channels]
        elif only_volume and not np.ptp(by_db):
            total_db += by_db[0]
        else:
            return unknown
    if np.abs(total_db).max() > LARGEST_CORRECTION_DB:
        return unknown
    return Correction(10 ** (-total_db / 20), f"{in_words(found)}, which is corrected for")
