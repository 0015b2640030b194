"""Shows what each choice of the detector's thresholds catches, and how often it raises a false alarm.

    python -m tools.training.warning_detector.thresholds MODEL CAR...

The cars are files from a work folder. Give some that the model was not trained on.
"""

import itertools
from pathlib import Path

import numpy as np
import torch

from amasker_vehicle.engine.monitor.warnings.analysis import SETTLING_STRIDES
from amasker_vehicle.engine.monitor.warnings.evidence import HOLD_S, Evidence
from amasker_vehicle.engine.monitor.warnings.features import STRIDE
from tools.command_line import argument_parser

from .network import LAGS_HOPS, Network, read_network
from .rides import DUE, QUIET
from .tones import RATE_HZ

BASES = (-5, -4, -2, 0)
ENOUGH = (1.2, 3, 6, 11, 16, 28)


def scores_of(network: Network, features: np.ndarray) -> np.ndarray:
    """(ride, hop, kind)."""
    padded = np.pad(features, [(0, 0), (sum(LAGS_HOPS), 0), (0, 0), (0, 0)], "edge")
    with torch.no_grad():
        return network(torch.from_numpy(padded).permute(0, 3, 1, 2) / 255, None)[0].numpy()


def judged(scores: np.ndarray, labels: np.ndarray, bases: list[float], enough: list[float]) -> tuple:
    """The share of each kind of warning that is heard in time, and the false alarms in an hour."""
    scores, labels = scores[:, SETTLING_STRIDES:], labels[:, SETTLING_STRIDES:]
    alerts = np.array(
        [
            list(map(bool, map(Evidence(STRIDE / RATE_HZ, bases, enough).add, ride)))
            for ride in scores.tolist()
        ]
    )
    quiet, begins = (labels == QUIET).all(2), np.diff(alerts.astype(int), prepend=0) > 0
    in_time = [alerts[labels[..., kind] == DUE].mean() for kind in range(len(HOLD_S))]
    return in_time, (begins & quiet).sum() / (quiet.sum() * STRIDE / RATE_HZ / 3600)


def main() -> None:
    parser = argument_parser()
    parser.add_argument("model", type=Path)
    parser.add_argument("cars", type=Path, nargs="+")
    args = parser.parse_args()
    if missing := [path for path in (args.model, *args.cars) if not path.is_file()]:
        parser.error(f"{missing[0]} is not a file")
    torch.set_num_threads(1)
    network, cars = read_network(args.model), [np.load(path) for path in args.cars]
    scores = np.concatenate([scores_of(network, car["features"]) for car in cars])
    labels = np.concatenate([car["labels"] for car in cars])
    print("Each kind alone\n| kind | base | enough | in time | false alarms an hour |")
    for kind, name in enumerate(HOLD_S):
        for base, least in itertools.product(BASES, ENOUGH):
            enough = [least if each == name else np.inf for each in HOLD_S]
            in_time, false = judged(scores, labels, [base] * len(HOLD_S), enough)
            print(f"| {name} | {base} | {least} | {in_time[kind]:.3f} | {false:.1f} |", flush=True)


if __name__ == "__main__":
    main()
