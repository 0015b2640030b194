"""An installer's own cue sound."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from ..layout.model import Layout

LONGEST_S = 1.0  # it may play while the driver is to hear a warning, and seats take turns
_MOST_READ_S = 10.0
_SILENCE = 0.003  # of the peak
_FADE_S = 0.005


def load_cue(layout: Layout) -> np.ndarray | None:
    """Mono at the engine's rate with an RMS of 1, or None where the layout names no cue."""
    if not layout.branding.cue:
        return None
    import soxr  # only here, since the libraries for sound files would slow every start

    from .files import read_audio

    path, rate_hz = Path(layout.branding.cue), layout.audio.rate / layout.audio.decimation
    sound, file_rate_hz = read_audio(path, _MOST_READ_S, most_channels=2)
    cue = soxr.resample(sound.mean(1), file_rate_hz, rate_hz)
    sounding = np.flatnonzero(np.abs(cue) > _SILENCE * np.abs(sound).max(initial=0))
    if len(sounding) < 4 * _FADE_S * rate_hz:
        raise InputError(f"{path} is silent or only a click under 8 kHz; give a chime as the cue")
    cue = cue[sounding[0] : sounding[-1] + 1]
    if len(cue) > LONGEST_S * rate_hz:
        raise InputError(f"{path} is too long; a cue sounds for at most {LONGEST_S:g} s")
    frames = np.arange(len(cue))
    cue = cue * (np.minimum(frames, frames[::-1]) / (_FADE_S * rate_hz)).clip(0, 1)
    return (cue / np.sqrt(np.mean(cue**2))).astype(np.float32)
