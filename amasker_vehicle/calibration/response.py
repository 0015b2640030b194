"""What the microphones made of one sweep: when it arrived, how strongly, and over how much noise."""

from functools import cached_property

import numpy as np
from scipy import fft

from ..hearing.bands import CENTRES_HZ, band_gains
from .record import path_taps

TREBLE = (CENTRES_HZ >= 1000) & (CENTRES_HZ <= 5000)  # every loudspeaker plays these, and roads do not

_CLIPPED = 0.98
_HEARD_DB = 17  # noise alone peaks about 12 dB over its mean
_CLEAR_DB = 25
_FIRST_ARRIVAL_DB = -18  # the direct sound may be this far under the strongest reflection
_FIRST_ARRIVAL_OVER_NOISE_DB = 13
_FADE_PARTS = 6  # the last sixth of a path fades out
_AHEAD_OF_PEAK_S = 0.012


class Response:
    """Arrays are by receiver. A lag counts frames from playback to capture."""

    def __init__(self, recording: np.ndarray, impulse_responses: np.ndarray, rate_hz: int) -> None:
        self.impulse_responses = impulse_responses
        sizes = np.abs(recording)
        self.flat_topped = (sizes > np.maximum(0.9999 * sizes.max(-1, keepdims=True), 1e-3)).mean(-1) > 0.005
        self.clipped = is_clipped(recording)
        self._rate_hz = rate_hz
        self._envelopes = _envelopes(impulse_responses, rate_hz)
        self._noise = np.median(self._envelopes, axis=-1) / np.log(2) + 1e-30
        self.peaks_over_noise_db = 10 * np.log10(self._envelopes.max(-1) / self._noise + 1e-9)
        self.heard = self.peaks_over_noise_db > _HEARD_DB
        self.clear = self.peaks_over_noise_db > _CLEAR_DB
        self.peak_lag = int(self._envelopes[self.peaks_over_noise_db.argmax()].argmax())

    @classmethod
    def of_paths(cls, paths: np.ndarray, rate_hz: int) -> "Response":
        """Stored (receiver, tap) paths, as if they had just been measured with a delay of `lead_frames`."""
        padded = np.pad(paths, [(0, 0), (cls.lead_frames(rate_hz), path_taps(rate_hz))])
        return cls(padded, padded, rate_hz)

    @staticmethod
    def lead_frames(rate_hz: int) -> int:
        return round(_AHEAD_OF_PEAK_S * rate_hz)

    def onset_lags(self) -> np.ndarray:
        """Where each first crest has risen halfway. A close reflection moves this less than its top."""
        lags = self.arrival_lags()
        for receiver in np.flatnonzero(self.heard):
            crest = int(lags[receiver])
            sizes = np.sqrt(self._envelopes[receiver, self._ahead_of(crest) : crest + 1])[::-1]
            below = int(np.argmax(sizes < sizes[0] / 2))
            if below:
                lags[receiver] -= np.interp(sizes[0] / 2, sizes[[below, below - 1]], (below, below - 1))
        return lags

    def arrival_lags(self) -> np.ndarray:
        """The first crest of each response. NaN where nothing was heard."""
        lags = np.full(len(self.heard), np.nan)
        for receiver in np.flatnonzero(self.heard):
            envelope = self._envelopes[receiver]
            start = self._ahead_of(int(envelope.argmax()))
            threshold = max(
                envelope.max() * 10 ** (_FIRST_ARRIVAL_DB / 10),
                self._noise[receiver] * 10 ** (_FIRST_ARRIVAL_OVER_NOISE_DB / 10),
            )
            rest = np.append(envelope[start:], 0)
            lags[receiver] = start + np.argmax((rest[:-1] >= threshold) & (rest[:-1] > rest[1:]))
        return lags

    @cached_property
    def through_air(self) -> bool:
        """Crosstalk in the card is heard on dead inputs too, but on all at once and with no reflections."""
        if not self.heard.any():
            return False
        frames_per_ms = self._rate_hz // 1000
        best = self.peaks_over_noise_db.argmax()
        peak = self._envelopes[best].max()
        after = self._envelopes[best, self.peak_lag + frames_per_ms :][: 10 * frames_per_ms]
        rings = len(after) > 0 and after.mean() > max(2.5 * self._noise[best], 1e-4 * peak)
        return bool(rings or np.ptp(self._envelopes[self.heard].argmax(-1)) > frames_per_ms / 4)

    def around_peak(self) -> np.ndarray:
        """The responses with the noise far from the peak set to zero."""
        lags = np.arange(self.impulse_responses.shape[-1])
        return self.impulse_responses * (np.abs(lags - self.peak_lag) < _AHEAD_OF_PEAK_S * self._rate_hz)

    def paths(self, first_lag: int) -> np.ndarray:
        taps = path_taps(self._rate_hz)
        kept = self.impulse_responses[:, first_lag : first_lag + taps]
        fade = np.linspace(_FADE_PARTS, 0, taps, dtype=np.float32).clip(0, 1)
        return np.pad(kept, [(0, 0), (0, taps - kept.shape[1])]) * fade

    @cached_property
    def gains(self) -> np.ndarray:
        """(receiver, band) power gains, noise included."""
        return band_gains(self.paths(self._ahead_of(self.peak_lag)), self._rate_hz)

    @cached_property
    def noise_gains(self) -> np.ndarray:
        """What noise adds to `gains`."""
        return band_gains(self._quiet_stretch(), self._rate_hz)

    @cached_property
    def treble_gains(self) -> np.ndarray:
        return (self.gains - self.noise_gains)[:, TREBLE].mean(-1).clip(1e-30)

    def _quiet_stretch(self) -> np.ndarray:
        """The last lags, where the cabin has stopped ringing."""
        return self.impulse_responses[:, -path_taps(self._rate_hz) :]

    def _ahead_of(self, lag: int) -> int:
        return max(lag - self.lead_frames(self._rate_hz), 0)


def is_clipped(recording: np.ndarray) -> np.ndarray:
    return np.abs(recording).max(-1) >= _CLIPPED


def shift_frames(paths: np.ndarray, reference: np.ndarray, rate_hz: int) -> int:
    """How much later (..., lag) responses are than others of the same sounds."""
    points = fft.next_fast_len(paths.shape[-1] + reference.shape[-1], real=True)
    cross = fft.rfft(paths, points) * fft.rfft(reference, points).conj()
    cross = cross.reshape(-1, cross.shape[-1]).sum(0) * _treble_window(fft.rfftfreq(points, 1 / rate_hz))
    best = int(fft.irfft(cross, points).argmax())
    return best if best < paths.shape[-1] else best - points


def _treble_window(hz: np.ndarray) -> np.ndarray:
    """Smooth, so that it rings for less than a quarter of a millisecond ahead of an arrival."""
    return (np.sin(np.pi * ((hz - 500) / 7500).clip(0, 1)) ** 2).astype(np.float32)


def _envelopes(responses: np.ndarray, rate_hz: int) -> np.ndarray:
    lags = responses.shape[-1]
    # Rumble that is cut off at either end would look like an arrival there.
    ends = np.minimum(np.arange(lags), np.arange(lags)[::-1]) / (0.0015 * rate_hz)
    faded = responses * (np.sin(np.pi / 2 * ends.clip(0, 1)) ** 2).astype(np.float32)
    points = fft.next_fast_len(lags, real=True)
    analytic = fft.ifft(fft.rfft(faded, points) * _treble_window(fft.rfftfreq(points, 1 / rate_hz)), points)
    return np.abs(analytic[:, :lags]) ** 2
