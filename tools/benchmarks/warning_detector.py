"""Measures the warning detector in the simulated cabin: what it catches, its false alarms and its cost.

    python -m tools.benchmarks.warning_detector --sounds FOLDER --speech FOLDER

Files in the sounds folder with siren, horn or beep in their names must be caught. The others must not.
"""

import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import soundfile
import soxr

from amasker_vehicle.engine.monitor.warnings.detector import AlertDetector
from amasker_vehicle.simulation.speech import CLIPS, SUFFIXES
from tools.command_line import argument_parser
from tools.scenes.warning_cabin import (
    BLOCK,
    Scene,
    alarm_times_s,
    blocks_of,
    in_private_talk,
    under_a_raised_voice,
)
from tools.scenes.warning_sounds import HORN_S, LOOKALIKES, SIREN_S, WARNINGS, Maker

SPEEDS_KPH = (0, 50, 120)
LAYOUTS = ("sedan", "pi", "seven-seater", "doors")
DEADLINES_S = {"siren": SIREN_S, "horn": HORN_S, "beep": SIREN_S}

Trial = Callable[[Scene, np.ndarray, list[Maker]], list[float]]


def recordings(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)


def read(path: Path, rate_hz: int) -> np.ndarray:
    sound, file_rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
    return soxr.resample(sound.mean(1), file_rate_hz, rate_hz)


def played_once(sound: np.ndarray) -> Maker:
    return lambda rng, t: np.pad(sound, (0, len(t)))[: len(t)]


def reseed(scenes: Iterable[Scene]) -> None:
    """So that one report's sounds do not depend on the reports before it."""
    for scene in scenes:
        scene.rng = np.random.default_rng(scene.seed + 1)


def report_warnings(
    columns: dict[str, tuple[list[Scene], Trial]],
    warnings: dict[str, tuple[float, Maker]],
    speech: list[Path],
    trials: int,
) -> None:
    cells: dict[str, list[str]] = {name: [] for name in warnings}
    for group, trial in columns.values():
        delays = []
        for scene in itertools.islice(itertools.cycle(group), trials):
            talk = read(speech[scene.rng.integers(len(speech))], scene.rate_hz)
            delays.append(trial(scene, talk, [maker for _, maker in warnings.values()]))
        for (name, (deadline_s, _)), found_s in zip(warnings.items(), np.transpose(delays), strict=True):
            cells[name].append(f"{np.sum(found_s <= deadline_s)} / {np.isfinite(found_s).sum()}")
    print(f"Of {trials} trials: in time / within 2 s")
    print("| warning |", " | ".join(columns), "|")
    for name, row in cells.items():
        print(f"| {name} |", " | ".join(row), "|", flush=True)


def report_speech(
    scenes: list[Scene], speech: list[Path], heard: Callable[[Scene, np.ndarray], np.ndarray]
) -> None:
    """Ten recordings make a ride, and the rides take turns at the cabins and speeds."""
    reseed(scenes)
    alarms = minutes = 0.0
    rides = [speech[first : first + 10] for first in range(0, len(speech), 10)]
    for scene, paths in zip(itertools.cycle(scenes), rides):
        talk = np.concatenate([read(path, scene.rate_hz) for path in paths])
        sound = heard(scene, talk)
        alarms += len(alarm_times_s(sound, scene.rate_hz))
        minutes += sound.shape[1] / scene.rate_hz / 60
    print(f"{heard.__name__}: {alarms:.0f} false alarms in {minutes:.0f} min", flush=True)


def report_others(scenes: dict[int, list[Scene]], others: list[Path]) -> None:
    print(f"False alarms at {', '.join(map(str, scenes))} km/h")
    reseed(itertools.chain(*scenes.values()))
    for path, place in itertools.product(others, ("from a seat", "from all round")):
        counts = []
        for scene, *_ in scenes.values():
            sound = np.pad(read(path, scene.rate_hz), (2 * scene.rate_hz, 0))
            heard = scene.passenger(sound) if place == "from a seat" else scene.outside(sound, 65)
            counts.append(len(alarm_times_s(heard + scene.road(len(sound)), scene.rate_hz)))
        print(f"{path.stem} {place}: {counts}", flush=True)
    for name, maker in LOOKALIKES.items():
        reseed(itertools.chain(*scenes.values()))
        alarms = Counter[int]()
        for speed, group in scenes.items():
            for scene in group:
                sound = np.pad(
                    maker(scene.rng, np.arange(15 * scene.rate_hz) / scene.rate_hz), (scene.rate_hz, 0)
                )
                alarms[speed] += len(
                    alarm_times_s(scene.passenger(sound) + scene.road(len(sound)), scene.rate_hz)
                )
        print(f"synthetic {name}, a minute each: {list(alarms.values())}", flush=True)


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
    print(f"a block, each the least of 3 runs: mean {least_us.mean():.1f} us, most {least_us.max():.0f} us")


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--sounds", type=Path, help="recorded warnings, and music and other sounds")
    parser.add_argument("--speech", type=Path, default=CLIPS)
    parser.add_argument("--trials", type=int, default=16, help="for each warning at each speed")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--rate", type=int, choices=(16_000, 14_700), default=16_000)
    args = parser.parse_args()
    speech, sounds = recordings(args.speech), recordings(args.sounds) if args.sounds else []
    if not speech or (args.sounds and not sounds):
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
    report_warnings(columns, warnings, speech, args.trials)
    in_turn = [scene for speeds in zip(*scenes.values(), strict=True) for scene in speeds]
    report_speech(scenes[0], speech[::2], Scene.moving_talkers)
    report_speech(in_turn, speech[::2], Scene.conversation)
    report_speech(scenes[0], speech[1::2], Scene.raised_voice)
    report_others(scenes, [path for path in sounds if path.stem not in warnings])


if __name__ == "__main__":
    main()
