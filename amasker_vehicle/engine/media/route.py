"""A slow job: the filters that put a far end at the callers' seats, and keep it from the other seats."""

from dataclasses import dataclass

import numpy as np

from ..cabin import Cabin
from ..relay import steering

SPILL_MARGIN = 1.4  # people change the paths to the other seats more than those to their own


@dataclass(frozen=True)
class Route:
    callers: tuple[bool, ...]
    taps: np.ndarray  # loudspeaker, 1, tap
    to_ear: np.ndarray  # ear, band: power


def design(cabin: Cabin, callers: tuple[bool, ...], rate_hz: float) -> Route:
    chosen = np.array(callers)
    outside = tuple(tuple(caller and not other for other in callers) for caller in callers)
    paths = np.concatenate([cabin.ear_paths, cabin.microphone_paths], 1)
    steered = steering.design(paths, cabin.speaker_of_ear, outside, rate_hz)
    # Two seats' spills may add up in phase.
    spill = SPILL_MARGIN * np.sqrt(steered.to_ear[chosen]).sum(0) ** 2
    to_ear = np.where(chosen.repeat(2)[:, None], steered.to_ear[chosen].sum(0), spill)
    return Route(callers, steered.taps[:, chosen].sum(1, keepdims=True), to_ear)
