"""Privacy, the partners' own conversation, masker level and cost, for the shipped layouts in our simulator.

    python -m tools.benchmarks.privacy [--speech DIR] [--layouts NAME ...] [--seeds N] [--set KEY=VALUE]

Each figure is the worst over talkers and listeners, and then the mean over seeds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.model import Layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.ride import Scene, ride
from amasker_vehicle.simulation.script import conversation
from amasker_vehicle.simulation.speech import NORMAL_DBA, find_voices, raised_by_db
from tools.command_line import argument_parser, print_table
from tools.scenes.timed_engine import TimedEngine

TURNS, LONGEST_S = 4, 6.0
FRONT, REAR = (0, 1), (-2, -1)


@dataclass(frozen=True)
class Case:
    conversations: tuple[tuple[int, int], ...]
    speed_kph: float
    private: bool = True  # otherwise the whole cabin is one zone
    effort_db: float = 0.0


INTERCOM = Case(((0, -1),), 120, private=False)
CASES = {
    "rear private, parked": Case((REAR,), 0),
    "rear private, 120 km/h": Case((REAR,), 120),
    "both rows private, 50 km/h": Case((FRONT, REAR), 50),
    "driver and rear, 120 km/h": INTERCOM,
}


def figures(layout: Layout, case: Case, voices: Sequence[Sequence[Path]], seed: int) -> dict[str, float]:
    names, level_dba = layout.seat_names, NORMAL_DBA + raised_by_db(case.speed_kph) + case.effort_db
    turns = [
        turn
        for index, pair in enumerate(case.conversations)
        for turn in islice(
            conversation(
                [names[seat] for seat in pair],
                voices,
                dba=level_dba,
                longest_s=LONGEST_S,
                seed=4 * seed + 2 * index,
            ),
            TURNS,
        )
    ]
    talkers = {turn.seat for turn in turns}
    seats = {
        seat.name: replace(
            seat, private=case.private and seat.name in talkers, zone=seat.zone if case.private else "cabin"
        )
        for seat in Controls.from_layout(layout).seats
    }
    cabin = Cabin(layout, seed)
    calibration = exact_calibration(cabin)
    scene = Scene(
        max(turn.end_s for turn in turns), turns, Controls(tuple(seats.values())), case.speed_kph, seed=seed
    )
    engine = TimedEngine(layout, calibration, seed.to_bytes(32))
    engine.cpu_s = 0.0
    heard = ride(cabin.occupied(), calibration, scene, engine)
    pairs = [(talker, listener) for talker in talkers for listener in names if listener != talker]
    inside = [(a, b) for a, b in pairs if seats[a].zone == seats[b].zone]
    outside = [pair for pair in pairs if pair not in inside]
    return {
        "outsiders' SII": max((heard.sii(*pair) for pair in outside), default=np.nan),
        "partners' SII": min(heard.sii(*pair) for pair in inside),
        "playback at outsiders, dBA": max(
            (heard.masker_dba(b, *heard.spans(a)) for a, b in outside), default=np.nan
        ),
        "core share": engine.cpu_s / scene.seconds,
    }


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--speech", type=Path)
    parser.add_argument("--layouts", nargs="+", default=["sedan", "pi", "doors"])
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--set", action="append", default=[])
    args = parser.parse_args()
    voices = find_voices(args.speech) if args.speech else find_voices()
    rows = []
    for name in args.layouts:
        layout = load_layout(name, args.set)
        for title, case in CASES.items():
            runs = [figures(layout, case, voices, seed) for seed in range(args.seeds)]
            means = {key: np.mean([run[key] for run in runs]) for key in runs[0]}
            cells = ["" if np.isnan(m) else f"{m:.{1 if 'dB' in key else 2}f}" for key, m in means.items()]
            rows.append([name, title, *cells])
    print_table(["layout", "scene", *means], rows)


if __name__ == "__main__":
    main()
