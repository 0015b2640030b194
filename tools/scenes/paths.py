"""Whole sounds through a cabin's paths, with no loop: from a mouth that is still, or one that moves."""

import numpy as np
import scipy.fft
import scipy.signal

from amasker_vehicle.simulation.pose import Pose

SWAY_S = 3.0  # for one circle
_SWAY_M, _SWAY_DEG = 0.1, 45
_PIECE = 512  # samples from one piece of a moving sound to the next


def swaying_pose(circles: float) -> Pose:
    """A head that circles and turns all the time."""
    sine, cosine = np.sin(2 * np.pi * circles), np.cos(2 * np.pi * circles)
    return Pose(_SWAY_DEG * sine, (_SWAY_M * (1 + cosine) / 2, _SWAY_M * sine, 0.0))


def through(sound: np.ndarray, paths: np.ndarray) -> np.ndarray:
    """(..., sample) for (..., tap) paths, as long as the sound."""
    sound = sound.astype(np.float32).reshape(*[1] * (paths.ndim - 1), -1)
    return scipy.signal.oaconvolve(sound, paths.astype(np.float32), axes=-1)[..., : sound.size]


def through_moving(sound: np.ndarray, paths: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Paths are (pose, microphone, tap), in a ring. `places` has each sample's pose, with a fraction."""
    pieces = np.lib.stride_tricks.sliding_window_view(np.pad(sound, (_PIECE, 2 * _PIECE)), 2 * _PIECE)[
        ::_PIECE
    ]
    pieces = (pieces * scipy.signal.get_window("hann", 2 * _PIECE)).astype(np.float32)
    size = scipy.fft.next_fast_len(2 * _PIECE + paths.shape[2], real=True)
    spectra = scipy.fft.rfft(paths.astype(np.float32), size)
    heard = np.zeros((paths.shape[1], len(pieces) * _PIECE + size), np.float32)
    for index, piece in enumerate(scipy.fft.rfft(pieces, size)):
        pose, share = divmod(float(places[min(index * _PIECE, len(places) - 1)]), 1)
        path = (1 - share) * spectra[int(pose) % len(paths)] + share * spectra[int(pose + 1) % len(paths)]
        heard[:, index * _PIECE :][:, :size] += scipy.fft.irfft(piece * path, size)
    return heard[:, _PIECE:][:, : len(sound)]
