"""The line of JSON in a calibration file, and the values that a car can have."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..audio.mixer import Control
from ..layout.audio import FULL_SCALE_RANGE_DB_SPL
from ..layout.names import quote
from ..layout.values import Text
from .hardware import Hardware

VERSION = 1
LONGEST_DELAY_S = 1.0
LONGEST_PATH_S = 0.5


class Header(BaseModel):
    """Later keys have defaults and unknown ones are ignored, so releases read each other's files."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    version: int = VERSION
    hardware: Hardware
    loop_delay_frames: int = Field(ge=0)
    microphone_taps: int = Field(ge=1)
    ear_taps: int = Field(ge=1)
    microphones_measured: list[bool]
    ears_measured: list[Annotated[list[bool], Field(min_length=2, max_length=2)]]
    full_scale_db_spl: float | None = Field(ge=FULL_SCALE_RANGE_DB_SPL[0], le=FULL_SCALE_RANGE_DB_SPL[1])
    meter_noise_dbfs: float | None = Field(ge=-160, le=20)
    simulated: bool = False
    made: Text | None = None
    release: Text | None = None
    vehicle: Text | None = None
    mixer: tuple[Control, ...] | None = None

    def model_post_init(self, _: Any) -> None:
        rate_hz = self.hardware.audio.rate
        longest_s = {"loop_delay_frames": LONGEST_DELAY_S}
        longest_s |= dict.fromkeys(("microphone_taps", "ear_taps"), LONGEST_PATH_S)
        for key, most_s in longest_s.items():
            if (frames := getattr(self, key)) > most_s * rate_hz:
                raise ValueError(f"{key} is {quote(frames)}, and {most_s:g} s is the most that it can last")


def in_words(failure: ValidationError) -> str:
    error = failure.errors()[0]
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "missing":
        return f"{key} is missing"
    if not key:
        return str(error.get("ctx", {}).get("error", error["msg"]))
    return f"{key} is {quote(error['input'])}: {error['msg'].lower()}"
