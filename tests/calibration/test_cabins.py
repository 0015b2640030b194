"""Cabins as they are built: rows that face each other, and partitions."""

import logging
from dataclasses import replace

import numpy as np
import pytest

from amasker_vehicle.calibration import points
from amasker_vehicle.calibration.estimate import estimate_ears
from amasker_vehicle.calibration.paths import measure_paths
from amasker_vehicle.calibration.record import Record
from amasker_vehicle.calibration.summary import pink_gains
from amasker_vehicle.calibration.wiring import check_wiring
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.car import SimulatedCar
from amasker_vehicle.simulation.interior import Interior, Partition
from amasker_vehicle.simulation.sweeps import measured_calibration

from .cars import RATE, own_seats

QUICK = ["audio.rate=16000", "audio.period_frames=128", "audio.microphone_full_scale_db_spl=112"]
SHUTTLE, PI = (load_layout(name, QUICK) for name in ("shuttle", "pi"))


def with_partition(layout, loss_db):
    return Cabin(layout, 0, Interior(partition=Partition(layout.seats[0].head[0] - 0.25, loss_db)))


@pytest.mark.parametrize(("layout", "loss_db"), [(SHUTTLE, 20), (PI, 15)])
def test_there_is_no_false_complaint_and_estimated_ears_are_close(layout, loss_db, caplog):
    caplog.set_level(logging.WARNING)
    record = Record.of(measured_calibration(with_partition(layout, loss_db)))
    assert not caplog.text
    estimated = estimate_ears(layout, replace(record, ears_measured=~record.ears_measured))
    errors_db = 10 * np.log10(pink_gains(estimated, RATE) / pink_gains(record.ear_paths, RATE))
    own = own_seats(layout)
    assert np.abs(errors_db[own]).max() < 4
    assert abs(errors_db[~own].mean()) < 1.5
    assert errors_db[~own].std() < 2


def test_the_estimated_left_ear_is_the_occupants_own():
    record = Record.of(exact_calibration(Cabin(SHUTTLE)))
    estimated = estimate_ears(SHUTTLE, replace(record, ears_measured=~record.ears_measured))
    for paths in (estimated, record.ear_paths):
        left, right = pink_gains(paths[4, 2], RATE)  # a headrest's left loudspeaker, facing the rear
        assert left > 1.5 * right


def test_a_partition_that_opens_between_calls_is_no_change_of_volume():
    shut = with_partition(PI, 15)
    record = Record.of(exact_calibration(shut))
    again = measure_paths(SimulatedCar(shut.opened(1)), PI, record=record)
    assert np.allclose(
        pink_gains(again.ear_paths, RATE), pink_gains(record.ear_paths, RATE), rtol=0.01, atol=0
    )


def test_short_paths_that_a_partition_hides_are_not_taken_for_a_swap():
    receivers = points.receivers(SHUTTLE, {})
    distances_m = points.distances_m(SHUTTLE, np.array([receiver.position_m for receiver in receivers]))
    lags = 500 + distances_m * RATE / 343
    lags[:4, 4:] = lags[4:, :4] = np.nan
    assert check_wiring(SHUTTLE, receivers, lags) == pytest.approx(500)
