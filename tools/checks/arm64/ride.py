"""Prints the figures of one short ride as JSON. Both rows talk in private, so every stage has work."""

import json
import platform

from amasker_vehicle.engine.engine import Engine
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.ride import Scene, ride
from amasker_vehicle.simulation.script import conversation

SECONDS, SPEED_KPH = 4.0, 80.0
PARTNERS = {"driver": "passenger", "rear_left": "rear_right"}


def figures() -> dict[str, float]:
    layout = load_layout("pi", [f"seats.{seat}.private=true" for pair in PARTNERS.items() for seat in pair])
    cabin = Cabin(layout)
    calibration = exact_calibration(cabin)
    engine = Engine(layout, calibration, noise_key=b"the same on both processors")
    engine.stream_restarted()  # so that the loop is checked too
    turns = [next(conversation([seat], start_s=0.8, seed=seed)) for seed, seat in enumerate(PARTNERS)]
    heard = ride(cabin.occupied(), calibration, Scene(SECONDS, turns, speed_kph=SPEED_KPH), engine)
    span, found = (1.5, SECONDS), {}
    for talker, outsider in zip(PARTNERS, reversed(PARTNERS), strict=True):
        found[f"SII of {talker} at {outsider}"] = heard.sii(talker, outsider, span)
        found[f"SII of {talker} at {PARTNERS[talker]}"] = heard.sii(talker, PARTNERS[talker], span)
        found[f"SII claimed for {talker}"] = heard.status(talker, SECONDS).sii or 0.0
        found[f"dBA of the masker at {outsider}"] = heard.masker_dba(outsider, span)
        found[f"dBA of the loudest second at {outsider}"] = heard.loudest_second_dba(outsider)
    return found | {"dB of echo removed": engine.report().echo_removed_db or 0.0}


if __name__ == "__main__":
    print(json.dumps({"machine": platform.machine(), "figures": figures()}))
