"""What the audience means for each ear and loudspeaker, and what stands in the way."""

from itertools import compress

import numpy as np

from ..layout.model import SII_LIMITS, Level
from .audience import Audience
from .controls import VehicleState
from .relay.plan import Wishes

AIM_SHARE = 0.8  # of a level's limit, so that the swings from one phrase to the next stay under it

ALERTS = {"siren": "a siren", "horn": "a horn", "beeps": "warning beeps"}


def aims(audience: Audience, shouting: tuple[bool, ...]) -> np.ndarray:
    """The SII to aim for, by talker and ear, or 0 where the talker is not masked."""
    return np.array([_by_ear(levels) for levels in audience.masked]) * ~np.array(shouting)[:, None]


def far_end_aims(audience: Audience) -> np.ndarray:
    """By ear. A caller's shout is no reason to let the far end through."""
    return _by_ear(audience.far_end_masked)


def _by_ear(levels: tuple[Level | None, ...]) -> np.ndarray:
    return np.repeat([AIM_SHARE * SII_LIMITS[level] if level else 0.0 for level in levels], 2)


def relay_wishes(audience: Audience, speaker_of_ear: np.ndarray, twins: np.ndarray) -> Wishes:
    """No relay goes to a loudspeaker that serves the talker or an outsider too."""
    speakers = [set(pair) for pair in speaker_of_ear.reshape(-1, 2).tolist()]
    volumes = np.zeros((len(speakers), len(speakers)))
    for talker, listener in np.argwhere(audience.relayed).tolist():
        forbidden = speakers[talker].union(*compress(speakers, audience.outside[talker]))
        # Seats that share a microphone are relayed together, so each of them must be a partner.
        sharers = np.flatnonzero(twins[talker] & np.array(audience.occupied)).tolist()
        if all(audience.relayed[seat][listener] for seat in sharers) and not speakers[listener] & forbidden:
            volumes[talker, listener] = 10 ** (audience.relay_db[listener] / 10)
    groups = np.array(audience.groups)
    return Wishes(
        volumes, audience.outside, [np.flatnonzero(groups == g).tolist() for g in np.unique(groups)]
    )


def reason_to_yield(vehicle: VehicleState, alert: str | None) -> str | None:
    if vehicle.reversing:
        return "masking is paused while the car reverses"
    if vehicle.warning_chime:
        return "masking is paused so that the driver hears the car's warning"
    return alert and f"masking is paused so that the driver hears {ALERTS[alert]}"
