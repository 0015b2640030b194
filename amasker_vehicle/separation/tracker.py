"""Learns how each seat's speech, and the noise, spreads over the microphones.

Each source has a spatial covariance in every bin. It starts from the layout and then follows the frames
that the masks give to that source, so it tracks a turning head and keeps what it knows through a pause.
Above 2 kHz a band is several bins wide, so only every third is tracked, and stands for its neighbours.
"""

from typing import NamedTuple

import numpy as np

from ..dsp import hermitian
from ..dsp.samples import copy, sounds
from ..jit import kernel, scratch
from .frames import BINS, SILENCE
from .geometry import Geometry

SPEECH_MEMORY_FRAMES = 60.0  # counted only while the source has the bin
NOISE_MEMORY_FRAMES = 250.0
# Any more, and a soft talker is slow to be learned, so a loud neighbour is given their speech.
LAYOUT_WORTH_FRAMES = 1.0
DIRECT_SHARE = 0.75
LOADING = 1e-4
POSITION_ERROR_RAD = 0.15  # of the direction from which a mouth's sound crosses two microphones
RECENT_STEP = 0.15
RECENT_WEIGHT = 3.0

DENSE_BINS, STRIDE, TRACKED = 64, 3, 128
_TRACKED_BINS = np.r_[:DENSE_BINS, DENSE_BINS + 1 : BINS : STRIDE].astype(np.uint64)
_NEAREST = np.abs(np.arange(BINS)[:, None] - _TRACKED_BINS.astype(int)).argmin(1).astype(np.uint64)


class Tracker(NamedTuple):
    """The sources are the seats, and then the noise. Its bins are the tracked ones."""

    references: np.ndarray  # seat: its microphone
    covariances: np.ndarray  # source, and a matrix
    factors: np.ndarray  # their Cholesky factors, of which one is renewed in each frame
    evidence_frames: np.ndarray  # source, bin
    recent_powers: np.ndarray  # source, bin
    power: np.ndarray  # bin: of the last frame
    direction: np.ndarray  # the last frame as a unit vector

    @classmethod
    def of(cls, geometry: Geometry) -> "Tracker":
        covariances = hermitian.packed(_expected_covariances(geometry)[..., _TRACKED_BINS])
        factors, by_source = np.zeros_like(covariances), np.zeros((geometry.seats + 1, TRACKED), np.float32)
        for matrix, factor in zip(covariances, factors, strict=True):
            hermitian.cholesky(matrix, 0.0, LOADING, factor)
        direction = np.zeros((geometry.microphones, 2, TRACKED), np.float32)
        evidence, power = by_source + LAYOUT_WORTH_FRAMES, np.zeros(TRACKED, np.float32)
        return cls(geometry.references, covariances, factors, evidence, by_source, power, direction)


def _expected_covariances(geometry: Geometry) -> np.ndarray:
    diffuse = (0.97 * geometry.diffuse_coherence() + 0.03 * np.eye(geometry.microphones)[..., None])[None]
    blur = np.exp(-0.5 * (POSITION_ERROR_RAD * geometry.spacings_m[..., None] * geometry.radians_per_m) ** 2)
    diffuse = (diffuse / geometry.microphones).astype(np.float32)
    direct = geometry.steering[:, :, None] * geometry.steering[:, None].conj() * blur.astype(np.float32)
    return np.r_[DIRECT_SHARE * direct + (1 - DIRECT_SHARE) * diffuse, diffuse]


@kernel
def _pick(rows: np.ndarray, tracked: np.ndarray) -> None:
    for row in range(len(rows)):
        for k in range(TRACKED):
            tracked[row, k] = rows[row, _TRACKED_BINS[k]]


@kernel
def widen(tracked: np.ndarray, rows: np.ndarray) -> None:
    """(row, bin) from (row, tracked bin)."""
    for row in range(len(rows)):
        for k in range(BINS):
            rows[row, k] = tracked[row, _NEAREST[k]]


@kernel
def listen(tracker: Tracker, all_parts: np.ndarray, all_shares: np.ndarray, all_beams: np.ndarray) -> None:
    """Gives how likely each source is to own each bin, and the output of each seat's Wiener beamformer.

    Where bins are left out, the beam is the seat's microphone times its likely share of the power.
    """
    sources, references = len(all_shares), tracker.references
    parts, gains = scratch(tracker.direction.shape, np.float32), scratch((sources - 1, BINS), np.float32)
    for microphone in range(len(parts)):
        _pick(all_parts[microphone], parts[microphone])
    hermitian.squared_norm(parts, tracker.power)
    hermitian.normalise(parts, float(SILENCE), tracker.direction)
    values, both = scratch((sources, TRACKED), np.float64), scratch((2, sources, TRACKED), np.float32)
    shares, weights = both[0], both[1]
    _likelihoods(tracker.factors, tracker.direction, values)
    _share_out(values, shares)
    for source in range(sources):
        for k in range(TRACKED):
            lately = RECENT_WEIGHT * tracker.recent_powers[source, k]
            values[source, k] = shares[source, k] * (tracker.power[k] + SILENCE) + lately
    _share_out(values, weights)
    widen(shares, all_shares)
    widen(weights, gains)
    for seat in range(sources - 1):
        hermitian.scale(all_parts[references[seat]], gains[seat], all_beams[seat])
    _beams(tracker.covariances, weights, parts, references, all_beams)


@kernel
def _share_out(values: np.ndarray, shares: np.ndarray) -> None:
    """Each source's part of each bin's total."""
    total = scratch((TRACKED,), np.float64)
    for source in range(len(values)):
        for k in range(TRACKED):
            total[k] += values[source, k]
    for source in range(len(values)):
        for k in range(TRACKED):
            shares[source, k] = values[source, k] / total[k] + 1e-9


@kernel
def _likelihoods(factors: np.ndarray, direction: np.ndarray, likelihoods: np.ndarray) -> None:
    """Under the complex angular central Gaussian."""
    white, closeness = scratch(direction.shape, np.float32), scratch((TRACKED,), np.float32)
    likelihoods.fill(1)
    for source in range(len(factors)):
        hermitian.whiten(factors[source], direction, white)
        hermitian.squared_norm(white, closeness)
        for k in range(TRACKED):
            closeness[k] = np.float32(1) / (closeness[k] + np.float32(1e-3))
        for row in range(len(direction)):
            pivot = factors[source, hermitian.entry(row, row), 0]
            for k in range(TRACKED):
                likelihoods[source, k] *= pivot[k] * pivot[k] * closeness[k]


@kernel
def _beams(
    covariances: np.ndarray, weights: np.ndarray, parts: np.ndarray, references: np.ndarray, beams: np.ndarray
) -> None:
    """Of the dense bins alone."""
    mixture = scratch((covariances.shape[1], 2, DENSE_BINS), np.float32)
    vectors = scratch((2, len(parts), 2, DENSE_BINS), np.float32)
    dense, solved = vectors[0], vectors[1]
    for microphone in range(len(parts)):
        for part in range(2):
            copy(parts[microphone, part], dense[microphone, part])
    for source in range(len(covariances)):
        hermitian.add_weighted(mixture, covariances[source], weights[source, :DENSE_BINS])
    hermitian.cholesky(mixture, 0.0, LOADING, mixture)
    hermitian.solve(mixture, dense, solved)
    beam = scratch((2, DENSE_BINS), np.float32)
    for seat in range(len(references)):
        beam.fill(0)
        hermitian.add_row_product(beam, covariances[seat], references[seat], solved)
        hermitian.scale(beam, weights[seat, :DENSE_BINS], beams[seat])


@kernel
def learn(tracker: Tracker, all_masks: np.ndarray, frame: int) -> None:
    """Take the (seat, bin) masks of the frame last listened to."""
    rows, power = scratch((3, TRACKED), np.float32), tracker.power
    masks = scratch((len(all_masks), TRACKED), np.float32)
    _pick(all_masks, masks)
    speech, noise, steps = rows[0], rows[1], rows[2]
    for seat in range(len(masks)):
        for k in range(TRACKED):
            speech[k] += masks[seat, k]
    for k in range(TRACKED):
        noise[k] = max(np.float32(1) - speech[k], np.float32(0))
    for source in range(len(masks) + 1):
        mask, evidence = masks[source] if source < len(masks) else noise, tracker.evidence_frames[source]
        memory = np.float32(SPEECH_MEMORY_FRAMES if source < len(masks) else NOISE_MEMORY_FRAMES)
        recent = tracker.recent_powers[source]
        for k in range(TRACKED):
            share = mask[k] / (speech[k] + noise[k])
            # Only bins that a source has to itself say what it alone looks like.
            weight = share * share * share if (share > 0.1) & (power[k] > SILENCE) else np.float32(0)
            evidence[k] = min(evidence[k] + weight, memory)
            steps[k] = weight / evidence[k]
            recent[k] += np.float32(RECENT_STEP) * (share * power[k] + SILENCE - recent[k])
        if sounds(steps):
            hermitian.blend_outer(tracker.covariances[source], tracker.direction, steps)
    renewed = frame % len(tracker.factors)
    hermitian.cholesky(tracker.covariances[renewed], 0.0, LOADING, tracker.factors[renewed])
