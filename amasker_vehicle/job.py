"""Slow work that the engine hands out. Any thread may run it, and its result comes with a later period."""

from collections.abc import Callable

Job = Callable[[], object]
