"""Trains the warning detector's network on one CPU core.

    python -m tools.training.warning_detector SPEECH --work FOLDER

It keeps each simulated car's rides in the work folder, 40 MB a car, and writes warnings.onnx there as it
goes. Empty that folder after changing the features or the rides.
"""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from amasker_vehicle.errors import InputError
from tools.command_line import argument_parser
from tools.scenes.corpus import read_sound, read_speakers, sound_files
from tools.training.export import write_model

from .car import Car
from .fit import fit
from .network import Network, read_network, streaming_onnx
from .people import Recordings
from .rides import Ride, ride

RIDES_A_CAR = 25
FURTHER_PACE = 0.4  # of the usual learning rates


def rides_of(number: int, recordings: Callable[[], Recordings], work: Path) -> list[Ride]:
    path = work / f"car-{number}.npz"
    if not path.exists():
        rng = np.random.default_rng(number)
        car = Car(rng)
        features, labels = zip(*(ride(rng, car, recordings()) for _ in range(RIDES_A_CAR)), strict=True)
        np.savez(draft := path.with_suffix(".draft.npz"), features=features, labels=labels)
        draft.replace(path)
    with np.load(path) as kept:
        return list(map(Ride, kept["features"], kept["labels"]))


def _clips(folder: Path | None) -> list[np.ndarray]:
    clips = [clip for path in sound_files(folder) if (clip := read_sound(path)).any()] if folder else []
    if folder and not clips:
        raise InputError(f"{folder}: holds no recordings")
    return clips


def main() -> None:
    parser = argument_parser()
    parser.add_argument("speech", type=Path, help="a LibriSpeech-style folder, or one with an index.csv")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument(
        "--outbursts", type=Path, help="recordings of what sounds from a seat, such as babies"
    )
    parser.add_argument("--noises", type=Path, help="recordings of other sounds that are no warnings")
    parser.add_argument("--cars", type=int, default=100, help="default: 100")
    parser.add_argument("--steps", type=int, default=7000, help="default: 7000")
    parser.add_argument("--first-car", type=int, default=0, help="each number is another car; default: 0")
    parser.add_argument("--start-from", type=Path, metavar="FILE", help="a warnings.onnx to train further")
    args = parser.parse_args()
    if min(args.cars, args.steps) < 1 or args.first_car < 0:
        parser.error("--cars and --steps must be at least 1, and --first-car at least 0")
    if args.start_from and not args.start_from.is_file():
        parser.error(f"--start-from: {args.start_from} is not a file")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    args.work.mkdir(parents=True, exist_ok=True)
    recordings = functools.cache(
        lambda: Recordings(read_speakers(args.speech), _clips(args.outbursts), _clips(args.noises))
    )
    numbers = range(args.first_car, args.first_car + args.cars)
    try:
        rides = [each for number in numbers for each in rides_of(number, recordings, args.work)]
    except InputError as error:
        parser.error(str(error))
    network, pace = (read_network(args.start_from), FURTHER_PACE) if args.start_from else (Network(), 1.0)

    def save() -> None:
        write_model(args.work / "warnings.onnx", streaming_onnx(network))
        network.train()

    fit(network, rides, args.steps, np.random.default_rng(0), pace, save)


if __name__ == "__main__":
    main()
