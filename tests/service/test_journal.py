import logging
from dataclasses import replace

import pytest

from amasker_vehicle.control.messages import Health, Status
from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.engine.reasons import WORDS, Reason
from amasker_vehicle.engine.report import Report
from amasker_vehicle.engine.status import seat_statuses
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.service.journal import FAULTS, OVER_S, PAUSES, SUMMARY_S, Journal

from .conftest import eventually

OPEN, PRIVATE = load_layout("pi"), load_layout("pi", ["seats.rear_left.private=true"])
PLAYING = Health(None, 0.0, 0.0, 1, 0, 0.0, None, None)


def moment(layout=PRIVATE, obstacle=None, sii=None, health=PLAYING):
    talking = (sii is not None,) * 4
    report = Report(talking, talking, talking, ((sii,) * 4,) * 4, (obstacle,) * 4, (True,) * 4)
    seats = seat_statuses(layout, Controls.from_layout(layout), report, health.not_playing)
    return Status(seats, False, [], {}, health), report


@pytest.fixture
def logged(caplog):
    """The (time, line) of all that is logged in a ride, given as a moment for each second."""

    def ride(moments):
        journal, lines = Journal(0), []
        for time_s, each in enumerate(moments):
            caplog.clear()
            journal.note(time_s, *each)
            lines += [(time_s, line) for line in caplog.messages]
        return lines

    caplog.set_level(logging.INFO)
    return ride


def test_a_fault_that_comes_and_goes_is_one_entry_even_with_privacy_off(logged):
    dead, well = moment(OPEN, Reason("microphone_silent", {"channel": 3})), moment(OPEN)
    assert logged([well, dead, well, dead, *[well] * 20]) == [
        (1, "microphone_silent: the microphone on channel 3 is silent"),
        (3 + OVER_S, "over: microphone_silent"),
    ]


def test_a_pause_is_a_lapse_only_where_a_seat_is_private(logged):
    assert logged([moment(OPEN, Reason("reversing")), moment(PRIVATE, Reason("reversing"))]) == [
        (1, "reversing: masking is paused while the car reverses")
    ]


def test_the_cards_troubles_are_logged_once_each(logged):
    troubles = [{"not_playing": "the card is gone"}] * 3 + [{"xruns": 2, "shed": "relay"}] * 3
    lines = logged([moment(health=replace(PLAYING, **trouble)) for trouble in troubles])
    assert [line.split(":")[0] for _, line in lines] == ["not_playing", "xrun", "overload"]


def test_the_log_is_the_same_whenever_and_however_long_somebody_speaks(logged):
    quiet, hidden = moment(), moment(sii=0.1)
    leaks = [moment(sii=0.6), moment(obstacle=Reason("shout"), sii=0.9)]
    early = logged([*leaks, *[quiet] * round(SUMMARY_S)])
    late = logged([*[quiet, hidden] * 400, *leaks * 30, *[quiet] * 50])
    assert early == late
    assert [(time_s, line.split(":")[0]) for time_s, line in late] == [
        (SUMMARY_S, "masker_capped"),
        (SUMMARY_S, "shout"),
    ]


def test_its_codes_are_the_engines():
    assert WORDS.keys() >= FAULTS | PAUSES


def test_the_service_logs_a_stalled_pipe_and_withdraws_its_claim(start_service):
    service = start_service("--set=seats.rear_left.private=true")
    service.play(0.1)
    eventually(lambda: "not_playing: no sound has passed for 5 s" in service.log)
    assert service.status()["seats"]["rear_left"]["privacy"] == "exposed"
    service.play(0.01)
    assert service.status()["seats"]["rear_left"]["privacy"] == "ready"
