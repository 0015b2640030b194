"""Learns how each seat's speech, and the noise, spreads over the microphones.

Each source has a spatial covariance in every bin. It starts from the layout and then follows the frames
that the masks give to that source, so it tracks a turning head and keeps what it knows through a pause.
"""

from typing import NamedTuple

import numpy as np

from ..dsp import hermitian
from ..dsp.samples import sounds
from ..jit import kernel, scratch
from .frames import BINS, SILENCE
from .geometry import Geometry

SPEECH_MEMORY_FRAMES = 60.0  # counted only while the source has the bin
NOISE_MEMORY_FRAMES = 250.0
LAYOUT_WORTH_FRAMES = (
    1.0  # or a soft talker is slow to be learned, and a loud neighbour is given their speech
)
DIRECT_SHARE = 0.75
LOADING = 1e-4
POSITION_ERROR_RAD = 0.15  # of the direction from which a mouth's sound crosses two microphones
RECENT_STEP = 0.15
RECENT_WEIGHT = 3.0


class Tracker(NamedTuple):
    """The sources are the seats, and then the noise."""

    references: np.ndarray  # seat: its microphone
    covariances: np.ndarray  # source, and a matrix
    factors: np.ndarray  # their Cholesky factors, of which one is renewed in each frame
    evidence_frames: np.ndarray  # source, bin
    recent_powers: np.ndarray  # source, bin
    power: np.ndarray  # bin: of the last frame
    direction: np.ndarray  # the last frame as a unit vector

    @classmethod
    def of(cls, geometry: Geometry) -> "Tracker":
        covariances = hermitian.packed(_expected_covariances(geometry))
        factors, by_source = np.zeros_like(covariances), np.zeros((geometry.seats + 1, BINS), np.float32)
        for matrix, factor in zip(covariances, factors, strict=True):
            hermitian.cholesky(matrix, 0.0, LOADING, factor)
        direction = np.zeros((geometry.microphones, 2, BINS), np.float32)
        evidence, power = by_source + LAYOUT_WORTH_FRAMES, np.zeros(BINS, np.float32)
        return cls(geometry.references, covariances, factors, evidence, by_source, power, direction)


def _expected_covariances(geometry: Geometry) -> np.ndarray:
    diffuse = (0.97 * geometry.diffuse_coherence() + 0.03 * np.eye(geometry.microphones)[..., None])[None]
    blur = np.exp(-0.5 * (POSITION_ERROR_RAD * geometry.spacings_m[..., None] * geometry.radians_per_m) ** 2)
    diffuse = (diffuse / geometry.microphones).astype(np.float32)
    direct = geometry.steering[:, :, None] * geometry.steering[:, None].conj() * blur.astype(np.float32)
    return np.r_[DIRECT_SHARE * direct + (1 - DIRECT_SHARE) * diffuse, diffuse]


@kernel
def listen(tracker: Tracker, parts: np.ndarray, shares: np.ndarray, beams: np.ndarray) -> None:
    """Gives how likely each source is to own each bin, and the output of each seat's Wiener beamformer."""
    hermitian.squared_norm(parts, tracker.power)
    hermitian.normalise(parts, float(SILENCE), tracker.direction)
    values, weights = scratch(shares.shape, np.float64), scratch(shares.shape, np.float32)
    _likelihoods(tracker.factors, tracker.direction, values)
    _share_out(values, shares)
    for source in range(len(shares)):
        for k in range(BINS):
            lately = RECENT_WEIGHT * tracker.recent_powers[source, k]
            values[source, k] = shares[source, k] * (tracker.power[k] + SILENCE) + lately
    _share_out(values, weights)
    _beams(tracker.covariances, weights, parts, tracker.references, beams)


@kernel
def _share_out(values: np.ndarray, shares: np.ndarray) -> None:
    """Each source's part of each bin's total."""
    total = scratch((BINS,), np.float64)
    for source in range(len(values)):
        for k in range(BINS):
            total[k] += values[source, k]
    for source in range(len(values)):
        for k in range(BINS):
            shares[source, k] = values[source, k] / total[k] + 1e-9


@kernel
def _likelihoods(factors: np.ndarray, direction: np.ndarray, likelihoods: np.ndarray) -> None:
    """Under the complex angular central Gaussian."""
    white, closeness = scratch(direction.shape, np.float32), scratch((BINS,), np.float32)
    likelihoods.fill(1)
    for source in range(len(factors)):
        hermitian.whiten(factors[source], direction, white)
        hermitian.squared_norm(white, closeness)
        for k in range(BINS):
            closeness[k] = np.float32(1) / (closeness[k] + np.float32(1e-3))
        for row in range(len(direction)):
            pivot = factors[source, hermitian.entry(row, row), 0]
            for k in range(BINS):
                likelihoods[source, k] *= pivot[k] * pivot[k] * closeness[k]


@kernel
def _beams(
    covariances: np.ndarray, weights: np.ndarray, parts: np.ndarray, references: np.ndarray, beams: np.ndarray
) -> None:
    mixture, solved = scratch(covariances[0].shape, np.float32), scratch(parts.shape, np.float32)
    for source in range(len(covariances)):
        hermitian.add_weighted(mixture, covariances[source], weights[source])
    hermitian.cholesky(mixture, 0.0, LOADING, mixture)
    hermitian.solve(mixture, parts, solved)
    beam = scratch((2, BINS), np.float32)
    for seat in range(len(references)):
        beam.fill(0)
        hermitian.add_row_product(beam, covariances[seat], references[seat], solved)
        hermitian.scale(beam, weights[seat], beams[seat])


@kernel
def learn(tracker: Tracker, masks: np.ndarray, frame: int) -> None:
    """Take the (seat, bin) masks of the frame last listened to."""
    rows, power = scratch((3, BINS), np.float32), tracker.power
    speech, noise, steps = rows[0], rows[1], rows[2]
    for seat in range(len(masks)):
        for k in range(BINS):
            speech[k] += masks[seat, k]
    for k in range(BINS):
        noise[k] = max(np.float32(1) - speech[k], np.float32(0))
    for source in range(len(masks) + 1):
        mask, evidence = masks[source] if source < len(masks) else noise, tracker.evidence_frames[source]
        memory = np.float32(SPEECH_MEMORY_FRAMES if source < len(masks) else NOISE_MEMORY_FRAMES)
        recent = tracker.recent_powers[source]
        for k in range(BINS):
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
