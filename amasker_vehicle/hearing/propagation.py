"""A statistical model of how sound crosses a cabin: a direct ray plus reverberation, as power by band."""

from dataclasses import dataclass

import numpy as np

from ..layout.geometry import aim_of
from ..layout.model import Layout
from .bands import CENTRES_HZ

UP = np.array([0.0, 0.0, 1.0])
MOUTH_AHEAD_M, MOUTH_BELOW_M = 0.09, 0.06  # from midway between the ears
EAR_FROM_HEAD_M = 0.08
SOUND_SPEED_M_PER_S = 343.0


def _by_band(*values: float) -> np.ndarray:
    return np.interp(np.log(CENTRES_HZ), np.log([160, 500, 2000, 8000]), values)


BEHIND_SOURCE_DB = _by_band(2, 5, 9, 16)  # a mouth, or a loudspeaker of about that size
HEAD_SHADOW_DB = _by_band(0, 3, 8, 13)
REVERBERATION_AT_1_M = _by_band(2.0, 1.2, 1.0, 0.8)  # over the direct sound; it fades along a cabin


@dataclass(frozen=True)
class Aimed:
    positions_m: np.ndarray
    directions: np.ndarray  # unit vectors, or zeros where there is no direction


def _heads(layout: Layout) -> np.ndarray:
    return np.array([seat.head for seat in layout.seats])


def mouths(layout: Layout) -> Aimed:
    ahead = np.array([seat.ahead for seat in layout.seats])
    return Aimed(_heads(layout) + MOUTH_AHEAD_M * ahead - MOUTH_BELOW_M * UP, ahead)


def ears(layout: Layout) -> Aimed:
    """Left and right of each seat, as its occupant has them."""
    sides = np.array([np.multiply(sign, seat.left) for seat in layout.seats for sign in (1, -1)])
    return Aimed(_heads(layout).repeat(2, 0) + EAR_FROM_HEAD_M * sides, sides)


def microphones(layout: Layout) -> Aimed:
    positions = np.array([microphone.position for microphone in layout.microphones])
    return Aimed(positions, np.zeros_like(positions))


def receivers(layout: Layout) -> Aimed:
    """The microphones, and then the ears."""
    first, then = microphones(layout), ears(layout)
    return Aimed(np.r_[first.positions_m, then.positions_m], np.r_[first.directions, then.directions])


def own_microphones(layout: Layout) -> np.ndarray:
    """(seat, microphone)"""
    return np.array([[name in part.seats for part in layout.microphones] for name in layout.seat_names])


def loudspeakers(layout: Layout) -> Aimed:
    """A woofer stands for its tweeter too."""
    positions = np.array([part.position for part in layout.loudspeakers])
    aims = np.array([aim_of(layout, part, part.drivers[0]) for part in layout.loudspeakers])
    return Aimed(positions, aims / np.linalg.norm(aims, axis=1, keepdims=True).clip(1e-6))


def distances_m(sources: Aimed, receivers: Aimed) -> np.ndarray:
    return np.linalg.norm(receivers.positions_m - sources.positions_m[:, None], axis=-1).clip(0.03)


def direct_gains(sources: Aimed, receivers: Aimed) -> np.ndarray:
    """(source, receiver, band) power, over the direct sound 1 m in front of the source."""
    distance = distances_m(sources, receivers)[..., None]
    rays = (receivers.positions_m - sources.positions_m[:, None]) / distance
    behind = (1 - (rays * sources.directions[:, None]).sum(-1, keepdims=True)) / 2
    shadowed = (1 + (rays * receivers.directions).sum(-1, keepdims=True)) / 2
    return 10 ** (-(behind * BEHIND_SOURCE_DB + shadowed * _shadow_db(receivers)) / 10) / distance**2


def modelled_gains(sources: Aimed, receivers: Aimed) -> np.ndarray:
    """The same with the reverberation."""
    diffuse = 10 ** (-0.35 * _shadow_db(receivers) / 10)  # sound from all sides meets a third of the shadow
    distance = distances_m(sources, receivers)[..., None]
    return direct_gains(sources, receivers) + REVERBERATION_AT_1_M * diffuse / distance.clip(0.5)


def _shadow_db(receivers: Aimed) -> np.ndarray:
    return HEAD_SHADOW_DB * np.linalg.norm(receivers.directions, axis=1, keepdims=True)
