"""Timing the engine on this computer, in the simulated car with every seat private."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from time import thread_time

import numpy as np

from ...engine.controls import Controls
from ...engine.engine import Engine
from ...layout.audio import PERIOD_RANGE_MS
from ...layout.model import Audio, Layout
from ...simulation.cabin import Cabin, exact_calibration
from ...simulation.device import CRUISING_KPH, TalkingCar
from ...simulation.script import conversation
from .finding import Finding

_EASY_LOAD, _MOST_LOAD = 0.6, 0.9
_SETTLING_S = 1.0
_COMPILING_S = 5.0


@dataclass(frozen=True)
class Speed:
    """Loads are shares of a period, in processor time, so other programs disturb them little."""

    build_s: float
    mean_load: float
    high_load: float  # 99 periods in 100 take less


def time_engine(layout: Layout, seconds: float) -> Speed:
    cabin = Cabin(layout)
    calibration = exact_calibration(cabin)
    car = TalkingCar(cabin, conversation(layout.seat_names, start_s=0.5), CRUISING_KPH)
    controls = Controls(tuple(replace(seat, private=True) for seat in Controls.from_layout(layout).seats))
    started_s = thread_time()
    engine = Engine(layout, calibration)
    build_s = thread_time() - started_s
    period_s = layout.audio.period_frames / layout.audio.rate
    loads, results = [], list[object]()
    while car.time_s < _SETTLING_S + seconds:
        capture = car.read()
        started_s = thread_time()
        playback = engine.process(capture, controls, results)
        if car.time_s > _SETTLING_S:
            loads.append((thread_time() - started_s) / period_s)
        car.write(playback)
        results = [job() for job in engine.take_jobs()]
    return Speed(build_s, float(np.mean(loads)), float(np.quantile(loads, 0.99)))


def judge_speed(speed: Speed, audio: Audio) -> Iterator[Finding]:
    if speed.build_s > _COMPILING_S:
        yield Finding("start", "warning", f"the engine took {speed.build_s:.0f} s to compile; run `warm`")
    period_ms = 1000 * audio.period_frames / audio.rate
    text = (
        f"a {period_ms:.1f} ms period takes {speed.mean_load:.0%} of its time on average, "
        f"and {speed.high_load:.0%} or less 99 times in 100"
    )
    if speed.mean_load < _EASY_LOAD and speed.high_load < _MOST_LOAD:
        yield Finding("speed", "ok", text)
        return
    longest_frames = PERIOD_RANGE_MS[1] * audio.rate // 1000 // audio.decimation * audio.decimation
    if audio.period_frames < longest_frames:
        advice = f"set audio.period_frames={min(2 * audio.period_frames, longest_frames)} and calibrate again"
    else:
        advice = "use fewer microphones and loudspeakers, or a faster computer"
    yield Finding("speed", "warning" if speed.mean_load < 1 else "problem", f"{text}; {advice}")
