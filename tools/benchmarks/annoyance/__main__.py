"""Zwicker's psychoacoustic annoyance of each masking sound, at the driver's ear and at equal SII.

    python -m tools.benchmarks.annoyance [--sounds NAME ...] [--baseline CHECKOUT] [--words MODEL]

The rear pair talk in private in the simulated sedan. The recorded masker is turned up or down until the SII
at the driver's better ear is 0.20, and is judged at that ear together with the road, from the first word on.
Checkouts simulate the cabin differently, so each masker is first equalised by what its voice lacks of the
first row's. The first two columns are as it was played. It needs the `annoyance` extra, and 4 s for each
second judged.
"""

import argparse
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
from scipy import optimize, signal

from amasker_vehicle.hearing.bands import band_means, bands_to_bins
from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.hearing.sii import sii
from amasker_vehicle.simulation.sounds import padded_for_fft
from amasker_vehicle.simulation.speech import CLIPS, find_voices
from amasker_vehicle.simulation.study.summary import aligned
from tools.benchmarks.paper.words import Said, Transcriber
from tools.command_line import argument_parser, count
from tools.scenes.corpus import text_of

from . import listen
from .listen import RATE_HZ
from .metrics import Quality, quality

EQUAL_SII = 0.2
TURN_S, WHOLE_CLIP_S = 4.0, 10.0
FRAME = RATE_HZ // 5
HEADINGS = ("sound", "SII", "dBA", "dBA at 0.20", "sone N5", "acum", "asper", "vacil", "annoyance", "ratio")
Passages = list[tuple[Path, np.ndarray]]


def passages(args: argparse.Namespace, checkout: Path, settings: list[str], seed: int) -> Passages:
    voices, longest_s = find_voices(args.speech or CLIPS), WHOLE_CLIP_S if args.words else TURN_S
    if args.words:  # a transcript is of a whole clip
        fitting = ([clip for clip in clips if soundfile.info(clip).duration <= longest_s] for clips in voices)
        voices = list(filter(None, fitting))
    request = {"settings": settings, "voices": voices, "turns": args.turns, "longest_s": longest_s}
    request |= {"speed_kph": args.speed, "seed": seed}
    paths = os.pathsep.join([str(checkout), *filter(None, [os.environ.get("PYTHONPATH")])])
    answer = subprocess.check_output(
        [sys.executable, "-P", listen.__file__],
        input=pickle.dumps(request),
        env=os.environ | {"PYTHONPATH": paths},
    )
    return pickle.loads(answer)


def densities(heard: Passages) -> np.ndarray:
    """(voice, masker and road; ear, band)"""
    parts_pa = np.concatenate([parts for _, parts in heard], -1)
    return signal.welch(parts_pa, RATE_HZ, nperseg=FRAME)[1] @ band_means(FRAME, RATE_HZ)


def judged(args: argparse.Namespace, heard: Passages, first: Passages) -> tuple[list[float], list[Said]]:
    """The row's figures, and the turns as they were played, for a recogniser."""
    parts_pa = np.concatenate([parts for _, parts in heard], -1)
    voice, masker, road = densities(heard)

    def by_ear(gain_db: float) -> list[float]:
        return list(map(sii, voice, 10 ** (gain_db / 10) * masker + road))

    gain_db = optimize.brentq(lambda gain_db: max(by_ear(gain_db)) - EQUAL_SII, -60, 30)
    ear = int(np.argmax(by_ear(gain_db)))
    voice_pa, masker_pa, road_pa = parts_pa[:, ear]
    played_dba = float(dba(padded_for_fft(masker_pa), RATE_HZ))
    lacking = np.sqrt(densities(first)[0, ear] / voice[ear]) @ bands_to_bins(len(voice_pa), RATE_HZ)
    sound_pa = 10 ** (gain_db / 20) * masker_pa + args.with_voice * voice_pa
    sound_pa = np.fft.irfft(np.fft.rfft(sound_pa) * lacking, len(sound_pa)) + road_pa
    found = quality(sound_pa[: round(args.seconds * RATE_HZ)], RATE_HZ)
    said = [(text_of(clip), parts[:, ear].sum(0)) for clip, parts in heard if args.words]
    return [max(by_ear(0)), played_dba, played_dba + gain_db, *found], said


def choosing(sound: str) -> list[str]:
    switches = {"default": [], "bed": ["bed=true"]}.get(sound, [f"sound={sound}"])
    return [f"seats.{seat}.{switch}" for seat in ("driver", "passenger") for switch in switches]


def arguments() -> argparse.Namespace:
    parser = argument_parser()
    parser.add_argument("--sounds", nargs="+", default=["default"], help="`bed` is the default with a bed")
    parser.add_argument("--baseline", type=Path, help="a checkout whose default masker is the first row")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="not of the baseline")
    parser.add_argument("--speed", type=float, default=0.0, metavar="KPH")
    parser.add_argument("--seeds", type=count, default=1)
    parser.add_argument("--turns", type=count, default=4)
    parser.add_argument("--seconds", type=count, default=8, help="of each ride that are judged")
    parser.add_argument("--with-voice", action="store_true", help="judge the hidden voice too")
    parser.add_argument("--speech", type=Path, metavar="DIR", help="laid out like LibriSpeech")
    parser.add_argument("--words", metavar="MODEL", help="count the words that this Whisper model overhears")
    args = parser.parse_args()
    if args.words and not args.speech:
        parser.error("--words needs the transcripts of --speech")
    if args.baseline and not (args.baseline / "amasker_vehicle").is_dir():
        parser.error(f"{args.baseline} is not a checkout of this project")
    return args


def main() -> None:
    args, here = arguments(), Path(__file__).parents[3]
    systems: dict[str, tuple[Path, list[str]]] = {"baseline": (args.baseline, [])} if args.baseline else {}
    systems |= {sound: (here, args.set + choosing(sound)) for sound in args.sounds}
    recogniser = Transcriber(args.words) if args.words else None
    rows, annoyances = [HEADINGS + ("words overheard",) * bool(recogniser)], []
    first: list[Passages] = []
    for name, (checkout, settings) in systems.items():
        heard = [passages(args, checkout, settings, seed) for seed in range(args.seeds)]
        first = first or heard
        rides = [judged(args, *pair) for pair in zip(heard, first, strict=True)]
        figures = np.mean([figures for figures, _ in rides], 0).tolist()
        annoyances.append(Quality(*figures[3:]).annoyance)
        row = [name, *(f"{each:.2f}" for each in (*figures, annoyances[-1], annoyances[-1] / annoyances[0]))]
        if recogniser:
            (words,) = recogniser.count_all([[turn for _, said in rides for turn in said]])
            row.append(f"{words.recovered:.2f} of {words.spoken}")
        rows.append(tuple(row))
    print(aligned(rows, "<" + ">" * (len(rows[0]) - 1)))


if __name__ == "__main__":
    main()
