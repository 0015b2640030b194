import logging
from dataclasses import replace

import pytest

from amasker_vehicle.control.messages import Health, Status
from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.engine.status import Report, seat_statuses
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.service.journal import Journal

from .conftest import eventually

OPEN, PRIVATE = load_layout("pi"), load_layout("pi", ["seats.rear_left.private=true"])
PLAYING = Health(None, 0.0, 0.0, 1, 0, 0.0, None, None)


def moment(layout=PRIVATE, obstacle=None, sii=None, health=PLAYING):
    talking = (sii is not None,) * 4
    report = Report(talking, talking, talking, ((sii,) * 4,) * 4, (obstacle,) * 4, (True,) * 4)
    seats = seat_statuses(layout, Controls.from_layout(layout), report, health.not_playing)
    return Status(seats, False, [], {}, health)


@pytest.fixture
def logged(caplog):
    """The (time, line) of all that is logged in a ride, given as a moment for each second."""

    def ride(moments):
        journal, lines = Journal(0), []
        for time_s, each in enumerate(moments):
            caplog.clear()
            journal.note(time_s, each)
            lines += [(time_s, line) for line in caplog.messages]
        return lines

    caplog.set_level(logging.INFO)
    return ride


def test_the_cards_troubles_are_logged_once_each(logged):
    troubles = [{"not_playing": "the card is gone"}] * 3 + [{"xruns": 2, "shed": "relay"}] * 3
    lines = logged([moment(health=replace(PLAYING, **trouble)) for trouble in troubles])
    assert [line.split(":")[0] for _, line in lines] == ["not_playing", "xrun", "overload"]


def test_the_service_logs_a_stalled_pipe_and_withdraws_its_claim(start_service):
    service = start_service("--set=seats.rear_left.private=true")
    service.play(0.1)
    eventually(lambda: "not_playing: no sound has passed for 5 s" in service.log)
    assert service.status()["seats"]["rear_left"]["privacy"] == "exposed"
    service.play(0.01)
    assert service.status()["seats"]["rear_left"]["privacy"] == "ready"
