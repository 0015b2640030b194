"""Capture and playback through ALSA."""

import fcntl
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

from ..errors import InputError
from ..layout.model import Audio
from .alsa_pcm import Pcm, PcmRequest, alsaaudio
from .formats import decode, encode
from .streams import SAMPLE_BYTES, STALL_S, StreamFailed

_SNDRV_PCM_IOCTL_LINK = 0x40044160


@contextmanager
def _reporting_failure() -> Iterator[None]:
    try:
        yield
    except (alsaaudio.ALSAAudioError, RuntimeError) as error:  # a removed or suspended card
        raise StreamFailed(str(error)) from None


class AlsaStreams:
    def __init__(
        self, audio: Audio, spare_periods: int, formats: Sequence[str] = tuple(SAMPLE_BYTES)
    ) -> None:
        self._audio = audio
        self._captured = bytearray()
        with _reporting_failure(), ExitStack() as opened:
            self._capture = Pcm(PcmRequest.of_card(audio, "capture"), spare_periods, formats)
            opened.callback(self._capture.close)
            self._playback = Pcm(PcmRequest.of_card(audio, "playback"), spare_periods, formats)
            opened.callback(self._playback.close)
            # A sound server has no card number, and keeps its own clients on one clock.
            self.two_clocks = self._capture.info["card_no"] != self._playback.info["card_no"]
            self.lead_frames = self._least_safe_lead(spare_periods)
            if self.two_clocks:
                for pcm in (self._capture, self._playback):
                    pcm.handle.set_tstamp_mode(alsaaudio.PCM_TSTAMP_ENABLE)
                    pcm.handle.set_tstamp_type(alsaaudio.PCM_TSTAMP_TYPE_MONOTONIC)
            # This is snd_pcm_link, which pyalsaaudio lacks: the kernel starts both sides together, so the
            # loop delay is the same at every start. Plugins with no kernel stream behind them refuse it.
            with suppress(OSError):
                fcntl.ioctl(self._capture.descriptor, _SNDRV_PCM_IOCTL_LINK, self._playback.descriptor)
            self._opened = opened.pop_all()

    def start(self) -> None:
        self.write(np.zeros((self.lead_frames, 1)))  # in one write, since the first frame starts playback
        with _reporting_failure():
            self._captured += self._capture.read()  # starts capture, where the link did not

    def read(self) -> np.ndarray:
        size = self._audio.period_frames * self._capture.frame_bytes
        deadline_s = time.monotonic() + STALL_S
        with _reporting_failure():
            while len(self._captured) < size:
                self._capture.wait(deadline_s)
                self._captured += self._capture.read()
        period = decode(self._captured[:size], self._capture.format, self._capture.channels)
        del self._captured[:size]
        return np.ascontiguousarray(period[:, : self._audio.capture_channels])

    def write(self, playback: np.ndarray) -> None:
        with _reporting_failure():
            self._playback.write(encode(playback, self._playback.format, self._playback.channels))

    def frames_in_flight(self) -> float | None:
        # Each count comes with the time at which the card's pointer was seen, so coarse pointers do no harm.
        capture_s, capture_ns, unread = self._capture.handle.htimestamp()
        playback_s, playback_ns, room = self._playback.handle.htimestamp()
        apart_s = playback_s - capture_s + (playback_ns - capture_ns) * 1e-9
        if abs(apart_s) > STALL_S:
            return None
        unread += len(self._captured) // self._capture.frame_bytes
        return unread + self._playback.info["buffer_size"] - room + apart_s * self._audio.rate

    def close(self) -> None:
        self._opened.close()

    def _least_safe_lead(self, spare_periods: int) -> int:
        """One period is captured while one is computed. A third is needed where the sides are out of step."""
        infos = (self._capture.info, self._playback.info)
        period_frames = self._audio.period_frames
        sizes = {period_frames, *(info["period_size"] for info in infos)}
        in_step = len(sizes) == 1 and not self.two_clocks and not any(info["is_batch"] for info in infos)
        buffer_frames = self._playback.info["buffer_size"]
        if buffer_frames < 2 * period_frames:
            raise InputError(
                f"audio.period_frames is {period_frames}, but the buffer of {self._playback.name} "
                f"allows at most {buffer_frames // 2}"
            )
        return min(((2 if in_step else 3) + spare_periods) * max(sizes), buffer_frames)
