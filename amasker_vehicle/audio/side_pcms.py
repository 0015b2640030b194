"""The card, together with the media inputs and uplinks that are on other PCMs."""

import logging
import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from ..errors import InputError
from ..layout import ports
from ..layout.model import Layout
from .alsa_pcm import alsaaudio
from .device import Device
from .side_streams import Pace, Sink, Source
from .streams import StreamFailed

log = logging.getLogger(__name__)

Stream = TypeVar("Stream", Source, Sink)

RETRY_S = 0.5
_FAILURES = (StreamFailed, InputError, alsaaudio.ALSAAudioError, RuntimeError)


class _Slot(Generic[Stream]):
    """The audio thread uses the stream while there is no problem, and the keeper's thread while there is."""

    def __init__(self, key: str, open_stream: Callable[[], Stream]) -> None:
        self._key, self._logged = key, ""
        self._open: Callable[[], Stream] = open_stream
        self.stream: Stream | None = None
        self.problem: str | None = "its PCM is being opened"

    def mend(self) -> None:
        if not self.problem:
            return
        self.close()
        try:
            self.stream, self.problem = self._open(), None
        except _FAILURES as failure:
            self.problem = str(failure)
            if self.problem != self._logged:
                self._logged = self.problem
                log.warning("%s: %s", self._key, failure)

    def close(self) -> None:
        stream, self.stream = self.stream, None
        if stream:
            stream.pcm.close()


class WithPcms:
    """A Device whose periods have the other PCMs' channels after the card's.

    A PCM may come and go, as a phone does. It is silent meanwhile, and masking goes on.
    """

    def __init__(self, card: Device, layout: Layout) -> None:
        self._card, self.live = card, card.live
        self._columns, self._width = ports.input_columns(layout), ports.input_width(layout)
        inputs, uplinks, audio = ports.inputs(layout).items(), ports.uplinks(layout).items(), layout.audio
        self._sources = {key: _Slot(key, partial(Source, port, audio)) for key, port in inputs if port.pcm}
        self._sinks = {
            name: _Slot(f"{name}.uplink", partial(Sink, port, audio)) for name, port in uplinks if port.pcm
        }
        self._slots: dict[str, _Slot[Source] | _Slot[Sink]] = {**self._sources, **self._sinks}
        Pace(audio, 1).resampled(np.zeros((1, 1), np.float32))  # compiles
        self._closing = threading.Event()
        self._keeper = threading.Thread(target=self._keep_open, name="pcms", daemon=True)

    @property
    def problems(self) -> dict[str, str]:
        """By the keys of `ports.inputs` and `ports.uplinks`."""
        return {key: problem for key, slot in self._slots.items() if (problem := slot.problem)}

    def read(self) -> np.ndarray | None:
        if not self._keeper.ident:
            self._keeper.start()
        if (capture := self._card.read()) is None:
            return None
        period = np.zeros((len(capture), self._width), np.float32)
        period[:, : capture.shape[1]] = capture
        for key, slot in self._sources.items():
            try:
                if not slot.problem and slot.stream:
                    period[:, self._columns[key]] = slot.stream.take()
            except _FAILURES as failure:
                slot.problem = str(failure)
        return period

    def write(self, playback: np.ndarray) -> None:
        self._card.write(playback)

    def send(self, uplinks: Mapping[str, np.ndarray]) -> None:
        """Once a period, with the open uplinks' sound."""
        for name, slot in self._sinks.items():
            try:
                if not slot.problem and slot.stream:
                    slot.stream.put(uplinks.get(name))
            except _FAILURES as failure:
                slot.problem = str(failure)

    def close(self) -> None:
        """The card is left to its opener."""
        self._closing.set()

    def _keep_open(self) -> None:
        while not self._closing.is_set():
            for slot in self._slots.values():
                slot.mend()
            self._closing.wait(RETRY_S)
        for slot in self._slots.values():
            slot.close()
