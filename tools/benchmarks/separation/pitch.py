"""A single-microphone baseline: a binary mask on the harmonics of the dominant pitch.

It is the periodicity cue of the review's monaural systems (Hu and Wang), without their segments and their
amplitude modulation cue. The dominant voice at a seat's nearest microphone is taken to be that seat's.
"""

import numpy as np
from scipy import ndimage

from tools.scenes.corpus import RATE_HZ
from tools.scenes.mixtures import Scene

from .methods import istft, references_of, stft

FRAME = 1024
HZ = np.fft.rfftfreq(FRAME, 1 / RATE_HZ)
PITCHES_HZ = np.geomspace(70, 350, 160)
TRACKED_HZ = (150, 3000)
OCTAVE_COST = 2.0  # of a jump between frames, in units of the salience of a clear frame
ON_HARMONIC_HZ = 45
OVER_NOISE = 2.0  # as a ratio of amplitudes


def pitch_track_hz(sizes: np.ndarray) -> np.ndarray:
    """The path of most harmonic salience through (bin, frame) amplitudes, by Viterbi's method."""
    combs = np.cos(2 * np.pi * HZ / PITCHES_HZ[:, None]) * ((TRACKED_HZ[0] < HZ) & (TRACKED_HZ[1] > HZ))
    salience = (combs / np.sqrt(HZ.clip(1)) @ np.sqrt(sizes)).T
    salience /= np.percentile(salience.max(1), 75)
    costs = OCTAVE_COST * np.abs(np.log2(PITCHES_HZ / PITCHES_HZ[:, None])).clip(0, 0.5)
    scores, came_from = np.zeros(len(PITCHES_HZ)), []
    for frame in salience:
        came_from.append((scores - costs).argmax(1))
        scores = (scores - costs).max(1) + frame
    path = [scores.argmax()]
    for earlier in came_from[:0:-1]:
        path.append(earlier[path[-1]])
    return PITCHES_HZ[path[::-1]]


def pitch_masked(scene: Scene, sounds: np.ndarray) -> np.ndarray:
    spectra = stft(sounds[:, references_of(scene)], FRAME)
    for seat in np.flatnonzero(scene.speech.any((1, 2))):
        sizes = np.abs(spectra[0, seat])
        noise = ndimage.uniform_filter1d(np.percentile(sizes, 30, axis=1), 3)[:, None]
        pitches_hz = pitch_track_hz((sizes - noise).clip(0))
        harmonics_hz = (HZ[:, None] / pitches_hz).round().clip(1) * pitches_hz
        spectra[:, seat] *= (np.abs(HZ[:, None] - harmonics_hz) < ON_HARMONIC_HZ) & (
            sizes > OVER_NOISE * noise
        )
    return istft(spectra, FRAME, sounds.shape[2])
