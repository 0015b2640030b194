"""CPU time and peak memory of each stage of the engine and each command.

The cars are generated from the seed. Other programs disturb even CPU times, so use an idle machine.
"""

import argparse
import os
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.command_line import argument_parser

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, and before numpy loads

from tqdm import tqdm

from amasker_vehicle.engine.engine import Engine
from amasker_vehicle.simulation.cabin import exact_calibration

from .cars import ROWS, Car
from .commands import COMMANDS, RIDE_S
from .stages import stages

PARTS = ["stages", *COMMANDS]


def arguments() -> argparse.Namespace:
    parser = argument_parser()
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="`run` includes `status`")
    parser.add_argument("--seats", nargs="+", type=int, choices=ROWS, default=list(ROWS))
    parser.add_argument(
        "--tenfold",
        nargs="*",
        type=int,
        choices=ROWS,
        default=[2],
        help="the seat counts that also get ten times the usual input (default: 2)",
    )
    parser.add_argument("--seed", type=int, default=0, help="another gives other cars")
    return parser.parse_args()


def print_table(title: str, rows: dict[str, dict[int, str]]) -> None:
    counts = sorted({seats for row in rows.values() for seats in row})
    print(f"\n| {title} | {' | '.join(f'{seats} seats' for seats in counts)} |")
    print("|---" * (len(counts) + 1) + "|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(row.get(seats, '') for seats in counts)} |")


def main() -> None:
    args = arguments()
    tables: dict[str, dict[str, dict[int, str]]] = defaultdict(lambda: defaultdict(dict))
    sizes = [(seats, 1) for seats in args.seats] + [(s, 10) for s in args.seats if s in args.tenfold]
    with TemporaryDirectory() as root:
        cars = {seats: Car.generate(seats, args.seed, Path(root)) for seats in args.seats}
        first = cars[args.seats[0]]
        Engine(first.layout, exact_calibration(first.cabin))  # so that no figure includes compiling
        for part, seats, scale in tqdm([(part, *size) for part in args.only for size in sizes], disable=None):
            if part == "stages":
                for row, cell in stages(cars[seats], scale):
                    tables[f"core share and memory held, {scale * RIDE_S} s"][row][seats] = cell
                continue
            with TemporaryDirectory(dir=root) as folder:
                for row, usage in COMMANDS[part](cars[seats], scale, Path(folder)):
                    tables["CPU time and peak memory"][row][seats] = str(usage)
    for title, rows in tables.items():
        print_table(title, rows)


if __name__ == "__main__":
    main()
