"""One direction of an ALSA device, opened with settings that were checked, and never blocking for good."""

import functools
import logging
import math
import os
import select
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError
from .libraries import import_extra, quiet_libraries
from .streams import SAMPLE_BYTES, STALL_S, Direction, StreamFailed, Xrun

if TYPE_CHECKING:
    from ..layout.model import Audio

log = logging.getLogger(__name__)
alsaaudio = import_extra("alsa")

PCM_TYPES: dict[Direction, int] = {"capture": alsaaudio.PCM_CAPTURE, "playback": alsaaudio.PCM_PLAYBACK}
# Room in the ring buffer adds no delay, and drivers that run on a timer need about this much.
_MIN_BUFFER_S = 0.016
_MIN_PERIODS = 4
# PipeWire otherwise links a stream to the default node when its own is missing or has been the default.
# That can play a private uplink through the music input.
_STAY_ON_NODE = "node.dont-reconnect=true node.dont-fallback=true node.dont-move=true"
_users_properties = os.environ.get("PIPEWIRE_ALSA", "").strip().removeprefix("{").removesuffix("}")
os.environ["PIPEWIRE_ALSA"] = f"{{ {_STAY_ON_NODE} {_users_properties} }}"


class PcmRequest(NamedTuple):
    name: str
    direction: Direction
    rate: int
    channels: int
    period_frames: int
    name_key: str  # what a refusal calls `name`
    channels_key: str

    @classmethod
    def of_card(cls, audio: "Audio", direction: Direction) -> "PcmRequest":
        name, channels = getattr(audio, direction), getattr(audio, f"{direction}_channels")
        key = f"audio.{direction}"
        return cls(name, direction, audio.rate, channels, audio.period_frames, key, f"{key}_channels")


def open_handle(name: str, direction: Direction, **settings: int) -> Any:
    try:
        with quiet_libraries():
            return alsaaudio.PCM(PCM_TYPES[direction], alsaaudio.PCM_NONBLOCK, device=name, **settings)
    except alsaaudio.ALSAAudioError as error:
        raise StreamFailed(f"cannot open the {direction} device: {error}") from None


def close_handle(handle: Any) -> None:
    with suppress(alsaaudio.ALSAAudioError):  # the card may be gone
        handle.drop()  # or closing would play what is queued
    handle.close()


def channel_counts(handle: Any, asked: Sequence[int]) -> Sequence[int]:
    """`asked` if the handle opened with the last of them, and otherwise what the device offers."""
    # getchannels tries every count up to the device's limit, which for some plugins is a billion.
    return asked if handle.info()["channels"] == asked[-1] else handle.getchannels()


class Pcm:
    def __init__(self, request: PcmRequest, spare_periods: int, formats: Sequence[str]) -> None:
        self.name, self._request = request.name, request
        least_periods = max(_MIN_PERIODS, math.ceil(_MIN_BUFFER_S * request.rate / request.period_frames))
        self._periods = least_periods + spare_periods
        self.format = formats[0]
        self.channels = request.channels
        self._open()
        try:
            # pyalsaaudio takes other settings than those asked for, and does not say so.
            if self._granted != (self.format, self.channels, request.rate):
                self._choose_from_offer(formats)
                self.close()
                self._open()
            self._check_granted()
            self._descriptors = self.handle.polldescriptors()
        except (InputError, alsaaudio.ALSAAudioError):
            self.close()
            raise
        self.frame_bytes = self.channels * SAMPLE_BYTES[self.format]
        self._poller = select.poll()
        for descriptor, events in self._descriptors:
            self._poller.register(descriptor, events)

    @property
    def descriptor(self) -> int:
        return self._descriptors[0][0]

    def read(self) -> bytes:
        """Whatever has been captured, up to one of the card's periods."""
        frames, data = self.handle.read()
        self._check_count(frames)
        return data

    def write(self, data: bytes) -> None:
        deadline_s = time.monotonic() + STALL_S
        while data := data[self._check_count(self.handle.write(data)) * self.frame_bytes :]:
            self.wait(deadline_s)

    def wait(self, deadline_s: float) -> None:
        """Until a period can be moved, or the stream has failed."""
        left_s = deadline_s - time.monotonic()
        if left_s <= 0 or not (ready := dict(self._poller.poll(1000 * left_s))):
            raise StreamFailed(f"the {self._request.direction} device {self.name} has stopped")
        # Plugins clear their wake-up in this call.
        self.handle.polldescriptors_revents([(each, ready.get(each, 0)) for each, _ in self._descriptors])

    def close(self) -> None:
        close_handle(self.handle)

    def _check_count(self, frames: int) -> int:
        if frames < 0:
            raise Xrun(f"xrun on {self.name}")
        return frames

    def _open(self) -> None:
        self.handle = open_handle(
            self.name,
            self._request.direction,
            rate=self._request.rate,
            channels=self.channels,
            format=getattr(alsaaudio, f"PCM_FORMAT_{self.format}"),
            periodsize=self._request.period_frames,
            periods=self._periods,
        )
        self.info = self.handle.info()
        self._granted = (self.info["format_name"], self.info["channels"], self.info["rate"])

    def _choose_from_offer(self, formats: Sequence[str]) -> None:
        offered_formats, counts = self.handle.getformats(), channel_counts(self.handle, [self.channels])
        usable = [name for name in formats if name in offered_formats]
        if not usable:
            raise InputError(
                f"{self._request.name_key}: {self.name} offers only {', '.join(offered_formats)}; "
                f"use a device that takes one of {', '.join(formats)}, or its plughw: name"
            )
        if self.channels > max(counts):
            raise InputError(
                f"{self._request.channels_key} is {self.channels}, but {self.name} has at most {max(counts)}"
            )
        self.format = usable[0]
        self.channels = min(count for count in counts if count >= self.channels)

    def _check_granted(self) -> None:
        granted_format, granted_channels, granted_rate = self._granted
        if granted_rate != self._request.rate:
            raise InputError(
                f"audio.rate is {self._request.rate}, but with {self.channels} channels "
                f"the nearest rate of {self.name} is {granted_rate}"
            )
        if (granted_format, granted_channels) != (self.format, self.channels):
            raise InputError(
                f"{self._request.name_key}: {self.name} opened as {granted_channels} channels of "
                f"{granted_format}, not {self.channels} of {self.format}; try its plughw: name"
            )
        if self.info["access_type"] != "RW_INTERLEAVED":
            raise InputError(
                f"{self._request.name_key}: {self.name} takes no interleaved samples; use its plughw: name"
            )
        if self.info["period_size"] != self._request.period_frames:
            _warn_of_period(self.name, self.info["period_size"], self._request.period_frames)


@functools.cache  # once, not after each xrun
def _warn_of_period(name: str, granted: int, asked: int) -> None:
    log.warning(
        "%s has periods of %d frames, not audio.period_frames = %d, which adds delay", name, granted, asked
    )
