"""A slow job: causal loudspeaker beamformers, which put a signal at one seat and keep it from other zones.

The seat's own loudspeakers play the signal as it is, which adds no delay, and louder on the talkers' side.
Only one of them plays a private signal: a listener needs but one clear ear, and a second loudspeaker would
more than double the spill. Those at the outsiders' ears play what best cancels it there: pressure matching,
solved in the time domain. The design expects heads a few centimetres off and a full cabin, so it gives up by
itself at the frequencies where cancelling would do harm.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...dsp.levinson import multichannel_levinson
from ...hearing.bands import band_means
from ...hearing.propagation import SOUND_SPEED_M_PER_S
from ..cabin_model import BEAMFORMER_TAPS as TAPS
from ..cabin_model import CabinModel

POINTS = 2048
HEAD_TRAVEL_M = 0.05
FULL_CABIN_COHERENCE = 0.9
OWN_EARS_WEIGHT = 0.3  # of leaving the sound at the seat itself unchanged
LOADING = 0.01
FAR_SIDE = 0.5  # an amplitude. A lone loudspeaker is on the talkers' side unless that spills twice the power


class Wish(NamedTuple):
    """By listener."""

    outside: tuple[tuple[bool, ...], ...]  # the seats that are to be spared
    sides: tuple[float, ...]  # where the sound should come from: 1 is left, and -1 right
    discreet: tuple[bool, ...]

    @classmethod
    def of(cls, outside: tuple[tuple[bool, ...], ...]) -> "Wish":
        """For a private signal from no side."""
        return cls(outside, (0.0,) * len(outside), (True,) * len(outside))


@dataclass(frozen=True)
class Beams:
    """Gains are the expected powers, by band, for a unit signal sent to a listener."""

    wish: Wish
    taps: np.ndarray  # loudspeaker, listener, tap
    to_ear: np.ndarray  # listener, ear, band
    to_microphone: np.ndarray  # listener, microphone, band: the highest peak


def design(model: CabinModel, wish: Wish) -> Beams:
    speaker_of_ear, ears, rate_hz = model.speaker_of_ear, 2 * model.seats, model.timing.rate_hz
    paths = np.concatenate([model.ear_paths, model.microphone_paths], 1)
    spectra = np.fft.rfft(paths, POINTS)
    wavenumbers = 2 * np.pi * np.fft.rfftfreq(POINTS, 1 / rate_hz) / SOUND_SPEED_M_PER_S
    # A moved head shifts the phases of the spill and of its canceller, which come from unrelated directions.
    coherence = FULL_CABIN_COHERENCE * np.exp(-((wavenumbers * HEAD_TRAVEL_M) ** 2) / 3)
    bands = band_means(POINTS, rate_hz)
    reach = np.log(model.reach)
    taps = np.zeros((len(paths), model.seats, TAPS), np.float32)
    to_ear, to_microphone = [], []
    for listener, (outsiders, side, discreet) in enumerate(zip(*wish, strict=True)):
        own_ears, outside_ears = [2 * listener, 2 * listener + 1], np.repeat(outsiders, 2)
        own = np.unique(speaker_of_ear[own_ears])
        helpers = np.setdiff1d(speaker_of_ear[outside_ears], own)
        pan = np.zeros(len(paths))
        np.maximum.at(pan, speaker_of_ear[own_ears], FAR_SIDE ** np.maximum([-side, side], 0))
        if len(helpers) and discreet:
            contrast = reach[own][:, own_ears].max(1) - reach[own][:, outside_ears].mean(1)
            own, pan = own[[(contrast + np.log(pan[own])).argmax()]], np.ones(len(paths))
        if len(helpers):
            weights = outside_ears.astype(float)
            weights[own_ears] = OWN_EARS_WEIGHT
            spill = np.tensordot(pan[own], spectra[own, :ears], 1) * outside_ears[:, None]
            taps[helpers, listener] = _cancelling(spectra[helpers, :ears], spill, weights, coherence)
        taps[own, listener, 0] = pan[own]
        used = np.r_[own, helpers]
        parts = spectra[used] * np.fft.rfft(taps[used, listener], POINTS)[:, None]
        together, apart = np.abs(parts.sum(0)) ** 2, (np.abs(parts) ** 2).sum(0)
        to_ear.append((coherence * together + (1 - coherence) * apart)[:ears] @ bands)
        to_microphone.append([together[ears:, bins > 0].max(1) for bins in bands.T])
    return Beams(wish, taps, np.array(to_ear) + 1e-20, np.array(to_microphone).transpose(0, 2, 1) + 1e-20)


def _cancelling(
    helpers: np.ndarray, spill: np.ndarray, weights: np.ndarray, coherence: np.ndarray
) -> np.ndarray:
    """The (helper, tap) filters that leave the least expected power, when two paths are only so coherent."""
    count = len(helpers)
    weighted = helpers.conj() * weights[:, None]
    cross = np.einsum("aek,bek->abk", weighted, helpers)
    power = cross[np.arange(count), np.arange(count)].real
    cross *= coherence
    cross[np.arange(count), np.arange(count)] = power + LOADING * power.mean(1, keepdims=True) + 1e-20
    correlations = np.fft.irfft(cross)[..., :TAPS].transpose(2, 0, 1)
    wanted = -np.fft.irfft(coherence * (weighted * spill).sum(1))[:, :TAPS]
    return multichannel_levinson(correlations, wanted.T[..., None])[..., 0].T
