"""The evidence of a sound's harmonics together: for each note that a horn may have, and for each bin."""

import numpy as np

from ....dsp.lanes import LANES, lanes, load, store
from ....jit import kernel, scratch

_LOWEST_BIN, _HIGHEST_BIN = 16.0, 44.0  # 250 to 690 Hz
_HARMONICS = 10
_FINER = 4  # pitches for each note, since a harmonic's turn tells its frequency to a hertz or two


def note_table(first_bin: int, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """(harmonic, note) bins from the first, or `bins` if too high, and (pitch, part, note) turns undone."""
    pitches = np.linspace(_LOWEST_BIN, _HIGHEST_BIN, _FINER * bins, endpoint=False).reshape(bins, _FINER).T
    places = np.rint(np.arange(1, _HARMONICS + 1)[:, None] * pitches.mean(0)) - first_bin
    undo = np.stack([np.cos(np.pi * pitches), -np.sin(np.pi * pitches)], 1)
    return places.clip(0, bins).astype(np.uint16), np.ascontiguousarray(undo, np.float32)


@kernel
def sum_turns(turns: np.ndarray, places: np.ndarray, undo: np.ndarray, sums: np.ndarray) -> None:
    """A harmonic turns by its number times the note's angle, so they add in phase. `turns` ends in 0."""
    found = scratch((_HARMONICS, 2, len(sums)), np.float32)
    for harmonic in range(_HARMONICS):
        for note in range(len(sums)):
            place = places[harmonic, note]
            if place == turns.shape[1] - 1:  # the rest are too high as well
                break
            found[harmonic, 0, note], found[harmonic, 1, note] = turns[0, place], turns[1, place]
    for note in range(0, len(sums), LANES):
        best = lanes(0)
        for pitch in range(_FINER):
            cosine, sine = load(undo, (pitch, 0, note)), load(undo, (pitch, 1, note))
            real = imaginary = lanes(0)
            for harmonic in range(_HARMONICS - 1, -1, -1):  # Horner's rule
                real += load(found, (harmonic, 0, note))
                imaginary += load(found, (harmonic, 1, note))
                real, imaginary = real * cosine - imaginary * sine, real * sine + imaginary * cosine
            best = max(best, real)
        store(sums, note, min(best * (1 / 7), 1))


@kernel
def sum_lines(lines: np.ndarray, places: np.ndarray, sums: np.ndarray) -> None:
    """Less the lines halfway between the harmonics, which a voice an octave down has too."""
    for note in range(len(sums)):
        total, below = np.float32(0), np.uint16(0)
        for harmonic in range(_HARMONICS):
            place = places[harmonic, note]
            if place < len(lines):
                total += lines[place] - lines[np.uint32(place + below) >> 1]
            below = place
        sums[note] = min(max(0.3 + total / 7, 0), 1)


@kernel
def find_overtones(levels: np.ndarray, first_bin: int, overtones: np.ndarray) -> None:
    """The higher of the levels at twice and three times each bin's frequency. A whistle has neither."""
    overtones.fill(0)
    for number in (2, 3):
        above = levels[(number - 1) * first_bin :]
        for k in range(len(above) // number):
            overtones[k] = max(overtones[k], above[number * k])
