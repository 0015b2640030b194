"""The card, together with the media inputs and uplinks that are on other PCMs."""

from collections.abc import Mapping

import numpy as np

from ..layout import ports
from ..layout.model import Layout
from .device import Device
from .side_pcm import SidePcm
from .side_streams import Pace, Sink, Source


class WithPcms:
    """A Device whose periods have the other PCMs' channels after the card's.

    A PCM may come and go, as a phone does, or hang. It is silent meanwhile, and masking goes on.
    """

    def __init__(self, card: Device, layout: Layout) -> None:
        self._card, self.live = card, card.live
        self._columns, self._width = ports.input_columns(layout), ports.input_width(layout)
        inputs, uplinks, audio = ports.inputs(layout).items(), ports.uplinks(layout).items(), layout.audio
        Pace(audio, 1).resampled(np.zeros((1, 1), np.float32))  # compiles
        self._sources = {key: SidePcm(key, Source, port, audio) for key, port in inputs if port.pcm}
        self._sinks = {
            name: SidePcm(f"{name}.uplink", Sink, port, audio) for name, port in uplinks if port.pcm
        }
        self._pcms: dict[str, SidePcm[Source] | SidePcm[Sink]] = {**self._sources, **self._sinks}
        self._opened = False

    @property
    def problems(self) -> dict[str, str]:
        """By the keys of `ports.inputs` and `ports.uplinks`."""
        return {key: problem for key, pcm in self._pcms.items() if (problem := pcm.problem)}

    def read(self) -> np.ndarray | None:
        if not self._opened:  # no sooner, or they would overflow while the engine is built
            self._opened = True
            for pcm in self._pcms.values():
                pcm.open()
        if (capture := self._card.read()) is None:
            return None
        period = np.zeros((len(capture), self._width), np.float32)
        period[:, : capture.shape[1]] = capture
        for key, source in self._sources.items():
            if stream := source.stream:
                period[:, self._columns[key]] = stream.take()
        return period

    def write(self, playback: np.ndarray) -> None:
        self._card.write(playback)

    def send(self, uplinks: Mapping[str, np.ndarray]) -> None:
        """Once a period, with the open uplinks' sound."""
        for name, sink in self._sinks.items():
            if stream := sink.stream:
                stream.put(uplinks.get(name))

    def close(self) -> None:
        """The card is left to its opener."""
        for pcm in self._pcms.values():
            pcm.close()
