"""Runs `verify` in simulated cars that are sound, and in ones with a fault, against one reference."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from amasker_vehicle.calibration.model import Calibration
from amasker_vehicle.calibration.record import Record
from amasker_vehicle.calibration.summary import pink_gains
from amasker_vehicle.calibration.verification import Verdict, fitted, verify
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.model import Layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.car import SimulatedCar
from amasker_vehicle.simulation.sweeps import measured_calibration
from tools.command_line import GOAL_MISSED, argument_parser

MOUNTING_M = 0.005  # the standard deviation along each axis
FIRST_SEED = 301  # the method and its tolerances were chosen in cabins with lower ones
WEAK_DB = -10.0
LONGEST_S = 20

Named = set[tuple[str, str | None, int | None]]  # code, part, channel


@dataclass
class Fault:
    """Gains and orders are by the card's channel."""

    named: Named = field(default_factory=set)
    gains: dict[tuple[str, int], float] = field(default_factory=dict)
    swaps: dict[str, tuple[int, int]] = field(default_factory=dict)


class FaultyCar(SimulatedCar):
    def __init__(self, cabin: Cabin, fault: Fault) -> None:
        super().__init__(cabin, seed=cabin.seed)
        orders = {"microphone": self.capture_order, "loudspeaker": self.playback_order}
        self._gains = {part: np.ones(len(order), np.float32) for part, order in orders.items()}
        for (part, channel), gain in fault.gains.items():
            self._gains[part][channel] = gain
        for part, (one, other) in fault.swaps.items():
            orders[part][one], orders[part][other] = other, one

    def read(self) -> np.ndarray:
        return super().read() * self._gains["microphone"]

    def write(self, playback: np.ndarray) -> None:
        super().write(playback * self._gains["loudspeaker"])


def another_of_the_kind(layout: Layout, seed: int) -> Cabin:
    """With a box, trim and tolerances of its own, and each seat's parts mounted a little elsewhere."""
    rng, tables = np.random.default_rng(seed), {}
    for table in ("microphones", "loudspeakers"):
        errors_m = {name: rng.normal(0, MOUNTING_M, 3) for name in layout.seat_names}
        tables[table] = tuple(
            part.model_copy(update={"position": tuple(part.position + errors_m[part.seats[0]])})
            for part in getattr(layout, table)
        )
    return Cabin(layout.model_copy(update=tables), seed)


def faults(layout: Layout, rng: np.random.Generator) -> Iterator[Fault]:
    """One of each kind for each kind of part. Half of the swaps are between neighbouring channels."""
    for part, parts in (("loudspeaker", layout.loudspeakers), ("microphone", layout.microphones)):
        channels = [each.channel for each in parts]
        for code, gain in (("dead", 0.0), ("reversed", -1.0), ("weak", 10 ** (WEAK_DB / 20))):
            channel = int(rng.choice(channels))
            yield Fault({(code, part, channel)}, gains={(part, channel): gain})
        first = 2 * int(rng.integers(len(channels) // 2))
        one, other = (
            channels[first : first + 2] if rng.random() < 0.5 else rng.permutation(channels)[:2].tolist()
        )
        yield Fault({("swapped", part, one), ("swapped", part, other)}, swaps={part: (one, other)})


def named_by(verdict: Verdict) -> Named:
    return {(each.code, each.part, each.channel) for each in verdict.defects}


def louder_at_an_ear_db(
    cabin: Cabin, layout: Layout, reference: Calibration, verdict: Verdict
) -> list[float]:
    """The most by which a loudspeaker's loudest ear gets more than the reference says, and the fitted one."""
    beliefs = (reference, fitted(Record.of(reference), layout, verdict), exact_calibration(cabin))
    *believed, true = (pink_gains(each.ear_paths, layout.audio.rate).max((1, 2)) for each in beliefs)
    return [10 * np.log10(true / each).max() for each in believed]


def row(name: str, settings: list[str], cabins: int) -> bool:
    """Each cabin is checked as it is, and with two of the faults. Returns whether all went right."""
    layout, rng = load_layout(name, settings), np.random.default_rng(0)
    reference = measured_calibration(Cabin(layout))
    right: Counter[bool] = Counter()
    longest_s, excess_db = 0.0, []
    for seed in range(FIRST_SEED, FIRST_SEED + cabins):
        cabin = another_of_the_kind(layout, seed)
        for fault in (Fault(), *list(faults(layout, rng))[seed % 4 :: 4]):
            car = FaultyCar(cabin, fault)
            named = named_by(verdict := verify(car, layout, reference))
            if not fault.named:
                excess_db.append(louder_at_an_ear_db(cabin, layout, reference, verdict))
            right[bool(fault.named)] += named == fault.named
            longest_s = max(longest_s, car.time_s)
            if named != fault.named:
                print(f"{name}, seed {seed}: expected {fault.named or 'nothing'}, got {named or 'nothing'}")
    copied_db, fitted_db = np.max(excess_db, axis=0)
    counts = f"{right[False]} of {cabins} | {right[True]} of {2 * cabins}"
    print(f"| {name} | {counts} | {longest_s:.1f} s | {copied_db:.1f} dB | {fitted_db:.1f} dB |", flush=True)
    return right.total() == 3 * cabins and longest_s < LONGEST_S


if __name__ == "__main__":
    parser = argument_parser()
    parser.add_argument("layouts", nargs="*", default=["sedan", "shuttle", "doors", "pi"])
    parser.add_argument("--cabins", type=int, default=20)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    print(
        "| layout | sound cars passed | faults named, and nothing else | audio | plain copy | with `--out` |"
    )
    print("|---" * 6 + "|")
    passed = [row(layout_name, args.set, args.cabins) for layout_name in args.layouts]
    raise SystemExit(0 if all(passed) else GOAL_MISSED)
