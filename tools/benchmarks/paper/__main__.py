"""The AMasker paper's experiments in the simulated car, with its figures beside ours.

    python -m tools.benchmarks.paper SPEECH

It needs the `words` extra, and matplotlib for --plot. docs/results.md has the method.
"""

import argparse
import sys
from pathlib import Path
from unittest.mock import patch

from amasker_vehicle.engine.monitor.warnings.detector import AlertDetector
from amasker_vehicle.errors import InputError, OperationError
from amasker_vehicle.simulation.words import DEFAULT_MODEL
from tools.command_line import argument_parser, print_table

from .bubbles import FIGURES, HEADINGS, Bubbles
from .conversations import talk_of
from .maskers import DELAYS_MS, LEVELS_DB, Maskers
from .rides import FRONT, REAR, Trial
from .words import Transcriber

PARTS = ["table-1", "figure-8", "levels", *FIGURES]
SHORTEST_S = 32  # in which everybody can finish a turn


def arguments() -> argparse.Namespace:
    parser = argument_parser()
    parser.add_argument("speech", type=Path, help="a folder like LibriSpeech's, with its transcripts")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--seconds", type=float, default=SHORTEST_S, help="of each conversation (default: %(default)s)"
    )
    parser.add_argument("--seeds", type=int, default=1, help="how many cabins, each with new voices")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="for words overheard against level")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="the recogniser (default: %(default)s)")
    parser.add_argument("--precision", choices=("float32", "bfloat16"), default="float32")
    parser.add_argument("--no-warnings", action="store_true", help="never pause for a siren, a horn or beeps")
    args = parser.parse_args()
    if not SHORTEST_S <= args.seconds <= 600 or args.seeds < 1:
        parser.error(f"--seconds must be from {SHORTEST_S} to 600, and --seeds at least 1")
    return args


def main() -> None:
    args = arguments()
    if args.no_warnings:
        patch.object(AlertDetector, "process", lambda *_: None).start()

    def trials(count: int, *pairs: tuple[str, str]) -> list[Trial]:
        return [Trial(talk_of(pairs, args.speech, args.seconds, seed), seed) for seed in range(count)]

    one, two = trials(2 * args.seeds, REAR), trials(args.seeds, FRONT, REAR)  # about as many words in each
    recogniser = Transcriber(args.model, precision=args.precision)
    maskers, bubbles = Maskers(one, recogniser), Bubbles(two, recogniser)
    for part in args.only:
        if part == "table-1":
            print_table(["table 1: the masker alone", "WER", "the paper's", "words right"], maskers.leakage())
        elif part == "figure-8":
            print_table(["figure 8: SII", *(f"{ms} ms" for ms in DELAYS_MS), "MSR, dB"], maskers.delay())
        elif part == "levels":
            headings = ["words overheard", *(f"+{db} dB" for db in LEVELS_DB), "its own level, dB"]
            print_table(headings, maskers.levels(args.plot))
        else:
            print_table([part.replace("-", " "), *HEADINGS], bubbles.rows(part))


if __name__ == "__main__":
    try:
        main()
    except (InputError, OperationError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
