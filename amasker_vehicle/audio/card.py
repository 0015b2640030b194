"""A live sound card that carries on after xruns, suspends and replugs."""

import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from ..errors import InputError
from ..layout.model import Audio
from .device import DeviceUnavailable, StreamRestarted
from .streams import StreamFailed, Streams, Xrun

if TYPE_CHECKING:
    from .drift import DriftCorrector

log = logging.getLogger(__name__)

_RETRY_S = 0.1
_TRIAL_PERIODS = 20
# Buffering grows by a period after this many xruns in this time, counting only those that it could prevent.
_XRUNS_TO_GROW = 3
_XRUN_WINDOW_S = 10.0
_PREVENTABLE_STALL_S = 0.05
_LATE_REPORT_PERIODS = 24  # PortAudio tells of an xrun only after the periods that it had queued
_MAX_SPARE_PERIODS = 4


class SoundCard:
    """Every failure is met by opening both sides afresh, so that nothing stale can be played or heard.

    The streams start in the first read after an open. However long the caller takes to get ready, or to
    handle a restart, it cannot cause an xrun.
    """

    live = True

    def __init__(
        self, audio: Audio, open_streams: Callable[[Audio, int], Streams], wait: bool = False
    ) -> None:
        """With `wait`, a card that is absent now is treated as one that was unplugged."""
        self._audio = audio
        self._open_streams = open_streams
        self._spare_periods = 0
        self._xruns_s: deque[float] = deque(maxlen=_XRUNS_TO_GROW)
        self._drift: DriftCorrector | None = None
        self._served_s, self._periods_since_stall = 0.0, _LATE_REPORT_PERIODS
        self._started = False
        self._periods_read = 0
        self._streams: Streams | None = None
        try:
            self._open()
        except StreamFailed as failure:
            if not wait:
                raise DeviceUnavailable(f"{failure}; `amasker-vehicle devices` lists the cards") from None

    def read(self) -> np.ndarray:
        if self._streams is None:
            self._reopen("the sound card is back")
        try:
            if not self._started:
                self._started, self._served_s = True, time.monotonic()
                self._streams.start()
            capture = self._streams.read()
        except StreamFailed as failure:
            self._recover(failure)
        self._periods_read += 1
        return capture

    def write(self, playback: np.ndarray) -> None:
        if self._streams is None or not self._started:
            return  # it answers a period from before the failure
        try:
            if self._drift is not None and self._streams.two_clocks:
                playback = self._drift.correct(playback, self._streams.frames_in_flight())
            self._streams.write(playback)
        except StreamFailed as failure:
            self._recover(failure)
        self._note_served()

    def close(self) -> None:
        streams, self._streams = self._streams, None
        if streams is not None:
            streams.close()

    def _open(self) -> None:
        self._streams = self._open_streams(self._audio, self._spare_periods)
        self._started, self._periods_read = False, 0
        if self._streams.two_clocks:
            from .drift import DriftCorrector  # loads numba, which one card does not need

            self._drift = self._drift or DriftCorrector(self._audio)
            self._drift.restart(self._streams.lead_frames)

    def _recover(self, failure: StreamFailed) -> NoReturn:
        if isinstance(failure, Xrun):
            self._note_xrun()
        self.close()
        self._reopen(str(failure))

    def _reopen(self, cause: str) -> NoReturn:
        try:
            if self._periods_read < _TRIAL_PERIODS:
                self._try_out()
            self._open()
        except (StreamFailed, InputError) as failure:
            time.sleep(_RETRY_S)
            raise DeviceUnavailable(str(failure)) from None
        raise StreamRestarted(cause)

    def _try_out(self) -> None:
        """Streams that fail at once may have too little buffering, or a dead sound server behind them."""
        for spare_periods in range(self._spare_periods, _MAX_SPARE_PERIODS + 1):
            try:
                with closing(self._open_streams(self._audio, spare_periods)) as streams:
                    streams.start()
                    for _ in range(_TRIAL_PERIODS):
                        streams.write(np.zeros((len(streams.read()), 1)))
            except Xrun:
                continue
            self._grow_to(spare_periods)
            return
        raise StreamFailed(f"{self._audio.capture} opens, but gives xruns and no sound")

    def _note_served(self) -> float:
        now_s = time.monotonic()
        stalled, self._served_s = now_s - self._served_s > _PREVENTABLE_STALL_S, now_s
        self._periods_since_stall = 0 if stalled else self._periods_since_stall + 1
        return now_s

    def _note_xrun(self) -> None:
        now_s = self._note_served()
        if self._periods_since_stall < _LATE_REPORT_PERIODS:
            return
        self._xruns_s.append(now_s)
        if len(self._xruns_s) == _XRUNS_TO_GROW and now_s - self._xruns_s[0] < _XRUN_WINDOW_S:
            self._grow_to(min(self._spare_periods + 1, _MAX_SPARE_PERIODS))

    def _grow_to(self, spare_periods: int) -> None:
        if spare_periods > self._spare_periods:
            self._spare_periods = spare_periods
            self._xruns_s.clear()
            added_ms = 1000 * spare_periods * self._audio.period_frames / self._audio.rate
            log.warning(
                "buffer_grown: sound keeps dropping out, so playback is now buffered %.0f ms longer", added_ms
            )
