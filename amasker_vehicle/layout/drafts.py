"""A layout's file with edits: as a layout, as text that keeps its comments, and as lines to paste."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import tomlkit

from ..errors import InputError
from .load import locate, read_tables, validate_layout
from .model import Layout
from .names import find
from .overrides import apply_override
from .toml_files import parse_toml, read_text

Parts = Literal["microphones", "loudspeakers"]
Tables = dict[str, Any]


@dataclass(frozen=True)
class Set:
    """`index` is the table's place in its list, if it is in one."""

    table: str
    key: str
    value: object
    index: int | None = None

    def apply(self, tables: Tables) -> None:
        key = ".".join(str(step) for step in (self.table, self.index, self.key) if step is not None)
        apply_override(tables, f"{key}={tomlkit.item(self.value).as_string()}")


@dataclass(frozen=True)
class Add:
    table: Parts
    part: Tables = field(hash=False)

    def apply(self, tables: Tables) -> None:
        if key := find(self.table, tables):
            tables[key].append(self.part)
        else:
            tables[self.table] = [self.part]


@dataclass(frozen=True)
class Drop:
    """Of several, the highest index must come first."""

    table: Parts
    index: int

    def apply(self, tables: Tables) -> None:
        del tables[find(self.table, tables) or self.table][self.index]


Edit = Set | Add | Drop


@dataclass(frozen=True)
class Draft:
    """`label` names the text in messages, and paths in it are relative to `folder`."""

    text: str
    label: str
    folder: Path

    @classmethod
    def of(cls, source: str | Path, overrides: Sequence[str] = ()) -> "Draft":
        path = locate(source)
        text = read_text(path)
        read_tables(text, str(source), overrides)
        document = tomlkit.parse(text)
        for override in overrides:
            apply_override(document, override)
        return cls(document.as_string(), str(source), path.absolute().parent)

    @cached_property
    def tables(self) -> Tables:
        return parse_toml(self.text)

    def layout(self, edits: Sequence[Edit] = ()) -> Layout:
        tables = copy.deepcopy(self.tables)
        for edit in edits:
            edit.apply(tables)
        return validate_layout(tables, self.label, self.folder)

    def allows(self, edits: Sequence[Edit]) -> Layout | None:
        try:
            return self.layout(edits)
        except InputError:
            return None

    def edited(self, edits: Sequence[Edit]) -> str:
        document = tomlkit.parse(self.text)
        for edit in edits:
            edit.apply(document)
        return document.as_string()


def write_new(path: Path, text: str, command: str) -> None:
    try:
        with path.open("xb") as file:
            file.write(text.encode())
    except FileExistsError:
        raise InputError(f"{path} exists, and {command} never overwrites; choose another --out") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def instructions(layout: Layout, edits: Sequence[Edit]) -> Iterator[tuple[str, str]]:
    """What to do by hand in the file of this layout, and the lines to paste there."""
    for edit in edits:
        if isinstance(edit, Set):
            yield f"In {_table(layout, edit.table, edit.index)}, set", tomlkit.dumps({edit.key: edit.value})
    for table in ("microphones", "loudspeakers"):
        dropped = [edit.index for edit in edits if isinstance(edit, Drop) and edit.table == table]
        if channels := sorted(getattr(layout, table)[index].channel for index in dropped):
            yield f"Remove the [[{table}]] with channel {', '.join(map(str, channels))}", ""
        if added := [edit.part for edit in edits if isinstance(edit, Add) and edit.table == table]:
            yield "At the end, add", tomlkit.dumps({table: added})


def _table(layout: Layout, table: str, index: int | None) -> str:
    if index is None:
        return f"[{table}]"
    if table == "seats":
        return f"the [[seats]] table of {layout.seat_names[index]}"
    return f"the [[{table}]] table with channel {getattr(layout, table)[index].channel}"
