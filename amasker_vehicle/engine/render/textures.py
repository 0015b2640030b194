"""Rain, a stream and airflow, each from a small model of what makes its sound."""

from collections.abc import Callable

import numpy as np

from ...hearing.bands import BANDS, CENTRES_HZ
from ...hearing.texture import FRAME_S, FRAMES, Texture

OCTAVES = np.log2(CENTRES_HZ / 1000)


def _hump(centre_hz: np.ndarray | float, width_octaves: float) -> np.ndarray:
    return np.exp(-0.5 * ((OCTAVES - np.log2(centre_hz / 1000)) / width_octaves) ** 2)


def _events(
    rng: np.random.Generator, per_s: float, pitch_hz: float, spread_db: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first frames, and the (event, 1) pitches and powers, of events that come at random."""
    count = round(per_s * FRAMES * FRAME_S)
    octaves, levels = rng.standard_normal((2, count, 1))
    return rng.integers(FRAMES, size=count), pitch_hz * 2**octaves, 10 ** (spread_db * levels / 10)


def _rain(rng: np.random.Generator) -> Texture:
    """Each drop is a short, wide tick. Most are far and faint."""
    starts, pitches_hz, powers = _events(rng, 90, 2500, 5)
    patter = np.zeros((FRAMES, BANDS))
    for age in range(3):
        np.add.at(patter, (starts + age) % FRAMES, 0.3**age * powers * _hump(pitches_hz, 0.8))
    return Texture.of(patter / patter.mean(0) * _hump(1300, 1.5))


def _stream(rng: np.random.Generator) -> Texture:
    """Each bubble rings in one band and rises in pitch as it dies away. Small ones die sooner."""
    starts, pitches_hz, powers = _events(rng, 130, 1100, 4)
    bubbles = np.zeros((FRAMES, BANDS))
    for age in range(12):
        lives = age * FRAME_S / (0.014 * (1000 / pitches_hz) ** 0.7)
        ringing = np.exp(-lives) * _hump(pitches_hz * (1 + 0.2 * lives), 0.14)
        np.add.at(bubbles, (starts + age) % FRAMES, powers * ringing)
    return Texture.of(bubbles / bubbles.mean(0) * _hump(700, 1.0))


def _airflow(_: np.random.Generator) -> Texture:
    """A vent's even rush, which falls away towards the treble."""
    return Texture.of(np.tile(1 / (1 + (CENTRES_HZ / 500) ** 3), (FRAMES, 1)))


_MODELS: dict[str, Callable[[np.random.Generator], Texture]] = {
    "rain": _rain,
    "stream": _stream,
    "airflow": _airflow,
}


def built_in_textures(rng: np.random.Generator) -> dict[str, Texture]:
    return {name: model(rng) for name, model in _MODELS.items()}
