"""What a masker is told, and what it must answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Situation:
    """The engine updates these arrays in place. Densities are Pa²/Hz by band."""

    speaking: np.ndarray  # talker
    silent_s: np.ndarray  # talker
    voices: np.ndarray  # talker, band: at 1 m, in this block; what surely is not noise
    step_voices: np.ndarray  # talker, band: the unbiased mean over the last step
    to_ear: np.ndarray  # talker, ear, band
    road: np.ndarray  # ear, band
    aim_sii: np.ndarray  # talker, ear; 0 where the talker is not masked
    reached_sii: np.ndarray  # talker, ear; NaN until it is known
    cap_pa2: np.ndarray  # ear: A-weighted
    relayed_to: np.ndarray  # ear: a partner's speech is being relayed to that seat
    interference_bark: Callable[[], np.ndarray]  # seat, Bark band: other zones' speech there, in Pa²
    rng: np.random.Generator


class Masker(Protocol):
    def step(self) -> None:
        """Slow planning, once a step."""

    def process(self) -> np.ndarray:
        """The density that each ear needs in this block."""
