"""The engine's two paces: a block for sound and fast decisions, and a step for slow estimates."""

import math
from dataclasses import dataclass
from functools import cached_property

from ..layout.model import Audio

STEP_S = 0.032
FADE_S = 0.012  # of a switch
NOISE_MEMORY_S = 3.0
CHECK_S = 0.5  # of sound, for a check of the loop
LONGEST_JUMP_S = 0.3  # of the loop's delay


@dataclass(frozen=True)
class Timing:
    rate_hz: float
    block: int  # samples in one period of the card

    @classmethod
    def of(cls, audio: Audio) -> "Timing":
        return cls(audio.rate / audio.decimation, audio.period_frames // audio.decimation)

    @cached_property
    def block_s(self) -> float:
        return self.block / self.rate_hz

    @cached_property
    def blocks_per_step(self) -> int:
        return self.blocks(STEP_S)

    @cached_property
    def step_s(self) -> float:
        return self.blocks_per_step * self.block_s

    def blocks(self, seconds: float) -> int:
        return max(round(seconds / self.block_s), 1)

    def steps(self, seconds: float) -> int:
        return max(round(seconds / self.step_s), 1)

    def decay(self, time_constant_s: float) -> float:
        """What is left after one block."""
        return math.exp(-self.block_s / time_constant_s)
