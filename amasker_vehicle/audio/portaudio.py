"""Capture and playback through PortAudio.

Each side is a stream of its own, because one PyAudio stream has one channel count for both. The callbacks
only pass bytes to and from the audio thread, whose timeout is the watchdog: when a card is removed,
PortAudio stops calling and reports nothing.
"""

import os
import queue
import re
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..layout.model import Audio
from .formats import decode, encode
from .libraries import import_extra, quiet_libraries
from .realtime import raise_priority
from .streams import STALL_S, Direction, StreamFailed, Xrun

pyaudio = import_extra("portaudio")

SIDES: dict[Direction, str] = {"capture": "input", "playback": "output"}
_QUEUED_PERIODS = 16
_CLOSING_POLL_S = 0.02


def list_devices(library: Any, direction: Direction) -> list[dict[str, Any]]:
    """PortAudio's record of each device that has this direction, with its count under "channels"."""
    records = (library.get_device_info_by_index(index) for index in range(library.get_device_count()))
    key = f"max{SIDES[direction].title()}Channels"
    return [{**record, "channels": record[key]} for record in records if record[key]]


def find_device(devices: list[dict[str, Any]], name: str, direction: Direction) -> dict[str, Any]:
    """By its whole name, a part that only it has, or the ALSA name of its card."""
    part = name
    if card := re.fullmatch(r"hw:(?:CARD=)?(\w+)(?:,(?:DEV=)?(\d+))?", name):
        number = Path("/proc/asound", card[1]).resolve().name.removeprefix("card")
        part = f"(hw:{number},{card[2] or 0})"
    matches = [device for device in devices if device["name"] == name]
    matches = matches or [device for device in devices if part.casefold() in device["name"].casefold()]
    if not matches:
        raise StreamFailed(f"PortAudio finds no free {direction} device named {name}")
    if len(matches) > 1:
        names = ", ".join(repr(device["name"]) for device in matches)
        raise InputError(f"audio.{direction}: {name!r} could mean any of {names}; give one in full")
    return matches[0]


class PortAudioStreams:
    def __init__(self, audio: Audio, spare_periods: int) -> None:
        self._audio = audio
        self._captured: queue.Queue[bytes] = queue.Queue(_QUEUED_PERIODS)
        self._to_play: queue.Queue[bytes] = queue.Queue(_QUEUED_PERIODS)
        self._playing = bytearray()
        self._closing = threading.Event()
        self._xrun = False
        self._thread_ids: list[int] = []
        self._frames_read = self._frames_written = 0
        # The first frame of each side's latest period, and when it passes the converter.
        self._capture_mark = self._playback_mark = (-audio.period_frames, 0.0)
        with quiet_libraries(), ExitStack() as opened:
            try:
                library = pyaudio.PyAudio()  # PortAudio looks for cards only here
            except OSError as error:
                raise StreamFailed(f"PortAudio cannot look for cards: {error}") from None
            opened.callback(library.terminate)
            devices = {
                direction: find_device(list_devices(library, direction), getattr(audio, direction), direction)
                for direction in SIDES
            }
            self._input = self._open(library, devices["capture"], "capture", self._on_capture)
            self._output = self._open(library, devices["playback"], "playback", self._on_playback)
            self._opened = opened.pop_all()
        cards = [re.findall(r"\(hw:(\d+),", device["name"]) for device in devices.values()]
        self.two_clocks = cards[0] != cards[1]
        self._spare_frames = (spare_periods + self.two_clocks) * audio.period_frames
        own_frames = round(self._output.get_output_latency() * audio.rate) + audio.period_frames
        self.lead_frames = own_frames + self._spare_frames

    def start(self) -> None:
        self.write(np.zeros((self._spare_frames, 1)))  # PortAudio fills its own buffer with silence
        try:
            self._input.start_stream()
            self._output.start_stream()
        except OSError as error:
            raise StreamFailed(f"PortAudio cannot start: {error}") from None

    def read(self) -> np.ndarray:
        try:
            data = self._captured.get(timeout=STALL_S)
        except queue.Empty:
            raise StreamFailed(f"the capture device {self._audio.capture} has stopped") from None
        if self._xrun:
            raise Xrun("xrun in PortAudio")
        self._frames_read += self._audio.period_frames
        return decode(data, "FLOAT_LE", self._audio.capture_channels)

    def write(self, playback: np.ndarray) -> None:
        try:
            self._to_play.put(encode(playback, "FLOAT_LE", self._audio.playback_channels), timeout=STALL_S)
        except queue.Full:
            raise StreamFailed(f"the playback device {self._audio.playback} has stopped") from None
        self._frames_written += len(playback)

    def frames_in_flight(self) -> float | None:
        (captured, captured_s), (played, played_s) = self._capture_mark, self._playback_mark
        if min(captured, played) < 0:
            return None
        queued = captured - self._frames_read + self._frames_written - played
        return queued + (played_s - captured_s) * self._audio.rate

    def close(self) -> None:
        self._closing.set()
        for thread_id in self._thread_ids:  # one that spins would starve the kernel's part of the closing
            with suppress(OSError):
                os.sched_setscheduler(thread_id, os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0))
        with quiet_libraries(), suppress(OSError):  # the card may be gone
            self._opened.close()

    def _open(self, library: Any, device: dict[str, Any], direction: Direction, callback: Any) -> Any:
        audio, side = self._audio, SIDES[direction]
        channels = getattr(audio, f"{direction}_channels")
        if channels > device["channels"]:
            raise InputError(
                f"audio.{direction}_channels is {channels}, "
                f"but {device['name']} has at most {device['channels']}"
            )
        try:
            return library.open(
                rate=audio.rate,
                channels=channels,
                format=pyaudio.paFloat32,
                frames_per_buffer=audio.period_frames,
                stream_callback=callback,
                start=False,
                **{side: True, f"{side}_device_index": device["index"]},
            )
        except OSError as error:
            if error.errno == pyaudio.paInvalidSampleRate:
                raise InputError(
                    f"audio.rate is {audio.rate}, but {device['name']} refuses it; "
                    f"its own rate is {device['defaultSampleRate']:.0f}"
                ) from None
            raise StreamFailed(f"cannot open the {direction} device {device['name']}: {error}") from None

    def _on_capture(self, data: bytes, frames: int, times: dict[str, float], flags: int) -> tuple[None, int]:
        self._capture_mark = self._advance(self._capture_mark, frames, times["input_buffer_adc_time"], flags)
        while not self._closing.is_set():
            with suppress(queue.Full):
                self._captured.put(data, timeout=_CLOSING_POLL_S)
                return None, pyaudio.paContinue
        return None, pyaudio.paAbort

    def _on_playback(self, _: None, frames: int, times: dict[str, float], flags: int) -> tuple[bytes, int]:
        self._playback_mark = self._advance(
            self._playback_mark, frames, times["output_buffer_dac_time"], flags
        )
        size = 4 * frames * self._audio.playback_channels
        # Waiting here makes a late period an xrun that is reported. Filling in would shift the delay unseen.
        while len(self._playing) < size and not self._closing.is_set():
            with suppress(queue.Empty):
                self._playing += self._to_play.get(timeout=_CLOSING_POLL_S)
        if self._xrun or self._closing.is_set():
            return bytes(size), pyaudio.paAbort
        data = bytes(self._playing[:size])
        del self._playing[:size]
        return data, pyaudio.paContinue

    def _advance(self, mark: tuple[int, float], frames: int, time_s: float, flags: int) -> tuple[int, float]:
        if mark[0] < 0:
            # Under the audio thread: on a removed card, PortAudio's own thread spins until it is closed.
            raise_priority(steps_lower=1)
            self._thread_ids.append(threading.get_native_id())
        if flags:
            self._xrun = True
        return mark[0] + frames, time_s
