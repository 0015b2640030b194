"""Playing a recording through the engine again."""

import struct
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from ...calibration.file import load_calibration
from ...control.messages import first_problem
from ...engine.controls import Controls
from ...engine.engine import Engine, Shed
from ...engine.plan.road import MEMORY_SHAPE
from ...errors import InputError
from ...hearing.texture import Texture
from ...layout import ports
from ...layout.model import Layout
from ..jobs import result_of
from . import format


@dataclass(frozen=True)
class Period:
    time_s: float
    controls: Controls
    playback: np.ndarray
    as_recorded: bool  # the playback is the ride's, bit for bit


class Replay:
    def __init__(self, folder: Path) -> None:
        self._events = folder / format.EVENTS
        for part in (format.START, format.EVENTS):
            if not (folder / part).is_file():
                raise InputError(f"{folder} has no {part}; give the folder that `record on` named")
        with _reading(folder / format.START), (folder / format.START).open("rb") as file:
            start = format.Start.model_validate_json(file.read(format.LARGEST_START_BYTES))
            self.layout = Layout.model_validate(start.layout, context={"folder": folder})
            road_memory = np.reshape(start.road_memory, MEMORY_SHAPE)
            cue = np.frombuffer(start.cue, "<f4").copy() if start.cue else None
            textures = {name: Texture.from_bytes(stored) for name, stored in start.textures.items()}
            if {len(start.occupants), len(start.voices)} - {0, len(self.layout.seats)}:
                raise ValueError("its occupants are for other seats")
        calibration = load_calibration(folder / format.CALIBRATION, self.layout)
        noise_key = bytes.fromhex(start.noise_key)
        self.engine = Engine(
            self.layout,
            calibration,
            noise_key,
            road_memory,
            occupants=start.occupants,
            voices=start.voices,
            cue=cue,
            textures=textures,
        )

    def periods(self) -> Iterator[Period]:
        audio, engine = self.layout.audio, self.engine
        controls, frames = Controls.from_layout(self.layout), 0
        results: deque[object] = deque()
        for kind, content in self._checked_events():
            if kind == format.CONTROLS:
                controls = self._controls(content)
            elif kind == format.RESTART:
                engine.stream_restarted()
            elif kind == format.JOBS_TAKEN:
                results.extend(map(result_of, engine.take_jobs()))
            else:
                with _reading(self._events):
                    delivered, shed, checksum = format.PERIOD_HEAD.unpack_from(content)
                    engine.shed = Shed(shed)
                    samples = np.frombuffer(content, "<f4", offset=format.PERIOD_HEAD.size)
                    capture = samples.reshape(audio.period_frames, ports.input_width(self.layout))
                due = [results.popleft() for _ in range(min(delivered, len(results)))]
                playback = engine.process(capture, controls, due)
                frames += audio.period_frames
                yield Period(
                    frames / audio.rate, controls, playback, zlib.crc32(playback.tobytes()) == checksum
                )

    def _checked_events(self) -> Iterator[tuple[bytes, bytes]]:
        with _reading(self._events):
            yield from format.read_events(self._events)

    def _controls(self, content: bytes) -> Controls:
        with _reading(self._events):
            controls = format.CONTROLS_JSON.validate_json(content)
            if [seat.name for seat in controls.seats] != list(self.layout.seat_names):
                raise ValueError("its switches are for other seats")
        return controls


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, struct.error) as error:
        cause = first_problem(error) if isinstance(error, ValidationError) else error
        raise InputError(f"{path}: the recording is damaged or from another version ({cause})") from None
