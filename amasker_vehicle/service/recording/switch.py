"""Turning a recording on and off, and telling everybody in the car about it."""

import asyncio
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from ...control.notices import notice
from ...control.rules import Impossible
from ..engines import Engines
from .folder import has_sound

if TYPE_CHECKING:
    from .recorder import RecordedEngine

log = logging.getLogger(__name__)

_WRITE_INTERVAL_S = 0.25


class RecordingSwitch:
    """A replay needs an engine from its start. Afterwards, the noise needs a key that is in no file."""

    def __init__(self, engines: Engines, state: Path) -> None:
        self._engines, self._folder = engines, state.absolute() / "recording"
        self._recorded: RecordedEngine | None = None
        self.warning: str | None = None
        if has_sound(self._folder):
            self._warn("recording_left")

    async def turn(self, on: bool) -> list[str]:
        """Returns the notes for whoever asked."""
        if not self._engines.current:
            raise Impossible("the service is still starting")
        async with self._engines.changing:
            await self._notice_end()
            if on:
                recorded = self._recorded or await self._start()
                return [self.warning or "", f"it ends by itself at {recorded.limit_bytes // 2**20} MiB"]
            kept = bool(self._recorded) or await asyncio.to_thread(has_sound, self._folder)
            await self._end("it was turned off")
            self.warning = None
            return [f"the recording is in {self._folder}" if kept else "nothing was being recorded"]

    async def keep_writing(self) -> None:
        while True:
            await asyncio.sleep(_WRITE_INTERVAL_S)
            if self._recorded:
                await asyncio.to_thread(self.write_out)
            if self.warning and not self._engines.changing.locked():
                async with self._engines.changing:
                    await self._notice_end()
                    if not self._recorded and not await asyncio.to_thread(has_sound, self._folder):
                        self.warning = None

    def write_out(self) -> None:
        """Not for the audio thread while it plays."""
        if recorded := self._recorded:
            recorded.write_out()

    async def _start(self) -> "RecordedEngine":
        from .recorder import RecordedEngine

        settings = self._engines.settings
        try:
            self._recorded = await self._engines.replace(
                settings,
                lambda old: RecordedEngine(
                    settings, old.road_memory, self._folder, old.occupants, old.voices
                ),
            )
        except OSError as error:
            raise Impossible(f"cannot record to {self._folder}: {error.strerror}") from None
        self._warn("recording_with_call" if settings.layout.call else "recording")
        return self._recorded

    async def _notice_end(self) -> None:
        if (recorded := self._recorded) and (recorded.ended or recorded is not self._engines.current):
            await self._end("the layout was reloaded")

    async def _end(self, cause: str) -> None:
        if not (recorded := self._recorded):
            return
        recorded.ended = recorded.ended or cause
        await asyncio.to_thread(recorded.write_out)
        self._recorded = None
        self._warn("recording_ended", cause=recorded.ended)
        if recorded is self._engines.current:
            await self._engines.renew(self._engines.settings)

    def _warn(self, code: str, **parameters: str) -> None:
        self.warning = notice(code, path=str(self._folder), **parameters)
        log.warning("%s: %s", code, self.warning)
