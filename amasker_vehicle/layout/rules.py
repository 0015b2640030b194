"""What the seats and the wiring must satisfy together. Each check raises ValueError."""

from collections.abc import Sequence
from itertools import combinations, permutations

from .names import fold
from .parts import Seat, Transducer

FEWEST_SEATS, MOST_SEATS = 2, 9


def check_seats(seats: Sequence[Seat]) -> None:
    if not FEWEST_SEATS <= len(seats) <= MOST_SEATS:
        raise ValueError(f"a layout has {FEWEST_SEATS} to {MOST_SEATS} seats, and this one has {len(seats)}")
    for seat, other in permutations(seats, 2):
        if fold(seat.name) == fold(other.name):
            raise ValueError(f"two seats are named {seat.name!r}; give each its own name")
    for seat, other in permutations(seats, 2):
        if fold(seat.zone) == fold(other.name):
            raise ValueError(
                f"the zone of {seat.name!r} is named like the seat {other.name!r}, so a command could mean "
                "either; give the zone a name of its own, such as 'front'"
            )
    drivers = [repr(seat.name) for seat in seats if seat.driver]
    if len(drivers) > 1:
        raise ValueError(f"{' and '.join(drivers)} have driver = true; exactly one seat must")
    if not drivers:
        raise ValueError(
            "no seat has driver = true; exactly one must, so that the driver gets the lower level cap and "
            "hears the car's warnings (on a bench, choose any seat)"
        )


def check_wiring(
    kind: str, parts: Sequence[Transducer], seats: Sequence[Seat], side: str, count: int
) -> None:
    users: dict[int, str] = {}
    for part, channel in [(each, channel) for each in parts for channel in each.channels]:
        user = part.name or " and ".join(part.seats)
        user = user if channel == part.channel else f"the tweeter of {user}"
        if channel >= count:
            raise ValueError(
                f"{kind}s: channel {channel} ({user}) is out of range; audio.{side}_channels is "
                f"{count}, so channels run from 0 to {count - 1}"
            )
        if channel in users:
            raise ValueError(
                f"{kind}s: channel {channel} is used twice, for {users[channel]} and for {user}; "
                f'if seats share one {kind}, write it once with seat = ["one", "other"]'
            )
        users[channel] = user
    for one, other in combinations((part.name for part in parts if part.name), 2):
        if fold(one) == fold(other):
            hint = ", or write a tweeter as [loudspeakers.tweeter] under its woofer" * (kind == "loudspeaker")
            raise ValueError(f"{kind}s: two are named {one!r}; give each its own name{hint}")
    for seat in (seat.name for seat in seats):
        if not any(seat in part.seats for part in parts):
            raise ValueError(
                f"{kind}s: the seat {seat!r} has no {kind}; add one, or share a neighbour's with "
                f'seat = ["neighbour", "{seat}"]'
            )
