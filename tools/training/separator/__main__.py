"""Trains the voiceprint model, the separator and its post filter in turn, on one CPU core.

Run the same command again to resume, or with more minutes to train further.
"""

import argparse
import sys
import zlib
from pathlib import Path

import numpy as np
import torch

from amasker_vehicle.errors import InputError
from amasker_vehicle.separation.models import Models, load_models, open_session
from tools.command_line import argument_parser
from tools.scenes.corpus import read_sound, read_speakers, sound_files
from tools.scenes.mixtures import random_scene
from tools.training.export import layers_of, to_npz, write_model

from .fit import Teacher, train_separator
from .network import DualDecoder, write_reference
from .post_filter import Gains, hops_of, train_post_filter
from .run import Length
from .voiceprint import spoken_steps, train_voiceprint


def minutes(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError("must be more than 0")
    return float(text)


def arguments() -> argparse.Namespace:
    parser = argument_parser()
    parser.add_argument("speech", type=Path, help="a LibriSpeech-style folder, or one with an index.csv")
    parser.add_argument(
        "--work", type=Path, required=True, help="for this run's checkpoints and decoded speech"
    )
    parser.add_argument("--out", type=Path, help="where the models go (default: the work folder)")
    parser.add_argument("--sounds", type=Path, help="a folder of music and other sounds that are not speech")
    parser.add_argument(
        "--start-from", type=Path, help="a folder of models: keep its voiceprint, and train its separator on"
    )
    parser.add_argument("--voiceprint-minutes", type=minutes, default=5, help="default: 5")
    parser.add_argument("--separator-minutes", type=minutes, default=110, help="default: 110")
    parser.add_argument("--separator-steps", type=int, help="in place of its minutes, to compare two runs")
    parser.add_argument("--post-filter-scenes", type=int, default=100, help="default: 100")
    parser.add_argument("--no-contrastive", action="store_true", help="leave that term out, to measure it")
    return parser.parse_args()


def decoded_speech(folder: Path, cache: Path) -> list[np.ndarray]:
    if not cache.exists():
        draft = cache.with_suffix(".draft.npz")
        np.savez(draft, *read_speakers(folder))
        draft.replace(cache)
    return list(np.load(cache).values())


def main(args: argparse.Namespace) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    out = args.out or args.work
    for folder in (args.work, out):
        folder.mkdir(parents=True, exist_ok=True)
    sounds = [read_sound(path) for path in sound_files(args.sounds)] if args.sounds else []
    speakers = decoded_speech(args.speech, args.work / "speech.npz")
    voices = [spoken_steps(speech) for speech in speakers]

    torch.manual_seed(0)
    if args.start_from:
        start = load_models(args.start_from).separator  # refuses what is damaged, or of another format
        embedder = (args.start_from / "voiceprint.onnx").read_bytes()
    else:
        embedder = train_voiceprint(voices, args.work / "voiceprint.pt", Length(args.voiceprint_minutes))
    write_model(out / "voiceprint.onnx", embedder)

    torch.manual_seed(0)
    teacher = Teacher(speakers, voices, sounds, open_session(embedder))
    network = DualDecoder()
    if args.start_from:
        network.load_state_dict({name: torch.from_numpy(values) for name, values in start.items()})
    train_separator(
        network,
        teacher,
        args.work / "separator.pt",
        Length(args.separator_minutes, args.separator_steps),
        not args.no_contrastive,
    )
    write_model(out / "separator.npz", separator := to_npz(network))
    write_reference(out / "separator-reference.npz", network)

    torch.manual_seed(0)
    gains, rng = Gains(), np.random.default_rng(0)
    models = Models(layers_of(network), open_session(embedder), layers_of(gains))
    hops = (hops_of(random_scene(speakers, sounds, rng), models, rng) for _ in range(args.post_filter_scenes))
    train_post_filter(gains, hops, args.work / f"post_filter-{zlib.crc32(separator):08x}.pt")
    write_model(out / "post_filter.npz", to_npz(gains))


if __name__ == "__main__":
    try:
        main(arguments())
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
