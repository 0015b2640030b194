"""The progress bar of a study, on standard error if that is a terminal."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

Progress = Callable[[float], object]  # is told of each further stretch of work


@contextmanager
def progress_bar(total: float, doing: str) -> Iterator[Progress]:
    """`total` may be a guess. The clock runs while the engine compiles, or a first run would look stuck."""
    shape = "{desc:<46}{percentage:3.0f}%|{bar}| {elapsed}"
    done = threading.Event()

    def tick() -> None:
        while not done.wait(1):
            bar.refresh()

    with tqdm(desc=doing, total=total or 1, bar_format=shape, mininterval=0.5, disable=None) as bar:
        ticker = threading.Thread(target=tick)
        ticker.start()
        try:
            yield lambda stretch: bar.update(min(stretch, (bar.total - bar.n) / 2))
        finally:
            done.set()
            ticker.join()
        bar.n = bar.total
