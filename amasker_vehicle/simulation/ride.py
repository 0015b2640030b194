"""The real engine in the simulated car, through a scripted scene."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Protocol

import numpy as np

from ..audio.sounds import load_textures
from ..calibration.model import Calibration
from ..engine.controls import Controls
from ..engine.report import Report
from ..layout.model import Layout
from .cabin import Cabin
from .camera import Camera
from .car import Heard, SimulatedCar
from .device import TalkingCar
from .movement import Movement
from .recording import Moment, Recording
from .script import Turn
from .weather import FAIR, Weather

REPORT_S = 0.05
JOB_S = 0.05  # a job's result comes this long after it was handed out

Event = tuple[float, Callable[[SimulatedCar], object]]  # at this time, do this to the car


class Processor(Protocol):
    """The part of the engine that a ride calls."""

    def process(self, capture: np.ndarray, controls: Controls, results: Sequence[object]) -> np.ndarray: ...

    def take_jobs(self) -> list[Callable[[], object]]: ...

    def report(self) -> Report: ...


@dataclass(frozen=True)
class Scene:
    """Controls and speed are constants or functions of the time in seconds."""

    seconds: float
    turns: Sequence[Turn] = ()
    controls: Controls | Callable[[float], Controls] | None = None  # the layout's own by default
    speed_kph: float | Callable[[float], float] = 0.0
    events: Sequence[Event] = ()
    seed: int = 0
    movement: Movement | None = None
    weather: Weather = FAIR
    tracked: bool = False  # a camera reports every head


class Recorder(Protocol):
    @property
    def moments(self) -> list[Moment]: ...

    def store(self, frame: int, heard: Heard, capture: np.ndarray, playback: np.ndarray) -> None: ...


def ride(
    cabin: Cabin,
    calibration: Calibration,
    scene: Scene,
    engine: Processor | None = None,
    progress: Callable[[float], object] | None = None,
) -> Recording:
    """The same arguments give the same ride. `progress` is told of each further stretch, in seconds."""
    layout = cabin.layout
    if engine is None:
        from ..engine.engine import Engine

        engine = Engine(layout, calibration, scene.seed.to_bytes(32), textures=load_textures(layout))
    frames = _periods(layout, scene.seconds) * layout.audio.period_frames
    recording = Recording.blank(layout, sorted(scene.turns, key=attrgetter("start_s")), frames)
    ride_into(recording, cabin, scene, engine, progress)
    return recording


def ride_into(
    recorder: Recorder,
    cabin: Cabin,
    scene: Scene,
    engine: Processor,
    progress: Callable[[float], object] | None = None,
    report_s: float = REPORT_S,
) -> None:
    layout = cabin.layout
    period_frames = layout.audio.period_frames
    period_s = period_frames / layout.audio.rate
    given_controls, speed = scene.controls or Controls.from_layout(layout), scene.speed_kph
    turns = sorted(scene.turns, key=attrgetter("start_s"))
    if scene.movement:
        cabin = cabin.posed({**cabin.poses, **scene.movement.at(0)})
    car = TalkingCar(cabin, turns, speed(0) if callable(speed) else speed, scene.seed)
    car.movement, car.weather = scene.movement, scene.weather
    camera = Camera(cabin, scene.movement) if scene.tracked else None
    events = deque(sorted(scene.events, key=itemgetter(0)))
    periods, report_periods, job_periods = (_periods(layout, s) for s in (scene.seconds, report_s, JOB_S))
    results: dict[int, list[object]] = {}  # by the period that gets them

    for period in range(periods):
        while events and events[0][0] <= car.time_s:
            events.popleft()[1](car)
        if callable(speed):
            car.speed_kph = speed(car.time_s)
        controls = given_controls(car.time_s) if callable(given_controls) else given_controls
        controls = camera.seen(controls, car.time_s) if camera else controls
        capture = car.read()
        playback = engine.process(capture, controls, results.pop(period, ()))
        car.write(playback)
        if jobs := engine.take_jobs():
            results[period + job_periods] = [job() for job in jobs]
        recorder.store(period * period_frames, car.heard, capture, playback)
        if (period + 1) % report_periods == 0 or period + 1 == periods:
            recorder.moments.append(Moment(car.time_s, controls, engine.report()))
            if progress:
                progress((period % report_periods + 1) * period_s)


def _periods(layout: Layout, seconds: float) -> int:
    return round(seconds / (layout.audio.period_frames / layout.audio.rate))
