"""The masker of the AMasker paper (section 5 and the appendix), fed by the Bark decoder. It has no target."""

import numpy as np

from ....hearing.bands import A_WEIGHTED_WIDTHS_HZ, EDGES_HZ, overlap_hz
from ....separation.frames import BARK_EDGES_HZ
from ...cabin_model import CabinModel
from ...stage import Stage
from ...state import State

BARK_WIDTHS_HZ = np.diff(BARK_EDGES_HZ).astype(float)
BARK_NUMBERS = np.arange(1.0, len(BARK_EDGES_HZ))
_SHARED_HZ = overlap_hz(EDGES_HZ, BARK_EDGES_HZ)
FROM_BARK = _SHARED_HZ / BARK_WIDTHS_HZ / _SHARED_HZ.sum(1, keepdims=True)  # band powers to densities
AFTER_SPEECH_S = 0.5

# Schroeder's spreading function, as (masked band, masking band).
_ABOVE = BARK_NUMBERS[:, None] - BARK_NUMBERS + 0.474
SPREADING = 10 ** ((15.81 + 7.5 * _ABOVE - 17.5 * np.sqrt(1 + _ABOVE**2)) / 10)
UNSPREADING = np.linalg.inv(SPREADING)


def _two_line_fit(peak: int) -> np.ndarray:
    """The least-squares projection on two lines that meet at this band."""
    offsets = BARK_NUMBERS - BARK_NUMBERS[peak]
    lines = np.c_[np.ones_like(offsets), offsets.clip(max=0), offsets.clip(min=0)]
    return lines @ np.linalg.pinv(lines)


TWO_LINE_FITS = np.array([_two_line_fit(peak) for peak in range(len(BARK_NUMBERS))])


class PaperMasker(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state = state.masker, state
        self._caps_pa2, self._seats = state.listeners.masker_caps_pa2, model.seats
        self._basis = b""

    def process(self) -> None:
        state, need, far_end = self._state, self.out.need_density, slice(self._seats, None)
        masked = (state.talkers.silent_s < AFTER_SPEECH_S) @ state.policy.aim_sii > 0
        # The separator never hears a call's far end, whose level at each ear is known anyway.
        far_density = (state.talkers.step_density[far_end, None] * state.exposure.to_ear[far_end]).sum(0)
        speech = masked[:, None] * (state.separation.interference_pa2.repeat(2, 0) + far_density @ _SHARED_HZ)
        if (basis := speech.tobytes()) == self._basis:  # the separator's frames are longer than a block
            return
        self._basis, ears = basis, speech.any(1)
        density = (
            reshaped(ideal_masker(speech[ears] + 1e-4 * speech[ears].max(1, keepdims=True))) @ FROM_BARK.T
        )
        need.fill(0)
        need[ears] = density * np.minimum(self._caps_pa2[ears] / (density @ A_WEIGHTED_WIDTHS_HZ), 1)[:, None]


def flatness_coefficient(bark: np.ndarray) -> np.ndarray:
    """0 for white noise and 1 for a tone, with the power of each (..., band) spread evenly over it."""
    width_hz = BARK_WIDTHS_HZ.sum()
    geometric_db = 10 * np.log10(bark / BARK_WIDTHS_HZ) @ BARK_WIDTHS_HZ / width_hz
    return np.minimum((10 * np.log10(bark.sum(-1) / width_hz) - geometric_db) / 60, 1.0)


def ideal_masker(speech_bark: np.ndarray) -> np.ndarray:
    """The Bark spectrum whose masking threshold is the speech's, at the flatness that it then has itself."""
    spread, flatness = speech_bark @ SPREADING.T, np.full(speech_bark.shape[:-1], 0.5)
    for halving in range(2, 10):
        raised = spread * 10 ** (((9 + BARK_NUMBERS) * flatness[..., None] + 5.5) / 10)
        # Unspreading can ask for less than nothing next to a peak.
        masker = np.maximum(raised @ UNSPREADING.T, speech_bark)
        flatness = flatness + np.where(flatness_coefficient(masker) > flatness, 1, -1) / 2**halving
    return masker


def reshaped(bark: np.ndarray) -> np.ndarray:
    """Two lines that meet at the peak, at the same total power: the detail that carries words is gone."""
    lines = np.exp(TWO_LINE_FITS[bark.argmax(-1)] @ np.log(bark)[..., None])[..., 0]
    return lines * (bark.sum(-1, keepdims=True) / lines.sum(-1, keepdims=True))
