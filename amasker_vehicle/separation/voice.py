"""Turning speech into a voiceprint."""

import numpy as np

from .frames import SILENCE
from .models import Session

FEWEST_STEPS = 16


def voice_input(band_powers: np.ndarray) -> np.ndarray:
    """The model's level-independent input for (..., step, band) powers of speech."""
    level = band_powers.mean((-2, -1), keepdims=True) + SILENCE
    return (np.log(band_powers / level + np.float32(3e-4)) / 3 + 1).astype(np.float32)


def embed(session: Session, band_powers: np.ndarray) -> np.ndarray:
    """The unit vector for (step, band) powers of one voice, without its pauses."""
    return session.run(None, {"speech": voice_input(band_powers)[None]})[0][0]
