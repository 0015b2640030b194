"""The way from the loudspeakers back to the microphones: its delay, its echo and its faults.

The canceller notices that something has changed. A slow check then finds out what.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..calibration.model import Calibration
from ..layout.model import Layout
from .echo import EchoCanceller
from .loop_check import Findings, LoopCheck
from .loop_levels import Levels
from .loop_trim import Trim
from .media.echoes import Echoes
from .resampling import inner_paths, trimmed
from .tape import Tape
from .timing import Timing

TAIL_DB = -35.0
LONGEST_JUMP_S = 0.3
CHECK_S = 0.5  # of sound
RECHECK_S, IDLE_RECHECK_S = 0.7, 4.0  # while something is wrong, and after a check that could not tell
PAUSE_S = 5.0  # of silence between tries, while playing would be wrong
# A routine check measures only the volume. It pauses nothing, and plays nothing of its own.
ROUTINE_S, UNSURE_ROUTINE_S = 4.0, 0.7
CREPT = 0.05  # a change in the canceller's paths that brings the next routine check forward
WATCH_STEPS = 4
WARY_CAP = 0.1  # of the caps, while the loudspeakers may be louder than calibrated
UNCHANGED = (0.75, 1.2)  # how much of a loudspeaker's last checked paths is in the present ones
# The canceller follows a smaller change by itself, and has learned more than the calibration knows.
SMALL_STEP = 0.25  # in the logarithm of a path's amplitude
EXACT_SHIFT_SAMPLES, ROUGH_SHIFT_SAMPLES, EXACT_MATCH = 1.5, 16, 0.7


@dataclass(frozen=True)
class Checked:
    """What a check's job returns."""

    stream: int
    findings: Findings
    routine: bool = False


class Loop:
    def __init__(
        self, layout: Layout, calibration: Calibration, full_scale_pa: float, media: Echoes | None = None
    ) -> None:
        self._timing = timing = Timing.of(layout.audio)
        self._decimation = decimation = layout.audio.decimation
        # A delay that is no whole number of the engine's samples shifts the paths instead.
        by_lateness = [
            inner_paths(calibration.microphone_paths, decimation, captured=True, late_frames=late)
            for late in range(decimation)
        ]
        self._paths = trimmed(full_scale_pa * np.array(by_lateness), TAIL_DB)
        self._delay_frames = calibration.loop_delay_frames
        self._check = LoopCheck(layout, self._paths[0])
        self._levels, self.trim = Levels(layout), Trim()
        self._media, self._speakers = media, len(layout.loudspeakers)
        paths = self._expected_paths()
        self.echo = EchoCanceller(paths, timing, len(paths) - self._speakers)
        taped_s = CHECK_S + self._delay_frames / layout.audio.rate + LONGEST_JUMP_S
        self._feeds = Tape(len(layout.loudspeakers), timing.blocks(taped_s), timing.block)
        self._heard = Tape(len(layout.microphones), timing.blocks(CHECK_S), timing.block)
        self._played_s = np.zeros(len(layout.loudspeakers))
        self._rotation = (0, 0)
        self._stream = self._steps = 0
        self._check_in_s: float | None = None  # infinite while a check is running
        self._pause_s = 0.0
        self._checked_ago_s, self._routine_s, self._kept = np.inf, ROUTINE_S, np.ones(self._speakers)
        self._alarmed = False

    @property
    def may_play(self) -> bool:
        return self._pause_s <= 0

    @property
    def wary(self) -> bool:
        """Whether the sound at an ear may be louder than the calibration predicts."""
        return self._alarmed or self._levels.louder or any(self._rotation)

    @property
    def cap_share(self) -> float:
        """The share of the caps that the calibration may be trusted with."""
        return min(self.trim.cap_share, WARY_CAP) if self.wary else self.trim.cap_share

    @property
    def checking(self) -> bool:
        """Whether what plays now may go into a check. It must then be noise, and no copy of a microphone."""
        return self.wary or (self._check_in_s is not None and self._check_in_s <= CHECK_S)

    @property
    def rotated(self) -> bool:
        return any(self._rotation)

    @property
    def delay_samples(self) -> int:
        return max(self._delay_frames // self._decimation, self._timing.block)

    @property
    def mismatch(self) -> bool:
        """Whether even a cue would reach the wrong seat, or be too loud."""
        return bool(self._rotation[0]) or self._levels.too_loud

    @property
    def fault(self) -> str | None:
        if not any(self._rotation):
            return self._levels.fault
        sides = " and ".join(
            side for side, by in zip(("playback", "capture"), self._rotation, strict=True) if by
        )
        return f"the sound card's {sides} channels are not in the order that was calibrated"

    def cancel(self, heard: np.ndarray, media: np.ndarray | None = None) -> np.ndarray:
        """`media` is the block for the canceller's other rows, if it has any."""
        feeds = self._feeds.last(self.delay_samples)[:, : self._timing.block]
        cleaned = self.echo.process(heard, feeds.copy() if media is None else np.concatenate((feeds, media)))
        # Music is far from the plain noise that a check's error bars allow for.
        self._heard.write(heard - self.echo.media_echo() if media is not None and self.checking else heard)
        if self._levels.too_loud and self.echo.fit.startled > 0:
            self._pause()  # still too loud, so there is no waiting for a check
        elif self.echo.fit.startled and self.may_play:
            if self.echo.fit.startled > 0:
                self.trim.echo_jumped(heard, cleaned, self._levels.amplitudes.max())
            if not self._alarmed:
                self._alarm()
        return cleaned

    def play(self, feeds: np.ndarray) -> None:
        self._feeds.write(feeds)

    def steer_last_row(self, taps: np.ndarray) -> None:
        """The canceller's last row is now played through these (loudspeaker, tap) filters."""
        assert self._media
        self._media.far_end_taps = taps
        self.echo.replace_paths(slice(-1, None), self._media.far_end_path(self._speaker_paths()))

    def restarted(self) -> None:
        self._alarm()
        self._pause_s = 0.0

    def step(self) -> Callable[[], Checked] | None:
        """Returns a check to run, when one is due and there is enough sound for it."""
        step_s, playing = self._timing.step_s, self.echo.playing[: self._speakers]
        self._steps += 1
        self._pause_s -= step_s
        self._checked_ago_s += step_s
        self._played_s = (self._played_s + step_s) * playing * self.may_play
        if self._check_in_s is None:
            if self._steps % WATCH_STEPS == 0 and playing.any():
                kept = self.echo.since_mark()
                if kept.max() > UNCHANGED[1]:
                    self._alarm()
                elif kept.min() < UNCHANGED[0]:
                    self._check_in_s = CHECK_S
                elif self._routine_is_due(kept[: self._speakers]):
                    return self._job(routine=True)
            return None
        self._check_in_s -= step_s
        if self._check_in_s > 0 or self._played_s.max() < CHECK_S:
            return None
        self._check_in_s = np.inf
        return self._job(routine=False)

    def _routine_is_due(self, kept: np.ndarray) -> bool:
        if self._checked_ago_s < CHECK_S or self._played_s.max() < CHECK_S:
            return False
        crept = abs((kept - self._kept)[self._played_s > 0].mean()) > CREPT
        if due := crept or self._checked_ago_s > self._routine_s:
            self._kept = kept
        return bool(due)

    def _job(self, *, routine: bool) -> Callable[[], Checked]:
        self._checked_ago_s = 0.0
        speakers, block = np.flatnonzero(self._played_s >= CHECK_S), self._timing.block
        # This block has been heard but not yet answered, so the feeds end one block early.
        feeds = np.pad(self._feeds.last(self._feeds.samples - block)[speakers], [(0, 0), (0, block)])
        stream, heard = self._stream, self._heard.last(self._heard.samples).copy()
        return lambda: Checked(stream, self._check.run(speakers, feeds, heard), routine)

    def take(self, checked: Checked) -> None:
        if checked.stream != self._stream:
            return
        if checked.routine:
            self.trim.take(checked.findings)
            told_nothing = checked.findings.rotation is None  # as where only a relay plays
            self._routine_s = ROUTINE_S if self.trim.sure or told_nothing else UNSURE_ROUTINE_S
            return
        self.trim.suspect_a_change()
        self.trim.take(checked.findings)
        self.trim.jump_checked()
        self.trim.suspect_a_change()  # the knob may still be turning, so a routine check follows soon
        self._routine_s = UNSURE_ROUTINE_S
        findings, levels, before = checked.findings, self._levels, self._levels.amplitudes.copy()
        conclusive = findings.rotation is not None
        self._rotation = findings.rotation or self._rotation
        if not any(self._rotation):
            levels.take(findings)
        self._alarmed &= not (conclusive or self.fault)
        delay_frames = self._delay_in(findings)
        regained = np.abs(np.log(levels.amplitudes / before)).max() > SMALL_STEP
        pausing = any(self._rotation) or levels.too_loud
        if pausing or delay_frames != self._delay_frames or regained:
            self._delay_frames = delay_frames
            self.echo.start_again(self._expected_paths())
        self.echo.mark()
        self._kept = np.ones(self._speakers)
        if pausing:
            self._pause()
        elif self.fault or self._alarmed:
            self._check_in_s = RECHECK_S
        else:
            self._check_in_s = None if conclusive else IDLE_RECHECK_S

    def _speaker_paths(self) -> np.ndarray:
        return self._paths[self._delay_frames % self._decimation] * self._levels.amplitudes[:, None, None]

    def _expected_paths(self) -> np.ndarray:
        paths = self._speaker_paths()
        if not self._media:
            return paths
        late_frames = self._delay_frames % self._decimation
        return np.concatenate([paths, self._media.paths(paths, late_frames, self._levels.amplitudes)])

    def _pause(self) -> None:
        self._stream += 1
        self._pause_s = self._check_in_s = PAUSE_S

    def _alarm(self) -> None:
        self._stream += 1  # a check that is running has heard the old loop
        self._alarmed, self._check_in_s = True, CHECK_S

    def _delay_in(self, findings: Findings) -> int:
        if findings.delay_samples is None:
            return self._delay_frames
        shift = abs(findings.delay_samples - self._delay_frames / self._decimation)
        if shift < (EXACT_SHIFT_SAMPLES if findings.match > EXACT_MATCH else ROUGH_SHIFT_SAMPLES):
            return self._delay_frames
        return max(round(findings.delay_samples * self._decimation), self._timing.block * self._decimation)
