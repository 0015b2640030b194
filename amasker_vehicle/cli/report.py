"""The result of a command that measures the car, in words or as one JSON object."""

import argparse
import json
import logging
import sys
from collections.abc import Iterable
from typing import Self

from ..errors import OperationError


class Report(logging.Handler):
    """A context manager round the measurement. The JSON has its warnings, and the error that ended it."""

    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__(logging.WARNING)
        self._as_json = args.json
        self._screen = sys.stderr if args.audio == "pipe" else sys.stdout  # a pipe's output is the sound
        self._warnings: list[str] = []

    def __enter__(self) -> Self:
        logging.getLogger("amasker_vehicle").addHandler(self)
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        logging.getLogger("amasker_vehicle").removeHandler(self)
        if self._as_json and isinstance(error, OperationError):
            self.show([], {"ok": False, "error": str(error)})

    def emit(self, record: logging.LogRecord) -> None:
        self._warnings.append(record.getMessage())

    def show(self, lines: Iterable[str], facts: dict[str, object]) -> None:
        text = json.dumps(facts | {"warnings": self._warnings}) if self._as_json else "\n".join(lines)
        print(text, file=self._screen)
