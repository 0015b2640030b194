"""Each seat's speech for callers that have no deadline: too late for a relay, but cleaner.

The masked frames are put together, and then blended with what a long multichannel Wiener filter, fitted to
them, makes of the microphones. The first has errors from bin to bin, and the second leaves steady noise.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..dsp import hermitian
from ..dsp.fft import irfft, rfft, sine_window, split
from ..dsp.samples import add, as_sound
from ..jit import bind, kernel, scratch
from .frames import FRAME, HOP, SILENCE
from .separator import Separator
from .spatial_filter import overlap_add

LONG_FRAME, LONG_HOP = 1024, 512
FITTED_BINS = 192  # up to 3 kHz; above that, the masks alone do as well
STEP = 48 * LONG_HOP
TAPER = 0.85, 1.0, 0.85  # of the steps in a fit: a head stays put for about so long
LOADING = 2e-5
FITTED_SHARE = np.float32(0.5)

_WINDOW = sine_window(LONG_FRAME)


class Step(NamedTuple):
    masked: np.ndarray  # seat, sample: from a long hop before the step
    spectra: np.ndarray  # frame, and a vector: the microphones, and then the seats' masked speech
    covariance: np.ndarray  # of the microphones
    cross: np.ndarray  # seat, and a vector: of the microphones with its speech


def separated(separator: Separator, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """(seat, sample) speech in step with (microphone, sample) blocks. It runs on past their end."""
    separator.voiceprints.scoring = False
    steps, skipped = deque[Step](maxlen=len(TAPER)), LONG_HOP + FRAME - HOP
    unfinished = np.zeros((len(separator.references), LONG_HOP), np.float32)
    for step in _analysed(separator, _pieces(blocks)):
        steps.append(step)
        if len(steps) > 1:
            covariance, cross = np.zeros_like(step.covariance), np.zeros_like(step.cross)
            for each, weight in zip(steps, TAPER[-len(steps) :], strict=True):
                add(each.covariance, weight, covariance)
                add(each.cross, weight, cross)
            speech = np.hstack([steps[-2].masked[:, :STEP], np.zeros_like(unfinished)])
            speech[:, :LONG_HOP] += unfinished
            _blend(covariance, cross, steps[-2].spectra, speech)
            yield speech[:, skipped:STEP]
            unfinished, skipped = speech[:, STEP:], 0


def _pieces(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The same sound in pieces of STEP, and then enough silence to bring all of it out."""
    waiting = None
    for block in blocks:
        waiting = block if waiting is None else np.hstack([waiting, block])
        while waiting.shape[1] >= STEP:
            yield waiting[:, :STEP]
            waiting = waiting[:, STEP:]
    if waiting is not None:
        yield from np.hsplit(np.pad(waiting, [(0, 0), (0, 3 * STEP - waiting.shape[1])]), 3)


def _analysed(separator: Separator, pieces: Iterable[np.ndarray]) -> Iterator[Step]:
    """Masked speech is FRAME - HOP late, so the microphones are held back by as much."""
    seats, microphones = separator.spatial.fir.taps.shape[:2]
    heard = np.zeros((microphones, LONG_HOP + FRAME - HOP + STEP), np.float32)
    masked, frame = np.zeros((seats, LONG_HOP + STEP), np.float32), np.zeros((seats, FRAME), np.float32)
    add_frame = bind(overlap_add, separator.estimate.targets, frame)
    for piece in pieces:
        heard[:, :-STEP] = heard[:, STEP:]
        heard[:, -STEP:], masked = piece, np.roll(masked, -STEP, 1)
        for index, block in enumerate(np.hsplit(heard[:, -STEP:], STEP // HOP)):
            separator.process(block, [job() for job in separator.take_jobs()], audio=False)
            add_frame()
            masked[:, LONG_HOP + index * HOP : LONG_HOP + (index + 1) * HOP] = frame[:, :HOP]
        step = Step(
            masked,
            np.zeros((STEP // LONG_HOP, microphones + seats, 2, FITTED_BINS), np.float32),
            hermitian.zeros(microphones, FITTED_BINS),
            np.zeros((seats, microphones, 2, FITTED_BINS), np.float32),
        )
        _analyse(heard, step)
        yield step


@kernel
def _analyse(heard: np.ndarray, step: Step) -> None:
    microphones, rows = len(heard), step.spectra.shape[1]
    frames, spectra = scratch((rows, LONG_FRAME), np.float32), scratch((rows, LONG_HOP + 1), np.complex64)
    shares = scratch((FITTED_BINS,), np.float32)
    for index, parts in enumerate(step.spectra):
        for row in range(rows):
            sound = heard[row] if row < microphones else step.masked[row - microphones]
            stretch = sound[index * LONG_HOP :]
            for n in range(LONG_FRAME):
                frames[row, n] = as_sound(stretch[n]) * _WINDOW[n]
        rfft(frames, spectra)
        split(spectra[:, :FITTED_BINS], parts)
        shares.fill(1 / (index + 1))
        hermitian.blend_outer(step.covariance, parts[:microphones], shares)
        for seat, cross in enumerate(step.cross):
            for row in range(microphones):
                hermitian.add_conjugate_product(
                    cross[row], parts[microphones + seat], parts[row], 1 / len(step.spectra)
                )


@kernel
def _blend(covariance: np.ndarray, cross: np.ndarray, spectra: np.ndarray, speech: np.ndarray) -> None:
    """Moves the masked speech part of the way to the fitted filters' output."""
    seats, microphones = cross.shape[:2]
    filters, fitted = scratch(cross.shape, np.float32), scratch((2, FITTED_BINS), np.float32)
    changes, frames = scratch((seats, LONG_HOP + 1), np.complex64), scratch((seats, LONG_FRAME), np.float32)
    hermitian.cholesky(covariance, LOADING, float(SILENCE), covariance)
    for seat in range(seats):
        hermitian.solve(covariance, cross[seat], filters[seat])
    for index, parts in enumerate(spectra):
        for seat in range(seats):
            hermitian.inner_product(filters[seat], parts[:microphones], fitted)
            masked = parts[microphones + seat]
            for k in range(FITTED_BINS):
                changes[seat, k] = complex(fitted[0, k] - masked[0, k], fitted[1, k] - masked[1, k])
        irfft(changes, frames)
        for seat in range(seats):
            stretch = speech[seat, index * LONG_HOP :]
            for n in range(LONG_FRAME):
                stretch[n] += FITTED_SHARE * frames[seat, n] * _WINDOW[n]
