"""For each note that a horn may have, the evidence of all its harmonics together."""

import numpy as np

from ....jit import kernel, scratch

_LOWEST_BIN, _HIGHEST_BIN = 16.0, 44.0  # 250 to 690 Hz
_HARMONICS = 10
_FINER = 4  # notes for each value, since a harmonic's turn tells its frequency to a hertz or two


def note_table(first_bin: int, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """(harmonic, note) bins from the first, or `bins` if too high, and each note's turn undone."""
    notes = _LOWEST_BIN + (_HIGHEST_BIN - _LOWEST_BIN) * (np.arange(_FINER * bins) / (_FINER * bins))
    places = np.rint(np.arange(1, _HARMONICS + 1)[:, None] * notes) - first_bin
    return places.clip(0, bins).astype(np.uint16), np.exp(-1j * np.pi * notes).astype(np.complex64)


@kernel
def sum_turns(turns: np.ndarray, places: np.ndarray, undo: np.ndarray, sums: np.ndarray) -> None:
    """A harmonic turns by its number times the note's angle, so they add in phase. `turns` ends in 0."""
    totals = scratch(undo.shape, np.complex64)
    for harmonic in range(_HARMONICS - 1, -1, -1):
        row = places[harmonic]
        for note in range(len(undo)):
            totals[note] = (totals[note] + turns[row[note]]) * undo[note]  # Horner's rule
    for index in range(len(sums)):
        best = np.float32(0)
        for note in range(_FINER * index, _FINER * index + _FINER):
            best = max(best, totals[note].real)
        sums[index] = min(best / 7, 1)


@kernel
def sum_lines(lines: np.ndarray, places: np.ndarray, sums: np.ndarray) -> None:
    """Less the lines halfway between the harmonics, which a voice an octave down has too."""
    for index in range(len(sums)):
        total, below = np.float32(0), np.uint16(0)
        for harmonic in range(_HARMONICS):
            place = places[harmonic, _FINER * index + _FINER // 2]
            if place < len(lines):
                total += lines[place] - lines[np.uint32(place + below) >> 1]
            below = place
        sums[index] = min(max(0.3 + total / 7, 0), 1)
