"""Running the engine's slow jobs on another thread, so that none delays the answer to a period."""

import threading
from collections import deque
from collections.abc import Sequence
from queue import SimpleQueue

from ..job import Job


class Worker:
    """Results come back in order, as soon as they are ready.

    Where time is the count of frames, give `delay_periods`. Each result then comes exactly that many
    periods after its job, and is waited for if it is late, so that runs repeat.
    """

    def __init__(self, delay_periods: int | None = None) -> None:
        self._delay_periods, self._period = delay_periods, 0
        self._handed_out: deque[int] = deque()  # the period of each job whose result is still to come
        # Plain queues, since a Future's locks cost more than a small job does.
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._outcomes: SimpleQueue[tuple[object, Exception | None]] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="jobs", daemon=True)
        self._thread.start()

    def exchange(self, jobs: Sequence[Job]) -> Sequence[object]:
        """Call once after each period, with its jobs. Returns the results for the next period."""
        for job in jobs:
            self._handed_out.append(self._period)
            self._jobs.put(job)
        self._period += 1
        results = []
        while self._handed_out and self._is_due(self._handed_out[0]):
            self._handed_out.popleft()
            result, error = self._outcomes.get()
            if error:
                raise error
            results.append(result)
        return results

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _is_due(self, period: int) -> bool:
        if self._delay_periods is None:
            return not self._outcomes.empty()
        return self._period >= period + self._delay_periods

    def _work(self) -> None:
        for job in iter(self._jobs.get, None):
            try:
                self._outcomes.put((job(), None))
            except Exception as error:
                self._outcomes.put((None, error))
