"""Continuous private speech on a drive with hard braking and an open window, with and without vehicle state.

    python -m tools.benchmarks.driving [LAYOUT] [--seed N]

The drive is simulated. The talker's level follows the speed, as people's does.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile

import numpy as np

from amasker_vehicle.calibration.model import Calibration
from amasker_vehicle.engine.controls import Controls, VehicleState
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.recording import Recording
from amasker_vehicle.simulation.ride import Scene, ride
from amasker_vehicle.simulation.script import conversation
from amasker_vehicle.simulation.speech import NORMAL_DBA, raised_by_db
from tools.command_line import argument_parser, print_table

TALKER = "rear_left"
TIMES_S, SPEEDS_KPH = (0, 2, 10, 21, 25), (0, 0, 120, 120, 0)  # it brakes at 0.85 g
WINDOW_OPEN_S = (13, 17)
START_S, SECONDS, SPAN_S, BREATH_S = 0.5, 28, 2, 0.15
STAGES = {
    "speeding up": (START_S, 10),
    "120 km/h": (10, 13),
    "window open": WINDOW_OPEN_S,
    "window shut": (17, 21),
    "braking": (21, 25),
    "stopped": (25, SECONDS),
    "whole drive": (START_S, SECONDS),
}


def speed_kph(time_s: float) -> float:
    return float(np.interp(time_s, TIMES_S, SPEEDS_KPH))


def true_state(time_s: float) -> VehicleState:
    return VehicleState(speed_kph(time_s), openings={"window": WINDOW_OPEN_S[0] <= time_s < WINDOW_OPEN_S[1]})


def drive(
    cabin: Cabin, calibration: Calibration, state: Callable[[float], VehicleState], seed: int = 0
) -> Recording:
    talk = conversation([TALKER], start_s=START_S, pauses_s=(BREATH_S, BREATH_S), seed=seed)
    turns = [
        replace(turn, dba=NORMAL_DBA + raised_by_db(speed_kph(turn.start_s)))
        for turn in takewhile(lambda turn: turn.start_s <= SECONDS, talk)
    ]
    switches = Controls.from_layout(cabin.layout)
    snapshots = [replace(switches, vehicle=state(step / 20)) for step in range(20 * SECONDS + 1)]
    opens_s, shuts_s = WINDOW_OPEN_S
    events = [
        (opens_s, lambda car: setattr(car, "window_open", 1.0)),
        (shuts_s, lambda car: setattr(car, "window_open", 0.0)),
    ]
    scene = Scene(SECONDS, turns, lambda time_s: snapshots[int(20 * time_s)], speed_kph, events, seed)
    return ride(cabin, calibration, scene)


def window_siis(heard: Recording) -> dict[float, float]:
    """At the outsider who hears best, for windows 0.5 s apart, by their middles."""
    zone = heard.layout.seats[heard.layout.seat_names.index(TALKER)].zone
    outsiders = [seat.name for seat in heard.layout.seats if seat.zone != zone and seat.occupied]
    return {
        start_s + SPAN_S / 2: max(heard.sii(TALKER, seat, (start_s, start_s + SPAN_S)) for seat in outsiders)
        for start_s in np.arange(START_S, SECONDS - SPAN_S + 0.1, 0.5).tolist()
    }


def main() -> None:
    parser = argument_parser()
    parser.add_argument("layout", nargs="?", default="sedan")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change the layout")
    arguments = parser.parse_args()
    cabin = Cabin(
        load_layout(arguments.layout, [f"seats.{TALKER}.private=true", *arguments.set]), arguments.seed
    )

    def row(name: str, state: Callable[[float], VehicleState]) -> list[str]:
        heard = drive(cabin.occupied(), exact_calibration(cabin), state, arguments.seed)
        siis = window_siis(heard)
        return [name] + [
            f"{max(sii for at_s, sii in siis.items() if start_s <= at_s <= end_s):.2f} / "
            f"{heard.masker_dba('driver', (start_s, end_s)):.1f}"
            for start_s, end_s in STAGES.values()
        ]

    print(f"Each cell is the worst SII in any {SPAN_S} s / the masker at the driver in dBA.")
    states = {"with": true_state, "without": lambda _: VehicleState()}
    print_table(["the car's signals", *STAGES], map(row, states, states.values()))


if __name__ == "__main__":
    main()
