import asyncio
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from amasker_vehicle.audio.device import DeviceUnavailable, StreamRestarted
from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.engine.report import Report
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.service import audio_loop
from amasker_vehicle.service.control_thread import ControlThread
from amasker_vehicle.service.gaps import Gaps, GapSelector

from .conftest import eventually

PI = load_layout("pi")


class Bench:
    """A card that follows a script, and an engine that notes how it is called."""

    def __init__(self, script, live=True, jobs=()):
        self.live, self._script, self.jobs = live, script(self), list(jobs)
        self.calls, self.results, self.write_error = [], [], None
        self.shed, self.snapshots, self.controls = 0, 0, Controls.from_layout(PI)
        self.answer = self.reporting = lambda: None
        self.loop = audio_loop.AudioLoop(PI.audio, self, Gaps(0.004), lambda: self.controls, lambda _: None)
        self.loop.use(self)
        self.loop.run()

    @property
    def not_playing(self):
        return self.loop.health(None).not_playing

    def read(self):
        if isinstance(step := next(self._script, None), Exception):
            raise step
        return step

    def write(self, playback):
        error, self.write_error = self.write_error, None
        if error:
            raise error
        self.calls.append("write")

    def process(self, capture, controls, results):
        self.calls.append("process")
        self.answer()
        self.results += results
        return capture

    def take_jobs(self):
        self.calls.append("jobs")
        jobs, self.jobs = self.jobs, []
        return jobs

    def stream_restarted(self):
        self.calls.append("restart")

    def snapshot(self):
        self.snapshots += 1
        return SimpleNamespace(report=self._report)

    def _report(self):
        self.calls.append("report")
        self.reporting()
        return Report((), (), (), (), (), ())


PERIOD = np.zeros((1, 1))


def test_it_carries_on_through_xruns_and_an_unplugged_card_and_says_when_it_is_not_playing():
    def script(bench):
        assert bench.not_playing
        yield PERIOD
        assert not bench.not_playing
        yield StreamRestarted()
        bench.write_error = StreamRestarted()
        yield PERIOD
        for _ in range(3):
            yield DeviceUnavailable("the card is gone")
            assert bench.not_playing == "the card is gone"
        yield StreamRestarted()
        assert bench.not_playing
        yield PERIOD
        assert not bench.not_playing

    bench = Bench(script)
    played, calls = ["process", "write", "jobs"], [call for call in bench.calls if call != "report"]
    assert calls == [*played, "restart", "process", "restart", "restart", *played]
    assert bench.loop.health(None).xruns == 3


def test_a_report_is_made_only_when_somebody_asks_and_the_sound_goes_on_meanwhile():
    begun, release = threading.Event(), threading.Event()

    def script(bench):
        assert bench.loop.report is None
        yield from [PERIOD] * 100
        assert "report" not in bench.calls
        assert bench.loop.report is bench.loop.report is not None
        yield from [PERIOD] * 10
        bench.reporting = lambda: (begun.set(), release.wait(30))
        (asking := threading.Thread(target=lambda: bench.loop.report)).start()
        assert begun.wait(30)
        yield from [PERIOD] * 10
        assert asking.is_alive()
        release.set()
        asking.join()

    assert Bench(script).calls.count("report") == 2


def test_a_switch_or_a_dropout_is_in_the_very_next_report():
    def script(bench):
        yield from [PERIOD] * 2
        assert bench.snapshots == 1
        bench.controls = replace(bench.controls, muted=True)
        yield PERIOD
        assert bench.snapshots == 2
        yield from [StreamRestarted(), PERIOD]
        assert bench.snapshots == 3

    assert Bench(script).loop.periods == 4


def test_a_job_that_fails_gives_no_result_and_one_line_in_the_log_and_the_sound_goes_on(caplog):
    secret = "what was " + "said"
    jobs = [*[lambda: {}[secret]] * 3, lambda: "next"]
    bench = Bench(lambda _: iter([PERIOD] * 50), live=False, jobs=jobs)
    assert (bench.loop.periods, bench.results) == (50, [None, None, None, "next"])
    assert caplog.text.count("job_failed: ") == caplog.text.count("KeyError") == 1
    assert secret not in caplog.text


@pytest.mark.parametrize(("live", "patience_s"), [(True, 0.25), (False, 5)])
def test_a_read_that_hangs_means_not_playing_until_sound_comes_again(monkeypatch, live, patience_s):
    def script(bench):
        monkeypatch.setattr(audio_loop, "monotonic", lambda: 100.0)
        yield PERIOD
        monkeypatch.setattr(audio_loop, "monotonic", lambda: 100 + 0.9 * patience_s)
        assert not bench.not_playing
        monkeypatch.setattr(audio_loop, "monotonic", lambda: 100 + 1.1 * patience_s)
        assert bench.not_playing
        yield PERIOD
        assert not bench.not_playing

    assert Bench(script, live).loop.periods == 2


def test_on_a_real_clock_sound_goes_on_while_a_job_runs():
    release = threading.Event()

    def script(bench):
        yield from [PERIOD] * 5
        assert bench.results == []
        release.set()
        while len(bench.results) < 2:
            yield PERIOD

    assert Bench(script, jobs=[lambda: release.wait(10), lambda: "next"]).results == [True, "next"]


@pytest.mark.parametrize("slow", [False, True])
def test_in_lock_step_a_result_comes_at_a_fixed_period_however_long_its_job_takes(slow):
    release = threading.Event()

    def job():
        if slow:
            assert release.wait(10)  # so periods were answered meanwhile
            time.sleep(0.05)
        return "done"

    def script(bench):
        for period in range(round(0.05 * PI.audio.rate / PI.audio.period_frames)):
            if period == 5:
                release.set()
            yield PERIOD
        assert bench.results == []
        yield PERIOD
        assert bench.results == ["done"]
        yield PERIOD

    assert Bench(script, live=False, jobs=[job]).results == ["done"]


@pytest.mark.parametrize("live", [True, False])
def test_an_engine_that_is_too_slow_sheds_work_only_on_a_real_clock(monkeypatch, live):
    clock_s = [0.0]
    monkeypatch.setattr(audio_loop, "monotonic", lambda: clock_s[-1])

    def script(bench):
        bench.answer = lambda: clock_s.append(clock_s[-1] + (0.002 if bench.shed else 0.005))
        for _ in range(1000):
            bench.write_error = None if bench.shed else StreamRestarted()
            yield PERIOD

    bench = Bench(script, live)
    assert bench.shed == (1 if live else 0)
    assert bench.loop.health(None).shed == ("relay" if live else "nothing")


def test_a_new_engine_takes_over_with_no_gap_and_gets_no_result_of_the_old_ones_jobs():
    release = threading.Event()

    def script(bench):
        yield PERIOD
        bench.loop.use(bench)
        for _ in range(2):
            assert not bench.not_playing
            yield PERIOD
        release.set()  # so the old engine's job was not waited for
        bench.jobs = [lambda: "new"]
        while not bench.results:
            yield PERIOD

    assert Bench(script, jobs=[lambda: release.wait(60)]).results == ["new"]


def test_long_work_on_another_thread_runs_only_between_periods():
    gaps, steps, enough = Gaps(period_s=60), [], threading.Event()

    def work():
        with gaps.confining():
            while not enough.is_set():
                steps.append(None)

    gaps.period_read(time.monotonic())
    (worker := threading.Thread(target=work, daemon=True)).start()
    worker.join(0.1)
    assert not steps
    gaps.period_done()
    eventually(lambda: steps)
    enough.set()
    worker.join()


def test_the_event_loop_waits_for_the_period_to_be_answered_but_not_for_audio_that_has_stopped():
    gaps = Gaps(period_s=60)
    with ControlThread(GapSelector(gaps)) as thread:
        assert thread.start(asyncio.sleep(0, "before any audio")).result(30)
        gaps.period_read(time.monotonic())
        work = thread.start(asyncio.sleep(0, "in the gap"))
        with pytest.raises(TimeoutError):
            work.result(0.1)
        gaps.period_done()
        assert work.result(30)
        gaps.period_read(time.monotonic() - 121)
        assert thread.start(asyncio.sleep(0, "after a stall")).result(30)
