"""Plans from the text of a scenario, in a car that is cheap to simulate."""

from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.scenario.files import load_scenario
from amasker_vehicle.simulation.study.plan import Sources, make_plan

CHEAP = ("audio.rate=16000", "audio.period_frames=128")
TALK = 'talk = [{seats = "rear_left", from_s = 0.5, until_s = 4}]\n'


def plan_of(folder, text, *settings, layout="pi", **sources):
    path = folder / "ride.toml"
    path.write_text(f"version = 1\n{text}")
    car = load_layout(layout, [*CHEAP, *settings])
    return make_plan(car, load_scenario(path), "ride.toml", Sources(**sources))
