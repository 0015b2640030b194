"""The [vehicle] table of a layout: the bus, and which of its signals mean what."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from ..resources import resource
from .messages import describe_failure
from .names import find, resolve
from .table import Table, as_value_error
from .toml_files import parse_toml, read_text

GROUPS = ("door", "window", "seat")  # the tables of [vehicle.signals] that hold a signal for each place

Action = Literal["privacy", "focus", "mute", "reset"]
Place = Annotated[str, StringConstraints(pattern=r"^\w{1,40}$", to_lower=True)]


class Signal(Table):
    """One signal of the DBC and how to read it. Values are given as raw numbers or by the DBC's names."""

    signal: str
    unit: str | None = None
    scale: float = 1.0
    offset: float = 0.0
    values: dict[str, bool | float] = Field(default_factory=dict)
    otherwise: bool | float | None = None
    not_available: tuple[int | str, ...] = ()
    fresh_s: float | None = Field(None, gt=0, le=3600)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"signal": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        parts = self.signal.split(".")
        if len(parts) != 2 or not all(parts):
            raise ValueError(f"{self.signal!r} must have the form MESSAGE.SIGNAL")
        if self.values and (self.scale, self.offset) != (1, 0):
            raise ValueError("`values` gives the result itself, so leave out `scale` and `offset`")
        if self.otherwise is not None and not self.values:
            raise ValueError("`otherwise` stands for what `values` leaves out, so it needs `values`")
        return self


class Button(Signal):
    action: Action
    seat: str | None = None
    latching: bool = False  # a switch that stays where it is put, not a push button

    @model_validator(mode="after")
    def _check_action(self) -> Self:
        if (self.seat is None) == (self.action in ("privacy", "focus")):
            raise ValueError("the actions privacy and focus need a `seat`; mute and reset take none")
        return self


def _listed(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given] if given else []


# `false` takes a signal of the map away, since TOML has no null.
Mapped = Annotated[Signal | None, BeforeValidator(lambda given: None if given is False else given)]


class Signals(Table):
    speed: Mapped = None
    fan_speed: Mapped = None
    gear: Mapped = None
    warning_chime: Annotated[tuple[Signal, ...], BeforeValidator(_listed)] = Field((), max_length=32)
    sunroof: Mapped = None
    door: dict[Place, Mapped] = Field(default_factory=dict, max_length=32)
    window: dict[Place, Mapped] = Field(default_factory=dict, max_length=32)
    seat: dict[str, Mapped] = Field(default_factory=dict, max_length=32)

    def by_key(self) -> dict[str, Signal]:
        """Every mapped signal, under its dotted key."""
        found = {key: getattr(self, key) for key in ("speed", "fan_speed", "gear", "sunroof")}
        found |= {f"warning_chime.{index}": chime for index, chime in enumerate(self.warning_chime)}
        for group in GROUPS:
            found |= {f"{group}.{place}": signal for place, signal in getattr(self, group).items()}
        return {key: signal for key, signal in found.items() if signal}


class SignalMap(Table):
    version: Literal[1]
    signals: Signals


class Vehicle(Table):
    dbc: str | None = None
    map: str | None = None
    interface: str = "socketcan"
    channel: str | int = "can0"
    bitrate: int = Field(500_000, gt=0)
    fd: bool = False
    listen_only: bool = True
    options: dict[str, bool | int | float | str] = Field(default_factory=dict)  # more for python-can's Bus
    log_channel: str | int | None = None
    signals: Signals = Signals()  # the map's signals, with the layout's own laid over them
    buttons: tuple[Button, ...] = Field((), max_length=64)

    @model_validator(mode="before")
    @classmethod
    def _read_files(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            return given
        folder = Path((info.context or {}).get("folder") or ".")
        table = dict(given)
        dbc, map_, signals = (find(key, table) or key for key in ("dbc", "map", "signals"))
        if isinstance(table.get(dbc), str):
            table[dbc] = str(_locate(table[dbc], folder, "dbc", ".dbc"))
        if isinstance(table.get(map_), str):
            path = _locate(table[map_], folder, "map", ".toml")
            table |= {map_: str(path), signals: _overlay(_read_map(path), table.get(signals, {}))}
        return table

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.dbc is None and (self.signals.by_key() or self.buttons):
            raise ValueError("signals are mapped, so `dbc` must name the car's database")
        return self

    @property
    def seat_references(self) -> tuple[str, ...]:
        """The seats that occupancy sensors and buttons name."""
        sensed = [seat for seat, signal in self.signals.seat.items() if signal]
        return tuple(dict.fromkeys(sensed + [b.seat for b in self.buttons if b.seat is not None]))


def _locate(name: str, folder: Path, key: str, suffix: str) -> Path:
    """A name with a suffix is a file. It need not exist yet: only the commands that read it need it."""
    if Path(name).suffix:
        return (folder / name).absolute()
    shipped = {path.stem: path for path in sorted((resource("config") / "vehicles").glob(f"*{suffix}"))}
    with as_value_error(f"{key} names no {suffix} file, and is an "):
        return shipped[resolve(name, shipped, f"shipped {key}")]


def _read_map(path: Path) -> dict[str, Any]:
    with as_value_error("signal map "):
        text = read_text(path, "a signal map")
    with as_value_error(f"signal map {path}: "):
        tables = parse_toml(text, "a signal map")
    try:
        return SignalMap.model_validate(tables).signals.model_dump(exclude_unset=True)
    except ValidationError as failure:
        raise ValueError(f"signal map {path}: {describe_failure(failure, tables)}") from None


def _overlay(base: Any, own: Any) -> Any:
    """A table that names its own `signal` replaces the map's. Any other table changes only its keys."""
    if not (isinstance(base, dict) and isinstance(own, dict)) or find("signal", own):
        return own
    merged = dict(base)
    for typed, value in own.items():
        key = find(typed, base) or typed
        merged[key] = _overlay(base.get(key), value)
    return merged
