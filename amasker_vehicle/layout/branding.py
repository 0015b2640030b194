"""The [branding] table of a layout."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from .names import quote
from .table import Table
from .values import DisplayName

MOST_LANGUAGES = 40
LEAST_CONTRAST = 4.5  # WCAG's for text
# The page's own text and its green, amber and red keep that contrast on backgrounds within these.
DARKEST_DAY, LIGHTEST_NIGHT = "#e0e0e0", "#242424"


def _hex_colour(typed: str) -> str:
    if not (found := re.fullmatch(r"#?([0-9a-f]{3}|[0-9a-f]{6})", typed.strip().lower())):
        raise ValueError(f'{quote(typed)} is no colour; write it in hexadecimal, such as "#b08d57"')
    return "#" + "".join(digit * (6 // len(found[1])) for digit in found[1])


def _beside_layout(name: str, info: ValidationInfo) -> str:
    """The file need not exist yet: only the commands that read it need it."""
    return str(Path((info.context or {}).get("folder") or ".", name).absolute())


def luminance(colour: str) -> float:
    """WCAG's relative luminance of a colour written as #rrggbb."""
    shares = [byte / 255 for byte in bytes.fromhex(colour[1:])]
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


Colour = Annotated[str, AfterValidator(_hex_colour)]
File = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(_beside_layout)]


class Colours(Table):
    background: Colour
    accent: Colour

    @model_validator(mode="after")
    def _check_contrast(self) -> Self:
        darker, lighter = sorted(luminance(colour) + 0.05 for colour in (self.background, self.accent))
        if lighter / darker < LEAST_CONTRAST:
            raise ValueError(
                f"{self.accent} on {self.background} has a contrast of {lighter / darker:.2f}, and needs "
                f"{LEAST_CONTRAST} to be read; choose an accent that is further from the background"
            )
        return self


class Branding(Table):
    title: DisplayName | None = None
    logo: File | None = None
    day: Colours | None = None
    night: Colours | None = None
    languages: Annotated[
        tuple[File, ...], BeforeValidator(lambda files: [files] if isinstance(files, str) else files)
    ] = Field(default=(), max_length=MOST_LANGUAGES)
    cue: File | None = None

    @field_validator("day")
    @classmethod
    def _check_day(cls, day: Colours | None) -> Colours | None:
        if day and luminance(day.background) < luminance(DARKEST_DAY):
            raise ValueError(f"the text is dark by day, so background must be as light as {DARKEST_DAY}")
        return day

    @field_validator("night")
    @classmethod
    def _check_night(cls, night: Colours | None) -> Colours | None:
        if night and luminance(night.background) > luminance(LIGHTEST_NIGHT):
            raise ValueError(f"the text is light at night, so background must be as dark as {LIGHTEST_NIGHT}")
        return night
