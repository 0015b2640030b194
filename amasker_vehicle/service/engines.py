"""Building the engine, and replacing it while it plays."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..audio.mixer_guard import MixerGuard
from ..control.switchboard import Switchboard
from ..errors import InputError
from . import systemd
from .audio_loop import AudioLoop
from .road_memory import RoadMemory
from .settings import Settings

if TYPE_CHECKING:
    import numpy as np

    from ..engine.engine import Engine

log = logging.getLogger(__name__)

Made = TypeVar("Made")
Successor = TypeVar("Successor", bound="Engine")

_START_POLL_S = 0.25
_HANDOVER_S = 1.0


def _plain_engine(
    settings: Settings,
    road_memory: "np.ndarray",
    occupants: tuple[bool, ...] = (),
    voices: tuple[float, ...] = (),
) -> "Engine":
    from ..engine.engine import Engine  # only now, so that the socket answers while numba loads

    return Engine(
        settings.layout, settings.calibration, None, road_memory, occupants=occupants, voices=voices,
        cue=settings.cue, textures=settings.textures,
    )  # fmt: skip


class Engines:
    """The coroutines run on the asyncio thread. Whoever replaces the engine holds `changing`."""

    def __init__(
        self, settings: Settings, state: Path, audio: AudioLoop, switchboard: Switchboard, mixer: MixerGuard
    ) -> None:
        self.settings, self._state, self._audio = settings, state, audio
        self._switchboard, self._mixer = switchboard, mixer
        self.changing = asyncio.Lock()
        self.current: Engine | None = None
        self.warning: str | None = None

    def start(self) -> None:
        from ..engine.plan.road import MEMORY_SHAPE

        self._road = RoadMemory(self._state, MEMORY_SHAPE)
        engine = _plain_engine(self.settings, self._road.load())
        self._audio.use(engine)
        self.current = engine

    def save(self) -> None:
        """Not for the audio thread while it plays."""
        if self.current:
            self._road.save(self.current.road_memory)

    async def reload(self, load: Callable[[], Settings]) -> None:
        while not self.current:
            await asyncio.sleep(_START_POLL_S)
        async with self.changing:
            systemd.notify("RELOADING=1")
            try:
                settings = await self._beside_the_audio(load)
                settings.check_can_follow(self.settings)
                if not settings.sounds_like(self.settings):
                    await self.renew(settings)
            except Exception as error:
                self.warning = f"the reload was refused, and the old layout runs on: {error}"
                log.error("reload_refused: %s", self.warning, exc_info=not isinstance(error, InputError))
            else:
                self.settings, self.warning = settings, None
                await self._switchboard.adopt(settings.layout)
                log.info(
                    "reloaded: the layout was reloaded, with calibration %s", settings.calibration.provenance
                )
            systemd.notify("READY=1")

    async def renew(self, settings: Settings) -> None:
        await self.replace(
            settings, lambda old: _plain_engine(settings, old.road_memory, old.occupants, old.voices)
        )

    async def replace(self, settings: Settings, build: Callable[["Engine"], Successor]) -> Successor:
        """`build` is given the old engine, which plays until the new one is ready."""
        old = self.current
        assert old
        self.current = new = await self._beside_the_audio(lambda: build(old))
        self._mixer.follow(settings.mixer)
        self._audio.use(new)
        # Freeing an engine takes milliseconds, so the last reference must not be the audio thread's.
        asyncio.get_running_loop().call_later(_HANDOVER_S, lambda: old)
        return new

    async def _beside_the_audio(self, work: Callable[[], Made]) -> Made:
        def in_gaps() -> Made:
            with self._audio.giving_way():
                return work()

        return await asyncio.to_thread(in_gaps)
