"""The audio thread: read, process, write. Other threads ask it for its health and the engine's report."""

import sys
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING, Any

from ..audio.device import Device, DeviceUnavailable, StreamRestarted
from ..control.messages import Health
from ..engine.controls import Controls
from ..engine.report import Report
from ..layout.model import Audio
from .gaps import Gaps
from .jobs import Worker
from .shedding import SHED_WORK, Shedding

if TYPE_CHECKING:
    from ..engine.engine import Engine
    from ..engine.snapshot import Snapshot

_NO_SOUND_YET = "no sound has arrived yet"
_JOB_DELAY_S = 0.05  # of audio, where there is no real clock
_SNAPSHOT_S = 0.03  # of audio, about the engine's own step
_STALE_S = 0.25  # a live device that has been silent for this long is not playing
_STALLED_S = 5.0  # the same for a pipe, whose other end may take its time


class AudioLoop:
    def __init__(
        self,
        audio: Audio,
        device: Device,
        gaps: Gaps,
        controls: Callable[[], Controls],
        after_write: Callable[[float], object],
    ) -> None:
        """`after_write` is told the seconds of audio so far."""
        self._device, self._controls, self._after_write = device, controls, after_write
        self._gaps = gaps
        self._period_s = audio.period_frames / audio.rate
        self._answers_s: deque[float] = deque(maxlen=round(1 / self._period_s))
        self._last_write_s = 0.0
        self._trouble: str | None = "the service is starting"
        self._xruns = 0
        self._shedding = Shedding(self._period_s)
        self._successors: deque[Engine] = deque()
        self._obeyed: Controls | None = None
        self.periods = 0
        self.turns = 0  # grows while the loop is alive, with or without a card
        self._snapshot: Snapshot | None = None
        self._reported: tuple[Snapshot, Report] | None = None
        self._stopping = self._sharing_locks = False

    def run(self) -> None:
        """Plays the engines given to `use`. Returns at the end of the input, or after `stop`."""
        self._trouble = _NO_SOUND_YET
        delay_periods = None if self._device.live else round(_JOB_DELAY_S / self._period_s)
        with closing(Worker(delay_periods)) as worker:
            while self._successors and not self._stopping:
                self._play(self._successors.popleft(), worker)
                worker.forget()
        self._trouble = "the service is stopping"

    @property
    def report(self) -> Report | None:
        """Made by the thread that asks, from the last snapshot, so the audio thread never waits for one."""
        snapshot, reported = self._snapshot, self._reported
        if snapshot is None:
            return None
        if reported is None or reported[0] is not snapshot:
            self._reported = reported = snapshot, snapshot.report()
        return reported[1]

    def use(self, engine: "Engine") -> None:
        """From any thread. The engine takes over between two periods."""
        self._successors.append(engine)

    def giving_way(self) -> AbstractContextManager[None]:
        """For long work on another thread, which on a real clock must leave the GIL to the audio."""
        return self._gaps.confining() if self._device.live else nullcontext()

    def _play(self, engine: "Engine", worker: Worker) -> None:
        device = self._device
        results: Sequence[object] = ()
        snapshot_periods = max(round(_SNAPSHOT_S / self._period_s), 1)
        shown: Controls | None = None  # those of the last snapshot
        new = True
        while not (self._stopping or self._successors):
            self.turns += 1
            try:
                if (capture := device.read()) is None:
                    return
                self._gaps.period_read(read_s := monotonic())
                controls = self._controls()
                if new:  # it takes its first controls for how things stand, and would miss a cue in them
                    controls, new = _with_cues_of(self._obeyed, controls), False
                playback = engine.process(capture, controls, results)
                if not self._successors:  # an engine's last period is too short for a cue
                    self._obeyed = controls
                results = ()  # delivered, even if the write fails
                if controls is not shown or not self.periods % snapshot_periods:
                    self._snapshot, shown = engine.snapshot(), controls
                answer_s = monotonic() - read_s
                self._answers_s.append(answer_s)
                if device.live:
                    self._shed_as_needed(engine, answer_s)  # before the write, which fails under overload
                device.write(playback)
            except StreamRestarted:
                self._xruns += 1
                self._trouble, shown = "the sound has just dropped out", None
                engine.stream_restarted()
                continue
            except DeviceUnavailable as error:
                self._trouble = str(error)
                continue
            self._sharing_locks, self._last_write_s = True, read_s
            self.periods += 1
            self._trouble = None
            self._after_write(self.periods * self._period_s)
            results = worker.exchange(engine.take_jobs())
            self._gaps.period_done()
            self._sharing_locks = False

    def _shed_as_needed(self, engine: "Engine", answer_s: float) -> None:
        if (level := self._shedding.update(answer_s / self._period_s)) != engine.shed:
            from ..engine.state import Shed

            engine.shed = Shed(level)

    def stop(self) -> None:
        """For a signal handler. The exit breaks off a read that waits, but must not leave a lock held."""
        repeated, self._stopping = self._stopping, True
        if not (repeated or self._sharing_locks):
            sys.exit(0)

    def health(self, can: dict[str, Any] | None) -> Health:
        not_playing, report, answers_s = self._trouble, self.report, self._answers_s.copy()
        silent_s = monotonic() - self._last_write_s
        if not not_playing and self._device.live and silent_s > _STALE_S:
            not_playing = "the sound card has stopped delivering sound"
        elif not not_playing and silent_s > _STALLED_S:
            not_playing = f"no sound has passed for {_STALLED_S:g} s"
        removed_db = report.echo_removed_db if report else None
        return Health(
            not_playing=not_playing,
            load=round(sum(answers_s) / max(len(answers_s), 1) / self._period_s, 3),
            peak_load=round(max(answers_s, default=0.0) / self._period_s, 3),
            periods=self.periods,
            xruns=self._xruns,
            limiter_db=abs(round(float(report.limiter_db), 1)) if report else 0.0,
            echo_removed_db=None if removed_db is None else round(float(removed_db), 1),
            can=can,
            shed=SHED_WORK[self._shedding.level],
        )


def _with_cues_of(earlier: Controls | None, controls: Controls) -> Controls:
    played = {seat.name: seat.cues for seat in earlier.seats} if earlier else {}
    seats = tuple(replace(seat, cues=played.get(seat.name, 0)) for seat in controls.seats)
    return controls if seats == controls.seats else replace(controls, seats=seats)
