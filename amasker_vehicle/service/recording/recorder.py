"""Making a recording. The audio thread only appends to a queue; another thread writes it out."""

import os
import secrets
import shutil
import threading
import zlib
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...calibration.file import save_calibration
from ...engine.controls import Controls
from ...engine.engine import Engine
from ...job import Job
from ..settings import Settings
from . import format
from .folder import start_afresh

_MOST_UNWRITTEN_BYTES = 32 * 2**20


class RecordedEngine(Engine):
    """A new engine whose every input goes to `folder`, in place of any earlier recording."""

    def __init__(
        self,
        settings: Settings,
        road_memory: np.ndarray,
        folder: Path,
        occupants: tuple[bool, ...] = (),
        voices: tuple[float, ...] = (),
    ) -> None:
        noise_key, cue = secrets.token_bytes(32), settings.cue
        super().__init__(
            settings.layout, settings.calibration, noise_key, road_memory, occupants=occupants, voices=voices,
            cue=cue, textures=settings.textures,
        )  # fmt: skip
        start = format.Start(
            version=2,
            layout=settings.layout.model_dump(mode="json", exclude={"vehicle", "branding"}),
            noise_key=noise_key.hex(),
            road_memory=road_memory.ravel().tolist(),
            occupants=occupants,
            voices=voices,
            cue=None if cue is None else cue.astype("<f4").tobytes(),
            textures={name: texture.to_bytes() for name, texture in settings.textures.items()},
        )
        start_afresh(folder, start)
        save_calibration(folder / format.CALIBRATION, settings.layout, settings.calibration)
        (folder / format.CALIBRATION).chmod(0o600)
        self.folder = folder
        # The switches are saved on the same disk, so it must never fill.
        self.limit_bytes = min(format.LARGEST_BYTES, shutil.disk_usage(folder).free // 2)
        self._unwritten: deque[bytes] = deque()
        self._writing = threading.Lock()
        self._queued_bytes = self._written_bytes = 0
        self._recorded_controls: Controls | None = None
        self.ended: str | None = None

    def process(self, capture: np.ndarray, controls: Controls, results: Sequence[object] = ()) -> np.ndarray:
        playback = super().process(capture, controls, results)
        if not self.ended:
            if controls is not self._recorded_controls:
                self._recorded_controls = controls
                self._note(format.CONTROLS, format.CONTROLS_JSON.dump_json(controls))
            head = format.PERIOD_HEAD.pack(len(results), self.shed, zlib.crc32(playback.tobytes()))
            self._note(format.PERIOD, head + capture.astype("<f4").tobytes())
        return playback

    def take_jobs(self) -> list[Job]:
        if jobs := super().take_jobs():
            self._note(format.JOBS_TAKEN)
        return jobs

    def stream_restarted(self) -> None:
        super().stream_restarted()
        self._note(format.RESTART)

    def write_out(self) -> None:
        """Call often, from any thread but the audio's."""
        with self._writing:
            if not (events := [self._unwritten.popleft() for _ in range(len(self._unwritten))]):
                return
            try:
                with (self.folder / format.EVENTS).open("r+b") as file:
                    file.seek(self._written_bytes)
                    self._written_bytes += file.write(b"".join(events))
                    file.flush()
                    os.fsync(file.fileno())
            except OSError as error:
                self.ended = f"it cannot be written ({error.strerror})"
                self._unwritten.clear()

    def _note(self, kind: bytes, content: bytes = b"") -> None:
        if self.ended:
            return
        event = format.pack(kind, content)
        self._queued_bytes += len(event)
        if self._queued_bytes > self.limit_bytes:
            self.ended = f"it reached its limit of {self.limit_bytes // 2**20} MiB"
        elif self._queued_bytes - self._written_bytes > _MOST_UNWRITTEN_BYTES:
            self.ended = "the disk cannot keep up"
        else:
            self._unwritten.append(event)
