"""Measures the warning detector in the simulated cabin: what it catches, its false alarms and its cost.

    python -m tools.benchmarks.warning_detector --sounds FOLDER --speech FOLDER --everyday FOLDER

Files in the sounds folder with siren, horn or beep in their names must be caught. The others must not.
The everyday folder has one folder for each kind of sound. Those named rain and ticking come from no seat.
"""

import itertools
import time
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

import numpy as np
import soundfile
import soxr

from amasker_vehicle.engine.monitor.warnings.detector import AlertDetector
from amasker_vehicle.simulation.speech import CLIPS, SUFFIXES
from tools.command_line import argument_parser
from tools.scenes.warning_cabin import (
    BLOCK,
    LEAD_S,
    Scene,
    among_moving_talkers,
    blocks_of,
    in_private_talk,
    pauses_s,
    through_an_open_window,
    under_a_raised_voice,
)
from tools.scenes.warning_everyday import EVERYDAY, Life, from_a_seat, from_all_round, recorded
from tools.scenes.warning_sounds import HORN_S, SIREN_S, WARNINGS, Maker

SPEEDS_KPH = (0, 50, 120)
LAYOUTS = ("sedan", "pi", "seven-seater", "doors")
DEADLINES_S = {"siren": SIREN_S, "horn": HORN_S, "beep": SIREN_S}
RIDE_S = 30

Talk = Callable[[Scene, int], np.ndarray]  # so many samples of it
Trial = Callable[[Scene, np.ndarray, list[Maker]], list[float]]


def recordings(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)


@cache
def read(path: Path, rate_hz: int) -> np.ndarray:
    sound, file_rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(sound.mean(1), file_rate_hz, rate_hz)


def played_once(sound: np.ndarray) -> Maker:
    return lambda rng, t: np.pad(sound, (0, len(t)))[: len(t)]


def excerpt(sound: np.ndarray) -> Maker:
    return lambda rng, t: np.resize(np.roll(sound, rng.integers(len(sound))), len(t))


def reseed(scenes: Iterable[Scene]) -> None:
    """So that one report's sounds do not depend on the reports before it."""
    for scene in scenes:
        scene.rng = np.random.default_rng(scene.seed + 1)


def print_heading(*columns: str) -> None:
    print("", f"| {' | '.join(columns)} |", "|---" * len(columns) + "|", sep="\n")


def report_warnings(
    columns: dict[str, tuple[list[Scene], Trial]],
    warnings: dict[str, tuple[float, Maker]],
    speech: list[Path],
    trials: int,
) -> None:
    cells: dict[str, list[str]] = {name: [] for name in warnings}
    every_delay_s = []
    for group, trial in columns.values():
        delays = []
        for scene in itertools.islice(itertools.cycle(group), trials):
            talk = read(speech[scene.rng.integers(len(speech))], scene.rate_hz)
            delays.append(trial(scene, talk, [maker for _, maker in warnings.values()]))
        every_delay_s += delays
        for (name, (deadline_s, _)), found_s in zip(warnings.items(), np.transpose(delays), strict=True):
            cells[name].append(f"{np.sum(found_s <= deadline_s)} / {np.isfinite(found_s).sum()}")
    print_heading("warning", *columns, "median delay, ms")
    for (name, row), median_s in zip(cells.items(), np.median(every_delay_s, 0), strict=True):
        print(f"| {name} |", " | ".join(row), f"| {1000 * median_s:.0f} |", flush=True)
    in_time = np.less_equal(every_delay_s, [deadline_s for deadline_s, _ in warnings.values()])
    heard = np.isfinite(every_delay_s).sum()
    print(f"\nOf {in_time.size}, {in_time.sum()} were heard in time and {heard} within 2 s.")


def report_horn_holds(scenes: list[Scene], talk: Talk, trials: int) -> None:
    """Horns as loud as the road are the faintest that must be heard, and get the shortest holds."""
    reseed(scenes)
    print_heading("horn", "heard", "let go while it sounds", "held afterwards, s: least, median")
    for name, (_, maker) in WARNINGS.items():
        after_s = []
        for scene in itertools.islice(itertools.cycle(scenes), len(scenes) * trials // 4 * ("horn" in name)):
            horn = maker(scene.rng, np.arange(2 * scene.rate_hz) / scene.rate_hz)
            end_s, sound = (
                LEAD_S + horn.nonzero()[0][-1] / scene.rate_hz,
                np.pad(horn, (LEAD_S * scene.rate_hz, scene.rate_hz)),
            )
            heard = scene.conversation(talk(scene, len(sound))) + scene.outside(sound, scene.road_dba)
            ends_s = [end for start, end in pauses_s(heard, scene.rate_hz) if LEAD_S < start < end_s + 0.1]
            after_s += [end - end_s for end in ends_s[:1]]
        if after_s:
            early, held_s = np.sum(np.less(after_s, 0)), np.percentile(after_s, [0, 50]).round(2)
            print(f"| {name} | {len(after_s)} | {early} | {held_s[0]}, {held_s[1]} |", flush=True)


def report_false_alarms(lives: dict[str, tuple[list[Scene], Life, int]], talk: Talk) -> None:
    """Each life has its minutes, in rides that take turns at its cabins and speeds."""
    print_heading("no warning", "minutes", "false alarms", "each pause, s")
    every_length_s, quiet = [], []
    for name, (scenes, life, minutes) in lives.items():
        reseed(scenes)
        lengths_s = []
        for scene in itertools.islice(itertools.cycle(scenes), 60 * minutes // RIDE_S):
            sound = life(scene, talk(scene, RIDE_S * scene.rate_hz))
            lengths_s += np.diff(pauses_s(sound, scene.rate_hz)).ravel().round(1).tolist()
        every_length_s += lengths_s
        if lengths_s:
            print(f"| {name} | {minutes} | {len(lengths_s)} | {str(sorted(lengths_s))[1:-1]} |", flush=True)
        else:
            quiet.append(name)
    minutes, paused_s = sum(each[-1] for each in lives.values()), sum(every_length_s)
    print(
        f"\nFalse alarms: {len(every_length_s)} in {minutes} minutes, with {paused_s:.0f} s of pause in all."
    )
    print(f"There was none for: {'; '.join(quiet)}.")


def report_cost(scene: Scene, talk: np.ndarray) -> None:
    t = np.arange(3 * scene.rate_hz) / scene.rate_hz
    sound = np.concatenate([maker(scene.rng, t) for _, maker in WARNINGS.values()])
    heard = scene.conversation(np.resize(talk, len(sound))) + scene.outside(sound, 65)
    costs_us, blocks = [], blocks_of(heard)
    for _ in range(3):
        detector = AlertDetector(scene.rate_hz, BLOCK, len(heard))
        for block in blocks:
            start_s = time.thread_time()
            detector.process(block)
            costs_us.append(1e6 * (time.thread_time() - start_s))
    least_us = np.reshape(costs_us, (3, -1)).min(0)
    print(f"A period, as the least of 3 runs: mean {least_us.mean():.0f} µs, most {least_us.max():.0f} µs.")


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--sounds", type=Path, help="recorded warnings, and music and other sounds")
    parser.add_argument("--speech", type=Path, default=CLIPS)
    parser.add_argument("--trials", type=int, default=16, help="for each warning at each speed")
    parser.add_argument("--everyday", type=Path, help="recordings of babies, dogs and the like")
    parser.add_argument("--minutes", type=int, default=6, help="of each sound that is no warning")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--rate", type=int, choices=(16_000, 14_700), default=16_000)
    args = parser.parse_args()
    speech, sounds = recordings(args.speech), recordings(args.sounds) if args.sounds else []
    kinds = recordings(args.everyday) if args.everyday else []
    if not speech or (args.sounds and not sounds) or (args.everyday and not kinds):
        parser.error(f"each folder must hold recordings that end in {', '.join(SUFFIXES)}")

    warnings = dict(WARNINGS)
    for path, (word, deadline_s) in itertools.product(sounds, DEADLINES_S.items()):
        if word in path.stem.lower():
            warnings[path.stem] = (deadline_s, played_once(read(path, args.rate)))
    scenes = {
        speed: [
            Scene(layout, args.seed + speed + index, speed, args.rate) for index, layout in enumerate(LAYOUTS)
        ]
        for speed in SPEEDS_KPH
    }
    report_cost(scenes[50][0], read(speech[0], args.rate))
    columns: dict[str, tuple[list[Scene], Trial]] = {
        f"{speed} km/h": (group, in_private_talk) for speed, group in scenes.items()
    }
    columns["parked, raised voice"] = scenes[0], under_a_raised_voice
    columns["parked, moving talkers"] = scenes[0], among_moving_talkers
    in_turn = [scene for speeds in zip(*scenes.values(), strict=True) for scene in speeds]
    columns["an open window"] = in_turn, through_an_open_window

    def talk(scene: Scene, samples: int) -> np.ndarray:
        clips = [read(speech[index], args.rate) for index in scene.rng.integers(len(speech), size=8)]
        return np.resize(np.concatenate(clips), samples)

    def two_at_once(scene: Scene, first: np.ndarray) -> np.ndarray:
        return scene.moving_talkers(np.r_[first, talk(scene, len(first))])

    everyday = dict(EVERYDAY)
    for kind, paths in itertools.groupby(kinds, lambda path: path.parent.name):
        everyday[f"recorded {kind}"] = recorded(kind, [read(path, args.rate) for path in paths])
    lives = {
        "moving talkers": (scenes[0], two_at_once, 6 * args.minutes),
        "masked conversation": (in_turn, Scene.conversation, 2 * args.minutes),
        "raised voices": (scenes[0], Scene.raised_voice, 2 * args.minutes),
        **{name: (in_turn, life, args.minutes) for name, life in everyday.items()},
    }
    for path, place in itertools.product(sounds, (from_a_seat, from_all_round)):
        if path.stem not in warnings:
            life = partial(place, excerpt(read(path, args.rate)))
            lives[f"{path.stem} {place.__name__}".replace("_", " ")] = in_turn, life, -(-args.minutes // 4)
    if args.trials:
        report_warnings(columns, warnings, speech, args.trials)
        report_horn_holds(in_turn, talk, args.trials)
    report_false_alarms(lives, talk)


if __name__ == "__main__":
    main()
