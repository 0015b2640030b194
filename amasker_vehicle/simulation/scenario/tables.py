"""What a scenario's tables have in common."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ...layout.table import Table
from ..user_files import Number

LONGEST_RIDE_S = 600

Seconds = Annotated[Number, Field(ge=0, le=LONGEST_RIDE_S)]


class Lasting(Table):
    from_s: Seconds
    until_s: Seconds

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        if self.until_s < self.from_s + 1:
            raise ValueError(
                f"until_s is {self.until_s:g}, but must be at least 1 s after from_s = {self.from_s:g}"
            )
        return self
