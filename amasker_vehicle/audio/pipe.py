"""Standard input and output as a sound card: interleaved little-endian float32."""

import io
import os
import select

import numpy as np

from ..errors import InputError, OperationError
from ..layout.model import Audio

_STDIN, _STDOUT, _STDERR = 0, 1, 2
# Python handles a signal that comes just before a wait only when that wait ends, so none may be endless.
_WAIT_MS = 500


class PipeDevice:
    live = False

    def __init__(self, audio: Audio) -> None:
        if os.isatty(_STDIN) or os.isatty(_STDOUT):
            raise InputError(
                "--audio pipe needs a pipe or a file on standard input and output, not a terminal"
            )
        self._capture = np.zeros((audio.period_frames, audio.capture_channels), "<f4")
        self._capture_bytes = self._capture.data.cast("B")
        self._playback = np.zeros((audio.period_frames, audio.playback_channels), "<f4")
        self._playback_bytes = self._playback.data.cast("B")
        self._input = io.FileIO(_STDIN, "r", closefd=False)
        self._arrivals = select.poll()
        self._arrivals.register(_STDIN, select.POLLIN)
        self._output = io.FileIO(os.dup(_STDOUT), "w")
        # For the rest of the process, whatever Python or a C library prints goes to standard error.
        os.dup2(_STDERR, _STDOUT)

    def read(self) -> np.ndarray | None:
        """The next period. Input that ends inside a period is dropped."""
        missing = self._capture_bytes
        while missing:
            if not self._arrivals.poll(_WAIT_MS):
                continue
            count = self._input.readinto(missing)
            if not count:
                return None
            missing = missing[count:]
        return self._capture.copy()

    def write(self, playback: np.ndarray) -> None:
        self._playback[:] = playback
        unsent = self._playback_bytes
        try:
            while unsent:
                unsent = unsent[self._output.write(unsent) :]
        except BrokenPipeError:
            raise OperationError("the reader of standard output has gone") from None

    def close(self) -> None:
        self._output.close()
