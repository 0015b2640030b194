"""The way out to the card: cues, the switches that silence the service, and the limiter behind them all."""

import numpy as np

from ..jit import kernel
from ..layout.model import Layout
from .cabin import Cabin
from .cues import Cues
from .fader import Fader
from .limiter import Limiter
from .resampling import Resampler
from .timing import Timing

UNKNOWN_LEVEL_CEILING = 0.02  # of full scale
TRACER = 2.0**-10


class Output:
    def __init__(self, layout: Layout, cabin: Cabin, timing: Timing) -> None:
        self._audio, self._caps_pa2 = layout.audio, cabin.caps_pa2
        self._ceiling = 1.0 if cabin.level_known else UNKNOWN_LEVEL_CEILING
        self._channels = np.array([loudspeaker.channel for loudspeaker in layout.loudspeakers])
        self._fader, self._mute = Fader(timing), Fader(timing)
        self._up = Resampler(timing.block, layout.audio.decimation, len(self._channels), up=True)
        self.cues = Cues(layout, cabin, timing)
        paths = cabin.ear_paths * np.sqrt(cabin.safety_factor)[..., None]
        # With a phone, one more feed goes through the limiter. It reaches no ear, and shows the gain.
        self.limiter = Limiter(np.pad(paths, [(0, bool(layout.call)), (0, 0), (0, 0)]), timing)
        self._traced = np.zeros((len(paths) + 1, timing.block), np.float32) if layout.call else None
        self.far_end_gains = np.zeros(timing.block, np.float32)  # what the limiter made of its last block

    @property
    def gain(self) -> float:
        """What has become of the maskers and relays on the way."""
        return self._fader.gain * self._mute.gain * self.limiter.gain

    def process(
        self,
        feeds: np.ndarray,
        *,
        paused: bool,
        muted: bool,
        cap_share: float,
        room_pa2: np.ndarray | None = None,
        far_end: np.ndarray | None = None,
    ) -> np.ndarray:
        """Finish (loudspeaker, sample) feeds in place, and return the card's (frame, channel) period.

        `room_pa2` is what media leave of the caps. The far end is played too, but kept out of `feeds`.
        """
        self._fader.apply(feeds, not paused)
        self.cues.add_to(feeds)
        self._mute.apply(feeds, not muted)
        caps_pa2 = self._caps_pa2 if room_pa2 is None else room_pa2
        played = self._limit(feeds, far_end, caps_pa2 if cap_share == 1 else cap_share * caps_pa2)
        playback = np.zeros((self._audio.period_frames, self._audio.playback_channels), np.float32)
        _place(self._up.process(played.T), self._channels, playback)
        return playback

    def _limit(self, feeds: np.ndarray, far_end: np.ndarray | None, caps_pa2: np.ndarray) -> np.ndarray:
        if self._traced is None or far_end is None:
            self.limiter.process(feeds, caps_pa2, self._ceiling)
            return feeds
        np.add(feeds, far_end, out=self._traced[:-1])
        self._traced[-1] = TRACER
        self.limiter.process(self._traced, caps_pa2, self._ceiling)
        self.far_end_gains = self._traced[-1] / TRACER
        feeds *= self.far_end_gains
        return self._traced[:-1]


@kernel
def _place(sound: np.ndarray, channels: np.ndarray, playback: np.ndarray) -> None:
    for frame in range(len(sound)):
        for speaker in range(len(channels)):
            playback[frame, np.uint64(channels[speaker])] = min(
                max(sound[frame, speaker], np.float32(-1)), np.float32(1)
            )
