"""The sound at a seat, as something to listen to and as a picture."""

import base64
import io

import numpy as np
import soundfile
from PIL import Image

from ...hearing.levels import db_spl
from ..framing import Framing

SPECTROGRAM_HZ = (125, 8000)
SPECTROGRAM_DB = (0, 55)  # of spectrum level, in dB SPL for each hertz
# From dark to light, so that order survives any colour vision.
COLOURS = ("#0b0d1f", "#3b1a66", "#8f2a7a", "#de5058", "#fba052", "#fdf3b8")

_ROWS, _MOST_COLUMNS = 96, 900
_BLOCK_S = 10


def audio_uri(sound_pa: np.ndarray, rate_hz: int, gain: float) -> str:
    """(ear, sample) as MP3, which every browser plays; at a constant bit rate, so that they can seek."""
    data, block = io.BytesIO(), _BLOCK_S * rate_hz
    with soundfile.SoundFile(
        data, "w", rate_hz, 2, format="MP3", compression_level=0.65, bitrate_mode="CONSTANT"
    ) as file:
        for start in range(0, sound_pa.shape[1], block):
            file.write(gain * sound_pa[:, start : start + block].T.astype(np.float32))
    return _uri("audio/mpeg", data)


def spectrogram_uri(sound_pa: np.ndarray, rate_hz: int) -> str:
    """Of both ears' mean power, on a scale of octaves."""
    framing = Framing(rate_hz, 1, hop_s=0.016)
    power = (np.abs(framing.spectra(sound_pa.astype(np.float32))) ** 2).mean(0)
    pooled = -(-len(power) // _MOST_COLUMNS)
    columns = np.add.reduceat(power, np.arange(0, len(power), pooled)) / pooled
    rows_hz = np.geomspace(*SPECTROGRAM_HZ[::-1], _ROWS)
    bins_hz = np.arange(power.shape[1]) * rate_hz / (2 * framing.hop)
    widths_hz = np.maximum(rows_hz[:, None] * np.log(rows_hz[0] / rows_hz[1]), bins_hz[1])
    weights = (1 - np.abs(rows_hz[:, None] - bins_hz) / widths_hz).clip(0)
    levels_db = db_spl(weights / weights.sum(1, keepdims=True) @ columns.T)
    shades = np.interp(levels_db, SPECTROGRAM_DB, (0, len(COLOURS) - 1))
    palette = np.array([list(bytes.fromhex(colour[1:])) for colour in COLOURS])
    pixels = np.dstack([np.interp(shades, range(len(COLOURS)), channel) for channel in palette.T])
    data = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(data, "JPEG", quality=82, subsampling=0)
    return _uri("image/jpeg", data)


def _uri(kind: str, data: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(data.getbuffer()).decode()}"
