"""Turns a ride's sound into band levels as it goes, so that a long ride stays small."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr

from ...hearing.bands import BANDS
from ...layout.model import Layout
from ..cabin import Received
from ..car import Heard
from ..framing import PIECE_HOPS, Framing, relay_delay_s
from ..recording import Moment
from .ears import Ears

_STEP_HOPS = 2
_PAST_HOPS = 2  # one for the frames' overlap, and one for a voice that its copy lags behind


@dataclass(frozen=True)
class Listening:
    """How the sound at each seat is kept."""

    rate_hz: int = 16_000
    own_voice: bool = False  # it is far louder than all else


class Logbook:
    """A ride.Recorder. `close` gives the result."""

    def __init__(self, layout: Layout, seconds: float, listening: Listening) -> None:
        self.moments: list[Moment] = []
        self._layout, self._listening, self._framing = layout, listening, Framing.of(layout.audio)
        rate_hz, seats = layout.audio.rate, len(layout.seats)
        self._hop_periods = self._framing.hop // layout.audio.period_frames
        self._past = _PAST_HOPS * self._hop_periods
        microphones = len(layout.microphones)
        silence = np.zeros((microphones + 2 * seats, layout.audio.period_frames), np.float32)
        self._silence = Received(silence, microphones)
        self._periods = [Heard({}, self._silence, self._silence)] * self._past
        self._resampler = soxr.ResampleStream(rate_hz, listening.rate_hz, 2 * seats, quality="LQ")
        self.step_s = _STEP_HOPS * self._framing.hop / rate_hz
        shape = int(seconds / self.step_s) + 1, seats, 2, BANDS + 1
        self._speech, self._copies = np.zeros((2, seats, *shape), np.float32)
        self._playback, self._noise = np.zeros((2, *shape), np.float32)
        self._sound_pa = np.zeros((seats, 2, round((seconds + 0.1) * listening.rate_hz)), np.float16)
        self._steps = self._samples = 0

    def store(self, frame: int, heard: Heard, capture: np.ndarray, playback: np.ndarray) -> None:
        self._periods.append(heard)
        if len(self._periods) == self._past + PIECE_HOPS * self._hop_periods:
            self._digest(last=False)
            del self._periods[: -self._past]

    def close(self) -> Ears:
        self._digest(last=True)
        steps = slice(self._steps)
        levels = self._speech[:, steps], self._copies[:, steps], self._playback[steps], self._noise[steps]
        sound_pa = self._sound_pa[..., : self._samples]
        return Ears(self.step_s, *levels, self.moments, sound_pa, self._listening.rate_hz)

    def _digest(self, last: bool) -> None:
        periods, names = self._periods, self._layout.seat_names
        talkers = sorted({names.index(name) for heard in periods for name in heard.speech})
        speech_pa = {t: self._joined([heard.speech.get(names[t]) for heard in periods]) for t in talkers}
        playback_pa = self._joined([heard.playback for heard in periods])
        noise_pa = self._joined([heard.noise for heard in periods])
        if steps := (len(periods) - self._past) // (_STEP_HOPS * self._hop_periods):
            self._measure(steps, speech_pa, playback_pa, noise_pa)
        total_pa = playback_pa + noise_pa + self._joined([heard.outbursts for heard in periods])
        for talker, voice_pa in speech_pa.items():
            voice_pa[talker] *= self._listening.own_voice
            total_pa += voice_pa
        self._keep(total_pa[..., _PAST_HOPS * self._framing.hop :], last)

    def _joined(self, parts: Sequence[Received | None]) -> np.ndarray:
        """(seat, ear, sample)"""
        seats, first_ear = len(self._layout.seats), len(self._layout.microphones)
        pieces = [(part or self._silence).everywhere[first_ear:] for part in parts]
        return np.concatenate(pieces, 1, dtype=np.float32).reshape(seats, 2, -1)

    def _measure(
        self, steps: int, speech_pa: dict[int, np.ndarray], playback_pa: np.ndarray, noise_pa: np.ndarray
    ) -> None:
        framing, now = self._framing, slice(self._steps, self._steps + steps)
        self._steps += steps

        def spectra(sound_pa: np.ndarray, earlier: int = 0) -> np.ndarray:
            start = (_PAST_HOPS - 1) * framing.hop - earlier
            return framing.spectra(sound_pa[..., start : start + (steps * _STEP_HOPS + 1) * framing.hop])

        def by_step(frames: np.ndarray) -> np.ndarray:
            measures = framing.measure(frames)
            return np.moveaxis(measures.reshape(*frames.shape[:-2], steps, _STEP_HOPS, -1).mean(-2), -2, 0)

        self._noise[now] = by_step(spectra(noise_pa))
        for talker, voice_pa in speech_pa.items():
            self._speech[talker, now] = by_step(spectra(voice_pa))
        if not playback_pa.any():
            return
        played = spectra(playback_pa)
        self._playback[now] = by_step(played)
        for talker, voice_pa in speech_pa.items():
            voice = spectra(voice_pa[talker, 0], round(relay_delay_s(self._layout) * self._layout.audio.rate))
            loudness = by_step(voice)[:, None, None]
            shares = loudness / (loudness.sum(0) + 1e-30)
            self._copies[talker, now] = shares * framing.copied(played, voice) / _STEP_HOPS

    def _keep(self, sound_pa: np.ndarray, last: bool) -> None:
        frames = sound_pa.reshape(2 * len(sound_pa), -1).T
        if self._listening.rate_hz != self._layout.audio.rate:
            frames = self._resampler.resample_chunk(np.ascontiguousarray(frames), last)
        kept = slice(self._samples, self._samples + len(frames))
        self._sound_pa[..., kept] = frames.T.reshape(len(sound_pa), 2, -1)
        self._samples = kept.stop
