"""Whether `simulate`'s first remedy does what it says, in random cars, on a seed that it did not use.

In each car two seats of one row take a turn each, in private, at 50 to 130 km/h. Cars are drawn until
enough have got a remedy. Its layout and the old one are then ridden through the whole scenario.
"""

from dataclasses import dataclass
from itertools import count as every_number
from pathlib import Path

import numpy as np
import tomlkit

from amasker_vehicle.layout.drafts import Draft
from amasker_vehicle.simulation.random_cars import random_layout
from amasker_vehicle.simulation.scenario.model import Scenario, Talk
from amasker_vehicle.simulation.search.figures import search_figures
from amasker_vehicle.simulation.search.remedies import search
from amasker_vehicle.simulation.study.links import Pair
from amasker_vehicle.simulation.study.outcomes import ride_whole
from amasker_vehicle.simulation.study.plan import Plan, Sources, make_plan
from amasker_vehicle.simulation.study.rides import calibrate, ride_plan
from tools.command_line import argument_parser, count

WITHIN_SII = 0.05
UNUSED_SEEDS = 1000  # further on than any that a search takes
TURN_S = 3.5


@dataclass(frozen=True)
class Kept:
    title: str
    promised: float
    gains: list[float]  # on the search's seeds
    found: float  # on another

    @property
    def as_promised(self) -> bool:
        return abs(self.found - self.promised) <= WITHIN_SII

    @property
    def no_less(self) -> bool:
        return self.found >= self.promised - WITHIN_SII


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
    found = search_figures(search(plan, ride_plan(plan, calibrate(plan)), draft, wanted=1, savings=False))
    if not found["remedies"]:
        return "nothing helps" if found["dead_ends"] else "every aim is met"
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
    print(
        "| seed | first remedy | gain reported | on the search's seeds | on another |\n|---|---|---|---|---|"
    )
    kept: list[Kept] = []
    for seed in every_number(args.first_seed):
        result = check(*random_case(seed))
        if isinstance(result, str):
            print(f"| {seed} | {result} | | | |", flush=True)
            continue
        gains = ", ".join(f"{gain:.2f}" for gain in result.gains)
        print(
            f"| {seed} | {result.title} | {result.promised:.2f} | {gains} | {result.found:.2f} |", flush=True
        )
        kept.append(result)
        if len(kept) == args.count:
            break
    print(f"\nOf {len(kept)} remedies, {sum(each.found > 0 for each in kept)} helped.")
    print(f"{sum(each.as_promised for each in kept)} gained what was reported, within {WITHIN_SII}.")
    print(f"{sum(each.no_less for each in kept)} gained that, or more.")
    return int(not all(each.as_promised for each in kept))


if __name__ == "__main__":
    raise SystemExit(main())
