"""The progress bar of a study, on standard error if that is a terminal."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

_SPARE = 0.01  # rides are rounded to whole periods, and the bar must not pass its end


@contextmanager
def progress_bar(total: float) -> Iterator[tqdm]:
    """Its clock keeps running while the engine compiles, so that a first run does not look stuck."""
    shape = "{desc:<46}{percentage:3.0f}%|{bar}| {elapsed}"
    done = threading.Event()

    def tick() -> None:
        while not done.wait(1):
            bar.refresh()

    with tqdm(total=total + _SPARE, bar_format=shape, mininterval=0.5, disable=None) as bar:
        ticker = threading.Thread(target=tick)
        ticker.start()
        try:
            yield bar
        finally:
            done.set()
            ticker.join()
        bar.n = bar.total
