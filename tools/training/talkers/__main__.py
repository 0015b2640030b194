"""Trains the talker network on rides in random simulated cars.

Rides and weights are kept in --work, and a second run goes on from them.
"""

import io
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from amasker_vehicle.engine.talkers.features import FEATURES
from tools.command_line import argument_parser, count
from tools.scenes.corpus import read_sound, read_speakers, sound_files
from tools.training.export import write_model

from .examples import example_of
from .fit import fit
from .network import TalkerNetwork
from .scenes import random_scene


def export(network: TalkerNetwork, folder: Path) -> None:
    """With PyTorch's output for random input, which a test compares with the engine's."""
    packed, features = io.BytesIO(), torch.randn(12, 1, 3, FEATURES, generator=torch.manual_seed(0)).half()
    np.savez(packed, **network.weights()._asdict())
    write_model(folder / "talkers.npz", packed.getvalue())
    estimates = network(features.float())[0].sigmoid().detach()
    np.savez(folder / "talkers-reference.npz", features=features[:, 0], estimates=estimates[:, 0])


def main() -> None:
    parser = argument_parser()
    parser.add_argument("speech", type=Path, help="a folder of speakers")
    parser.add_argument("--cries", type=Path, nargs="*", default=[], help="folders of sounds from a seat")
    parser.add_argument("--noises", type=Path, nargs="*", default=[], help="folders of other sounds")
    parser.add_argument("--work", type=Path, required=True, help="a folder; talkers.npz is written there")
    parser.add_argument("--rides", type=count, default=2000, help="of 12 s (default: %(default)s)")
    parser.add_argument("--minutes", type=float, default=30, help="of training (default: %(default)s)")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    args.work.mkdir(parents=True, exist_ok=True)
    files = [args.work / f"{seed}.npz" for seed in range(args.rides)]
    if missing := [path for path in files if not path.exists()]:
        speakers = read_speakers(args.speech)
        cries, noises = (
            [read_sound(path) for folder in folders for path in sound_files(folder)]
            for folders in (args.cries, args.noises)
        )
        for path in tqdm(missing, "simulating", disable=None):
            rng = np.random.default_rng([int(path.stem), 15])
            np.savez(path, **example_of(random_scene(speakers, cries, noises, rng), rng)._asdict())

    network, checkpoint = TalkerNetwork(), args.work / "talkers.pt"
    if checkpoint.exists():
        network.load_state_dict(torch.load(checkpoint))

    def save() -> None:
        torch.save(network.state_dict(), checkpoint)
        export(network, args.work)

    fit(network, files, args.minutes, save)


if __name__ == "__main__":
    main()
