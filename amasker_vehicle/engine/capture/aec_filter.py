"""The acoustic echo canceller's filter: a partitioned frequency-domain Kalman filter.

Its uncertainty is one number for each source, microphone and bin, spread over the partitions by the cabin's
decay. That makes the update as cheap as NLMS, and still tells how much residual echo there is. It needs no
double-talk detector, since speech raises the error's power and so shrinks the step.
"""

from typing import NamedTuple

import numpy as np

from ...dsp.fft import as_parts, irfft_parts, rfft_parts
from ...dsp.samples import add, copy, sounds
from ...jit import kernel, scratch
from ..timing import Timing
from .echo_fit import EchoFit, fit_echo

FIRST_UNCERTAINTY = 0.5  # of a path's power: people and seats are not where they were in calibration
LARGEST_UNCERTAINTY = 4.0
ERROR_S = 0.012


class EchoFilter(NamedTuple):
    """A row is a source: first the loudspeakers, then any media. Spectra are laid out as parts."""

    paths: np.ndarray  # row, partition, microphone, and parts
    updates: np.ndarray  # row, microphone, and parts: added in the next block's pass over the paths
    echoes: np.ndarray  # the same, for the rows that play: this block's
    path_power: np.ndarray  # row, microphone, bin
    uncertainty: np.ndarray  # the same: the likely power of a path's error
    profile: np.ndarray  # partition: its share of that
    frames: np.ndarray  # row, sample: the last two blocks of each reference
    history: np.ndarray  # row, slot, and parts: the spectra of those frames
    reference_power: np.ndarray  # row, bin: of the sound in the air
    silent_blocks: np.ndarray  # row
    error_power: np.ndarray  # microphone, bin
    error_decay: float
    blocks: np.ndarray  # one count
    fit: EchoFit

    @classmethod
    def of(cls, paths: np.ndarray, speakers: int, timing: Timing) -> "EchoFilter":
        """Starts from (row, microphone, tap) paths. Tap 0 follows the references with no delay."""
        (rows, microphones, _), bins = paths.shape, timing.block + 1
        spectra = _partitioned(paths, timing.block)
        profile = (spectra[:speakers] ** 2 + 1e-12).sum((0, 2, 3, 4)) ** 0.7

        def zeros(*shape: int) -> np.ndarray:
            return np.zeros(shape, np.float32)

        made = cls(
            spectra, zeros(rows, microphones, 2, bins), zeros(rows, microphones, 2, bins),
            zeros(rows, microphones, bins), zeros(rows, microphones, bins),
            (profile / profile.sum()).astype(np.float32), zeros(rows, 2 * timing.block),
            zeros(rows, len(profile) + 1, 2, bins), zeros(rows, bins), np.full(rows, len(profile) + 3),
            zeros(microphones, bins), timing.decay(ERROR_S), np.zeros(1, int),
            EchoFit.of(rows, speakers, timing),
        )  # fmt: skip
        made.replace_paths(slice(None), paths)
        return made

    def learned_power(self, rows: slice) -> np.ndarray:
        return np.einsum("rpmck,rpmck->rmk", self.paths[rows], self.paths[rows])

    def start_again(
        self, rows: slice, paths: np.ndarray | None, uncertainty: float = FIRST_UNCERTAINTY
    ) -> None:
        """Drop what has been learned. Without paths, nothing is known of them but their power."""
        self.paths[rows] = 0 if paths is None else _partitioned(paths, self.paths.shape[-1] - 1)
        self.uncertainty[rows], self.updates[rows] = uncertainty * self.path_power[rows], 0

    def replace_paths(self, rows: slice, paths: np.ndarray) -> None:
        """For rows that now stand for other sources."""
        self.start_again(rows, paths)
        power = self.learned_power(rows) + 1e-12
        self.path_power[rows] = 0.5 * (power + power.mean(1, keepdims=True))
        self.uncertainty[rows] = FIRST_UNCERTAINTY * self.path_power[rows]


def _partitioned(paths: np.ndarray, block: int) -> np.ndarray:
    padded = np.pad(paths, [(0, 0), (0, 0), (0, -paths.shape[-1] % block)])
    return as_parts(np.fft.rfft(padded.reshape(*paths.shape[:2], -1, block).swapaxes(1, 2), 2 * block))


@kernel
def cancel(
    aec: EchoFilter, heard: np.ndarray, references: np.ndarray, deaf: np.ndarray, drift: float,
    without_media: np.ndarray, cleaned: np.ndarray, residual: np.ndarray,
) -> float:  # fmt: skip
    """One block. `drift` is the share of a path's power by which it may change. Returns as `fit_echo`."""
    (microphones, block), bins = heard.shape, residual.shape[1]
    rows = scratch((len(references),), np.int64)
    playing = rows[: _take_references(aec, references, rows)]
    echoes = aec.echoes[: len(playing)]
    for index, row in enumerate(playing):
        _update_and_predict(aec, row, echoes[index])
    speakers = np.int64(0)
    for row in playing:
        speakers += row < aec.fit.speakers
    _subtract(heard, echoes[speakers:], deaf, without_media)
    _subtract(without_media, echoes[:speakers], deaf, cleaned)
    residual.fill(0)
    if not len(playing):
        aec.fit.sums.fill(0)
        return 0.0
    frames = scratch((microphones, 2 * block), np.float32)
    errors = scratch((microphones, 2, bins), np.float32)
    for microphone in range(microphones):
        copy(cleaned[microphone], frames[microphone, block:])
    rfft_parts(frames, errors)
    jump = fit_echo(aec.fit, errors, echoes, playing, aec.error_power)
    for microphone in range(microphones):
        _kalman_step(aec, microphone, errors[microphone], playing, drift, residual[microphone])
    # Cut off what has wrapped round in the filters. One partition of one row at a time is enough.
    turn, partition = divmod(aec.blocks[0], len(aec.profile))
    spectra = aec.paths[playing[turn % len(playing)], partition]
    irfft_parts(spectra, frames)
    for microphone in range(microphones):
        frames[microphone, block:].fill(0)
    rfft_parts(frames, spectra)
    return jump


@kernel
def _take_references(aec: EchoFilter, references: np.ndarray, playing: np.ndarray) -> int:
    """Lists and counts the rows whose sound is still in the air. The others cost nothing."""
    (rows, block), slots, count = references.shape, aec.history.shape[1], 0
    frames = scratch((rows, 2 * block), np.float32)
    aec.reference_power.fill(0)
    for row in range(rows):
        aec.silent_blocks[row] = 0 if sounds(references[row]) else aec.silent_blocks[row] + 1
        if aec.silent_blocks[row] <= slots + 1:
            copy(aec.frames[row, block:], frames[count])
            copy(references[row], frames[count, block:])
            copy(frames[count], aec.frames[row])
            playing[count] = row
            count += 1
    if count:
        aec.blocks[0] += 1
        spectra = scratch((count, 2, block + 1), np.float32)
        rfft_parts(frames[:count], spectra)
        for index in range(count):
            for part in range(2):
                copy(spectra[index, part], aec.history[playing[index], -aec.blocks[0] % slots, part])
    return count


@kernel
def _update_and_predict(aec: EchoFilter, row: int, echo: np.ndarray) -> None:
    """The paths are too large for the nearest cache, so each block goes through them only once."""
    _, partitions, microphones, _, bins = aec.paths.shape
    # The loop vectorises only over copies, which the compiler knows not to overlap the paths.
    x, u = scratch((partitions + 1, 2, bins), np.float32), scratch((2, bins), np.float32)
    y_real, y_imaginary = scratch((bins,), np.float32), scratch((bins,), np.float32)
    power = aec.reference_power[row]
    for age in range(len(x)):
        for part in range(2):
            copy(aec.history[row, (age - aec.blocks[0]) % len(x), part], x[age, part])
        for k in range(bins if age < partitions else 0):
            power[k] += aec.profile[age] * (x[age, 0, k] ** 2 + x[age, 1, k] ** 2)
    for microphone in range(microphones):
        for k in range(bins):
            u[0, k], u[1, k] = aec.updates[row, microphone, 0, k], aec.updates[row, microphone, 1, k]
            y_real[k] = y_imaginary[k] = 0
        for age in range(partitions):
            w, share, now, before = aec.paths[row, age, microphone], aec.profile[age], x[age], x[age + 1]
            for k in range(bins):
                real = w[0, k] + share * (u[0, k] * before[0, k] + u[1, k] * before[1, k])
                imaginary = w[1, k] + share * (u[1, k] * before[0, k] - u[0, k] * before[1, k])
                y_real[k] += real * now[0, k] - imaginary * now[1, k]
                y_imaginary[k] += real * now[1, k] + imaginary * now[0, k]
                w[0, k], w[1, k] = real, imaginary
        for k in range(bins):
            echo[microphone, 0, k], echo[microphone, 1, k] = y_real[k], y_imaginary[k]


@kernel
def _subtract(heard: np.ndarray, echoes: np.ndarray, deaf: np.ndarray, left: np.ndarray) -> None:
    """A deaf microphone stays silent, and so keeps its paths."""
    microphones, block = heard.shape
    total, frames = scratch(echoes.shape[1:], np.float32), scratch((microphones, 2 * block), np.float32)
    for row in range(len(echoes)):
        add(echoes[row], 1.0, total)
    if len(echoes):
        irfft_parts(total, frames)
    for microphone in range(microphones):
        share, sound = np.float32(not deaf[microphone]), frames[microphone, block:]
        for n in range(block):
            left[microphone, n] = heard[microphone, n] - share * sound[n]


@kernel
def _kalman_step(
    aec: EchoFilter,
    microphone: int,
    error: np.ndarray,
    playing: np.ndarray,
    drift: float,
    residual: np.ndarray,
) -> None:
    bins, half, seen = len(residual), np.float32(0.5), aec.error_power[microphone]
    weight, learning = scratch((bins,), np.float32), np.float32(0)
    for share in aec.profile:
        learning += half * share * share
    for row in playing:
        doubt, prior = aec.uncertainty[row, microphone], aec.path_power[row, microphone]
        least, reference = np.float32(min(aec.fit.misfit[row], LARGEST_UNCERTAINTY)), aec.reference_power[row]
        for k in range(bins):
            doubt[k] = max(doubt[k], least * prior[k])
            residual[k] += half * doubt[k] * reference[k]
    for k in range(bins):
        power = error[0, k] ** 2 + error[1, k] ** 2
        seen[k] = power + np.float32(aec.error_decay) * (seen[k] - power) + np.float32(1e-30)
        weight[k] = half / (residual[k] + max(seen[k], half * power) + np.float32(1e-20))
    for row in playing:
        doubt, prior = aec.uncertainty[row, microphone], aec.path_power[row, microphone]
        update, reference = aec.updates[row, microphone], aec.reference_power[row]
        for k in range(bins):
            gain = doubt[k] * weight[k]
            update[0, k], update[1, k] = gain * error[0, k], gain * error[1, k]
        for k in range(bins):
            left = doubt[k] - doubt[k] * doubt[k] * weight[k] * reference[k] * learning
            doubt[k] = left + np.float32(drift) * prior[k] * np.float32(left < prior[k])
