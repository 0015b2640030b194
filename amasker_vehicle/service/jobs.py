"""Running the engine's slow jobs on another thread, so that none delays the answer to a period."""

import logging
import threading
import traceback
from collections import deque
from collections.abc import Sequence
from functools import cache
from queue import SimpleQueue

from ..job import Job

log = logging.getLogger(__name__)


def result_of(job: Job) -> object:
    """None if the job fails. The engine then stays on the safe side, and asks again."""
    try:
        return job()
    except Exception as error:
        _log_failure(type(error).__name__, "".join(traceback.format_tb(error.__traceback__)).rstrip())
        return None


@cache  # once, and with no values: some jobs work on speech, and come only when somebody speaks
def _log_failure(kind: str, where: str) -> None:
    log.error("job_failed: a background calculation raised %s\n%s", kind, where)


class Worker:
    """Results come back in order, as soon as they are ready.

    Where time is the count of frames, give `delay_periods`. Each result then comes exactly that many
    periods after its job, and is waited for if it is late, so that runs repeat.
    """

    def __init__(self, delay_periods: int | None = None) -> None:
        self._delay_periods, self._period = delay_periods, 0
        self._handed_out: deque[int] = deque()  # the period of each job whose result is still to come
        # Plain queues, since a Future's locks cost more than a small job does.
        self._jobs: SimpleQueue[tuple[Job, SimpleQueue[object]] | None] = SimpleQueue()
        self._results: SimpleQueue[object] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="jobs", daemon=True)
        self._thread.start()

    def exchange(self, jobs: Sequence[Job]) -> Sequence[object]:
        """Call once after each period, with its jobs. Returns the results for the next period."""
        for job in jobs:
            self._handed_out.append(self._period)
            self._jobs.put((job, self._results))
        self._period += 1
        results = []
        while self._handed_out and self._is_due(self._handed_out[0]):
            self._handed_out.popleft()
            results.append(self._results.get())
        return results

    def forget(self) -> None:
        """No result of the jobs so far will be delivered. It does not wait for them."""
        self._handed_out.clear()
        self._results = SimpleQueue()

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _is_due(self, period: int) -> bool:
        if self._delay_periods is None:
            return not self._results.empty()
        return self._period >= period + self._delay_periods

    def _work(self) -> None:
        for job, results in iter(self._jobs.get, None):
            results.put(result_of(job))
