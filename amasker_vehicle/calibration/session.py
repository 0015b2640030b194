"""One unbroken stretch of measuring, over which the loop delay stays the same."""

import logging
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ..audio.device import Device, StreamRestarted
from ..errors import OperationError
from ..layout import ports
from ..layout.model import Layout
from . import faults, sweeps
from .loudness import PROBE_DBA, Loudness
from .player import Player
from .points import Receiver
from .record import PATH_S
from .response import Response

log = logging.getLogger(__name__)

Result = TypeVar("Result")

ATTEMPTS = 3
LONGEST_DELAY_S = 0.8

_SETTLING_S = 0.5  # converters thump as they start, and an earlier attempt may still be sounding
_BACKGROUND_S = 0.7
_RINGING_S = 2 * PATH_S + 0.02  # a path, and then as long again in which to judge the noise
_SAME_DELAY_S = 0.015
_QUIETEST_AMPLITUDE = 10 ** (-66 / 20)
_BLIND_STEP = 4.0
_LARGEST_STEP = 16.0
_MOST_PROBES = 4
_WANTED_DB = 48  # with this much at the nearest microphone, the far ones hear the first arrival too


class Session:
    def __init__(
        self,
        player: Player,
        layout: Layout,
        receivers: list[Receiver],
        full_scale_db_spl: float | None,
        longest_delay_s: float = LONGEST_DELAY_S,
    ) -> None:
        self.layout = layout
        self.receivers = receivers
        self.full_scale_db_spl = full_scale_db_spl
        self._player = player
        self._listen_s = self._longest_listen_s = longest_delay_s + _RINGING_S
        self._last_delay_s = np.inf
        player.listen(_SETTLING_S)
        self.background = self._of_receivers(player.listen(_BACKGROUND_S))
        faults.check_background(self.background, receivers)
        self.loudness = Loudness(layout, receivers, self.background, full_scale_db_spl)

    def record(self, channel: int, sound: np.ndarray) -> np.ndarray:
        """As captured. A woofer's channel brings its tweeter's with it."""
        tweeters = [tweeter for tweeter, woofer in ports.tweeters(self.layout).items() if woofer == channel]
        return self._of_receivers(self._player.play([channel, *tweeters], sound, self._listen_s))

    def sweep(self, channel: int, sweep: sweeps.Sweep) -> Response:
        recording = self.record(channel, sweep.samples)
        gains = np.array([[receiver.gain] for receiver in self.receivers], np.float32)
        return Response(recording, sweep.deconvolve(recording / gains), self.layout.audio.rate)

    def chirp(self, channel: int, amplitude: float) -> Response:
        response = self.sweep(channel, sweeps.probe(self.layout.audio.rate, amplitude))
        if response.heard.any():
            self._note_delay(response.peak_lag / self.layout.audio.rate)
        return response

    def probe(self, channel: int) -> tuple[float, Response]:
        """Chirps, from a whisper up, until they are clear. Gives the last one's amplitude and response."""
        louder = _QUIETEST_AMPLITUDE
        for _ in range(_MOST_PROBES):
            amplitude = louder
            response = self.chirp(channel, amplitude)
            step = _BLIND_STEP
            if response.heard.any():
                step = min(10 ** ((_WANTED_DB - response.peaks_over_noise_db.max()) / 20), _LARGEST_STEP)
            louder = min(amplitude * step, self.loudness.amplitude(response, PROBE_DBA, None))
            if louder < 1.5 * amplitude or response.clipped.any():
                break
        return amplitude, response

    def _note_delay(self, delay_s: float) -> None:
        """Stops waiting for the longest delay once two chirps agree; one alone might have been a knock."""
        if abs(delay_s - self._last_delay_s) < _SAME_DELAY_S and self._listen_s == self._longest_listen_s:
            self._listen_s = delay_s + _RINGING_S
        self._last_delay_s = delay_s

    def background_in_words(self) -> str:
        if self.full_scale_db_spl is None:
            return (
                f"the background is at {self.loudness.background_dbfs:.0f} dB of full scale, and the "
                "sweeps are held low until the microphones' sensitivity has been found"
            )
        return f"the background is at {self.loudness.background_dbfs + self.full_scale_db_spl:.0f} dBA"

    def _of_receivers(self, recording: np.ndarray) -> np.ndarray:
        chosen = np.ascontiguousarray(recording)[[receiver.channel for receiver in self.receivers]]
        faults.check_numbers(chosen, self.receivers)
        return chosen.clip(-1, 1, out=chosen)


def unbroken(device: Device, layout: Layout, work: Callable[[Player], Result]) -> Result:
    """Does the work again from its start if the stream breaks: the delay and channel order may have moved."""
    with Player(device, layout.audio) as player:
        for attempt in range(1, ATTEMPTS + 1):
            try:
                return work(player)
            except StreamRestarted as error:
                cause = str(error) or "sound was lost"
                if attempt < ATTEMPTS:
                    log.warning("the sound card's stream broke (%s); starting again", cause)
    raise OperationError(
        f"the sound card's stream broke in each of {ATTEMPTS} attempts ({cause}); stop other programs, "
        "raise audio.period_frames, and use one clock for capture and playback"
    )
