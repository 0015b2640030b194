"""Plans from the text of a scenario, in a car that is cheap to simulate."""

import numpy as np

from amasker_vehicle.hearing.bands import band_gains
from amasker_vehicle.hearing.sii import IMPORTANCE
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.scenario.files import load_scenario
from amasker_vehicle.simulation.study.plan import Sources, make_plan

RATE = 16_000
CHEAP = ("audio.rate=16000", "audio.period_frames=128")
TALK = 'talk = [{seats = "rear_left", from_s = 0.5, until_s = 4}]\n'


def level_db(paths, rate_hz=RATE):
    """Of paths, over the bands that matter to speech."""
    return 10 * np.log10(band_gains(paths, rate_hz)) @ IMPORTANCE


def plan_of(folder, text, *settings, layout="pi", **sources):
    path = folder / "ride.toml"
    path.write_text(f"version = 1\n{text}")
    car = load_layout(layout, [*CHEAP, *settings])
    return make_plan(car, load_scenario(path), "ride.toml", Sources(**sources))
