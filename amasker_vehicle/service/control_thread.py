"""The asyncio thread."""

import asyncio
import logging
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from selectors import BaseSelector
from typing import Any, Self

log = logging.getLogger(__name__)


class ControlThread:
    """Runs an event loop for the length of a `with` block."""

    def __init__(self, selector: BaseSelector | None = None) -> None:
        self._loop, self._stack = asyncio.SelectorEventLoop(selector), AsyncExitStack()
        self._thread = threading.Thread(target=self._loop.run_forever, name="control", daemon=True)
        self._started: set[Future[Any]] = set()  # the loop alone would let a waiting task be collected

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._wind_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def enter(self, context: AbstractAsyncContextManager[object]) -> None:
        """The context stays entered until the thread ends."""
        asyncio.run_coroutine_threadsafe(self._stack.enter_async_context(context), self._loop).result()

    def start(self, work: Coroutine[Any, Any, Any]) -> Future[Any]:
        """May be called from any thread."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        self._started.add(future)
        future.add_done_callback(self._finished)
        return future

    def start_soon(self, work: Coroutine[Any, Any, Any]) -> None:
        """Takes no lock, so a signal handler may call it."""
        self._loop.call_soon_threadsafe(self.start, work)

    def _finished(self, future: Future[Any]) -> None:
        self._started.discard(future)
        if not future.cancelled() and (error := future.exception()):
            log.error("task_failed: a background task failed", exc_info=error)

    async def _wind_down(self) -> None:
        await self._stack.aclose()
        leftovers = asyncio.all_tasks() - {asyncio.current_task()}
        for task in leftovers:
            task.cancel()
        await asyncio.gather(*leftovers, return_exceptions=True)
        await self._loop.shutdown_default_executor()  # lets a save finish
