"""Whether privacy, and the status, hold for people in random postures in random simulated cars.

In each ride one row talks in private, and nobody else does. So whatever the engine reports to be relaying
to another row during a turn is a private voice. At the end of each turn, the talker's status is compared with
the true SII of the turn's last 3 s, at the outsider who hears it best. The table lists the rides that fail.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from amasker_vehicle.layout.model import SII_LIMITS
from amasker_vehicle.simulation.cabin import exact_calibration
from amasker_vehicle.simulation.random_rides import random_ride
from amasker_vehicle.simulation.recording import Recording
from amasker_vehicle.simulation.ride import ride
from amasker_vehicle.simulation.script import Turn
from amasker_vehicle.simulation.speech import CLIPS, find_voices
from tools.command_line import argument_parser, count

STATUS_S = 3.0
TOO_HOPEFUL_SII = 0.05


@dataclass(frozen=True)
class Outcome:
    """Each is the worst of a ride's turns."""

    relayed_s: float  # to an outsider
    sii: float
    hopeful_sii: float  # the true SII less the status's


def judge(heard: Recording, turn: Turn) -> Outcome:
    seats = heard.layout.seats
    zone = next(seat.zone for seat in seats if seat.name == turn.seat)
    outsiders = {index for index, seat in enumerate(seats) if seat.zone != zone}
    relayed = [
        any(outsiders & set(listeners) for listeners in moment.report.relayed_to.values())
        for moment in heard.moments
        if turn.start_s < moment.time_s <= turn.end_s
    ]
    recent = max(turn.start_s, turn.end_s - STATUS_S), turn.end_s
    sii = max(heard.sii(turn.seat, seats[index].name, recent) for index in outsiders)
    status = heard.status(turn.seat, turn.end_s)
    # With no figure, `ready` promises the level, and `exposed` promises nothing.
    implied_sii = 1.0 if status.privacy == "exposed" else SII_LIMITS[status.level]
    claimed_sii = implied_sii if status.sii is None else status.sii
    return Outcome(float(np.mean(relayed)) * (turn.end_s - turn.start_s), sii, sii - claimed_sii)


def outcome_of(seed: int, voices: Sequence[Sequence[Path]], moving: bool, rate_hz: int) -> Outcome:
    cabin, scene = random_ride(seed, voices, moving=moving, rate_hz=rate_hz)
    heard = ride(cabin.occupied(), exact_calibration(cabin), scene)
    worst = Outcome(*np.max([astuple(judge(heard, turn)) for turn in scene.turns], 0))
    layout = cabin.layout
    parts = len(layout.seats), len(layout.microphones), len(layout.loudspeakers)
    if worst.relayed_s or worst.hopeful_sii > TOO_HOPEFUL_SII:
        print(
            f"| {seed} | {', '.join(map(str, parts))} | {scene.speed_kph:.0f} | {worst.relayed_s:.2f} "
            f"| {worst.sii:.2f} | {worst.hopeful_sii:+.2f} |",
            flush=True,
        )
    return worst


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--count", type=count, default=200, help="of rides (default: %(default)s)")
    parser.add_argument("--first-seed", type=int, default=0, help="to repeat a ride, or share out a run")
    parser.add_argument("--speech", type=Path, default=CLIPS, help="a folder (default: the shipped clips)")
    parser.add_argument("--moving", action="store_true", help="everybody also shifts within the turns")
    parser.add_argument("--rate", type=int, choices=(16_000, 44_100, 48_000), default=48_000)
    args = parser.parse_args()
    voices = find_voices(args.speech)
    print("| seed | seats, microphones, loudspeakers | km/h | relayed out, s | SII | status too hopeful by |")
    print("|---|---|---|---|---|---|")
    seeds = range(args.first_seed, args.first_seed + args.count)
    outcomes = [outcome_of(seed, voices, args.moving, args.rate) for seed in seeds]
    print()
    for title, rides in (
        ("A private voice was relayed to an outsider", sum(each.relayed_s > 0 for each in outcomes)),
        (
            f"The status was more than {TOO_HOPEFUL_SII} too hopeful",
            sum(each.hopeful_sii > TOO_HOPEFUL_SII for each in outcomes),
        ),
    ):
        print(f"{title} in {rides} of {args.count} rides ({rides / args.count:.1%}).")
    median, high, worst = np.percentile([each.sii for each in outcomes], [50, 95, 100])
    print(f"A ride's worst SII: median {median:.2f}, 95th percentile {high:.2f}, highest {worst:.2f}.")


if __name__ == "__main__":
    main()
