"""Playing one sound at a time through a device, and recording what comes back."""

import queue
import threading
from concurrent.futures import Future
from typing import Self

import numpy as np

from ..audio.device import Device, StreamRestarted
from ..audio.realtime import enter_realtime
from ..errors import OperationError
from ..layout.model import Audio

_Request = tuple[list[int], np.ndarray, "Future[np.ndarray]"]


class InputEnded(OperationError):
    """A pipe has no more to give."""


class Player:
    """Use as a context manager.

    A live card does not wait for the analysis, and a gap would change its delay. So a thread of its own
    feeds it, with silence between sounds.
    """

    def __init__(self, device: Device, audio: Audio) -> None:
        self._device = device
        self._audio = audio
        self._requests: queue.SimpleQueue[_Request] = queue.SimpleQueue()
        self._stopping = threading.Event()
        self._feeder = threading.Thread(target=self._feed, name="audio", daemon=True)

    def __enter__(self) -> Self:
        if self._device.live:
            self._feeder.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        if self._device.live:
            self._feeder.join()

    def listen(self, seconds: float) -> np.ndarray:
        return self.play([], np.zeros(0), seconds)

    def play(self, channels: list[int], sound: np.ndarray, then_listen_s: float) -> np.ndarray:
        """Every capture channel as (channel, frame), from the period in whose answer the sound begins.

        Raises StreamRestarted if the stream has broken since the last call.
        """
        period = self._audio.period_frames
        periods = -(-(len(sound) + round(then_listen_s * self._audio.rate)) // period)
        padded = np.pad(sound, (0, periods * period - len(sound))).reshape(periods, period)
        if self._device.live:
            answer: Future[np.ndarray] = Future()
            self._requests.put((channels, padded, answer))
            captured = answer.result()
        else:
            captured = self._exchange(channels, padded)
        return captured.reshape(-1, self._audio.capture_channels).T

    def _exchange(self, channels: list[int], periods: np.ndarray) -> np.ndarray:
        captured = np.empty((*periods.shape, self._audio.capture_channels), np.float32)
        for sound, heard in zip(periods, captured, strict=True):
            if self._stopping.is_set():
                break
            capture = self._device.read()
            if capture is None:
                raise InputEnded("the audio input ended before the measurement was complete")
            heard[:] = capture
            playback = np.zeros((len(sound), self._audio.playback_channels), np.float32)
            playback[:, channels] = sound[:, None]
            self._device.write(playback)
        return captured

    def _feed(self) -> None:
        enter_realtime()
        silence = np.zeros((1, self._audio.period_frames))
        failure: Exception | None = None  # kept for the next caller
        while not self._stopping.is_set():
            channels, periods, answer = (
                ([], silence, None) if self._requests.empty() else self._requests.get()
            )
            if answer and failure:
                answer.set_exception(failure)
                failure = None
            elif failure and not isinstance(failure, StreamRestarted):
                self._stopping.wait(0.01)
            else:
                try:
                    captured = self._exchange(channels, periods)
                except Exception as error:
                    if answer:
                        answer.set_exception(error)
                    else:
                        failure = error
                else:
                    if answer:
                        answer.set_result(captured)
