"""`--set dotted.key=value`, applied to a layout's tables before they are validated."""

import tomllib
from typing import Any

from ..errors import InputError
from .names import find, quote, resolve
from .toml_files import check_integers

DEEPEST_KEY = 8
LONGEST_OVERRIDE = 1000


def apply_override(tables: dict[str, Any], override: str) -> None:
    key, equals, text = override.partition("=")
    steps = [step.strip() for step in key.split(".")]
    try:
        if len(override) > LONGEST_OVERRIDE:
            raise InputError(f"too long; it may have {LONGEST_OVERRIDE} characters at most")
        if not equals or not all(steps) or len(steps) > DEEPEST_KEY:
            raise InputError("write it as KEY=VALUE, such as privacy.level=confidential")
        parent: Any = tables
        for step in steps[:-1]:
            slot = _slot(parent, step)
            parent = parent.setdefault(slot, {}) if isinstance(parent, dict) else parent[slot]
        slot = _slot(parent, steps[-1])
        parent[slot] = _value(text.strip(), key)
    except InputError as error:
        raise InputError(f"--set {quote(override)}: {error}") from None


def item_name(item: Any) -> str | None:
    """The name of a table in an array, such as a seat's, before anything about it has been validated."""
    name = item.get(find("name", item) or "") if isinstance(item, dict) else None
    return name if isinstance(name, str) else None


def _slot(parent: Any, step: str) -> str | int:
    if isinstance(parent, dict):
        return find(step, parent) or step
    if not isinstance(parent, list):
        raise InputError(f"{quote(parent)} is a value, so it has no key {quote(step)}")
    slots = {name: index for index, item in enumerate(parent) if (name := item_name(item))}
    slots |= {str(index): index for index in range(len(parent)) if str(index) not in slots}
    return slots[resolve(step, slots, "item")]


def _value(text: str, key: str) -> Any:
    """A TOML value. The shell has usually taken the quotes off a string, so anything else is one."""
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        return text
    check_integers(value, key)
    return value
