"""Random cars, for tests, benchmarks and training."""

from typing import Any

import numpy as np

from ..layout.model import Layout
from .cabin import Cabin
from .interior import Interior, Partition, behind_front_row_m

ROWS = [(2, 2)] * 10 + [(1, 2), (2, 3), (2, 2, 2), (2, 2, 2), (2, 3, 2)]
MICROPHONES = (
    ["pair"] * 6 + ["single"] * 6 + ["mixed", "triple", "overhead console", "overhead console", "dashboard"]
)
LOUDSPEAKERS = ["headrests"] * 3 + ["headrests and doors"] * 3 + ["doors"]
FIRST_SEED = 10**6  # of a cabin; smaller ones are left for measuring

_HEAD_HEIGHT_M = 0.9

Tables = list[dict[str, Any]]


def random_cabin(rng: np.random.Generator, rate_hz: int = 16_000) -> Cabin:
    """An empty one. Half have a harder or softer trim and less direct sound, and some have a partition."""
    layout = random_layout(rng, rate_hz)
    unusual = rng.random() < 0.5
    interior = Interior(
        reverberation=rng.uniform(0.8, 1.6) if unusual else 1.0,
        direct_db=rng.uniform(-8, 0) if unusual else 0.0,
        partition=_partition(layout, rng) if rng.random() < 0.12 else None,
    )
    return Cabin(layout, int(rng.integers(FIRST_SEED, 2**31)), interior)


def random_layout(rng: np.random.Generator, rate_hz: int = 16_000) -> Layout:
    """Each row is a zone. Half of the middle rows face the rear."""
    counts = ROWS[rng.integers(len(ROWS))]
    pitch_m, half_width_m = rng.uniform(0.75, 1.15), rng.uniform(0.3, 0.45)
    facing_row = len(counts) > 2 and rng.random() < 0.5
    rows_x_m = (0, -0.6, -0.6 - 1.4 * pitch_m) if facing_row else -pitch_m * np.arange(3)
    rows: list[Tables] = [
        [
            {
                "name": f"seat_{row}_{place}",
                "zone": f"row_{row}",
                "head": rng.normal((rows_x_m[row], side * half_width_m, _HEAD_HEIGHT_M), (0.04, 0.01, 0.02)),
                "facing": "rear" if facing_row and row == 1 else "front",
                "driver": row == place == 0,
            }
            for place, side in enumerate(np.linspace(1, -1, count))
        ]
        for row, count in enumerate(counts)
    ]
    microphones, loudspeakers = _microphones(rows, rng), _loudspeakers(rows, rng)
    return Layout.model_validate(
        {
            "version": 1,
            "name": "random",
            "audio": {
                "rate": rate_hz,
                "capture_channels": len(microphones),
                "playback_channels": len(loudspeakers),
            },
            "seats": [seat | {"head": seat["head"].tolist()} for row in rows for seat in row],
            "microphones": _wired(microphones),
            "loudspeakers": _wired(loudspeakers),
        }
    )


def _ahead(seat: dict[str, Any]) -> int:
    return 1 if seat["facing"] == "front" else -1


def _microphones(rows: list[Tables], rng: np.random.Generator) -> Tables:
    """In the roof before each seat, but the front row may share a pair in its console or dashboard."""
    mount, roof_m = rng.choice(MICROPHONES), rng.uniform(0.15, 0.28)
    ahead_m = rng.uniform(0.15, 0.4) if rng.random() < 0.8 else rng.uniform(0.4, 0.6)
    inward_m = rng.uniform(-0.06, 0.15)
    step_m = rng.uniform(0.02, 0.07) * np.eye(3)[int(rng.random() < 0.25)]  # along the car, or across it
    shared_m = {"overhead console": (rng.uniform(0.3, 0.55), roof_m), "dashboard": (0.7, -0.25)}.get(mount)
    microphones: Tables = []
    if shared_m:
        names, half_m = [seat["name"] for seat in rows[0]], rng.uniform(0.02, 0.06)
        places_m = [np.array([shared_m[0], y, _HEAD_HEIGHT_M + shared_m[1]]) for y in (-half_m, half_m)]
        microphones += [{"seat": names, "position": place_m} for place_m in places_m]
    for row in rows[1:] if shared_m else rows:
        for seat, side in zip(row, np.linspace(1, -1, len(row)), strict=True):
            first_m = seat["head"] + (_ahead(seat) * ahead_m, -side * inward_m, roof_m)
            count = {"single": 1, "pair": 2, "triple": 3 if len(rows) < 3 else 2}.get(
                mount, rng.integers(1, 3)
            )
            microphones += [{"seat": seat["name"], "position": first_m + n * step_m} for n in range(count)]
    return microphones


def _loudspeakers(rows: list[Tables], rng: np.random.Generator) -> Tables:
    """A pair in each headrest, one in the door beside each outer seat, or both. A middle seat has no door."""
    mount, behind_m, apart_m = rng.choice(LOUDSPEAKERS), rng.uniform(0.11, 0.15), rng.uniform(0.1, 0.14)
    door_ahead_m, door_below_m = rng.uniform(0.3, 0.6), rng.uniform(0.25, 0.55)
    loudspeakers: Tables = []
    for row in rows:
        for seat, side in zip(row, np.linspace(1, -1, len(row)), strict=True):
            places_m = []
            if "headrests" in mount or not side:
                places_m += [seat["head"] + (-_ahead(seat) * behind_m, y, 0) for y in (apart_m, -apart_m)]
            if "doors" in mount and side:
                places_m.append(seat["head"] + (_ahead(seat) * door_ahead_m, 0.33 * side, -door_below_m))
            loudspeakers += [{"seat": seat["name"], "position": place_m} for place_m in places_m]
    return loudspeakers


def _wired(parts: Tables) -> Tables:
    return [part | {"channel": n, "position": part["position"].tolist()} for n, part in enumerate(parts)]


def _partition(layout: Layout, rng: np.random.Generator) -> Partition | None:
    """Behind the front row, unless that would cut a seat off from its own parts."""
    heads_m = {seat.name: np.array(seat.head) for seat in layout.seats}
    if (x_m := behind_front_row_m(layout)) is None:
        return None
    partition = Partition(x_m, rng.uniform(8, 20), float(rng.random() < 0.3))
    parts = (*layout.microphones, *layout.loudspeakers)
    cut_off = any(partition.separates(np.array(part.position), heads_m[part.seats[0]]) for part in parts)
    return None if cut_off else partition
