"""Measures every separation method in the simulated car, and prints Markdown tables."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
from tqdm import tqdm

from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.separation.models import Models, load_models
from tools.command_line import argument_parser
from tools.scenes.corpus import read_speakers
from tools.scenes.mixtures import Scene

from . import hard_cases, methods, parts, review
from .pitch import pitch_masked
from .scenes import everybody, lesson_for, scene_of, two_rows, zones_of

LAYOUTS = ("sedan", "pi")
METHODS = ("methods", "network", "untrained", "offline")  # all of them, and then each group
FIRST_FRESH_SEED = 100  # settings are chosen on smaller ones
ONE_AT_A_TIME = [[0], [2], [1], [3]]


def outputs(
    scene: Scene, seed: int, speakers: list[np.ndarray], models: Models, only: str
) -> Iterator[tuple[str, np.ndarray]]:
    sounds = with_rows(scene)
    yield "none", sounds[:, methods.references_of(scene)]
    if only in ("methods", "network"):
        yield "network", methods.staged(methods.separator_for(scene, models), sounds)
        yield "network, as `separate` runs it", methods.whole(methods.separator_for(scene, models), sounds)
    if only in ("methods", "untrained"):
        for method, mask in product(("phase-error", "target-cancellation", "cardioids"), ("soft", "binary")):
            try:
                separator = methods.separator_for(scene, models, method=method, mask=mask)
            except InputError:
                continue  # the layout's microphones cannot support it
            yield f"{method}, {mask}", methods.staged(separator, sounds)
    if only in ("methods", "offline"):
        yield "DUET", review.duet(scene, sounds)
        yield "per-band classifier", review.classified(scene, sounds, lesson_for(scene, speakers, seed))
        yield "pitch mask", pitch_masked(scene, sounds)
        yield from methods.auxiva(scene, sounds).items()
        yield from methods.ideal_masks(scene, sounds).items()


def quality_db(scene: Scene, output: np.ndarray) -> np.ndarray:
    """The talkers' mean SI-SDR improvement, and how far under their speech the other row is."""
    figures, zones = [], zones_of(scene)
    for seat, (truth, reference) in enumerate(
        zip(methods.own_speech(scene), methods.references_of(scene), strict=True)
    ):
        if truth.any():
            speech, leak = output[0, seat], output[1 + int(zones[seat] == zones[0]), seat]
            gain_db = methods.si_sdr_db(speech, truth) - methods.si_sdr_db(scene.mixture[reference], truth)
            figures.append((gain_db, 10 * np.log10((speech @ truth) ** 2 / (truth @ truth) / (leak @ leak))))
    return np.mean(figures, 0)


def with_rows(scene: Scene) -> np.ndarray:
    front = zones_of(scene) == zones_of(scene)[0]
    return np.array([scene.mixture, scene.speech[front].sum(0), scene.speech[~front].sum(0)])


def print_table(table: dict[str, dict[str, list]], cell: Callable[[np.ndarray], str]) -> None:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    print("", f"| | {' | '.join(columns)} |", "|---" * (len(columns) + 1) + "|", sep="\n")
    for name, row in table.items():
        cells = [cell(np.array(row[column])) if column in row else "refused" for column in columns]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def compare_methods(speakers: list[np.ndarray], models: Models, seeds: int, only: str) -> None:
    table: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    plans = {"two talkers": two_rows, "four talkers": everybody}
    runs = [(name, plan, seed) for name in LAYOUTS for plan in plans for seed in range(seeds)]
    for name, plan, seed in tqdm(runs, "methods", disable=None):
        scene = scene_of(load_layout(name), speakers, plans[plan](seed), seed)
        for method, output in outputs(scene, seed, speakers, models, only):
            table[method][f"{name}, {plan}"].append(quality_db(scene, output))
    print("SI-SDR improvement / other row down, in dB")
    print_table(
        table, lambda values: " / ".join(f"{mean:.1f}" for mean in values.mean(0) if np.isfinite(mean))
    )


def measure_targets(speakers: list[np.ndarray], models: Models, cabins: int) -> None:
    table: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    seeds = range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + cabins)
    for name, seed in tqdm(list(product(LAYOUTS, seeds)), "targets", disable=None):
        scene = scene_of(load_layout(name), speakers, two_rows(seed), seed)
        relayed, whole = (
            quality_db(scene, method(methods.separator_for(scene, models), with_rows(scene)))
            for method in (methods.staged, methods.whole)
        )
        figures = {
            "SI-SDR improvement in `separate`": whole[0],
            "SI-SDR improvement on the relay's path": relayed[0],
            "the other row down, on the relay's path": relayed[1],
        } | hard_cases.lean_figures_db(scene.layout, speakers, models, seed)
        for figure, value in figures.items():
            table[figure][name].append(value)
    print(f"Mean / worst of {cabins} cabins, in dB")
    print_table(table, lambda values: f"{values.mean():.1f} / {values.min():.1f}")
    levels_db = np.array([hard_cases.console_levels_db(speakers, models, seed) for seed in seeds])
    print(
        f"\nWith a shared console, talkers come out from {levels_db.min():+.1f} to {levels_db.max():+.1f} dB,"
        f" and {(abs(levels_db) <= 3).sum()} of {levels_db.size} within 3 dB."
    )


def voiceprint_gain_db(scene: Scene, models: Models) -> float:
    """Over the scene's second half, after each talker has had two turns alone."""
    late = slice(scene.mixture.shape[1] // 2, None)
    rest = Scene(scene.layout, scene.speakers, scene.speech[..., late], scene.mixture[..., late])
    known, unknown = (
        methods.staged(methods.separator_for(scene, models, voiceprints=on), with_rows(scene))[..., late]
        for on in (True, False)
    )
    return quality_db(rest, known)[0] - quality_db(rest, unknown)[0]


def measure_parts(speakers: list[np.ndarray], models: Models, seeds: int) -> None:
    table: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for name, seed in tqdm(
        [(name, seed) for name in LAYOUTS for seed in range(seeds)], "parts", disable=None
    ):
        layout, both = load_layout(name), two_rows(seed)
        scene = scene_of(layout, speakers, both, seed)
        figures = parts.bark_errors_db(scene, models) | parts.core_shares(scene, models)
        figures |= parts.turn_taking(scene_of(layout, speakers, 3 * ONE_AT_A_TIME, seed), models)
        introduced = scene_of(layout, speakers, 2 * [[seat] for seat in both[0]] + both, seed)
        figures["SI-SDR gain from voiceprints, in dB"] = voiceprint_gain_db(introduced, models)
        for figure, value in figures.items():
            table[figure][name].append(value)
    print_table(table, lambda values: f"{values.mean():.3g}")


def measure_voices(speakers: list[np.ndarray], models: Models, cabins: int) -> None:
    clips: list[tuple[int, np.ndarray]] = []
    for seed in tqdm(range(cabins), "voices", disable=None):
        scene = scene_of(load_layout(LAYOUTS[seed % 2]), speakers, ONE_AT_A_TIME, seed)
        clips += parts.voiceprints_of(scene, ONE_AT_A_TIME, models)
    print(f"\nVoiceprint equal error rate over {len(clips)} clips: {parts.equal_error_rate(clips):.1%}")


def main() -> None:
    parser = argument_parser()
    parser.add_argument("speech", type=Path, help="a LibriSpeech-style folder that training has not seen")
    parser.add_argument(
        "--models", type=Path, help="a folder that the training wrote (default: the shipped models)"
    )
    parser.add_argument(
        "--seeds", type=int, choices=range(1, 100), metavar="N", default=4, help="cabins a scene"
    )
    parser.add_argument(
        "--only", choices=("targets", *METHODS, "parts", "voices"), help="one section, or some of the methods"
    )
    args = parser.parse_args()
    speakers, models = read_speakers(args.speech), load_models(args.models)
    if args.only in (None, "targets"):
        measure_targets(speakers, models, cabins=4 * args.seeds)
    if args.only in (None, *METHODS):
        compare_methods(speakers, models, args.seeds, args.only or "methods")
    if args.only in (None, "parts"):
        measure_parts(speakers, models, args.seeds)
    if args.only in (None, "voices"):
        measure_voices(speakers, models, cabins=8 * args.seeds)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
