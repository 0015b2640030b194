"""Each seat's speech for callers that have no deadline: too late for a relay, but cleaner.

The masked frames are put together, and then blended with what a long multichannel Wiener filter, fitted to
them, makes of the microphones. The first has errors from bin to bin, and the second leaves steady noise.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import signal

from .frames import FRAME, HOP, SILENCE, SYNTHESIS
from .separator import Separator

STEP = 64 * HOP
STEPS_A_FIT = 3  # about 3 s: enough for eight microphones, and a head stays put for so long
FIT_FRAME, FIT_OVERLAP = 1024, 768
LOADING = 1e-5
FITTED_SHARE = 0.4

_TAPER = signal.get_window("hann", STEPS_A_FIT * STEP).astype(np.float32)


def separated(separator: Separator, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """(seat, sample) speech in step with (microphone, sample) blocks. It runs on past their end."""
    seats, late = len(separator.references), (STEPS_A_FIT - 1) * STEP
    masked, fitted = np.zeros((2, seats, late + FRAME - HOP), np.float32)
    heard, skipped = None, late + FRAME - HOP
    for step in _steps(blocks):
        heard = np.zeros((len(step), late + FRAME - HOP), np.float32) if heard is None else heard
        heard = np.hstack([heard, step])
        masked, fitted = (np.pad(sound, [(0, 0), (0, STEP)]) for sound in (masked, fitted))
        if heard[:, late:].any():
            _add_frames(separator, step, masked[:, late:])
        fitted[:, : len(_TAPER)] += _fitted(heard[:, : len(_TAPER)], masked[:, : len(_TAPER)])
        yield (FITTED_SHARE * fitted + (1 - FITTED_SHARE) * masked)[:, skipped:STEP]
        heard, masked, fitted, skipped = (
            heard[:, STEP:],
            masked[:, STEP:],
            fitted[:, STEP:],
            max(skipped - STEP, 0),
        )


def _steps(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The same sound in pieces of STEP, and then enough silence to bring all of it out."""
    waiting = None
    for block in blocks:
        waiting = block if waiting is None else np.hstack([waiting, block])
        while waiting.shape[1] >= STEP:
            yield waiting[:, :STEP]
            waiting = waiting[:, STEP:]
    if waiting is not None:
        count = STEPS_A_FIT + 1
        yield from np.hsplit(np.pad(waiting, [(0, 0), (0, count * STEP - waiting.shape[1])]), count)


def _add_frames(separator: Separator, sound: np.ndarray, speech: np.ndarray) -> None:
    for start in range(0, sound.shape[1], HOP):
        results = [job() for job in separator.take_jobs()]
        separator.process(sound[:, start : start + HOP], results, audio=False)
        speech[:, start : start + FRAME] += np.fft.irfft(separator.estimate.targets) * SYNTHESIS


def _fitted(heard: np.ndarray, masked: np.ndarray) -> np.ndarray:
    """Tapered, so that one step's and the next ones' add up to the whole."""
    frames = {"nperseg": FIT_FRAME, "noverlap": FIT_OVERLAP}
    x, s = (signal.stft(sound * np.sqrt(_TAPER), **frames)[2].transpose(1, 0, 2) for sound in (heard, masked))
    covariance = (x @ x.conj().mT).astype(complex)
    loading = LOADING * np.trace(covariance, axis1=1, axis2=2) / len(heard) + SILENCE
    filters = np.linalg.solve(covariance + loading[:, None, None] * np.eye(len(heard)), x @ s.conj().mT)
    speech = signal.istft((filters.conj().mT.astype(x.dtype) @ x).transpose(1, 0, 2), **frames)[1]
    return speech * _TAPER**1.5 / (_TAPER**2).reshape(-1, STEP).sum(0).mean()
