"""The kinds of value that several tables of a layout hold."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from .names import clean_name, printable
from .table import as_value_error


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {str(value).lower()}")
    return value


def listed(value: Any) -> Any:
    """One value may stand for a list of one."""
    return value if isinstance(value, list | tuple | None) else [value]


def _list_of(length: int, wanted: str) -> BeforeValidator:
    def check(value: Any) -> Any:
        if not isinstance(value, list | tuple) or len(value) != length:
            raise ValueError(f"must be {wanted}")
        return value

    return BeforeValidator(check)


def _pointing(direction: tuple[float, float, float]) -> tuple[float, float, float]:
    if max(map(abs, direction)) < 1e-3:
        raise ValueError("points nowhere; give a direction such as [0, -1, 0], or leave it out")
    return direction


def _rising(band_hz: tuple[float, float]) -> tuple[float, float]:
    if band_hz[0] > 6000 or band_hz[1] < max(200, 2 * band_hz[0]):
        raise ValueError(
            "must span at least an octave and reach into 200 to 6000 Hz, where speech is; "
            "give hertz with the lower edge first, such as [80, 20000]"
        )
    return band_hz


Whole = Annotated[int, BeforeValidator(_not_a_switch)]
Metres = Annotated[float, Field(ge=-1e6, le=1e6), BeforeValidator(_not_a_switch)]
Position = Annotated[  # forward, left, up
    tuple[Metres, Metres, Metres],
    _list_of(3, "three numbers in metres, such as [0.5, 1.09, 0.88], with decimal points"),
]
Direction = Annotated[
    tuple[Metres, Metres, Metres],
    _list_of(3, "a direction as [forward, left, up], such as [0, -1, 0] for to the right"),
    AfterValidator(_pointing),
]
Hertz = Annotated[float, Field(ge=10, le=100_000), BeforeValidator(_not_a_switch)]
Band = Annotated[
    tuple[Hertz, Hertz],
    _list_of(2, "the lowest and the highest frequency in hertz, such as [80, 20000]"),
    AfterValidator(_rising),
]
Decibels = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_not_a_switch)]
RelayDb = Annotated[float, Field(ge=-12, le=6, allow_inf_nan=False), BeforeValidator(_not_a_switch)]
Name = Annotated[str, AfterValidator(as_value_error()(clean_name))]
Text = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(as_value_error()(printable))]
DisplayName = Annotated[  # short enough for a seat on the smallest screen
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=24),
    AfterValidator(as_value_error()(printable)),
]
