"""An engine that keeps its own processor time."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.engine.engine import Engine

Result = TypeVar("Result")


class TimedEngine(Engine):
    """Adds up the CPU time of its periods and its jobs."""

    cpu_s = 0.0

    def process(self, capture: np.ndarray, controls: Controls, results: Sequence[object] = ()) -> np.ndarray:
        return self._timed(partial(super().process, capture, controls, results))

    def take_jobs(self) -> list[Callable[[], object]]:
        return [partial(self._timed, job) for job in super().take_jobs()]

    def _timed(self, work: Callable[[], Result]) -> Result:
        start_s = time.thread_time()
        result = work()
        self.cpu_s += time.thread_time() - start_s
        return result
