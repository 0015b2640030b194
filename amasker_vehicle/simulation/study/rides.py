"""The two rides of a study."""

from dataclasses import dataclass

import numpy as np

from ...audio.cue import load_cue
from ...audio.sounds import load_textures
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
from .progress import progress_bar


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
    """The car is calibrated empty and ridden in with people, so the engine's paths are a little wrong."""
    layout, seed, empty = plan.layout, plan.sources.seed, plan.cabin
    measure = plan.sources.measure
    calibration = measured_calibration(empty, progress=True) if measure else exact_calibration(empty)
    cue, textures = load_cue(layout), load_textures(layout)
    cabin, rides = empty.occupied(), []
    with progress_bar(2 * plan.seconds) as bar:
        for privacy in (False, True):
            bar.set_description_str("starting the engine (a first run compiles it)")
            engine = plan.soundtrack.through(
                layout, Engine(layout, calibration, seed.to_bytes(32), cue=cue, textures=textures)
            )
            bar.set_description_str(f"riding with privacy {'on' if privacy else 'off'}")
            controls = engine_controls(plan.switches, plan.driving, privacy)
            speed_kph = plan.driving.speed_kph.at
            scene = Scene(plan.seconds, plan.turns, controls.at, speed_kph, plan.events, seed, plan.movement)
            logbook = Logbook(layout, plan.seconds, listening or Listening())
            ride_into(logbook, cabin, scene, engine, bar.update, logbook.step_s)
            rides.append(logbook.close())
    off, on = rides
    return Study(plan, off, on, find_links(plan, off, on))
