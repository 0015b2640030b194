"""Cabins of 2 to 9 seats, and a moment at which they have much to show."""

import tomlkit

from amasker_vehicle.engine.controls import VehicleState

SIDES = {1: {"centre": 0}, 2: {"left": 0.4, "right": -0.4}, 3: {"left": 0.5, "centre": 0, "right": -0.5}}
ROW_NAMES = ["front", "middle", "third", "fourth"]


def van(folder, seats_by_row):
    """The path of a layout."""
    rows = [*ROW_NAMES[: len(seats_by_row) - 1], "rear"]
    seats = [
        {"name": f"{row}_{side}", "zone": row, "head": [-0.9 * index, left_m, 1]}
        for index, (row, count) in enumerate(zip(rows, seats_by_row, strict=True))
        for side, left_m in SIDES[count].items()
    ]
    seats[0]["name"] = "driver"
    parts = [
        {"channel": channel, "seat": seat["name"], "position": [*seat["head"][:2], 1.2]}
        for channel, seat in enumerate(seats)
    ]
    audio = {"capture_channels": 9, "playback_channels": 9}
    tables = {
        "version": 1,
        "name": "van",
        "audio": audio,
        "seats": seats,
        "microphones": parts,
        "loudspeakers": parts,
    }
    (folder / "van.toml").write_text(tomlkit.dumps(tables))
    return folder / "van.toml"


def crowd(api):
    """The last seat is private and too loud, the driver asks to join it, a window is open, a call is on."""
    driver, *others, last = api.layout.seat_names

    def change(name, **switches):
        assert api.ask("PATCH", f"/v1/seats/{name}", switches, token="fleet")[0] == 200

    for name in (*others[1:], last):
        change(name, private=True)
    change(last, zone=api.seat(last).zone if others else "alone")
    change(driver, zone=api.seat(last).zone)
    if others:
        change(others[0], call=True, assistant=True)
    api.vehicle = VehicleState(speed_kph=100, openings={"window.rear_left": True})
    api.hear(**{last: 0.6})
