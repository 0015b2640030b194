"""Keeping a card's levels as they were calibrated, whatever is done to its mixer."""

import logging
import threading
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from ..layout.audio import Audio
from .device import Device
from .mixer import SIDES, Control, Mixer, Side
from .mixer_changes import Correction, correction, followed

log = logging.getLogger(__name__)

_WAIT_S = 0.2  # between tries at a missing mixer, and the longest that closing takes


class MixerGuard:
    """A device round another. It stays silent until it has read the mixer that the calibration recorded."""

    def __init__(self, device: Device, audio: Audio, calibrated: Sequence[Control] = ()) -> None:
        self.live, self._device, self._audio = device.live, device, audio
        self._watchers: dict[Side, _Watcher] = {}
        self._calibrated: tuple[Control, ...] | None = None
        self.follow(calibrated)

    def follow(self, calibrated: Sequence[Control]) -> None:
        """Takes up another calibration's controls. Not for the audio thread."""
        if tuple(calibrated) == self._calibrated:
            return
        old, self._calibrated = self._watchers, tuple(calibrated)
        self._watchers = {side: _Watcher(self._audio, side, calibrated) for side in SIDES}
        for watcher in old.values():
            watcher.stop()

    @property
    def warnings(self) -> list[str]:
        return [warning for watcher in self._watchers.values() if (warning := watcher.correction.warning)]

    @property
    def doubt(self) -> str | None:
        """Why no privacy may be claimed, if the mixer has left the levels unknown."""
        corrections = [watcher.correction for watcher in self._watchers.values()]
        return next((each.warning for each in corrections if not each.exact), None)

    def read(self) -> np.ndarray | None:
        capture = self._device.read()
        return None if capture is None else self._corrected(capture, "capture")

    def write(self, playback: np.ndarray) -> None:
        self._device.write(self._corrected(playback, "playback"))

    def close(self) -> None:
        """The inner device stays open."""
        self.follow(())

    def _corrected(self, period: np.ndarray, side: Side) -> np.ndarray:
        now = self._watchers[side].correction
        return np.multiply(period, now.gains, dtype=np.float32) if now.warning else period


class _Watcher:
    """Sleeps until the card reports a change, so the gain follows within a period."""

    def __init__(self, audio: Audio, side: Side, calibrated: Sequence[Control]) -> None:
        self._audio, self._side, self._calibrated = audio, side, calibrated
        self._stopping = threading.Event()
        self.correction = Correction()
        if followed(calibrated, audio, side):
            self.correction = self._unread("has not been read yet")
            threading.Thread(target=self._watch, name=f"{side} mixer", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _watch(self) -> None:
        while not self._stopping.is_set():
            try:
                with closing(Mixer(self._audio, self._side)) as mixer:
                    changed = True
                    while not self._stopping.is_set():
                        if changed:
                            self._publish(correction(self._calibrated, mixer.read(), self._audio, self._side))
                        changed = mixer.wait_for_change(_WAIT_S)
            except OSError as error:  # a card that comes back has its controls at their defaults
                self._publish(self._unread(f"cannot be read ({error.strerror or error})"))
                self._stopping.wait(_WAIT_S)

    def _unread(self, why: str) -> Correction:
        return Correction(float(self._side == "capture"), f"the card's {self._side} mixer {why}", exact=False)

    def _publish(self, new: Correction) -> None:
        old, self.correction = self.correction, new
        if new.warning and new.warning != old.warning:
            log.warning("mixer_changed: %s", new.warning)
