"""The way out to the card: the sum of the feeds, the switches that silence them, and then the limiter."""

import numpy as np

from ...dsp.fade import ramp, towards
from ...dsp.fir import Fir
from ...dsp.resampling import interpolate, interpolator
from ...dsp.ring import Ring, write
from ...jit import bind, kernel, scratch
from .. import margins
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import LoopState, State
from ..timing import FADE_S
from .limiter import Limiter, limit


class Output(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state, layout = (out := state.output), state, model.layout
        limiter = Limiter.of(model.ear_paths * np.sqrt(model.safety_factors)[..., None], model.timing)
        limiter = limiter._replace(energy=out.ear_energy)
        self._margins, self._built_in, self._revision = limiter.margins, model.safety_factors, -1
        channels = np.array([loudspeaker.channel for loudspeaker in layout.loudspeakers])
        self._play = bind(
            _play, state.noise.feeds, state.relay.feeds, state.prompts.feeds, state.cues.feeds,
            state.downlink.feeds, model.timing.block_s / FADE_S, np.ones(2), limiter, model.caps_pa2,
            state.media_presence.room_pa2,
            margins.PEAK_FEED * (1 if model.level_known else margins.UNKNOWN_LEVEL_CEILING),
            interpolator(layout.audio.decimation, len(channels)), channels, out.limiter_gains, out.played,
            out.period,
        )  # fmt: skip

    def process(self) -> None:
        state, loop = self._state, self._state.loop
        if state.listeners.revision != self._revision:
            self._revision = state.listeners.revision
            self._margins[:] = np.sqrt(state.listeners.safety_factors / self._built_in)
        muted = state.policy.audience.muted and not state.probe.despite_mute
        self.out.gain = self._play(loop.state is LoopState.SILENCED, muted, loop.boost, loop.cap_share)


@kernel
def _play(
    noise: np.ndarray, relay: np.ndarray, prompts: np.ndarray, cues: np.ndarray, downlink: np.ndarray,
    fade_step: float, faders: np.ndarray, limiter: Limiter, caps_pa2: np.ndarray, room_pa2: np.ndarray,
    ceiling: float, up: Fir, channels: np.ndarray, gains: np.ndarray, played: Ring, period: np.ndarray,
    paused: bool, muted: bool, boost: float, cap_share: float,
) -> float:  # fmt: skip
    """A pause leaves the cues, and a mute leaves only the downlink. Returns what is left of the rest."""
    own, total = scratch(noise.shape, np.float32), scratch(noise.shape, np.float32)
    playing, unmuted = towards(faders[0], 1.0 - paused, fade_step), towards(faders[1], 1.0 - muted, fade_step)
    for speaker in range(len(own)):
        feed = own[speaker]
        for n in range(len(feed)):
            feed[n] = noise[speaker, n] + relay[speaker, n] + prompts[speaker, n]
        ramp(feed, boost * faders[0], boost * playing)
        for n in range(len(feed)):
            feed[n] += cues[speaker, n]
        ramp(feed, faders[1], unmuted)
        for n in range(len(feed)):
            total[speaker, n] = feed[n] + downlink[speaker, n]
    faders[0], faders[1], caps = playing, unmuted, scratch(caps_pa2.shape, np.float64)
    for ear in range(len(caps)):
        caps[ear] = cap_share * min(caps_pa2[ear], room_pa2[ear])
    limit(limiter, total, caps, ceiling, gains)
    interpolate(up, total, channels, period)
    for speaker in range(len(own)):
        for n in range(len(gains)):
            own[speaker, n] *= gains[n]
    write(played, own)
    return playing * unmuted * limiter.amplitudes[0]
