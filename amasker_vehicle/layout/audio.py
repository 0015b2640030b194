"""The [audio] table of a layout."""

from typing import Literal, Self

from pydantic import Field, model_validator

from .table import Table
from .values import Text, Whole

MOST_CHANNELS = 32
PERIOD_RANGE_MS = (2, 8)
FULL_SCALE_RANGE_DB_SPL = (60, 160)


def _decimation(rate: int) -> int:
    return round(rate / 16_000)


class Audio(Table):
    rate: Literal[16_000, 44_100, 48_000] = 48_000
    capture_channels: Whole = Field(ge=1, le=MOST_CHANNELS)
    playback_channels: Whole = Field(ge=1, le=MOST_CHANNELS)
    microphone_full_scale_db_spl: float | None = Field(
        default=None, ge=FULL_SCALE_RANGE_DB_SPL[0], le=FULL_SCALE_RANGE_DB_SPL[1]
    )
    capture: Text = "default"
    playback: Text = "default"
    period_frames: Whole = Field(default_factory=lambda audio: 64 * _decimation(audio["rate"]))
    ignored_mixer_controls: tuple[Text, ...] = ()

    @property
    def decimation(self) -> int:
        """Card frames for each of the engine's samples, which run at or just under 16 kHz."""
        return _decimation(self.rate)

    @model_validator(mode="after")
    def _check_period(self) -> Self:
        shortest_ms, longest_ms = PERIOD_RANGE_MS
        allowed = [
            frames
            for frames in range(0, longest_ms * self.rate // 1000 + 1, self.decimation)
            if 1000 * frames >= shortest_ms * self.rate
        ]
        if self.period_frames not in allowed:
            step = f" and a multiple of {self.decimation}" if self.decimation > 1 else ""
            raise ValueError(
                f"period_frames is {self.period_frames}; at {self.rate} Hz it must be from {allowed[0]} to "
                f"{allowed[-1]} ({shortest_ms} to {longest_ms} ms){step}"
            )
        return self
