"""Shows what each choice of the detector's thresholds catches, and how often it raises a false alarm.

    python -m tools.training.warning_detector.thresholds MODEL CAR...

The cars are files from a work folder. Give some that the model was not trained on.
"""

from pathlib import Path

import numpy as np
import torch

from amasker_vehicle.engine.monitor.warnings.analysis import SETTLING_STRIDES
from amasker_vehicle.engine.monitor.warnings.evidence import HOLD_S, Evidence
from amasker_vehicle.engine.monitor.warnings.features import STRIDE
from amasker_vehicle.engine.monitor.warnings.network import LAGS
from tools.command_line import argument_parser

from .network import Trained
from .rides import DUE, QUIET
from .tones import RATE_HZ

CHOICES = (-2, -1, -0.5, 0, 0.5, 1, 2)


@torch.no_grad()
def scores_of(network: Trained, ride: np.ndarray) -> np.ndarray:
    """(hop, kind)."""
    hops = np.arange(-sum(LAGS), len(ride)).clip(0)
    by_bin, place = (torch.from_numpy(ride[name][hops])[None] / 255 for name in ("by_bin", "place"))
    return network(by_bin, place, None)[0][0].numpy()


def judged(scores: np.ndarray, labels: np.ndarray, beginning_scores: list[float]) -> tuple:
    """The share of each kind of warning that is heard in time, and the false alarms in an hour."""
    scores, labels = scores[:, SETTLING_STRIDES:], labels[:, SETTLING_STRIDES:]
    alerts = np.array(
        [
            list(map(bool, map(Evidence(STRIDE / RATE_HZ, beginning_scores).add, ride)))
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
    network = Trained.read(args.model)
    rides = [ride for path in args.cars for ride in np.load(path, mmap_mode="r")]
    scores = np.array([scores_of(network, ride) for ride in rides])
    labels = np.array([ride["labels"] for ride in rides])
    print("Each kind alone\n| kind | begins at | in time | false alarms an hour |")
    for kind, name in enumerate(HOLD_S):
        for least in CHOICES:
            in_time, false = judged(scores, labels, [least if each == name else np.inf for each in HOLD_S])
            print(f"| {name} | {least} | {in_time[kind]:.3f} | {false:.1f} |", flush=True)


if __name__ == "__main__":
    main()
