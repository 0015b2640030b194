"""Random cars: their seats, and the ways that microphones are mounted in them."""

import numpy as np

from amasker_vehicle.layout.model import Layout

ROWS = [(2, 2)] * 10 + [(2,), (1, 2), (2, 3), (2, 2, 2), (2, 3, 2)]
MOUNTS = ["pair"] * 7 + ["single"] * 7 + ["mixed", "console", "triple"]


def random_layout(rng: np.random.Generator) -> Layout:
    rows, mount = ROWS[rng.integers(len(ROWS))], rng.choice(MOUNTS)
    pitch_m, half_width_m = rng.uniform(0.75, 1.15), rng.uniform(0.3, 0.45)
    roof_m = rng.uniform(0.15, 0.28)
    ahead_m = rng.uniform(0.15, 0.4) if rng.random() < 0.8 else rng.uniform(0.4, 0.6)
    inward_m, spacing_m = rng.uniform(-0.06, 0.15), rng.uniform(0.02, 0.07)
    step_m = spacing_m * np.eye(3)[int(rng.random() < 0.25)]  # along the car, or across it
    seats, microphones = [], []
    for row, count in enumerate(rows):
        names = [f"seat_{row}_{place}" for place in range(count)]
        for name, side in zip(names, np.linspace(1, -1, count), strict=True):
            head = np.array([-row * pitch_m, side * half_width_m, 0.9])
            seats.append(
                {"name": name, "zone": f"row_{row}", "head": head + rng.normal(0, (0.04, 0.01, 0.02))}
            )
            first = head + np.array([ahead_m, -side * inward_m, roof_m])
            own = {"single": 1, "pair": 2, "triple": 3 if len(rows) < 3 else 2}.get(mount, rng.integers(1, 3))
            if mount != "console" or row > 0:
                microphones += [{"seat": name, "position": first + n * step_m} for n in range(own)]
        if mount == "console" and row == 0:
            sides = np.array([-1, 1]) * rng.uniform(0.02, 0.06)
            microphones += [{"seat": names, "position": (ahead_m, y, 0.9 + roof_m)} for y in sides]
    loudspeakers = [
        {"seat": seat["name"], "position": np.add(seat["head"], (-0.12, 0.1, 0))} for seat in seats
    ]
    return Layout.model_validate(
        {
            "version": 1,
            "name": "random",
            "audio": {"rate": 16_000, "capture_channels": len(microphones), "playback_channels": len(seats)},
            "seats": [
                seat | {"head": list(np.array(seat["head"])), "driver": seat is seats[0]} for seat in seats
            ],
            "microphones": _wired(microphones),
            "loudspeakers": _wired(loudspeakers),
        }
    )


def _wired(parts: list[dict]) -> list[dict]:
    return [part | {"channel": n, "position": list(part["position"])} for n, part in enumerate(parts)]


def as_measured(layout: Layout, error_m: float, rng: np.random.Generator) -> Layout:
    """The layout as its installer wrote it, for people who do not sit where it says."""
    seats = [seat.model_copy(update={"head": tuple(rng.normal(seat.head, error_m))}) for seat in layout.seats]
    return layout.model_copy(update={"seats": tuple(seats)})
