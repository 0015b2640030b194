"""Shares the kernels that are to be compiled with a second process.

That one works from the first kernel on, and this one from the last back, until they meet in the cache. If
the other fails, this one does it all.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from .linking import Kernel

WORTH_A_PROCESS = 4  # kernels


class Batch:
    def __init__(self, entry: Callable[..., Callable]) -> None:
        """`entry` loads or compiles a kernel for some types."""
        self._entry, self._sent = entry, 0
        self._waiting: list[tuple[Any, Kernel, tuple]] = []
        self._other: subprocess.Popen | None = None

    def add(self, bound: partial, compiled: Kernel, kinds: tuple) -> None:
        self._waiting.append((bound, compiled, kinds))
        with suppress(OSError):
            if len(self._waiting) == WORTH_A_PROCESS and len(os.sched_getaffinity(0)) > 1:
                self._other = _start()
            while self._other and self._other.stdin and self._sent < len(self._waiting):
                (_, compiled, kinds), self._sent = self._waiting[self._sent], self._sent + 1
                order = self._entry, compiled.__module__, compiled.py_func.__name__, kinds
                self._other.stdin.write(pickle.dumps(order))

    def finish(self) -> None:
        """From here on, each bound kernel is called directly."""
        for bound, compiled, kinds in reversed(self._waiting):
            bound.__setstate__((self._entry(compiled, *kinds), bound.args, {}, None))
        self.close()
        if self._other:
            self._other.wait()

    def close(self) -> None:
        """The other process ends by itself. Killed, it might leave half of a cache's entry."""
        if self._other and self._other.stdin:
            self._other.stdin.close()


def _start() -> subprocess.Popen:
    same_files = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    words, nowhere = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    return subprocess.Popen(words, 0, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, env=same_files)


def _serve() -> None:
    with suppress(EOFError):
        while True:
            entry, module, name, kinds = pickle.load(sys.stdin.buffer)
            entry(getattr(import_module(module), name), *kinds)


if __name__ == "__main__":
    gc.set_threshold(50_000)
    _serve()
