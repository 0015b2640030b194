"""A PCM beside the card, such as a loopback. It has its own clock and never makes the audio thread wait."""

import numpy as np

from ..layout.media import Port
from ..layout.model import Audio
from .alsa_pcm import Pcm
from .formats import SAMPLE_BYTES, decode, encode
from .resampler import Resampler
from .streams import STALL_S, Direction, StreamFailed

BUFFER_S = 0.2  # room adds no delay
FIRST_SPARE_S, MOST_SPARE_S = 0.008, 0.064
WATCH_S = 1.0
SPEED_UP = 5e-4  # more than two crystals differ by, and a pitch change of under one cent


def _open(port: Port, direction: Direction, audio: Audio) -> Pcm:
    settings = {direction: port.pcm, f"{direction}_channels": max(port.channels) + 1}
    spare_periods = round(BUFFER_S * audio.rate / audio.period_frames)
    return Pcm(audio.model_copy(update=settings), direction, spare_periods, tuple(SAMPLE_BYTES))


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
    def __init__(self, port: Port, audio: Audio) -> None:
        self.pcm, self._channels, self._audio = _open(port, "capture", audio), list(port.channels), audio
        self._pace = Pace(audio, len(port.channels))
        self._waiting = np.zeros((0, len(port.channels)), np.float32)
        self._flowing = False

    def take(self) -> np.ndarray | float:
        """The next (frame, channel) period, or 0 while there is none."""
        pcm, frames, spare = self.pcm, self._audio.period_frames, self._pace.spare_frames
        most, arrived = round(BUFFER_S * self._audio.rate), bytearray()
        while len(arrived) < most * pcm.frame_bytes and (more := pcm.read()):
            arrived += more
        if arrived:
            sound = self._pace.resampled(decode(arrived, pcm.format, pcm.channels)[:, self._channels])
            self._waiting = np.concatenate((self._waiting, sound))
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
    def __init__(self, port: Port, audio: Audio) -> None:
        self.pcm, self._channels, self._audio = _open(port, "playback", audio), list(port.channels), audio
        self._pace = Pace(audio, 1)
        self._silence = np.zeros((audio.period_frames, 1), np.float32)
        self._started, self._stalled_frames = False, 0

    def put(self, period: np.ndarray | None) -> None:
        """A (frame, 1) period, or None for silence."""
        pcm, pace = self.pcm, self._pace
        sound = pace.resampled(self._silence if period is None else period)
        room = pcm.handle.avail()
        if self._started and not 0 <= room < pcm.info["buffer_size"]:
            pace.ran_dry()
            self._started = False
        if self._started:
            pace.note(pcm.info["buffer_size"] - room)
        else:
            sound = np.pad(sound, [(pace.spare_frames + len(self._silence), 0), (0, 0)])
        frames = np.zeros((len(sound), pcm.channels), np.float32)
        frames[:, self._channels] = sound
        written = pcm.handle.write(encode(frames, pcm.format, pcm.channels))  # what finds no room is dropped
        self._started = written >= 0  # an xrun leaves the stream ready to start again
        self._stalled_frames = 0 if written > 0 else self._stalled_frames + len(self._silence)
        if self._stalled_frames > STALL_S * self._audio.rate:
            raise StreamFailed(f"{pcm.name} takes no sound")
