"""Turns what each ear needs into noise at the loudspeakers."""

import hashlib

import numpy as np

from ..hearing.bands import BANDS, EDGES_HZ, band_means, overlap_hz
from ..jit import kernel
from .timing import Timing

LARGEST_BOOST = 10.0  # of a band that a loudspeaker plays weakly, over its middle band
LARGEST_FEED_POWER = 0.05  # of full scale, which leaves 13 dB for the noise's peaks
SWEEPS = 3
PHASORS = np.exp(2j * np.pi * np.arange(256) / 256).astype(np.complex64)


class Renderer:
    """Every loudspeaker plays its own noise, so powers add at an ear and no seat has a quiet spot."""

    def __init__(
        self, speaker_to_ear: np.ndarray, speaker_of_ear: np.ndarray, timing: Timing, key: bytes
    ) -> None:
        speakers, ears, _ = speaker_to_ear.shape
        self._gains, self._speaker_of_ear = speaker_to_ear, speaker_of_ear
        own = speaker_to_ear[self._speaker_of_ear, np.arange(ears)]
        self._own = np.maximum(own, np.median(own, 1, keepdims=True) / LARGEST_BOOST) + 1e-30
        points = 2 * timing.block
        window = np.sin(np.pi * (np.arange(points) + 0.5) / points).astype(np.float32)
        self._window = window
        bin_hz = timing.rate_hz / points
        shared_hz = overlap_hz(EDGES_HZ, (np.arange(timing.block + 2) - 0.5) * bin_hz)
        shared_hz[:, [0, -1]] = 0
        self._widths_hz = shared_hz.sum(1)
        self._to_bins = (shared_hz * points**2 / 2).astype(np.float32)
        self._leakage = _leakage(shared_hz, window, timing.rate_hz)
        self._spectra = np.zeros((speakers, timing.block + 1), np.complex64)
        self._frames: np.ndarray = np.zeros((speakers, points), np.float32)
        self._playing = np.zeros(speakers, int)
        self._tails = np.zeros((speakers, timing.block), np.float32)
        self._key, self._blocks = key, 0
        self._density = np.zeros((speakers, BANDS))
        self._played = np.zeros((speakers, BANDS))

    def process(self, need: np.ndarray) -> np.ndarray:
        """(loudspeaker, sample) feeds for (ear, band) densities."""
        count = _share(
            need, self._gains, self._own, self._speaker_of_ear, self._widths_hz, self._density, self._playing
        )
        feeds = np.empty_like(self._tails)
        if count:
            # A cryptographic stream: whoever could predict the noise could subtract it from a recording.
            self._blocks += 1
            stream, spectra = hashlib.shake_128(self._key + self._blocks.to_bytes(8)), self._spectra[:count]
            _scatter(self._density, self._playing, self._to_bins, stream.digest(spectra.size), spectra)
            np.fft.irfft(spectra, out=self._frames[:count])
        _overlap(self._frames, self._window, self._playing, count, self._tails, feeds)
        return feeds

    def count_as_played(self, gain: float) -> None:
        _add_scaled(self._density, gain**2, self._played)

    def take_played(self, blocks: int) -> np.ndarray:
        """The mean (ear, band) densities over the blocks since the last call."""
        at_ears = _at_ears(self._played @ self._leakage, 1 / blocks, self._gains)
        self._played.fill(0)
        return at_ears


def _leakage(shared_hz: np.ndarray, window: np.ndarray, rate_hz: float) -> np.ndarray:
    """(band asked for, band heard): a frame this short blurs the narrow bands."""
    fine, points = 16, len(window)
    kernel_power = np.abs(np.fft.fft(window, fine * points)) ** 2
    kernel_power /= kernel_power.sum() * rate_hz / (fine * points)
    spread = np.array([np.roll(kernel_power, fine * k) for k in range(points // 2 + 1)])
    return shared_hz @ spread[:, : fine * points // 2 + 1] @ band_means(fine * points, rate_hz)


@kernel
def _share(
    need: np.ndarray,
    gains: np.ndarray,
    own: np.ndarray,
    speaker_of_ear: np.ndarray,
    widths_hz: np.ndarray,
    density: np.ndarray,
    playing: np.ndarray,
) -> int:
    """Each loudspeaker adds what the others leave undone at its ears. Lists and counts those that play."""
    density.fill(0)
    count = 0
    for speaker in range(len(density)):
        for ear in range(len(need)):
            if speaker_of_ear[ear] == speaker and need[ear].sum() > 0:
                playing[count] = speaker
                count += 1
                break
    serving = playing[:count]
    wanted, others = np.empty(BANDS), np.empty(BANDS)
    for _ in range(SWEEPS):
        for speaker in serving:
            wanted[:] = density[speaker, :] = 0
            for ear in range(len(need)):
                if speaker_of_ear[ear] != speaker:
                    continue
                others[:] = 0
                for other in serving:
                    for band in range(BANDS):
                        others[band] += density[other, band] * gains[other, ear, band]
                for band in range(BANDS):
                    wanted[band] = max(wanted[band], (need[ear, band] - others[band]) / own[ear, band])
            power = 1e-30
            for band in range(BANDS):
                power += wanted[band] * widths_hz[band]
            for band in range(BANDS):
                density[speaker, band] = wanted[band] * min(LARGEST_FEED_POWER / power, 1.0)
    return count


@kernel
def _scatter(
    density: np.ndarray, playing: np.ndarray, to_bins: np.ndarray, phases: bytes, spectra: np.ndarray
) -> None:
    bins = to_bins.shape[1]
    power = np.empty(bins, np.float32)
    for row in range(len(spectra)):
        power.fill(0)
        for band in range(BANDS):
            level = np.float32(density[playing[row], band])
            for k in range(bins):
                power[k] += level * to_bins[band, k]
        for k in range(bins):
            power[k] = np.sqrt(power[k])
        for k in range(bins):
            phasor = PHASORS[phases[row * bins + k]]
            spectra[row, k] = complex(power[k] * phasor.real, power[k] * phasor.imag)


@kernel
def _overlap(
    frames: np.ndarray,
    window: np.ndarray,
    playing: np.ndarray,
    count: int,
    tails: np.ndarray,
    feeds: np.ndarray,
) -> None:
    speakers, block = tails.shape
    for speaker in range(speakers):
        for n in range(block):
            feeds[speaker, n], tails[speaker, n] = tails[speaker, n], 0
    for row in range(count):
        feed, tail, falling, later = (
            feeds[playing[row]],
            tails[playing[row]],
            window[block:],
            frames[row, block:],
        )
        for n in range(block):
            feed[n] += window[n] * frames[row, n]
        for n in range(block):
            tail[n] = falling[n] * later[n]


@kernel
def _add_scaled(density: np.ndarray, scale: float, total: np.ndarray) -> None:
    for speaker in range(len(total)):
        for band in range(BANDS):
            total[speaker, band] += scale * density[speaker, band]


@kernel
def _at_ears(density: np.ndarray, scale: float, gains: np.ndarray) -> np.ndarray:
    heard = np.zeros(gains.shape[1:])
    for speaker in range(len(density)):
        for ear in range(len(heard)):
            for band in range(BANDS):
                heard[ear, band] += scale * density[speaker, band] * gains[speaker, ear, band]
    return heard
