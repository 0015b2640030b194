"""Ways in which a driver could come to hear a fare."""

import pytest

from .conftest import PHONE

MUTE = ("PUT", "/v1/mute", {"muted": True})


@pytest.fixture
def taxi(start_api):
    """With an open rear, as between two fares."""
    api = start_api("taxi", tokens=True, settings=PHONE)
    change(api, "fleet", "rear", private=False)
    return api


def change(api, token, name, **switches):
    return api.ask("PATCH", f"/v1/seats/{name}", switches, token)


def fare(api):
    return api.status().seats["rear_left"]


@pytest.mark.parametrize("token", ["dashboard", "fleet"])
def test_a_driver_who_joined_behind_a_call_waits_when_it_ends(taxi, token):
    assert change(taxi, token, "driver", zone="rear", call=True)[0] == 200
    change(taxi, "rear_left", "rear_left", private=True)
    assert change(taxi, token, "driver", call=False)[0] == 200
    assert (fare(taxi).heard_by, fare(taxi).unaccepted) == (("rear_right",), ("driver",))


@pytest.mark.parametrize("line", ["call", "assistant"])
def test_a_newcomer_that_waits_gets_no_part_of_the_zones_line(taxi, line):
    change(taxi, "fleet", "rear", private=True)
    change(taxi, "fleet", "driver", zone="rear")
    answer = change(taxi, "fleet", "rear", **{line: True})[1]
    assert answer["status"]["uplinks"][line]["seats"] == ["rear_left", "rear_right"]
    assert answer["notes"] == [f"the {line} leaves out driver, whom the zone has not let in"]
    taxi.ask("POST", "/v1/seats/rear/accept", {}, "fleet")
    assert taxi.status().uplinks[line].seats == ("rear_left", "rear_right")


def test_seats_that_wait_for_each_other_cannot_share_a_call(taxi):
    taxi.ask("POST", "/v1/presets/rows-apart", token="fleet")
    change(taxi, "fleet", "driver", zone="rear")
    assert change(taxi, "fleet", "rear", call=True)[0] == 409
    assert not taxi.status().uplinks["call"].open


def test_a_driver_who_slipped_in_beforehand_waits(taxi):
    assert change(taxi, "driver", "driver", zone="rear")[0] == 200
    for private in (True, False, True):
        change(taxi, "rear_left", "rear_left", private=private)
    assert (fare(taxi).heard_by, fare(taxi).unaccepted) == (("rear_right",), ("driver",))
    taxi.ask("POST", "/v1/seats/rear_left/accept", {}, "rear_left")
    assert fare(taxi).heard_by == ("driver", "rear_right")


@pytest.mark.parametrize("switch", ["private", "call"])
@pytest.mark.parametrize(("token", "privacy"), [("driver", "ready"), ("dashboard", "exposed")])
def test_a_drivers_mute_ends_when_a_fare_wants_privacy_unless_it_may_mute(taxi, switch, token, privacy):
    assert taxi.ask(*MUTE, token)[0] == 200
    notes = change(taxi, "rear_left", "rear_left", **{switch: True})[1]["notes"]
    assert fare(taxi).privacy == privacy
    assert any("the mute that driver set has ended" in note for note in notes) == (privacy == "ready")


@pytest.mark.parametrize("line", ["call", "assistant"])
def test_a_driver_cannot_keep_a_line_from_a_fare(taxi, line):
    change(taxi, "driver", "driver", **{line: True})
    assert change(taxi, "rear_left", "rear_left", **{line: True})[0] == 200
    assert change(taxi, "dashboard", "driver", **{line: True})[0] == 403
    assert taxi.status().uplinks[line].seats == ("rear_left",)


def test_a_screen_opens_no_uplink_on_microphones_that_it_shares_with_a_private_seat(start_api):
    shared = [f'microphones.{index}.seat=["rear_left", "rear_right"]' for index in range(4, 8)]
    api = start_api("taxi", tokens=True, settings=(*PHONE, *shared))
    assert change(api, "rear_left", "rear_left", assistant=True)[0] == 403
    assert change(api, "fleet", "rear_left", assistant=True)[0] == 200
    assert api.seat("rear_right").cues == 1


def test_a_silent_person_in_the_taxis_front_seat_is_masked(start_api):
    seats = start_api("taxi").status().seats
    assert seats["passenger"].occupied and "passenger" not in seats["rear_left"].heard_by
