"""The audio thread's end of a PCM beside the card. The PCM has its own clock, and is never waited for.

Whatever goes wrong with the socket to its process is silence here. `SidePcm` finds the cause.
"""

import socket
from contextlib import suppress

import numpy as np

from ..layout.media import Port
from ..layout.model import Audio
from .formats import decode, encode
from .resampler import Resampler
from .side_helper import BUFFER_S, FRAMES, RAN_DRY
from .streams import SAMPLE_BYTES, Direction

FIRST_SPARE_S, MOST_SPARE_S = 0.008, 0.064
WATCH_S = 1.0
SPEED_UP = 5e-4  # more than two crystals differ by, and a pitch change of under one cent


class Pace:
    """Keeps some frames in hand. It leaves the sound alone while it can, so one clock gives one delay."""

    def __init__(self, audio: Audio, channels: int) -> None:
        self._resampler, self._rate = Resampler(channels), audio.rate
        self._watch_periods = round(WATCH_S * audio.rate / audio.period_frames)
        self._in_hand: list[int] = []
        self._step = 1.0
        self.spare_frames = round(FIRST_SPARE_S * audio.rate)

    def note(self, frames_in_hand: int) -> None:
        self._in_hand.append(frames_in_hand)
        if len(self._in_hand) < self._watch_periods:
            return
        share, self._in_hand = min(self._in_hand) / self.spare_frames, []
        if not 0.5 <= share <= 2:
            self._step = 1 + SPEED_UP * (1 if share > 1 else -1)
        elif (share - 1) * (self._step - 1) <= 0:
            self._step = 1.0

    def ran_dry(self) -> None:
        self.spare_frames = min(2 * self.spare_frames, round(MOST_SPARE_S * self._rate))
        self._in_hand = []

    def resampled(self, sound: np.ndarray) -> np.ndarray:
        return self._resampler.process(sound, self._step)


class Source:
    direction: Direction = "capture"
    socket_type = socket.SOCK_STREAM

    def __init__(
        self, link: socket.socket, sample_format: str, channels: int, port: Port, audio: Audio
    ) -> None:
        self._link, self._format, self._channels, self._audio = link, sample_format, channels, audio
        self._wanted, self._frame_bytes = list(port.channels), channels * SAMPLE_BYTES[sample_format]
        self._pace = Pace(audio, len(port.channels))
        self._arrived = bytearray()
        self._waiting = np.zeros((0, len(port.channels)), np.float32)
        self._flowing = False

    def take(self) -> np.ndarray | float:
        """The next (frame, channel) period, or 0 while there is none."""
        frames, spare = self._audio.period_frames, self._pace.spare_frames
        most = round(BUFFER_S * self._audio.rate)
        with suppress(OSError):
            self._arrived += self._link.recv(most * self._frame_bytes)
        if whole_bytes := len(self._arrived) - len(self._arrived) % self._frame_bytes:
            sound = decode(self._arrived[:whole_bytes], self._format, self._channels)[:, self._wanted]
            del self._arrived[:whole_bytes]
            self._waiting = np.concatenate((self._waiting, self._pace.resampled(sound)))
        if len(self._waiting) > most:  # the card has stood still, and this is stale
            self._waiting = self._waiting[-frames - spare :]
        if len(self._waiting) < frames + spare * (not self._flowing):
            if self._flowing:
                self._pace.ran_dry()
            self._flowing = False
            return 0.0
        period, self._waiting, self._flowing = self._waiting[:frames], self._waiting[frames:], True
        self._pace.note(len(self._waiting))
        return period


class Sink:
    direction: Direction = "playback"
    socket_type = socket.SOCK_SEQPACKET

    def __init__(
        self, link: socket.socket, sample_format: str, channels: int, port: Port, audio: Audio
    ) -> None:
        self._link, self._format, self._channels = link, sample_format, channels
        self._wanted, self._pace = list(port.channels), Pace(audio, 1)
        self._silence = np.zeros((audio.period_frames, 1), np.float32)
        self._unanswered, self._most_unanswered = 0, round(BUFFER_S * audio.rate / audio.period_frames)

    def put(self, period: np.ndarray | None) -> None:
        """A (frame, 1) period, or None for silence."""
        pace = self._pace
        with suppress(OSError):
            while self._unanswered and (answer := self._link.recv(FRAMES.size)):
                self._unanswered -= 1
                (queued_frames,) = FRAMES.unpack(answer)
                if queued_frames == RAN_DRY:
                    pace.ran_dry()
                else:
                    pace.note(queued_frames)
        sound = pace.resampled(self._silence if period is None else period)
        if self._unanswered >= self._most_unanswered:
            return
        frames = np.zeros((len(sound), self._channels), np.float32)
        frames[:, self._wanted] = sound
        lead = FRAMES.pack(pace.spare_frames + len(self._silence))
        with suppress(OSError):
            self._link.send(lead + encode(frames, self._format, self._channels))
            self._unanswered += 1
