import json
import time
from dataclasses import replace

import pytest

from amasker_vehicle.hearing.levels import pascals
from amasker_vehicle.service.dose import HOUR_S, DailyDose
from amasker_vehicle.simulation.device import TalkingCar

from ..control.conftest import quiet_report
from .conftest import eventually

SEATS = ("driver", "fare")
EVENING_S = 1_800_000_000 - 1_800_000_000 % (24 * HOUR_S) + 20 * HOUR_S


def after(hours, dba=80):
    """The report of an engine that has played for so long at the driver's right ear."""
    return replace(quiet_report(2), exposure_pa2s=(0, pascals(dba) ** 2 * hours * HOUR_S, 0, 0))


def test_the_dose_spreads_over_eight_hours_and_warns_at_half_of_the_action_value(tmp_path):
    dose, seen = DailyDose(tmp_path, SEATS, EVENING_S), []
    for hours in (1, 3.8, 4, 8):  # past midnight
        dose.note(after(hours), EVENING_S + hours * HOUR_S, 1)
        seen.append((*dose.doses_dba, *(warning.coded.code for warning in dose.warnings)))
    assert seen == [(71, None), (76.8, None), (77, None, "dose_high"), (80, None, "dose_reached")]
    assert dose.warnings[0].coded.parameters == {"seats": ["driver"]}


def test_a_new_engine_adds_to_the_old_ones_dose(tmp_path):
    dose = DailyDose(tmp_path, SEATS, EVENING_S)
    for hours in (3, 1):
        dose.note(after(hours), EVENING_S, 1)
    assert dose.doses_dba[0] == 77


@pytest.mark.parametrize(("off_hours", "dose_dba"), [(0.1, 77), (7, 77), (9, None), (-400_000, 77)])
def test_it_survives_a_restart_until_a_nights_rest(tmp_path, off_hours, dose_dba):
    dose = DailyDose(tmp_path, SEATS, EVENING_S)
    dose.note(after(4), EVENING_S, 1)
    dose.save()
    assert DailyDose(tmp_path, ("Driver", "new"), EVENING_S + off_hours * HOUR_S).doses_dba == [
        dose_dba,
        None,
    ]


def test_a_day_ends_after_24_hours_even_on_a_clock_that_stands_still(tmp_path):
    dose, doses = DailyDose(tmp_path, SEATS, 0), []
    for _ in range(24):
        dose.note(after(4), 0, HOUR_S)
        doses.append(dose.doses_dba[0])
    assert doses == [77] * 23 + [None]


def test_the_file_is_the_same_whenever_the_sound_played(tmp_path):
    files = []
    for hours_so_far in ((1, 1, 1), (0, 0, 1)):
        (tmp_path / "dose.json").unlink(missing_ok=True)
        dose = DailyDose(tmp_path, SEATS, EVENING_S)
        for hour, hours in enumerate(hours_so_far):
            dose.note(after(hours), EVENING_S + hour * HOUR_S, 1)
        dose.save()
        files.append(json.loads((tmp_path / "dose.json").read_text()))
    assert files[0] == files[1]


def test_a_damaged_file_or_a_missing_folder_is_only_logged(tmp_path, caplog):
    (tmp_path / "dose.json").write_text('{"version": 1, "clock_s": NaN')
    assert DailyDose(tmp_path, SEATS, EVENING_S).doses_dba == [None, None]
    DailyDose(tmp_path / "dose.json", SEATS, EVENING_S).save()
    assert "dose_unread" in caplog.text and "dose_unsaved" in caplog.text


def test_the_service_counts_its_own_sound_on_top_of_the_days(start_service, cabin, tmp_path):
    (tmp_path / "state").mkdir()
    earlier = DailyDose(tmp_path / "state", SEATS, time.time())
    earlier.note(after(4), time.time(), 1)
    earlier.save()
    service = start_service("--set", "seats.rear_left.private=true", "--set", "seats.passenger.bed=true")
    service.play(1, TalkingCar(cabin, [], 0))
    assert 15 < eventually(lambda: service.status()["seats"]["passenger"]["dose_dba"]) < 35
    assert [warning["code"] for warning in service.status()["coded_warnings"]] == ["dose_high"]
    service.process.terminate()
    service.process.wait()
    driver_dba, passenger_dba = DailyDose(tmp_path / "state", ("driver", "passenger"), time.time()).doses_dba
    assert driver_dba == 77 and 15 < passenger_dba < 35
