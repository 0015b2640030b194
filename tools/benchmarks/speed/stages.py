"""The engine's cost by stage, from a sampling profile that is shared out by module."""

import signal
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from traceback import walk_stack
from types import FrameType
from typing import TypeVar

import numpy as np

import amasker_vehicle
from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.engine.engine import Engine
from amasker_vehicle.engine.report import Report
from amasker_vehicle.simulation.cabin import exact_calibration
from amasker_vehicle.simulation.device import CRUISING_KPH
from amasker_vehicle.simulation.ride import Scene, ride

from .cars import Car
from .commands import RIDE_S

Result = TypeVar("Result")

SAMPLE_S = 0.0005
REST = "the rest"
# How each stage's files begin; the first match counts. Any other file's work goes to its caller's stage.
STAGES = {
    "microphones": ("engine/capture/microphones",),
    "echo": ("engine/capture/aec", "engine/monitor/loop"),
    "warnings": ("engine/monitor/warnings/",),
    "separator": ("separation/", "engine/talkers/separation"),
    "noise, seats and voices": ("engine/talkers/", "engine/plan/road"),
    "relay": ("engine/plan/relay/", "engine/plan/beamformer", "engine/render/relay"),
    "plan": ("engine/plan/",),
    "maskers": (
        "engine/render/maskers/",
        "engine/render/noise",
        "engine/render/synthesis",
        "engine/render/sounds",
    ),
    "output": ("engine/render/",),
}
_PACKAGE = f"{Path(amasker_vehicle.__file__).parent}/"


@cache
def _stage_of_file(path: str) -> str | None:
    return next(
        (name for name, files in STAGES.items() if path.removeprefix(_PACKAGE).startswith(files)), None
    )


def _stage_of(innermost_first: Iterable[str]) -> str:
    return next(filter(None, map(_stage_of_file, innermost_first)), REST)


class Profiled:
    """Stands between a ride and its engine, so that the simulator's time is left out."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._inside = engine, False
        self._sampled_s = self.cpu_s = 0.0
        self.answers_s: list[float] = []
        self.stages_s = dict.fromkeys([*STAGES, REST], 0.0)

    def process(self, capture: np.ndarray, controls: Controls, results: Sequence[object]) -> np.ndarray:
        before_s = self.cpu_s
        playback = self._timed(partial(self._engine.process, capture, controls, results))
        self.answers_s.append(self.cpu_s - before_s)
        return playback

    def take_jobs(self) -> list[Callable[[], object]]:
        return [partial(self._timed, job) for job in self._engine.take_jobs()]

    def report(self) -> Report:
        return self._timed(self._engine.report)

    @contextmanager
    def sampling(self) -> Iterator[None]:
        self._sampled_s = time.thread_time()
        signal.signal(signal.SIGALRM, self._sample)
        signal.setitimer(signal.ITIMER_REAL, SAMPLE_S, SAMPLE_S)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _sample(self, _: int, frame: FrameType | None) -> None:
        """A signal waits for a kernel to return, so a sample stands for all the CPU time since the last."""
        start_s = time.thread_time()
        if self._inside:
            stage = _stage_of(caller.f_code.co_filename for caller, _ in walk_stack(frame))
            self.stages_s[stage] += start_s - self._sampled_s
        self._sampled_s = time.thread_time()
        self.cpu_s -= self._inside * (self._sampled_s - start_s)

    def _timed(self, work: Callable[[], Result]) -> Result:
        start_s, self._inside = time.thread_time(), True
        result = work()
        self._inside = False
        self.cpu_s += time.thread_time() - start_s
        return result


def _held_bytes(car: Car) -> Counter[str]:
    """What each stage of a new engine holds in arrays and objects. ONNX Runtime's own memory is not seen."""
    calibration = exact_calibration(car.cabin)
    tracemalloc.start(8)
    engine = Engine(car.layout, calibration)
    snapshot = tracemalloc.take_snapshot()
    tracemalloc.stop()
    del engine
    held: Counter[str] = Counter()
    for group in snapshot.statistics("traceback"):
        held[_stage_of(frame.filename for frame in reversed(group.traceback))] += group.size
    return held


def _profile(car: Car, scene: Scene) -> Profiled:
    calibration = exact_calibration(car.cabin)
    profiled = Profiled(Engine(car.layout, calibration, bytes(32)))
    with profiled.sampling():
        ride(car.cabin.occupied(), calibration, scene, profiled)
    return profiled


def stages(car: Car, scale: int) -> Iterator[tuple[str, str]]:
    seconds = scale * RIDE_S
    scene = Scene(seconds, car.turns(seconds), speed_kph=CRUISING_KPH)
    profiled = _profile(car, scene)
    share, held = profiled.cpu_s / seconds, _held_bytes(car)
    for stage, sampled_s in profiled.stages_s.items():
        yield stage, f"{share * sampled_s / sum(profiled.stages_s.values()):.3f}, {held[stage] / 1e6:.1f} MB"
    yield "**whole engine**", f"{share:.3f}, {held.total() / 1e6:.1f} MB"
    yield "99th percentile of a 4 ms period", f"{1000 * np.percentile(profiled.answers_s, 99):.2f} ms"
    if scale == 1:
        seats = [replace(s, private=False, relay=False) for s in Controls.from_layout(car.layout).seats]
        idle = _profile(car, replace(scene, controls=Controls(tuple(seats))))
        yield "whole engine, every switch off", f"{idle.cpu_s / seconds:.3f}"
