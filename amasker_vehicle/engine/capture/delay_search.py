"""A slow job: how long after a reference does the head unit's sound reach the microphones? By GCC-PHAT."""

from dataclasses import dataclass

import numpy as np

from ...dsp.delay import arrivals, correlations

BAND_HZ = (300, 5000)
SPREAD_S = 0.004  # over which a path's first arrivals lie
SURE = 4.0  # the first arrivals' energy over that of the loudest other lags
APART_S = 0.03  # a cabin's reverberation lasts about this long


@dataclass(frozen=True)
class Found:
    index: int  # of the input
    lag_samples: int | None  # of the first arrival; None if the sound was not heard
    gains: np.ndarray  # by microphone: no path has more power than this


def search(index: int, reference: np.ndarray, heard: np.ndarray, rate_hz: float, earliest: int) -> Found:
    """Both end at the same moment. The reference starts earlier, by the longest lag."""
    lead = len(reference) - heard.shape[1]
    points = 2 ** int(np.ceil(np.log2(len(reference) - earliest)))
    hz = np.fft.rfftfreq(points, 1 / rate_hz)
    band = (hz > BAND_HZ[0]) & (hz < BAND_HZ[1])
    # Cut ends would line up and pass for a path.
    sent = np.fft.rfft(_tapered(reference), points) * band
    received = np.fft.rfft(_tapered(heard), points) * band
    cross = received * sent.conj()
    spread, apart = round(SPREAD_S * rate_hz), round(APART_S * rate_hz)
    lags = np.arange(earliest - spread, lead)
    responses = correlations(
        [np.pad(cross / (np.abs(cross) + 1e-30), [(0, 0), (0, points // 2 - 1)])], lags - lead
    )
    scores = arrivals(responses, np.ones(spread))
    best = int(scores.argmax())
    rival = np.r_[scores[: max(best - apart, 0)], scores[best + apart :]].max()
    # Only the part of the reference that can have caused what was heard may count towards the gain.
    start = min(lead - earliest - best, lead)
    cause = np.fft.rfft(_tapered(reference[start : start + heard.shape[1]]), points) * band
    gains = (np.abs(received) ** 2).sum(1) / ((np.abs(cause) ** 2).sum() + 1e-30)
    if scores[best] <= SURE * rival:
        return Found(index, None, gains)
    near = slice(max(best - spread, 0), best + 2 * spread)
    energy = (np.abs(responses[0, :, near]) ** 2).sum(0)
    return Found(index, int(lags[near][(energy > 0.2 * energy.max()).argmax()]), gains)


def _tapered(sound: np.ndarray) -> np.ndarray:
    samples = np.arange(sound.shape[-1])
    return sound * (np.minimum(samples, samples[::-1]) / 128).clip(0, 1).astype(np.float32)
