"""What reached each ear during a ride, part by part, and the figures that follow from it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..engine.controls import Controls
from ..engine.report import Report
from ..engine.status import SeatStatus, seat_statuses
from ..hearing.bands import BANDS, band_densities
from ..hearing.levels import a_weighting, db_spl, dba
from ..hearing.sii import sii
from ..layout.model import Layout
from .car import Heard
from .framing import PIECE_HOPS, Framing, relay_delay_s
from .script import Turn
from .sounds import padded_for_fft

Span = tuple[float, float]  # start and end in seconds


@dataclass(frozen=True)
class Moment:
    time_s: float
    controls: Controls
    report: Report


@dataclass(frozen=True)
class Recording:
    """Sounds in pascals are (seat, ear, frame). A figure covers its spans, or the whole ride."""

    layout: Layout
    turns: Sequence[Turn]
    speech_pa: dict[str, np.ndarray]  # by talker
    playback_pa: np.ndarray
    noise_pa: np.ndarray  # the road, and any added sound
    outbursts_pa: np.ndarray  # laughs and cries
    capture: np.ndarray  # frame, channel: what the engine was given
    playback: np.ndarray  # frame, channel: what it answered
    moments: list[Moment] = field(default_factory=list)

    @classmethod
    def blank(cls, layout: Layout, turns: Sequence[Turn], frames: int) -> "Recording":
        def at_ears() -> np.ndarray:
            return np.zeros((len(layout.seats), 2, frames), np.float32)

        capture = np.zeros((frames, layout.audio.capture_channels), np.float32)
        playback = np.zeros((frames, layout.audio.playback_channels), np.float32)
        return cls(layout, turns, defaultdict(at_ears), at_ears(), at_ears(), at_ears(), capture, playback)

    def store(self, frame: int, heard: Heard, capture: np.ndarray, playback: np.ndarray) -> None:
        period = slice(frame, frame + len(capture))
        self.capture[period], self.playback[period] = capture, playback
        self.playback_pa[..., period], self.noise_pa[..., period] = heard.playback.ears, heard.noise.ears
        if heard.outbursts:
            self.outbursts_pa[..., period] = heard.outbursts.ears
        for talker, speech in heard.speech.items():
            self.speech_pa[talker][..., period] = speech.ears

    def spans(self, talker: str) -> list[Span]:
        return [(turn.start_s, turn.end_s) for turn in self.turns if turn.seat == talker]

    def heard_pa(self, listener: str) -> np.ndarray:
        """(ear, frame): everything together."""
        parts = [*self.speech_pa.values(), self.playback_pa, self.noise_pa, self.outbursts_pa]
        return np.sum([self._cut(part, listener, ()) for part in parts], 0)

    def sii(self, talker: str, listener: str, *spans: Span) -> float:
        """At the better ear, by default over the talker's turns. Playback masks; other people do not.

        While a relay plays, the part of the playback that is a copy of a talker counts as their speech.
        """
        spans = spans or tuple(self.spans(talker))
        speech, playback, noise = (
            _densities(self._cut(part, listener, spans), self.layout.audio.rate)
            for part in (self.speech_pa[talker], self.playback_pa, self.noise_pa)
        )
        if self._relaying(spans):
            copies = {each: self._copy_densities(each, listener, spans) for each in self.speech_pa}
            speech = speech + np.minimum(copies[talker], playback)
            playback = (playback - sum(copies.values())).clip(0)
        return max(sii(speech[ear], playback[ear] + noise[ear]) for ear in range(2))

    def speech_dba(self, talker: str, listener: str, *spans: Span) -> float:
        """At the louder ear, like the other levels; by default over the talker's turns."""
        return self._dba(self.speech_pa[talker], listener, spans or self.spans(talker))

    def masker_dba(self, listener: str, *spans: Span) -> float:
        """All that the loudspeakers play counts as masker."""
        return self._dba(self.playback_pa, listener, spans)

    def noise_dba(self, listener: str, *spans: Span) -> float:
        return self._dba(self.noise_pa, listener, spans)

    def loudest_second_dba(self, listener: str, *spans: Span) -> float:
        """Of playback, wherever that second starts."""
        sound_pa, rate_hz = self._cut(self.playback_pa, listener, spans), self.layout.audio.rate
        points = (sound_pa.shape[-1] // rate_hz + 2) * rate_hz
        weights = a_weighting(np.fft.rfftfreq(points, 1 / rate_hz))
        energy = np.cumsum(np.fft.irfft(np.fft.rfft(sound_pa, points) * weights) ** 2, axis=-1)
        return float(db_spl((energy[:, rate_hz:] - energy[:, :-rate_hz]).max() / rate_hz))

    def peak_db_spl(self, listener: str, *spans: Span) -> float:
        """Of playback, unweighted."""
        return float(db_spl(np.abs(self._cut(self.playback_pa, listener, spans)).max() ** 2))

    def moment(self, time_s: float) -> Moment:
        """The report that is nearest in time."""
        return min(self.moments, key=lambda moment: abs(moment.time_s - time_s))

    def status(self, seat: str, time_s: float) -> SeatStatus:
        """What the service would have told this seat."""
        moment = self.moment(time_s)
        return seat_statuses(self.layout, moment.controls, moment.report)[seat]

    def _relaying(self, spans: Sequence[Span]) -> bool:
        during = (m for m in self.moments if any(start_s <= m.time_s <= end_s for start_s, end_s in spans))
        return any(any(moment.report.relayed_to.values()) for moment in during)

    def _copy_densities(self, talker: str, listener: str, spans: Sequence[Span]) -> np.ndarray:
        """(ear, band): the playback that is a copy of this voice."""
        framing, total, frames = Framing.of(self.layout.audio), np.zeros((2, BANDS + 1)), 0
        for start_s, end_s in spans:
            early_s = max(start_s - relay_delay_s(self.layout), 0)
            played_pa = self._cut(self.playback_pa, listener, [(start_s, end_s)])
            voice_pa = self._cut(self.speech_pa[talker], talker, [(early_s, early_s + end_s - start_s)])[0]
            if (samples := min(played_pa.shape[1], len(voice_pa))) < 2 * framing.hop:
                continue
            played, voice = framing.spectra(played_pa[:, :samples]), framing.spectra(voice_pa[:samples])
            for piece in np.array_split(np.arange(len(voice)), max(len(voice) // PIECE_HOPS, 1)):
                total += framing.copied(played[:, piece], voice[piece])
            frames += len(voice)
        return (total[:, :BANDS] / max(frames, 1)).clip(0)

    def _cut(self, sound_pa: np.ndarray, listener: str, spans: Sequence[Span]) -> np.ndarray:
        ears_pa, rate_hz = sound_pa[self.layout.seat_names.index(listener)], self.layout.audio.rate
        pieces = [ears_pa[:, round(start_s * rate_hz) : round(end_s * rate_hz)] for start_s, end_s in spans]
        return np.hstack(pieces or [ears_pa], dtype=float)

    def _dba(self, sound_pa: np.ndarray, listener: str, spans: Sequence[Span]) -> float:
        return float(dba(padded_for_fft(self._cut(sound_pa, listener, spans)), self.layout.audio.rate).max())


def _densities(sound_pa: np.ndarray, rate_hz: int) -> np.ndarray:
    """(ear, band), from overlapping windows that give every sample the same weight."""
    hop = rate_hz // 10
    padded_pa = np.pad(sound_pa, ((0, 0), (hop, 2 * hop)))
    windows_pa = np.lib.stride_tricks.sliding_window_view(padded_pa, 2 * hop, axis=-1)[:, ::hop]
    taper = np.sin(np.pi * np.arange(2 * hop) / (2 * hop))
    return band_densities(windows_pa * taper, rate_hz).sum(1) * 2 * hop / sound_pa.shape[-1]
