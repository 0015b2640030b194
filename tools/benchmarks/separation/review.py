"""The two-microphone baselines of Wang's review, called like those in methods.py.

Both give a binary mask for a seat's nearest microphone, from its time and level differences to one other.
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from amasker_vehicle.hearing.propagation import SOUND_SPEED_M_PER_S
from amasker_vehicle.separation.geometry import Geometry
from tools.scenes.corpus import RATE_HZ
from tools.scenes.mixtures import Scene

from .methods import istft, own_speech, stft

FRAME = 1024
RADIANS_PER_S = 2 * np.pi * np.fft.rfftfreq(FRAME, 1 / RATE_HZ)[:, None]
DUET_FROM_HZ, DUET_CELLS, DUET_MOST_ATTENUATION = 200, 41, 3.0
PHASE_CELLS, LEVEL_CELLS, MOST_LEVEL_DB = 16, 24, 24


def _pairs(scene: Scene) -> Iterator[tuple[int, int, int, float]]:
    """Each talking seat, its microphone, that of the nearest other talker, and the seconds between them.

    Both methods do worse with a seat's own close pair, whose levels do not differ.
    """
    geometry, talking = Geometry(scene.layout, RATE_HZ), np.flatnonzero(scene.speech.any((1, 2)))
    for seat in talking:
        first, others = geometry.references[seat], geometry.references[talking[talking != seat]]
        second = others[geometry.spacings_m[first, others].argmin()]
        yield int(seat), first, second, geometry.spacings_m[first, second] / SOUND_SPEED_M_PER_S


def duet(scene: Scene, sounds: np.ndarray) -> np.ndarray:
    """Yilmaz and Rickard's clustering. It is told the number of talkers, and a seat gets its best cluster."""
    spectra, targets = stft(sounds, FRAME), stft(own_speech(scene), FRAME)
    output, talkers = np.zeros((len(sounds), *targets.shape), spectra.dtype), scene.speech.any((1, 2)).sum()
    for seat, first, second, apart_s in _pairs(scene):
        one, other = spectra[0, first], spectra[0, second]
        misfits = [
            np.abs(gain * np.exp(-1j * RADIANS_PER_S * delay_s) * one - other) ** 2 / (1 + gain**2)
            for gain, delay_s in _duet_peaks(one, other, apart_s)[:talkers]
        ]
        masks = np.argmin(misfits, 0) == np.arange(len(misfits))[:, None, None]
        best = (np.abs(masks * one - targets[seat]) ** 2).sum((1, 2)).argmin()
        output[:, seat] = spectra[:, first] * masks[best]
    return istft(output, FRAME, sounds.shape[2])


def _duet_peaks(one: np.ndarray, other: np.ndarray, apart_s: float) -> list[tuple[float, float]]:
    """The gain and delay at each peak of the smoothed histogram, the highest first.

    Microphones that are far apart wrap the phase, so each unit votes for every delay that it fits.
    """
    kept = RADIANS_PER_S[:, 0] > 2 * np.pi * DUET_FROM_HZ
    ratios, weights = other[kept] / one[kept], np.abs(one * other)[kept]
    attenuations = np.linspace(-1, 1, DUET_CELLS) * DUET_MOST_ATTENUATION
    delays_s = np.linspace(-1.5, 1.5, DUET_CELLS) * apart_s
    # The first and the last row take what is out of range, and are dropped.
    reach = DUET_MOST_ATTENUATION * (DUET_CELLS + 2) / (DUET_CELLS - 1)
    rows = _cells(np.abs(ratios) - 1 / np.abs(ratios), reach, DUET_CELLS + 2)
    histogram = np.zeros((DUET_CELLS, DUET_CELLS))
    phases, step_s = np.angle(ratios), delays_s[1] - delays_s[0]
    for column, delay_s in enumerate(delays_s):
        errors = (phases + RADIANS_PER_S[kept] * delay_s + np.pi) % (2 * np.pi) - np.pi
        fits = np.abs(errors) < RADIANS_PER_S[kept] * step_s / 2
        histogram[:, column] = np.bincount(rows[fits], weights[fits], DUET_CELLS + 2)[1:-1]
    smooth = ndimage.gaussian_filter(histogram, 1)
    peaks = sorted(np.argwhere(smooth == ndimage.maximum_filter(smooth, 3)), key=lambda at: -smooth[*at])
    gains = (attenuations + np.sqrt(attenuations**2 + 4)) / 2
    return [(gains[row], delays_s[column]) for row, column in peaks]


def classified(scene: Scene, sounds: np.ndarray, lesson: Scene) -> np.ndarray:
    """Roman, Wang and Brown's classifier: in each band, the likelier class for a unit's two differences.

    The densities are smoothed histograms of the `lesson`, whose ideal binary mask is known.
    """
    spectra, taught, targets = (
        stft(sounds, FRAME),
        stft(lesson.mixture, FRAME),
        stft(own_speech(lesson), FRAME),
    )
    output = np.zeros((len(sounds), len(targets), *spectra.shape[2:]), spectra.dtype)
    for seat, first, second, _ in _pairs(scene):
        # A unit counts by its power, or the many that hold only road noise would outvote the speech.
        excess = np.abs(targets[seat]) ** 2 - np.abs(taught[first] - targets[seat]) ** 2
        votes = np.zeros((len(RADIANS_PER_S), PHASE_CELLS, LEVEL_CELLS))
        np.add.at(votes, _features(taught[first], taught[second]), excess)
        votes = ndimage.gaussian_filter(votes, (0, 0.7, 0.7), mode=("nearest", "wrap", "nearest"))
        output[:, seat] = spectra[:, first] * (votes[_features(spectra[0, first], spectra[0, second])] > 0)
    return istft(output, FRAME, sounds.shape[2])


def _features(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each unit's band, and the cells of its phase and level differences."""
    levels_db = 20 * np.log10((np.abs(other) + 1e-20) / (np.abs(one) + 1e-20))
    phases = _cells(np.angle(other * one.conj()), np.pi, PHASE_CELLS)
    return np.arange(len(one))[:, None], phases, _cells(levels_db, MOST_LEVEL_DB, LEVEL_CELLS)


def _cells(values: np.ndarray, most: float, count: int) -> np.ndarray:
    return ((values / most + 1) / 2 * count).clip(0, count - 1).astype(int)
