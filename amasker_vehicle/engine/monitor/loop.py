"""The health of the loop from the loudspeakers back to the microphones, as one state machine.

The canceller notices that something has changed. A slow check then finds out what.

    HEALTHY --paths fade--> MEASURING --check--> WAITING --result--> HEALTHY, WAITING, FAULTY or SILENCED
    a start, or a jump of the echo --> SUSPECT --result--> the same, or SUSPECT again
    SILENCED --5 s--> FAULTY --result--> the same
"""

from dataclasses import dataclass

import numpy as np

from ...dsp.samples import largest, smallest
from ...jit import bind, kernel
from ...job import Job
from .. import margins
from ..cabin_model import CabinModel
from ..reasons import Reason
from ..stage import JOB_LOST_S, Stage
from ..state import LoopState, State
from ..timing import CHECK_S
from .clock_drift import ClockDrift
from .loop_check import Findings, LoopCheck
from .loop_levels import Levels
from .loop_trim import Trim

RECHECK_S, IDLE_RECHECK_S = 0.7, 4.0  # while something is wrong, and after a check that could not tell
PAUSE_S = 5.0  # of silence between tries, while playing would be wrong
# A routine check measures only the volume. It pauses nothing, and plays nothing of its own.
ROUTINE_S, UNSURE_ROUTINE_S = 4.0, 0.7
CREPT = 0.05  # a change in the canceller's paths that brings the next routine check forward
UNCHANGED = (0.75, 1.2)  # how much of a loudspeaker's last checked paths is in the present ones
# The canceller follows a smaller change by itself, and has learned more than the calibration knows.
SMALL_STEP = 0.25  # in the logarithm of a path's amplitude
EXACT_SHIFT_SAMPLES, ROUGH_SHIFT_SAMPLES, EXACT_MATCH = 1.5, 16, 0.7
PLAIN_MATCH, MOST_DOUBTS = 0.75, 4
ORDER_FAULTS = {
    (True, False): "playback_order",
    (False, True): "capture_order",
    (True, True): "channel_order",
}


@dataclass(frozen=True)
class Checked:
    """What a check's job returns."""

    stream: int
    findings: Findings
    time_s: float  # the middle of the sound that was checked
    routine: bool


class Loop(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state, self._timing = state.loop, state, model.timing
        self._decimation = model.layout.audio.decimation
        self._check = LoopCheck(model.layout, model.echo_paths[0])
        self._levels, self._trim = Levels(model.layout), Trim()
        self._drift, self._drifted_samples = ClockDrift(model.timing.rate_hz), 0.0
        self._played_s, self._match = np.zeros(len(self.out.amplitudes)), self.out.amplitudes.copy()
        self._count_played = bind(_count_played, state.aec.playing, model.timing.step_s, self._played_s)
        self._compare = bind(_compare_paths, state.aec.path_match, self._match, self._played_s)
        self._rotation, self._stream, self._doubts = (0, 0), 0, 0
        self._last_rotation: tuple[int, int] | None = None
        self._time_s, self._unrelayed_s, self._checked_s, self._routine_s = 0.0, 0.0, -np.inf, ROUTINE_S
        self._set_delay(model.calibration.loop_delay_frames, 0.0)
        self.restart()

    def restart(self) -> None:
        """A stream that starts may have another delay, and its channels in another order."""
        self.out.in_order = False
        self._enter(LoopState.SUSPECT, CHECK_S, new_stream=True)

    def process(self) -> None:
        out, aec = self.out, self._state.aec
        if samples_per_s := self._drift.samples_per_s:
            self._set_delay(out.delay_frames, self._drifted_samples + samples_per_s * self._timing.block_s)
        if aec.echo_jump > 0 and self._levels.too_loud:  # still, so there is no waiting for a check
            self._enter(LoopState.SILENCED, PAUSE_S, new_stream=True)
        elif aec.echo_jump and out.state is not LoopState.SILENCED:
            if aec.echo_jump > 0:
                self._trim.echo_jumped(self._state.microphones.heard_pa, aec.cleaned_pa, out.amplitudes.max())
            anew = out.state is not LoopState.SUSPECT
            self._enter(LoopState.SUSPECT, CHECK_S if anew else self._wait_s, new_stream=anew)

    def step(self) -> Job | None:
        state, step_s = self.out.state, self._timing.step_s
        self._time_s += step_s
        self._wait_s -= step_s
        self._unrelayed_s = (self._unrelayed_s + step_s) * (not any(self._state.relay.listening.tolist()))
        played_s = self._count_played(state is LoopState.SILENCED)
        if state is LoopState.HEALTHY:
            return self._watch(played_s) if played_s else None
        if state is LoopState.WAITING and self._wait_s <= CHECK_S:
            self._enter(LoopState.MEASURING, self._wait_s)
        elif state is LoopState.SILENCED and self._wait_s <= 0:
            self._enter(LoopState.FAULTY, 0.0)
        elif self._wait_s <= 0 and min(played_s, self._unrelayed_s) >= CHECK_S:
            self._enter(LoopState.WAITING if state is LoopState.MEASURING else state, JOB_LOST_S)
            return self._job(routine=False)
        return None

    def adopt(self, result: object) -> None:
        if not isinstance(result, Checked) or result.stream != self._stream:
            return
        findings = result.findings
        if findings.delay_samples is not None and findings.match > EXACT_MATCH:
            self._drift.take(result.time_s, findings.delay_samples)
        if result.routine:
            self._trim.take(findings)
            told_nothing = findings.rotation is None  # as where only a relay plays
            self._routine_s = ROUTINE_S if self._trim.sure or told_nothing else UNSURE_ROUTINE_S
            self._enter(self.out.state, self._wait_s)
        elif findings.rotation not in (None, (0, 0), self._last_rotation) and findings.match < PLAIN_MATCH:
            self._stay_in_doubt()  # a few faint paths can resemble others by chance, once
        else:
            self._trim.take_after_a_change(findings)
            self._routine_s = UNSURE_ROUTINE_S  # the knob may still be turning
            self._take_findings(result)
            self._move_on(conclusive=findings.rotation is not None)
        self._last_rotation = findings.rotation

    def _enter(self, state: LoopState, wait_s: float, *, new_stream: bool = False) -> None:
        """With a `new_stream`, a check that is running has heard the old loop, and is passed over."""
        self.out.state, self._wait_s, self._stream = state, wait_s, self._stream + new_stream
        trusted_share = 1.0 if state < LoopState.SUSPECT else margins.UNTRUSTED_LOOP_CAP
        self.out.cap_share, self.out.boost = min(self._trim.cap_share, trusted_share), self._trim.boost

    def _move_on(self, *, conclusive: bool) -> None:
        if any(self._rotation) or self._levels.too_loud:
            self._enter(LoopState.SILENCED, PAUSE_S, new_stream=True)
        elif self._levels.louder:
            self._enter(LoopState.FAULTY, RECHECK_S)
        elif not self.out.in_order:
            self._stay_in_doubt()
        elif self.out.fault:
            self._enter(LoopState.WAITING, RECHECK_S)
        elif conclusive:
            self._enter(LoopState.HEALTHY, np.inf)
        elif self.out.state is LoopState.SUSPECT:
            self._enter(LoopState.SUSPECT, RECHECK_S)
        else:
            self._enter(LoopState.WAITING, IDLE_RECHECK_S)

    def _stay_in_doubt(self) -> None:
        self.out.in_order, self._doubts = False, self._doubts + 1
        if self._doubts >= MOST_DOUBTS:
            self.out.fault = self.out.fault or Reason("order_unknown")
        self._enter(LoopState.SUSPECT, RECHECK_S)

    def _watch(self, played_s: float) -> Job | None:
        (least, most, change), since_s = self._compare(), self._time_s - self._checked_s
        if most > UNCHANGED[1]:
            self._enter(LoopState.SUSPECT, CHECK_S, new_stream=True)
        elif least < UNCHANGED[0]:
            self._enter(LoopState.MEASURING, CHECK_S)
        elif min(since_s, played_s) >= CHECK_S and (abs(change) > CREPT or since_s > self._routine_s):
            self._match[:] = self._state.aec.path_match
            return self._job(routine=True)
        return None

    def _job(self, *, routine: bool) -> Job:
        self._checked_s = self._time_s
        speakers, block = np.flatnonzero(self._played_s >= CHECK_S), self._timing.block
        # This block has been heard but not yet answered, so the feeds end one block early.
        feeds = np.pad(self._state.output.played.in_order()[speakers, block:], [(0, 0), (0, block)])
        if not routine:  # a relay that played before would colour the whitening, and pass for a weak path
            feeds[:, : -round((self._unrelayed_s - self._timing.step_s) * self._timing.rate_hz)] = 0
        heard, deaf = self._state.aec.without_media_pa.in_order(), self._state.microphones.deaf.copy()
        stream, time_s = self._stream, self._time_s - CHECK_S / 2
        return lambda: Checked(stream, self._check.run(speakers, feeds, heard, deaf), time_s, routine)

    def _take_findings(self, checked: Checked) -> None:
        out, levels, findings = self.out, self._levels, checked.findings
        if findings.rotation is not None:
            self._rotation = findings.rotation
            out.in_order, self._doubts = not any(self._rotation), 0
        if not any(self._rotation):
            levels.take(findings)
        order_fault = ORDER_FAULTS.get((bool(self._rotation[0]), bool(self._rotation[1])))
        out.fault = Reason(order_fault) if order_fault else levels.fault
        out.cue_is_safe = not (self._rotation[0] or levels.too_loud)
        regained = np.abs(np.log(levels.amplitudes / out.amplitudes)).max() > SMALL_STEP
        out.amplitudes[:] = levels.amplitudes
        out.resets += bool(self._take_delay(checked) or regained or order_fault or levels.too_loud)
        out.checks += 1
        self._match.fill(1)

    def _take_delay(self, checked: Checked) -> bool:
        """Returns whether the delay was another than the canceller had been given."""
        findings, before = checked.findings, (self.out.delay_frames, self._drifted_samples)
        if findings.delay_samples is None:
            return False
        found_samples = findings.delay_samples + self._drift.samples_per_s * (self._time_s - checked.time_s)
        shift = abs(found_samples - self.out.delay_frames / self._decimation - self._drifted_samples)
        if shift >= (EXACT_SHIFT_SAMPLES if findings.match > EXACT_MATCH else ROUGH_SHIFT_SAMPLES):
            self._set_delay(round(max(found_samples, self._timing.block) * self._decimation), 0.0)
        return before != (self.out.delay_frames, self._drifted_samples)

    def _set_delay(self, frames: int, drifted_samples: float) -> None:
        self.out.delay_frames, self._drifted_samples = frames, drifted_samples
        self.out.delay_samples = frames // self._decimation + drifted_samples


@kernel
def _count_played(playing: np.ndarray, step_s: float, played_s: np.ndarray, silenced: bool) -> float:
    """For how long each loudspeaker has played without a break. Returns the longest."""
    for speaker in range(len(played_s)):
        played_s[speaker] = played_s[speaker] + step_s if playing[speaker] and not silenced else 0.0
    return largest(played_s)


@kernel
def _compare_paths(match: np.ndarray, before: np.ndarray, played_s: np.ndarray) -> tuple[float, float, float]:
    """The least match, the greatest, and the mean change among the loudspeakers that play."""
    change, count = 0.0, 0
    for speaker in range(len(match)):
        if played_s[speaker]:
            change, count = change + match[speaker] - before[speaker], count + 1
    return smallest(match), largest(match), change / count
