"""Calibrating a simulated car as a real one is."""

import copy
from dataclasses import replace

from ..calibration.model import Calibration
from ..calibration.paths import measure_paths
from ..calibration.record import Record
from .cabin import Cabin
from .car import SimulatedCar


def measured_calibration(cabin: Cabin, progress: bool = False) -> Calibration:
    """By `calibrate`'s own sweeps, through a card with two more inputs for each seat's ears."""
    layout, wider = cabin.layout, copy.copy(cabin)
    first = layout.audio.capture_channels
    audio = layout.audio.model_copy(update={"capture_channels": first + 2 * len(layout.seats)})
    wider.layout = layout.model_copy(update={"audio": audio})
    ears = {(seat, side): first + 2 * seat + side for seat in range(len(layout.seats)) for side in range(2)}
    channels = {name: (ears[seat, 0], ears[seat, 1]) for seat, name in enumerate(layout.seat_names)}
    car = SimulatedCar(wider, ear_channels=channels)
    record = replace(Record.empty(wider.layout), full_scale_db_spl=cabin.full_scale_db_spl)
    return measure_paths(car, wider.layout, ears, record, progress=progress).calibration(wider.layout)
