"""Whether `simulate`'s first remedy does what it says, in random cars, on a seed that it did not use.

In each car two seats of one row take a turn each, in private, at 50 to 130 km/h. Cars are drawn until
enough have got a remedy. Its layout and the old one are then ridden through the whole scenario. Most cars
need none, so those in which the quick model expects every aim to be met are not ridden.
"""

import sys
from collections import Counter
from dataclasses import dataclass
from itertools import count as every_number
from pathlib import Path

import numpy as np
import tomlkit

from amasker_vehicle.layout.drafts import Draft
from amasker_vehicle.layout.explain import in_words
from amasker_vehicle.simulation.random_cars import random_layout
from amasker_vehicle.simulation.scenario.model import Scenario, Talk
from amasker_vehicle.simulation.search.figures import search_figures
from amasker_vehicle.simulation.search.forecast import Forecast
from amasker_vehicle.simulation.search.remedies import search
from amasker_vehicle.simulation.study.links import Pair
from amasker_vehicle.simulation.study.outcomes import ride_whole
from amasker_vehicle.simulation.study.plan import Plan, Sources, make_plan
from amasker_vehicle.simulation.study.rides import calibrate, ride_plan
from tools.command_line import GOAL_MISSED, argument_parser, count

WITHIN_SII = 0.05
UNUSED_SEEDS = 1000  # further on than any that a search takes
TURN_S = 3.5
LARGE_SII = 0.15
NOT_RIDDEN, ALL_MET, NO_REMEDY = "no miss was forecast", "every aim was met", "nothing helped"


@dataclass(frozen=True)
class Kept:
    title: str
    promised: float
    gains: list[float]  # on the search's seeds
    found: float  # on another

    @property
    def error(self) -> float:
        return self.found - self.promised

    @property
    def as_promised(self) -> bool:
        return abs(self.error) <= WITHIN_SII


def random_case(seed: int) -> tuple[Draft, Plan]:
    rng = np.random.default_rng([seed, 11])
    layout = random_layout(rng)
    zone = layout.seats[rng.integers(len(layout.seats))].zone
    talkers = [seat.name for seat in layout.seats if seat.zone == zone][:2]
    starts_s = [1.5 + (TURN_S + 0.5) * turn for turn in range(len(talkers))]
    talk = [Talk(seats=(n,), from_s=s, until_s=s + TURN_S) for n, s in zip(talkers, starts_s, strict=True)]
    speed_kph = rng.uniform(50, 130)
    scenario = Scenario(version=1, seconds=talk[-1].until_s + 0.2, speed_kph=speed_kph, talk=tuple(talk))
    draft = Draft(tomlkit.dumps(layout.model_dump(mode="json", exclude_unset=True)), f"car {seed}", Path())
    return draft, make_plan(draft.layout(), scenario, "two turns", Sources(seed=seed))


def check(draft: Draft, plan: Plan) -> Kept | str:
    """Or why there is nothing to check."""
    if all(each.met for each in Forecast(plan)(plan.layout).values()):
        return NOT_RIDDEN
    found = search_figures(search(plan, ride_plan(plan, calibrate(plan)), draft, wanted=1, savings=False))
    if not found["remedies"]:
        return NO_REMEDY if found["dead_ends"] else ALL_MET
    remedy, names, seed = found["remedies"][0], plan.layout.seat_names, plan.sources.seed + UNUSED_SEEDS
    assert seed not in remedy["seeds"]
    pair = Pair(names.index(remedy["talker"]), names.index(remedy["listener"]), remedy["wish"])
    mended = Draft(remedy["layout"], draft.label, draft.folder).layout()
    before, after = (ride_whole(plan.again(layout, seed))[pair].sii for layout in (plan.layout, mended))
    return Kept(remedy["title"], remedy["gain"], remedy["gains"], pair.worse * (before - after))


def main() -> int:
    parser = argument_parser()
    parser.add_argument(
        "--count", type=count, default=20, help="of cars with a remedy (default: %(default)s)"
    )
    parser.add_argument("--first-seed", type=int, default=0, help="to repeat a car, or share out a run")
    args = parser.parse_args()
    kept, cars = list[Kept](), Counter[str]()
    for seed in every_number(args.first_seed):
        result = check(*random_case(seed))
        print(f"car {seed}: {result}", file=sys.stderr)
        if isinstance(result, str):
            cars[result] += 1
            continue
        kept.append(result)
        if len(kept) == args.count:
            break
    print(f"| gain reported | remedies | helped | within {WITHIN_SII} | largest error |\n{'|---' * 5}|")
    for label, large in ((f"under {LARGE_SII}", False), (f"{LARGE_SII} or more", True)):
        if some := [each for each in kept if (each.promised >= LARGE_SII) == large]:
            helped, within = sum(each.found > 0 for each in some), sum(each.as_promised for each in some)
            worst = max((each.error for each in some), key=abs)
            print(f"| {label} | {len(some)} | {helped} | {within} | {worst:+.3f} |")
    print(f"\nOf the other cars, {in_words(f'in {number} {why}' for why, number in cars.items())}.")
    return 0 if all(each.as_promised for each in kept) else GOAL_MISSED


if __name__ == "__main__":
    raise SystemExit(main())
