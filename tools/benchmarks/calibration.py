"""Prints how far measured and estimated ear paths are from the truth in the simulated cars."""

from dataclasses import replace

import numpy as np

from amasker_vehicle.calibration.estimate import estimate_ears
from amasker_vehicle.calibration.paths import measure_paths
from amasker_vehicle.calibration.summary import pink_gains
from amasker_vehicle.hearing.bands import band_gains
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import FULL_SCALE_DB_SPL, Cabin, exact_calibration
from amasker_vehicle.simulation.car import SimulatedCar
from tools.command_line import argument_parser

LAYOUTS = ("sedan", "taxi", "seven-seater", "shuttle", "doors", "pi")
SEED = 5  # the estimate's constants were chosen with seeds 0 to 2


def row(name: str) -> str:
    settings = ["audio.capture_channels=32", f"audio.microphone_full_scale_db_spl={FULL_SCALE_DB_SPL}"]
    layout = load_layout(name, settings)
    rate_hz = layout.audio.rate
    cabin = Cabin(layout, SEED)
    ears = {(seat, side): 31 - 2 * seat - side for seat in range(len(layout.seats)) for side in (0, 1)}
    channels = {name: (ears[seat, 0], ears[seat, 1]) for seat, name in enumerate(layout.seat_names)}
    car = SimulatedCar(cabin, ear_channels=channels)
    record = measure_paths(car, layout, ears)
    estimated = estimate_ears(layout, replace(record, ears_measured=~record.ears_measured))

    true = exact_calibration(cabin).ear_paths
    own = np.array([[name in part.seats for name in layout.seat_names] for part in layout.loudspeakers])
    measured_db = np.abs(10 * np.log10(band_gains(record.ear_paths, rate_hz) / band_gains(true, rate_hz)))
    estimated_db = 10 * np.log10(pink_gains(estimated, rate_hz) / pink_gains(true, rate_hz))
    cells = [name, f"{car.time_s:.0f} s", *(f"{measured_db[chosen].max():.2f}" for chosen in (own, ~own))]
    cells += [
        f"{errors.mean():+.1f} ± {errors.std():.1f} ({errors.min():+.1f} to {errors.max():+.1f})"
        for errors in (estimated_db[own], estimated_db[~own])
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    argument_parser().parse_args()
    print("| layout | audio | measured, own | measured, far | estimated, own | estimated, far |")
    print("|---|---|---|---|---|---|")
    for layout_name in LAYOUTS:
        print(row(layout_name), flush=True)
