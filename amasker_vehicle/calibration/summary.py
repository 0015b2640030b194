"""What a calibration holds, in words for the installer."""

from dataclasses import asdict
from itertools import combinations

import numpy as np

from ..hearing.bands import CENTRES_HZ, band_gains
from ..hearing.levels import a_weighting
from ..layout.geometry import seat_rows
from ..layout.model import Layout
from .points import SIDES, distances_m
from .record import Record

# Between rows. In simulated cabins, headrests give 14 to 17 dB, the roof 11 or 12, and doors 3 or 4.
TWO_CONVERSATIONS_DB = 13
DOORS_ONLY_DB = 6


def pink_gains(paths: np.ndarray, rate_hz: int) -> np.ndarray:
    """The A-weighted power gain of (..., tap) paths for pink noise over the speech bands."""
    weights = np.abs(a_weighting(CENTRES_HZ)) ** 2
    return band_gains(paths, rate_hz) @ weights / weights.sum()


def isolation_db(layout: Layout, ear_paths: np.ndarray) -> np.ndarray:
    """(seat that plays, seat that hears): how much quieter it is there, at each seat's louder ear.

    A seat plays on the nearest of its own loudspeakers: a headrest, if it has one. One that has no
    loudspeaker has a row of NaN.
    """
    gains = pink_gains(ear_paths, layout.audio.rate)
    owned = np.array([[seat in part.seats for part in layout.loudspeakers] for seat in layout.seat_names])
    to_heads_m = distances_m(layout, np.array([seat.head for seat in layout.seats])).T
    owned &= to_heads_m < 2 * np.where(owned, to_heads_m, np.inf).min(1, keepdims=True)
    heard = np.einsum("pl,lhe->phe", owned, gains).max(-1)
    heard[~owned.any(1)] = np.nan
    return 10 * np.log10(heard.diagonal()[:, None] / heard)


def describe_paths(layout: Layout, record: Record) -> list[str]:
    delay_ms = 1000 * record.loop_delay_frames / layout.audio.rate
    lines = [f"Loop delay of this card: {delay_ms:.1f} ms ({record.loop_delay_frames} frames)."]
    if not record.microphones_measured.any():
        return lines
    names = layout.seat_names
    width = max(map(len, names)) + 2
    lines += [
        "",
        "Isolation in dB, from the nearest loudspeakers of each seat on the left to each column's ears:",
    ]
    lines.append(" " * width + "".join(f"  {name}" for name in names) + "  ears")
    isolation = isolation_db(layout, record.ear_paths)
    for seat, row in enumerate(isolation):
        cells = ["-" if other == seat or np.isnan(db) else f"{db:.0f}" for other, db in enumerate(row)]
        columns = "".join(cell.rjust(len(name) + 2) for cell, name in zip(cells, names, strict=True))
        lines.append(f"{names[seat]:{width}}{columns}  {_ears(record.ears_measured[seat])}")
    lines += ["", verdict(layout, isolation)]
    if not record.ears_measured.all():
        lines.append("That rests on estimated ears; measure them with --ears to be sure.")
    return [*lines, ""]


def verdict(layout: Layout, isolation: np.ndarray) -> str:
    """What this hardware can do, from the mean isolation, both ways, of the two rows that have the least."""
    rows = np.array(seat_rows(layout))
    both_ways = (isolation + isolation.T) / 2
    between = [both_ways[rows == one][:, rows == other].mean() for one, other in combinations(set(rows), 2)]
    if not between:
        return "There is only one row: one private conversation works, two at once are not likely to."
    least_db = np.round(np.min(between))
    if least_db >= TWO_CONVERSATIONS_DB:
        meaning = (
            "one private conversation works. Two at once, in different rows, stay private too, "
            "but their partners depend on the relay and may miss words."
        )
    elif least_db > DOORS_ONLY_DB:
        meaning = (
            "one private conversation works, though its partners may be hard to hear; two at once will not. "
            "Move the loudspeakers nearer to the heads: headrests give about 16 dB."
        )
    else:
        meaning = (
            "as with door loudspeakers only, one private conversation works, two at once will not. "
            "The masker also covers the partners' own talk, so it suits one person on the phone. "
            "For more, fit loudspeakers in the headrests."
        )
    return f"{least_db:.0f} dB between rows: {meaning}"


def _ears(measured: np.ndarray) -> str:
    if measured.all() or not measured.any():
        return "measured" if measured.all() else "estimated"
    return f"{SIDES[measured.argmax()]} measured, {SIDES[measured.argmin()]} estimated"


def describe_sensitivity(layout: Layout, record: Record) -> str:
    given, found = layout.audio.microphone_full_scale_db_spl, record.full_scale_db_spl
    if given is None and found is None:
        return (
            "The microphones' sensitivity is unknown, so the service will stay quiet and claim no privacy. "
            "Call again with --meter or --calibrator."
        )
    if given is None:
        return f"Microphone full scale: {found:.1f} dB SPL."
    if found is None:
        return f"Microphone full scale: {given:.1f} dB SPL, from the layout."
    return f"Microphone full scale: {record.full_scale(layout):.1f} dB SPL; {found:.1f} was measured."


def as_json(layout: Layout, record: Record) -> dict[str, object]:
    names, has_paths = layout.seat_names, record.microphones_measured.any()
    isolation = isolation_db(layout, record.ear_paths) if has_paths else None
    return {
        "calibration": asdict(record.provenance),
        "missing": record.what_is_missing(layout),
        "full_scale_db_spl": record.full_scale(layout),
        "loop_delay_ms": round(1000 * record.loop_delay_frames / layout.audio.rate, 2) if has_paths else None,
        "ears_measured": {
            name: dict(zip(SIDES, ears, strict=True))
            for name, ears in zip(names, record.ears_measured.tolist(), strict=True)
        },
        "isolation_db": None if isolation is None else _by_seats(names, isolation),
        "verdict": None if isolation is None else verdict(layout, isolation),
        "mixer": [asdict(control) for control in record.mixer or ()],
    }


def _by_seats(names: tuple[str, ...], isolation: np.ndarray) -> dict[str, dict[str, float]]:
    return {
        plays: {hears: round(float(db), 1) for hears, db in zip(names, row, strict=True) if hears != plays}
        for plays, row in zip(names, isolation, strict=True)
    }
