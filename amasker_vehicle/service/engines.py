"""Replacing the running engine: for a reloaded layout, and at each end of a recording."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ..audio.mixer_guard import MixerGuard
from ..control.switchboard import Impossible, Switchboard
from ..errors import InputError
from . import systemd
from .audio_loop import AudioLoop
from .recording.folder import has_sound
from .road_memory import RoadMemory
from .settings import Settings

if TYPE_CHECKING:
    import numpy as np

    from ..engine.engine import Engine
    from .recording.recorder import RecordedEngine

log = logging.getLogger(__name__)

_WRITE_INTERVAL_S = 0.25


class Engines:
    """The coroutines run on the asyncio thread, one change at a time."""

    def __init__(
        self, settings: Settings, state: Path, audio: AudioLoop, switchboard: Switchboard, mixer: MixerGuard
    ) -> None:
        self.settings, self._state, self._audio = settings, state, audio
        self._switchboard, self._mixer = switchboard, mixer
        self._changing = asyncio.Lock()
        self._engine: Engine | None = None
        self._recorded: RecordedEngine | None = None
        self._reload_warning: str | None = None
        self._folder = state.absolute() / "recording"
        self._recording_warning: str | None = None
        if has_sound(self._folder):
            self._recording_warning = (
                f"an earlier recording of the cabin is still in {self._folder}; delete it if it is not needed"
            )
            log.warning("%s", self._recording_warning)

    @property
    def warnings(self) -> list[str]:
        own = [warning for warning in (self._recording_warning, self._reload_warning) if warning]
        return [*own, *self.settings.warnings, *self._mixer.warnings]

    @property
    def recording(self) -> bool:
        return self._recorded is not None and not self._recorded.ended

    @property
    def uplinks(self) -> "dict[str, np.ndarray]":
        """For the audio thread."""
        return self._engine.uplinks if self._engine else {}

    def start(self) -> None:
        from ..engine.engine import Engine  # only now, so that the socket answers while numba loads
        from ..engine.road import MEMORY_SHAPE

        self._road = RoadMemory(self._state, MEMORY_SHAPE)
        engine = Engine(self.settings.layout, self.settings.calibration, road_memory=self._road.load())
        self._audio.use(engine)
        self._engine = engine

    def save(self) -> None:
        """Writes what is only in memory. Not for the audio thread while it plays."""
        if self._engine:
            self._road.save(self._engine.road_memory)
        if recorded := self._recorded:
            recorded.write_out()

    async def reload(self, load: Callable[[], Settings]) -> None:
        while not self._engine:
            await asyncio.sleep(_WRITE_INTERVAL_S)
        async with self._changing:
            systemd.notify("RELOADING=1")
            try:
                settings = await asyncio.to_thread(load)
                settings.check_can_follow(self.settings)
                await self._replace(settings, "the layout is being reloaded")
            except Exception as error:
                self._reload_warning = f"the reload was refused, and the old layout runs on: {error}"
                log.error("%s", self._reload_warning, exc_info=not isinstance(error, InputError))
            else:
                self._reload_warning = None
                await self._switchboard.adopt(settings.layout)
                await self._end_recording("the layout was reloaded")
                log.info("the layout was reloaded")
            systemd.notify("READY=1")

    async def record(self, on: bool) -> list[str]:
        """A replay needs an engine from its start. Afterwards, the noise needs a key that is in no file."""
        if not self._engine:
            raise Impossible("the service is still starting")
        async with self._changing:
            if on and not self.recording:
                await self._end_recording()
                await self._start_recording()
            elif not on:
                kept = bool(self._recorded) or await asyncio.to_thread(has_sound, self._folder)
                await self._stop_recording()
                self._recording_warning = None
                return [f"the recording is in {self._folder}" if kept else "nothing was being recorded"]
        return self.warnings

    async def keep_writing(self) -> None:
        while True:
            await asyncio.sleep(_WRITE_INTERVAL_S)
            if recorded := self._recorded:
                await asyncio.to_thread(recorded.write_out)
                async with self._changing:
                    if recorded is self._recorded and recorded.ended:
                        await self._stop_recording()
            elif self._recording_warning:
                async with self._changing:
                    if not self._recorded and not await asyncio.to_thread(has_sound, self._folder):
                        self._recording_warning = None

    async def _start_recording(self) -> None:
        from .recording.recorder import RecordedEngine

        folder = self._folder
        try:
            engine = await self._replace(self.settings, "a recording is starting", folder)
        except OSError as error:
            raise Impossible(f"cannot record to {folder}: {error.strerror}") from None
        assert isinstance(engine, RecordedEngine)
        self._recorded, far_end = engine, ", and any call," if self.settings.layout.call else ""
        self._recording_warning = (
            f"every microphone{far_end} is being recorded to {folder}, "
            f"up to {engine.limit_bytes // 2**20} MiB; `amasker-vehicle record off` stops it"
        )
        log.warning("%s", self._recording_warning)

    async def _stop_recording(self) -> None:
        if self._recorded:
            await self._end_recording()
            await self._replace(self.settings, "a recording is ending")

    async def _end_recording(self, cause: str = "it was turned off") -> None:
        if recorded := self._recorded:
            recorded.ended = recorded.ended or cause
            await asyncio.to_thread(recorded.write_out)
            self._recorded = None
            self._recording_warning = f"the recording in {recorded.folder} has ended: {recorded.ended}"
            log.info("%s", self._recording_warning)

    async def _replace(self, settings: Settings, why: str, record_to: Path | None = None) -> "Engine":
        from ..engine.engine import Engine
        from .recording.recorder import RecordedEngine

        assert self._engine
        road_memory = self._engine.road_memory

        def build() -> Engine:
            if record_to:
                return RecordedEngine(settings, road_memory, record_to)
            return Engine(settings.layout, settings.calibration, road_memory=road_memory)

        with self._audio.paused(why):
            self._engine, self.settings = await asyncio.to_thread(build), settings
            self._mixer.follow(settings.mixer)
            self._audio.use(self._engine)
        return self._engine
