"""Who is masked where, how well, and what stands in the way."""

import itertools

import numpy as np

from ..layout.model import SII_LIMITS
from .controls import Controls, VehicleState
from .relay.plan import Wishes

AIM_SHARE = 0.8  # of a level's limit, so that the swings from one phrase to the next stay under it

ALERTS = {"siren": "a siren", "horn": "a horn", "beeps": "warning beeps"}


def aims(controls: Controls, occupied: tuple[bool, ...], shouting: tuple[bool, ...]) -> np.ndarray:
    """The SII to aim for, by talker and ear, or 0 where the talker is not masked."""
    return np.array(
        [
            [
                AIM_SHARE * SII_LIMITS[talker.level if talker.private else listener.level]
                if talker.is_masked_at(listener) and present and not loud
                else 0.0
                for listener, present in zip(controls.seats, occupied, strict=True)
            ]
            for talker, loud in zip(controls.seats, shouting, strict=True)
        ]
    ).repeat(2, 1)


def far_end_aims(controls: Controls, occupied: tuple[bool, ...]) -> np.ndarray:
    """By ear, as for the strictest caller. A caller's shout is no reason to let the far end through."""
    by_caller = aims(controls, occupied, (False,) * len(occupied))[[seat.call for seat in controls.seats]]
    return by_caller.min(0) if len(by_caller) else np.zeros(2 * len(occupied))


def relay_wishes(
    controls: Controls, occupied: tuple[bool, ...], speaker_of_ear: np.ndarray, twins: np.ndarray
) -> Wishes:
    """No relay goes to a loudspeaker that serves the talker or an outsider too, nor to a seat that waits."""
    speakers = [set(pair) for pair in speaker_of_ear.reshape(-1, 2).tolist()]
    seats, indexes = controls.seats, range(len(controls.seats))
    waiting = {name for seat in seats for name in seat.unaccepted}
    apart = [[a.is_outsider(b) or b.is_outsider(a) for b in seats] for a in seats]
    outside = tuple(tuple(apart[a][b] and occupied[b] for b in indexes) for a in indexes)
    volumes = np.zeros((len(seats), len(seats)))
    for talker, listener in itertools.permutations(indexes, 2):
        seat = seats[listener]
        forbidden = speakers[talker].union(*(speakers[other] for other in indexes if outside[talker][other]))
        wanted = seat.relay and occupied[listener] and seat.name not in waiting
        # Seats that share a microphone are relayed together, so each of them must be a partner.
        sources = [talker, *np.flatnonzero(twins[talker] & np.array(occupied))]
        if (
            wanted
            and listener not in sources
            and not any(apart[s][listener] for s in sources)
            and not speakers[listener] & forbidden
        ):
            volumes[talker, listener] = 10 ** (seat.relay_db / 10)
    names = dict.fromkeys(seat.zone for seat in seats)
    return Wishes(volumes, outside, [[i for i in indexes if seats[i].zone == name] for name in names])


def reason_to_yield(vehicle: VehicleState, alert: str | None) -> str | None:
    if vehicle.reversing:
        return "masking is paused while the car reverses"
    if vehicle.warning_chime:
        return "masking is paused so that the driver hears the car's warning"
    return alert and f"masking is paused so that the driver hears {ALERTS[alert]}"
