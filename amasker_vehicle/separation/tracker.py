"""Learns how each seat's speech, and the noise, spreads over the microphones.

Each source has a spatial covariance in every bin. It starts from the layout and then follows the frames
that the masks give to that source, so it tracks a turning head and keeps what it knows through a pause.
"""

import numpy as np

from ..jit import kernel
from . import hermitian
from .frames import BINS, SILENCE
from .geometry import Geometry

SPEECH_MEMORY_FRAMES = 60.0  # counted only while the source has the bin
NOISE_MEMORY_FRAMES = 250.0
LAYOUT_WORTH_FRAMES = 3.0
LOADING = 1e-4
POSITION_ERROR_RAD = 0.15  # of the direction from which a mouth's sound crosses two microphones
RECENT_STEP = 0.15
RECENT_WEIGHT = 3.0


class Tracker:
    def __init__(self, geometry: Geometry) -> None:
        self._references = geometry.references
        sources = geometry.seats + 1
        self._covariances = hermitian.packed(_expected_covariances(geometry))
        self._loading = np.full(BINS, LOADING, np.float32)
        self._factors = np.array(
            [hermitian.cholesky(matrix, geometry.microphones, self._loading) for matrix in self._covariances]
        )
        self._memory_frames = np.array(
            [SPEECH_MEMORY_FRAMES] * geometry.seats + [NOISE_MEMORY_FRAMES], np.float32
        )
        self.evidence_frames = np.full((sources, BINS), LAYOUT_WORTH_FRAMES, np.float32)
        self._recent_powers = np.zeros((sources, BINS), np.float32)
        self._frames = 0

    def listen(self, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How likely each source is to own each bin, noise last, and each seat's Wiener beam."""
        self._power = hermitian.squared_norm(parts) + SILENCE
        self._direction = parts / np.sqrt(self._power)
        shares = _shares(_likelihoods(self._factors, self._direction))
        weights = _shares(shares * self._power + np.float64(RECENT_WEIGHT) * self._recent_powers)
        beams = _beams(self._covariances, weights, parts, self._references, self._loading)
        return shares, beams

    def learn(self, masks: np.ndarray) -> None:
        """Take the (seat, bin) masks of the frame last listened to."""
        _learn(
            self._covariances,
            self.evidence_frames,
            self._recent_powers,
            self._memory_frames,
            masks,
            masks.sum(0),
            self._direction,
            self._power,
        )
        self._frames += 1
        source = self._frames % len(self._factors)  # one a frame, to spread the work
        self._factors[source] = hermitian.cholesky(
            self._covariances[source], len(self._direction), self._loading
        )


def _expected_covariances(geometry: Geometry) -> np.ndarray:
    diffuse = (0.97 * geometry.diffuse_coherence() + 0.03 * np.eye(geometry.microphones)[..., None])[None]
    blur = np.exp(-0.5 * (POSITION_ERROR_RAD * geometry.spacings_m[..., None] * geometry.radians_per_m) ** 2)
    diffuse = (diffuse / geometry.microphones).astype(np.float32)
    direct = geometry.steering[:, :, None] * geometry.steering[:, None].conj() * blur.astype(np.float32)
    return np.r_[0.5 * (direct + diffuse), diffuse]


@kernel
def _shares(values: np.ndarray) -> np.ndarray:
    """Each source's part of each bin's total."""
    total, shares = np.zeros(BINS), np.empty(values.shape, np.float32)
    for source in range(len(values)):
        for f in range(BINS):
            total[f] += values[source, f]
    for source in range(len(values)):
        for f in range(BINS):
            shares[source, f] = values[source, f] / total[f] + 1e-9
    return shares


@kernel
def _likelihoods(factors: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Under the complex angular central Gaussian."""
    likelihoods = np.ones((len(factors), direction.shape[2]))
    for source in range(len(factors)):
        closeness = hermitian.squared_norm(hermitian.whiten(factors[source], direction))
        for f in range(BINS):
            closeness[f] = np.float32(1) / (closeness[f] + np.float32(1e-3))
        for row in range(len(direction)):
            pivot = factors[source, hermitian.entry(row, row), 0]
            for f in range(len(pivot)):
                likelihoods[source, f] *= pivot[f] * pivot[f] * closeness[f]
    return likelihoods


@kernel
def _beams(
    covariances: np.ndarray,
    weights: np.ndarray,
    parts: np.ndarray,
    references: np.ndarray,
    loading: np.ndarray,
) -> np.ndarray:
    mixture = hermitian.cholesky(hermitian.weighted_sum(covariances, weights), len(parts), loading)
    solved = hermitian.solve(mixture, parts)
    beams = np.zeros((len(references), 2, parts.shape[2]), np.float32)
    for seat in range(len(references)):
        hermitian.add_row_product(beams[seat], covariances[seat], references[seat], solved)
        for part in range(2):
            for f in range(parts.shape[2]):
                beams[seat, part, f] *= weights[seat, f]
    return beams


@kernel
def _learn(
    covariances: np.ndarray,
    evidence_frames: np.ndarray,
    recent_powers: np.ndarray,
    memory_frames: np.ndarray,
    masks: np.ndarray,
    speech: np.ndarray,
    direction: np.ndarray,
    power: np.ndarray,
) -> None:
    newest = hermitian.outer(direction)
    noise, steps = speech.copy(), speech.copy()
    for f in range(BINS):
        noise[f] = max(1 - speech[f], 0)
    for source in range(len(covariances)):
        mask = masks[source] if source < len(masks) else noise
        for f in range(len(power)):
            share = mask[f] / (speech[f] + noise[f])
            # Only bins that a source has to itself say what it alone looks like.
            weight = share**3 if share > 0.1 and power[f] > 2 * SILENCE else np.float32(0)
            evidence_frames[source, f] = min(evidence_frames[source, f] + weight, memory_frames[source])
            steps[f] = weight / evidence_frames[source, f]
            change = share * power[f] + SILENCE - recent_powers[source, f]
            recent_powers[source, f] += np.float32(RECENT_STEP) * change
        hermitian.blend(covariances[source], newest, steps)
