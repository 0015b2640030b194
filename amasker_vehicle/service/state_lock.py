"""Keeping a second service out of the state folder, where each would overwrite the other's switches."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..errors import OperationError


@contextmanager
def state_lock(folder: Path) -> Iterator[None]:
    """The lock is on the folder itself, so it needs no space, holds under any name, and ends with a crash."""
    with ExitStack() as stack:
        try:
            folder.mkdir(0o750, parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OperationError(
                f"another service keeps its state in {folder}; stop it or choose another --state"
            ) from None
        except OSError:
            pass  # the store warns of a folder that cannot be used, and masking goes on
        yield
