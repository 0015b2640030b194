"""The acoustic echo canceller's filter: a partitioned frequency-domain Kalman filter.

Its uncertainty is one number for each source, microphone and bin, spread over the partitions by the cabin's
decay. That makes the update as cheap as NLMS, and still tells how much residual echo there is. It needs no
double-talk detector, since speech raises the error's power and so shrinks the step.
"""

from typing import NamedTuple

import numpy as np

from ...dsp.fft import as_parts, irfft_parts, rfft_parts
from ...dsp.lanes import LANES, Lanes, aligned, in_strips, lanes, load, store
from ...dsp.samples import copy, energy, sounds
from ...jit import kernel, scratch
from ..timing import Timing
from .echo_fit import EchoFit, fit_echo

FIRST_UNCERTAINTY = 0.5  # of a path's power: people and seats are not where they were in calibration
LARGEST_UNCERTAINTY = 4.0
ERROR_S = 0.012
CONSTRAIN_BLOCKS = 2


class EchoFilter(NamedTuple):
    """A row is a source: first the loudspeakers, then any media. Spectra are padded parts."""

    paths: np.ndarray  # row, strip, microphone, partition, part, lane
    updates: np.ndarray  # row, microphone, and parts: added in the next block's pass over the paths
    echoes: np.ndarray  # the same, for the rows that play: this block's
    path_power: np.ndarray  # row, microphone, bin
    uncertainty: np.ndarray  # the same: the likely power of a path's error
    profile: np.ndarray  # partition: its share of that
    frames: np.ndarray  # row, sample: the last two blocks of each reference
    history: np.ndarray  # row, slot, and parts: the spectra of those frames
    reference_power: np.ndarray  # row, bin: of the sound in the air
    silent_blocks: np.ndarray  # row
    step_shares: np.ndarray  # row: of the Kalman gain, under 1 where the reference resembles the speech
    error_power: np.ndarray  # microphone, bin
    error_decay: float
    blocks: np.ndarray  # one count
    fit: EchoFit

    @classmethod
    def of(cls, paths: np.ndarray, speakers: int, timing: Timing) -> "EchoFilter":
        """Starts from (row, microphone, tap) paths. Tap 0 follows the references with no delay."""
        (rows, microphones, _), bins = paths.shape, timing.block + 1
        spectra = _partitioned(paths, timing.block)
        profile = ((spectra[:speakers] ** 2).sum((0, 1, 2, 4, 5)) + 1e-9) ** 0.7

        def zeros(*shape: int) -> np.ndarray:
            return aligned(np.zeros(shape))

        made = cls(
            spectra, zeros(rows, microphones, 2, bins), zeros(rows, microphones, 2, bins),
            zeros(rows, microphones, bins), zeros(rows, microphones, bins),
            (profile / profile.sum()).astype(np.float32), np.zeros((rows, 2 * timing.block), np.float32),
            zeros(rows, len(profile) + 1, 2, bins), zeros(rows, bins), np.full(rows, len(profile) + 3),
            np.ones(rows, np.float32), zeros(microphones, bins), timing.decay(ERROR_S), np.zeros(1, int),
            EchoFit.of(rows, speakers, timing),
        )  # fmt: skip
        made.replace_paths(slice(None), paths)
        return made

    def learned_power(self, rows: slice) -> np.ndarray:
        power = np.einsum("rsmpcl,rsmpcl->rmsl", self.paths[rows], self.paths[rows])
        return power.reshape(self.path_power[rows].shape)

    def start_again(
        self, rows: slice, paths: np.ndarray | None, uncertainty: float = FIRST_UNCERTAINTY
    ) -> None:
        """Drop what has been learned. Without paths, nothing is known of them but their power."""
        self.paths[rows] = 0 if paths is None else _partitioned(paths, self.frames.shape[1] // 2)
        self.uncertainty[rows], self.updates[rows] = uncertainty * self.path_power[rows], 0

    def replace_paths(self, rows: slice, paths: np.ndarray) -> None:
        """For rows that now stand for other sources."""
        self.start_again(rows, paths)
        power = self.learned_power(rows) + 1e-12
        self.path_power[rows] = 0.5 * (power + power.mean(1, keepdims=True))
        self.uncertainty[rows] = FIRST_UNCERTAINTY * self.path_power[rows]


def _partitioned(paths: np.ndarray, block: int) -> np.ndarray:
    padded = np.pad(paths, [(0, 0), (0, 0), (0, -paths.shape[-1] % block)])
    return in_strips(as_parts(np.fft.rfft(padded.reshape(*paths.shape[:2], -1, block), 2 * block)), 1)


@kernel
def cancel(
    aec: EchoFilter, heard: np.ndarray, references: np.ndarray, deaf: np.ndarray, drift: float,
    without_media: np.ndarray, cleaned: np.ndarray, residual: np.ndarray,
) -> float:  # fmt: skip
    """One block. `drift` is the share of a path's power by which it may change. Returns as `fit_echo`."""
    (microphones, block), width = heard.shape, aec.error_power.shape[1]
    rows, totals = scratch((len(references),), np.int64), scratch((2, microphones, 2, width), np.float32)
    playing, media = rows[: _take_references(aec, references, rows)], 0
    for index, row in enumerate(playing):
        is_media = int(row >= aec.fit.speakers)
        _update_and_predict(aec, row, aec.echoes[index], totals[is_media])
        media += is_media
    _subtract(heard, totals[1], media > 0, deaf, without_media)
    _subtract(without_media, totals[0], media < len(playing), deaf, cleaned)
    if not len(playing):
        residual.fill(0)
        aec.fit.sums.fill(0)
        return 0.0
    frames = scratch((microphones, 2 * block), np.float32)
    errors, expected = scratch((microphones, 2, width), np.float32), scratch((microphones, width), np.float32)
    for microphone in range(microphones):
        copy(cleaned[microphone], frames[microphone, block:])
    rfft_parts(frames, errors)
    jump = fit_echo(aec.fit, errors, aec.echoes, playing, aec.error_power)
    _kalman_step(aec, errors, playing, drift, expected)
    for microphone in range(microphones):
        copy(expected[microphone], residual[microphone])
    if aec.blocks[0] % CONSTRAIN_BLOCKS == 0:
        turn, partition = divmod(aec.blocks[0] // CONSTRAIN_BLOCKS, len(aec.profile))
        _constrain(aec.paths[playing[turn % len(playing)]], partition, errors, frames)
    return jump


@kernel
def _constrain(paths: np.ndarray, partition: int, spectra: np.ndarray, taps: np.ndarray) -> None:
    """Cuts off what has wrapped round in a row's filters. One partition of one row at a time is enough."""
    strips, microphones = paths.shape[:2]
    for microphone in range(microphones):
        for strip in range(strips):
            for part in range(2):
                store(
                    spectra,
                    (microphone, part, strip * LANES),
                    load(paths, (strip, microphone, partition, part, 0)),
                )
    irfft_parts(spectra, taps)
    for microphone in range(microphones):
        taps[microphone, taps.shape[1] // 2 :].fill(0)
    rfft_parts(taps, spectra)
    for microphone in range(microphones):
        for strip in range(strips):
            for part in range(2):
                store(
                    paths,
                    (strip, microphone, partition, part, 0),
                    load(spectra, (microphone, part, strip * LANES)),
                )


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
def _update_and_predict(aec: EchoFilter, row: int, echo: np.ndarray, total: np.ndarray) -> None:
    """Both in one pass, since the paths are too large for the nearest cache."""
    _, strips, microphones, partitions, _, _ = aec.paths.shape
    paths, history, newest = aec.paths[row], aec.history[row], -aec.blocks[0] % (partitions + 1)
    x = scratch((partitions + 1, 2, LANES), np.float32)
    for strip in range(strips):
        k, power = strip * LANES, lanes(0)
        for age in range(partitions + 1):
            slot = newest + age - (partitions + 1) * (newest + age > partitions)
            real, imaginary = load(history, (slot, 0, k)), load(history, (slot, 1, k))
            store(x, (age, 0, 0), real)
            store(x, (age, 1, 0), imaginary)
            if age < partitions:
                power += aec.profile[age] * (real * real + imaginary * imaginary)
        store(aec.reference_power, (row, k), power)
        for microphone in range(microphones):
            u_real, u_imaginary = (
                load(aec.updates, (row, microphone, 0, k)),
                load(aec.updates, (row, microphone, 1, k)),
            )
            x_real, x_imaginary = load(x, (0, 0, 0)), load(x, (0, 1, 0))
            path, y_real, y_imaginary = paths[strip, microphone], lanes(0), lanes(0)
            for age, share in enumerate(aec.profile):
                old_real, old_imaginary = load(x, (age + 1, 0, 0)), load(x, (age + 1, 1, 0))
                real, imaginary = load(path, (age, 0, 0)), load(path, (age, 1, 0))
                real += share * (u_real * old_real + u_imaginary * old_imaginary)
                imaginary += share * (u_imaginary * old_real - u_real * old_imaginary)
                store(path, (age, 0, 0), real)
                store(path, (age, 1, 0), imaginary)
                y_real += real * x_real - imaginary * x_imaginary
                y_imaginary += real * x_imaginary + imaginary * x_real
                x_real, x_imaginary = old_real, old_imaginary
            for part, y in enumerate((y_real, y_imaginary)):
                store(echo, (microphone, part, k), y)
                store(total, (microphone, part, k), y + load(total, (microphone, part, k)))


@kernel
def _subtract(heard: np.ndarray, echo: np.ndarray, playing: bool, deaf: np.ndarray, left: np.ndarray) -> None:
    """A deaf microphone stays silent, and so keeps its paths."""
    microphones, block = heard.shape
    frames = scratch((microphones, 2 * block), np.float32)
    if playing:
        irfft_parts(echo, frames)
    for microphone in range(microphones):
        share, sound = np.float32(not deaf[microphone]), frames[microphone, block:]
        for n in range(block):
            left[microphone, n] = heard[microphone, n] - share * sound[n]


@kernel
def _kalman_step(
    aec: EchoFilter, errors: np.ndarray, playing: np.ndarray, drift: float, residuals: np.ndarray
) -> None:
    learning = 0.5 * energy(aec.profile)
    for microphone in range(len(errors)):
        for k in range(0, errors.shape[2], LANES):
            residual = lanes(0)
            for row in playing:
                doubt = _doubt(aec, row, microphone, k)
                residual += 0.5 * doubt * load(aec.reference_power, (row, k))
            real, imaginary = load(errors, (microphone, 0, k)), load(errors, (microphone, 1, k))
            power = real * real + imaginary * imaginary
            seen = power + aec.error_decay * (load(aec.error_power, (microphone, k)) - power) + 1e-30
            weight = 0.5 / (residual + max(seen, 0.5 * power) + 1e-20)
            store(residuals, (microphone, k), residual)
            store(aec.error_power, (microphone, k), seen)
            for row in playing:
                doubt, prior = _doubt(aec, row, microphone, k), load(aec.path_power, (row, microphone, k))
                gain = aec.step_shares[row] * doubt * weight
                store(aec.updates, (row, microphone, 0, k), gain * real)
                store(aec.updates, (row, microphone, 1, k), gain * imaginary)
                left = doubt - doubt * gain * load(aec.reference_power, (row, k)) * learning
                store(aec.uncertainty, (row, microphone, k), left + drift * prior * (left < prior))


@kernel
def _doubt(aec: EchoFilter, row: int, microphone: int, k: int) -> Lanes:
    least = min(aec.fit.misfit[row], LARGEST_UNCERTAINTY) * load(aec.path_power, (row, microphone, k))
    return max(load(aec.uncertainty, (row, microphone, k)), least)
