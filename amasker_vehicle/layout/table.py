"""What every table of a layout has in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from ..errors import InputError
from .names import find, resolve
from .toml_files import check_integers


@contextmanager
def as_value_error(prefix: str = "") -> Iterator[None]:
    """Pydantic adds the key's place in the file to a ValueError, and to nothing else."""
    try:
        yield
    except InputError as error:
        raise ValueError(f"{prefix}{error}") from None


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, table: Any) -> Any:
        """Keys and choices may be in any letter case. Free text, such as a path, is left as it is."""
        if not isinstance(table, dict):
            return table
        kinds = _kinds(cls)
        respelled = {}
        for typed, value in table.items():
            with as_value_error():
                key = resolve(typed, kinds, "key")
            if key in respelled:
                raise ValueError(f"the key {key!r} is given twice, in different spellings; remove one")
            respelled[key] = _respell_inner_keys(_respell_choice(value, kinds[key]), kinds[key])
        return respelled

    @field_validator("*")
    @classmethod
    def _check_integers(cls, value: Any) -> Any:
        """A number in quotes has not met the file's own limit."""
        with as_value_error():
            check_integers(value)
        return value


def _kinds(table: type[Table]) -> dict[str, Any]:
    return {key: field.annotation for key, field in table.model_fields.items()}


def _respell_inner_keys(value: Any, kind: Any) -> Any:
    """An inner table's own validators run before `_respell`, and may look its keys up."""
    inner = next((k for k in (kind, *get_args(kind)) if isinstance(k, type) and issubclass(k, Table)), None)
    if inner is None or not isinstance(value, dict):
        return value
    kinds = _kinds(inner)
    keys = [find(typed, kinds) or typed for typed in value]
    if len(set(keys)) < len(keys):
        return value  # the inner table reports a key that is given twice
    return {
        key: _respell_inner_keys(item, kinds.get(key)) for key, item in zip(keys, value.values(), strict=True)
    }


def _respell_choice(value: Any, kind: Any) -> Any:
    literal = next((k for k in (kind, *get_args(kind)) if get_origin(k) is Literal), None)  # may be optional
    if literal is None or not isinstance(value, str):
        return value
    choices = {str(choice): choice for choice in get_args(literal)}
    if known := find(value, choices):
        return choices[known]
    return value
