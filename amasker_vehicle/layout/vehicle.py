"""The [vehicle] table of a layout: where the car's signals come from, and which mean what."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..resources import resource
from .messages import describe_failure
from .names import find, resolve
from .table import Table, as_value_error
from .toml_files import parse_toml, read_text
from .values import Position, Text, Whole

# The tables of [vehicle.signals] that have a signal for each place.
GROUPS = ("door", "window", "seat", "head", "slide")
VSS_ONLY = ("head", "slide")
LONGEST_FRESH_S = 3600
VSS_ROOT = "Vehicle."

Action = Literal["privacy", "focus", "intercom", "preset", "mute", "reset"]
Place = Annotated[str, StringConstraints(pattern=r"^\w+$", max_length=40, to_lower=True)]


def _listed(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given] if given else []


class Signal(Table):
    """One signal of the DBC or of VSS, and how to read it. Values are given as raw numbers or by name."""

    signal: str
    fallback: Annotated[tuple[str, ...], BeforeValidator(_listed)] = Field((), max_length=8)
    unit: str | None = None
    scale: float = 1.0
    offset: float = 0.0
    values: dict[str, bool | float] = Field(default_factory=dict)
    otherwise: bool | float | None = None
    not_available: tuple[int | str, ...] = ()
    fresh_s: float | None = Field(None, gt=0, le=LONGEST_FRESH_S)
    on_change: bool = False  # a VSS signal that is not sent again while it stays the same

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"signal": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in self.names:
            if not all(name.partition(".")):
                raise ValueError(f"{name!r} must have the form MESSAGE.SIGNAL, or be a VSS path")
        if self.values and (self.scale, self.offset) != (1, 0):
            raise ValueError("`values` gives the result itself, so leave out `scale` and `offset`")
        if self.otherwise is not None and not self.values:
            raise ValueError("`otherwise` stands for what `values` leaves out, so it needs `values`")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        """Of those that the car has, the first with a known value counts."""
        return self.signal, *self.fallback


class Button(Signal):
    action: Action
    seat: str | None = None
    zone: str | None = None  # the seats that the layout puts in it
    preset: str | None = None
    latching: bool = False  # a switch that stays where it is put, not a push button

    @model_validator(mode="after")
    def _check_action(self) -> Self:
        places = (self.seat is not None) + (self.zone is not None)
        if places != (self.action in ("privacy", "focus", "intercom")):
            raise ValueError(
                "the actions privacy, focus and intercom need a `seat` or a `zone`; the others take neither"
            )
        if (self.preset is None) == (self.action == "preset"):
            raise ValueError("the action preset needs a `preset` with its name; the others take none")
        if self.latching and self.action == "intercom":
            raise ValueError("the intercom is open only while its button is held, so it cannot be latching")
        return self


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
    head: dict[str, Mapped] = Field(default_factory=dict, max_length=32)
    slide: dict[str, Mapped] = Field(default_factory=dict, max_length=32)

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


class Kuksa(Table):
    """An Eclipse KUKSA databroker."""

    host: str = Field("127.0.0.1", pattern=r"^[A-Za-z0-9_.:-]+$", max_length=253)
    port: Whole = Field(55555, ge=1, le=65535)
    token_file: str | None = None
    ca_file: str | None = None  # turns TLS on
    tls_server_name: Text | None = None

    @field_validator("token_file", "ca_file")
    @classmethod
    def _beside_the_layout(cls, name: str | None, info: ValidationInfo) -> str | None:
        return name and str((_folder(info) / name).absolute())


class Vehicle(Table):
    dbc: str | None = None
    map: str | None = None
    interface: str = "socketcan"
    channel: str | int = "can0"
    bitrate: Whole = Field(500_000, gt=0, le=20_000_000)
    fd: bool = False
    listen_only: bool = True
    options: dict[str, bool | int | float | str] = Field(default_factory=dict)  # more for python-can's Bus
    log_channel: str | int | None = None
    kuksa: Kuksa | None = None
    rear_axle: Position | None = None  # its centre, from which VSS measures heads
    signals: Signals = Signals()  # the map's signals, with the layout's own laid over them
    buttons: tuple[Button, ...] = Field((), max_length=64)

    @model_validator(mode="before")
    @classmethod
    def _read_files(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            return given
        folder, table = _folder(info), dict(given)
        dbc, map_, signals = (find(key, table) or key for key in ("dbc", "map", "signals"))
        if isinstance(table.get(dbc), str):
            table[dbc] = str(_locate(table[dbc], folder, "dbc", ".dbc"))
        if isinstance(table.get(map_), str):
            path = _locate(table[map_], folder, "map", ".toml")
            table |= {map_: str(path), signals: _overlay(_read_map(path), table.get(signals, {}))}
        return table

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.dbc is None and self.can_signals:
            raise ValueError("signals are mapped, so `dbc` must name the car's database")
        if self.kuksa and not self.vss_signals:
            raise ValueError('no VSS signal is mapped for `kuksa` to give; set map = "vss"')
        for key, signal in self.can_signals.items():
            if key.partition(".")[0] in VSS_ONLY or signal.on_change:
                raise ValueError(f"{key} is on CAN; heads, slides and `on_change` are for VSS signals")
        if any(self.signals.head.values()) and self.rear_axle is None:
            raise ValueError("heads are mapped, so `rear_axle` must give its centre in the layout's axes")
        return self

    @property
    def can_signals(self) -> dict[str, Signal]:
        """By dotted key, buttons included."""
        return {key: signal for key, signal in self._mapped().items() if not self._is_vss(signal)}

    @property
    def vss_signals(self) -> dict[str, Signal]:
        return {key: signal for key, signal in self._mapped().items() if self._is_vss(signal)}

    def _mapped(self) -> dict[str, Signal]:
        return self.signals.by_key() | {f"buttons.{i}": button for i, button in enumerate(self.buttons)}

    def _is_vss(self, signal: Signal) -> bool:
        """A database may have a message called Vehicle."""
        return signal.signal.startswith(VSS_ROOT) and (self.dbc is None or signal.signal.count(".") > 1)

    @property
    def seat_references(self) -> tuple[str, ...]:
        """The seats that sensors and buttons name."""
        sensors = (*self.signals.seat.items(), *self.signals.head.items(), *self.signals.slide.items())
        sensed = [seat for seat, signal in sensors if signal]
        return tuple(dict.fromkeys(sensed + [b.seat for b in self.buttons if b.seat is not None]))


def dotted_key(key: str) -> str:
    """Where in the layout a key of `can_signals` or `vss_signals` is set."""
    return f"vehicle.{key}" if key.startswith("buttons.") else f"vehicle.signals.{key}"


def _folder(info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder") or ".")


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
