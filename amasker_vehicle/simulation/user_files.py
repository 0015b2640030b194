"""The simulator's own TOML files, read and explained as a layout is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, ValidationInfo

from ..errors import InputError
from ..layout.messages import describe_failure
from ..layout.names import find, printable, quote
from ..layout.table import Table, as_value_error
from ..layout.toml_files import parse_toml, read_text
from ..layout.values import Text

VERSION = 1

Model = TypeVar("Model", bound=Table)


def _beside_the_file(name: str, info: ValidationInfo) -> str:
    with as_value_error():
        return str(Path((info.context or {}).get("folder", ""), printable(name)))


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Number = Annotated[float, Field(strict=True)]
FileName = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(_beside_the_file)]
Names = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]  # one, or a list


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Puts a file's or a key's name before any complaint."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def load_tables(model: type[Model], path: Path, kind: str) -> Model:
    """`kind` is what messages call the file, such as "a scenario". Its paths start from its own folder."""
    text = read_text(path, kind)
    with blaming(path):
        tables = parse_toml(text, kind)
        version = tables.get(find("version", tables) or "")
        if version != VERSION or isinstance(version, bool):
            given = "missing" if version is None else quote(version)
            raise InputError(f"version is {given}; this release reads {kind} with version = {VERSION}")
        try:
            return model.model_validate(tables, context={"folder": path.parent})
        except ValidationError as failure:
            raise InputError(describe_failure(failure, tables)) from None
