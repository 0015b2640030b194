"""The two rides of a study."""

from dataclasses import dataclass

import numpy as np

from ...audio.cue import load_cue
from ...audio.sounds import load_textures
from ...calibration.model import Calibration
from ...engine.engine import Engine
from ...engine.status import SeatStatus, seat_statuses
from ..cabin import exact_calibration
from ..recording import Span
from ..ride import Scene, ride_into
from ..scenario.switching import engine_controls
from ..sweeps import measured_calibration
from .ears import Ears
from .links import Link, find_links
from .logbook import Listening, Logbook
from .plan import Plan
from .progress import Progress, progress_bar


@dataclass(frozen=True)
class Study:
    plan: Plan
    off: Ears
    on: Ears
    links: list[Link]

    @property
    def peak_pa(self) -> float:
        """Of the sound at any seat in either ride."""
        seats_pa = [*self.off.sound_pa, *self.on.sound_pa]
        return max(float(np.abs(sound_pa.astype(np.float32)).max()) for sound_pa in seats_pa)

    def told(self, seat: str, span: Span) -> SeatStatus:
        """The seat's status at the end of a span, with privacy on."""
        moment = self.on.moments_in(span)[-1]
        return seat_statuses(self.plan.layout, moment.controls, moment.report)[seat]


def run_study(plan: Plan, listening: Listening | None = None) -> Study:
    calibration = calibrate(plan)
    with progress_bar(2 * plan.seconds, "riding (a first run compiles the engine)") as progress:
        off, on = (ride_plan(plan, calibration, privacy, progress, listening) for privacy in (False, True))
    return Study(plan, off, on, find_links(plan, off, on))


def calibrate(plan: Plan) -> Calibration:
    """The car is calibrated empty and ridden in with people, so the engine's paths are a little wrong."""
    empty = plan.cabin
    return measured_calibration(empty, progress=True) if plan.sources.measure else exact_calibration(empty)


def ride_plan(
    plan: Plan,
    calibration: Calibration,
    privacy: bool = True,
    progress: Progress | None = None,
    listening: Listening | None = None,
) -> Ears:
    layout, seed = plan.layout, plan.sources.seed
    engine = Engine(
        layout, calibration, seed.to_bytes(32), cue=load_cue(layout), textures=load_textures(layout)
    )
    controls, speed_kph = engine_controls(plan.switches, plan.driving, privacy), plan.driving.speed_kph
    scene = Scene(plan.seconds, plan.turns, controls.at, speed_kph.at, plan.events, seed, plan.movement)
    processor = plan.soundtrack.through(layout, engine)
    logbook = Logbook(layout, plan.seconds, listening or Listening())
    ride_into(logbook, plan.cabin.occupied(), scene, processor, progress, logbook.step_s)
    return logbook.close()
