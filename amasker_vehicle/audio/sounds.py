"""An installer's own masking sounds. Only a file's character is kept, and never its waveform."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..errors import InputError
from ..hearing.bands import EDGES_HZ, band_means
from ..layout.model import Layout

if TYPE_CHECKING:
    from ..hearing.texture import Texture

RATE_HZ = 16_000
SHORTEST_S, MOST_READ_S, USED_S = 2.0, 30.0, 6.0
_FAINT = 1e-8  # a power, of full scale
_LEAST_IN_SPEECH_BANDS = 0.003  # of the power
_PAUSE, _MOST_PAUSES = 0.05, 0.4  # of the mean power, and of the time
_TONE, _MOST_TONES = 12.0, 0.4  # over the neighbouring frequencies, and of the power
_FINE_FRAME, _BRIEF_FRAME, _NEIGHBOURS = 1024, 256, 21
_CHANCE = 1.15  # by which the flicker of two plain noises may differ


def load_textures(layout: Layout) -> "dict[str, Texture]":
    return {sound.name: load_texture(Path(sound.file)) for sound in layout.sounds}


def load_texture(path: Path) -> "Texture":
    import soxr  # only here, since these libraries would slow every start

    from ..hearing.texture import FRAME_S, Texture, flicker
    from .files import read_audio

    channels, rate_hz = read_audio(path, MOST_READ_S, most_channels=2)
    if len(channels) < SHORTEST_S * rate_hz:
        raise InputError(f"{path} cannot mask speech: it is too short; give at least {SHORTEST_S:g} s")
    loudest = max(channels.T.astype(float), key=np.var)  # a sum of the two might cancel
    sound = _middle(soxr.resample(loudest - loudest.mean(), rate_hz, RATE_HZ))
    if flaw := _flaw(sound):
        raise InputError(f"{path} cannot mask speech: {flaw}; give an even, noisy sound such as rain or surf")
    frame = 2 * round(FRAME_S * RATE_HZ)
    noise = np.random.default_rng(0).standard_normal(len(sound))
    own, plain = (_spectra(each, frame) @ band_means(frame, RATE_HZ) for each in (sound, noise))
    # Any noise flickers, and the masker's will too. So only what the file has beyond that is kept.
    beyond = 1 - _CHANCE * flicker(plain).var(0) / (flicker(own).var(0) + 1e-9)
    return Texture.of(own, np.sqrt(beyond.clip(0)))


def _middle(sound: np.ndarray) -> np.ndarray:
    """Recordings often fade in, or have silence at their ends."""
    sounding = np.flatnonzero(np.abs(sound) >= 0.01 * np.abs(sound).max())
    if sounding[-1] - sounding[0] >= SHORTEST_S * RATE_HZ:
        sound = sound[sounding[0] : sounding[-1]]
    used = round(USED_S * RATE_HZ)
    return sound[max(len(sound) - used, 0) // 2 :][:used]


def _spectra(sound: np.ndarray, frame: int) -> np.ndarray:
    return np.abs(np.fft.rfft(sliding_window_view(sound, frame)[:: frame // 2] * np.hanning(frame))) ** 2


def _share_of_tones(spectra: np.ndarray, compared: np.ndarray) -> float:
    around = np.pad(compared, ((0, 0), (_NEIGHBOURS // 2,) * 2), "reflect")
    tones = compared > _TONE * np.median(sliding_window_view(around, _NEIGHBOURS, 1), -1)
    return float(spectra[tones].sum() / spectra.sum())


def _flaw(sound: np.ndarray) -> str | None:
    if sound.var() < _FAINT:
        return "it is silent under 8 kHz"
    spectra = _spectra(sound, _FINE_FRAME)
    heard = spectra[:, np.fft.rfftfreq(_FINE_FRAME, 1 / RATE_HZ) > EDGES_HZ[0]]
    if heard.sum() < _LEAST_IN_SPEECH_BANDS * spectra.sum():
        return "it is only a rumble, below the frequencies of speech"
    brief = _spectra(sound, _BRIEF_FRAME)  # a siren's sweep stands out only in these, and against their mean
    if max(_share_of_tones(heard, heard), _share_of_tones(brief, brief / brief.mean(0))) > _MOST_TONES:
        return "it is mostly tones, as music, a voice or a warning is"
    if np.mean(heard.sum(1) < _PAUSE * heard.sum(1).mean()) > _MOST_PAUSES:
        return "it is mostly pauses"
    return None
