"""Trains the warning detector's network on one CPU core.

    python -m tools.training.warning_detector SPEECH --work FOLDER

It keeps each simulated car's rides in the work folder, 90 MB a car, and writes warnings.npz there as it
goes. Empty that folder after changing the features or the rides.
"""

import functools
import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from amasker_vehicle.errors import InputError
from tools.command_line import argument_parser
from tools.scenes.corpus import read_sound, read_speakers, sound_files
from tools.scenes.warning_cabin import trial_features
from tools.training.export import write_model

from .car import Car
from .fit import fit
from .network import Trained
from .people import Recordings
from .rides import as_hops, ride

RIDES_A_CAR = 50
FURTHER_PACE = 0.2  # of the usual learning rates


def rides_of(number: int, recordings: Callable[[], Recordings], work: Path) -> np.ndarray:
    """(ride, hop), read from the disk as it is needed."""
    path = work / f"car-{number}.npy"
    if not path.exists():
        rng = np.random.default_rng(number)
        car = Car(rng)
        rides = [as_hops(*ride(rng, car, recordings())) for _ in range(RIDES_A_CAR)]
        np.save(draft := path.with_suffix(".draft.npy"), rides)
        draft.replace(path)
    return np.load(path, mmap_mode="r")


def export(network: Trained, folder: Path) -> None:
    """With PyTorch's scores for random features, which a test compares with the engine's."""
    np.savez(packed := io.BytesIO(), allow_pickle=False, **network.arrays())
    write_model(folder / "warnings.npz", packed.getvalue())
    by_bin, place = (torch.from_numpy(each)[None] for each in trial_features())
    np.savetxt(folder / "warnings-reference.txt", network(by_bin, place, None)[0][0].detach(), "%.4f")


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
    parser.add_argument("--start-from", type=Path, metavar="FILE", help="a warnings.npz to train further")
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
    network, pace = (Trained.read(args.start_from), FURTHER_PACE) if args.start_from else (Trained(), 1.0)
    fit(network, rides, args.steps, np.random.default_rng(0), pace, lambda: export(network, args.work))


if __name__ == "__main__":
    main()
