"""Short rides in shared cabins."""

from dataclasses import replace
from functools import cache

from amasker_vehicle.engine.cabin_model import CabinModel
from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.engine.engine import Engine
from amasker_vehicle.engine.plan.listeners import Listeners
from amasker_vehicle.engine.plan.policy import Policy
from amasker_vehicle.engine.state import Inputs, State
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.pose import Pose
from amasker_vehicle.simulation.ride import Scene, ride
from amasker_vehicle.simulation.script import conversation

TALKER, LISTENERS = "rear_left", ("driver", "passenger")
RATE_HZ = 48_000
UNDECIMATED = ("audio.rate=16000", "audio.period_frames=64")  # for parts that work at the engine's own rate
NEAREST = Pose(45)  # the posture in which an ear gets the most from its headrest
STARTED_S = 1.2  # the check at a stream's start is over


@cache
def car(name="pi", settings=(), seed=0):
    """The cabin with people in it, and the calibration that was made without them."""
    cabin = Cabin(load_layout(name, [f"seats.{TALKER}.private=true", *settings]), seed)
    return cabin.occupied(), exact_calibration(cabin)


def with_the_driver(pose, name="pi", settings=()):
    cabin, calibration = car(name, settings)
    return cabin.posed({"driver": pose}), calibration


def talk(seconds, dba=60, seed=0, seat=TALKER, start_s=0.5):
    """Sentences with only a breath between them."""
    turns = []
    for turn in conversation([seat], dba=dba, seed=seed):
        if start_s > seconds:
            return turns
        turns.append(replace(turn, start_s=start_s))
        start_s = turns[-1].end_s + 0.15


def new_engine(cabin, calibration, **options):
    return Engine(cabin.layout, calibration, noise_key=b"test", **options)


def drive(cabin, calibration, seconds, *, dba=60, engine=None, seed=0, **scene):
    scene = {"turns": talk(seconds, dba, seed), "speed_kph": 50} | scene
    return ride(cabin, calibration, Scene(seconds, seed=seed, **scene), engine)


def parts(*settings):
    """The model and a new state, for a stage that is tested alone."""
    model = CabinModel(car(settings=settings)[0].layout, car(settings=settings)[1])
    state = State(model.sizes, Inputs(Controls.from_layout(model.layout), b"test", None, (), None))
    Policy(model, state)
    Listeners(model, state)
    return model, state


def setting(name, value):
    """An event that changes one attribute of the car."""
    return lambda car: setattr(car, name, value)


def after_the_start(heard):
    return heard.playback[round(STARTED_S * heard.layout.audio.rate) :]


def worst_sii(heard, start_s, end_s):
    return max(heard.sii(TALKER, listener, (start_s, end_s)) for listener in LISTENERS)


def within_caps(heard):
    limits = heard.layout.limits
    return all(
        heard.loudest_second_dba(seat.name) <= (limits.driver_dba if seat.driver else limits.passenger_dba)
        and heard.peak_db_spl(seat.name) < 105
        for seat in heard.layout.seats
    )


def obstacles(heard, start_s=0, end_s=float("inf")):
    """All that the engine said stood in the talker's way, with None if at some moment nothing did."""
    seat = heard.layout.seat_names.index(TALKER)
    reasons = (m.report.obstacles[seat] for m in heard.moments if start_s <= m.time_s <= end_s)
    return {reason and reason.text for reason in reasons}
