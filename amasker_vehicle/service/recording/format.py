"""A recording is a folder: `start.json`, `calibration`, and `events`, which holds each call in turn.

An event is a letter, the length of its content as four little-endian bytes, and the content.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from ...control.messages import Strict
from ...engine.controls import Controls

START, CALIBRATION, EVENTS = "start.json", "calibration", "events"
LARGEST_BYTES = 2**30
LARGEST_START_BYTES, LARGEST_EVENT_BYTES = 2**20, 2**18

CONTROLS = b"C"  # as JSON, when they change
PERIOD = b"P"  # PERIOD_HEAD, then the capture as little-endian float32
JOBS_TAKEN = b"J"
RESTART = b"R"

PERIOD_HEAD = struct.Struct("<HBI")  # results delivered, shed level, CRC-32 of the playback
CONTROLS_JSON = TypeAdapter(Controls)
_EVENT_HEAD = struct.Struct("<cI")


class Start(Strict):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: Literal[1, 2]
    layout: dict[str, Any]
    noise_key: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    road_memory: list[float]
    # Version 1 has none of these.
    occupants: tuple[bool, ...] = ()  # by seat, those found by voice
    voices: tuple[Annotated[float, Field(ge=0, lt=1e9)], ...] = ()  # by seat, how loud those just masked were
    cue: bytes | None = None  # little-endian float32
    textures: dict[str, bytes] = Field(default_factory=dict)  # the same: the shape, and then the gains


def pack(kind: bytes, content: bytes = b"") -> bytes:
    return _EVENT_HEAD.pack(kind, len(content)) + content


def read_events(path: Path) -> Iterator[tuple[bytes, bytes]]:
    """A power cut leaves half an event or zeros at the end, and the ride ends there."""
    with path.open("rb") as file:
        while len(head := file.read(_EVENT_HEAD.size)) == _EVENT_HEAD.size and any(head):
            kind, size = _EVENT_HEAD.unpack(head)
            if kind not in (CONTROLS, PERIOD, JOBS_TAKEN, RESTART) or size > LARGEST_EVENT_BYTES:
                raise ValueError(f"no event starts at byte {file.tell() - len(head)}")
            if len(content := file.read(size)) < size:
                return
            yield kind, content
