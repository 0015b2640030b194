"""Converting between float32 samples and the bytes of a card's sample format."""

import numpy as np

from .streams import SAMPLE_BYTES

_BITS = {"S32_LE": 32, "S24_LE": 24, "S24_3LE": 24, "S16_LE": 16}


def decode(data: bytes | bytearray, sample_format: str, channels: int) -> np.ndarray:
    """Samples as float32 (frame, channel), with full scale at 1.0."""
    if sample_format == "FLOAT_LE":
        return np.frombuffer(data, "<f4").reshape(-1, channels).copy()
    if sample_format == "S16_LE":
        words = np.frombuffer(data, "<i2").astype(np.int32) << 16
    elif sample_format == "S24_3LE":
        padded = np.zeros((len(data) // 3, 4), np.uint8)
        padded[:, 1:] = np.frombuffer(data, np.uint8).reshape(-1, 3)
        words = padded.view("<i4")
    else:  # the shift also discards the spare byte of S24_LE, which not every driver fills with the sign
        words = np.frombuffer(data, "<i4") << (32 - _BITS[sample_format])
    return (words.astype(np.float32) * 2.0**-31).reshape(-1, channels)


def encode(samples: np.ndarray, sample_format: str, channels: int) -> bytes:
    """Clips instead of wrapping round. Samples that are not finite, and spare channels, are silent."""
    safe = np.zeros((len(samples), channels))
    np.copyto(safe[:, : samples.shape[1]], samples, where=np.isfinite(samples))
    if sample_format == "FLOAT_LE":
        # Just under 1.0, which some converters further down turn into the most negative integer.
        return safe.clip(-1.0, 1.0 - 2.0**-24).astype("<f4").tobytes()
    full_scale = 2.0 ** (_BITS[sample_format] - 1)
    words = np.rint(safe * full_scale).clip(-full_scale, full_scale - 1)
    if sample_format == "S24_3LE":
        return words.astype("<i4").view(np.uint8).reshape(-1, 4)[:, :3].tobytes()
    return words.astype(f"<i{SAMPLE_BYTES[sample_format]}").tobytes()
