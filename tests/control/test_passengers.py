"""What the page asks of the service."""

import logging
import string
import time

import pytest

from amasker_vehicle.control import client, intercom
from amasker_vehicle.control.notices import TEXTS, coded, notice
from amasker_vehicle.engine.controls import VehicleState
from amasker_vehicle.errors import InputError

from .conftest import PHONE

MEETING = (
    'presets=[{name="Meeting", display_name="Réunion", zones={table=["Passenger", "rear_left"]},'
    ' private="TABLE", focus="driver"}]'
)


def change(api, name, query="", **switches):
    return api.ask("PATCH", f"/v1/seats/{name}{query}", switches)


def zones(api):
    return [seat.zone for seat in api.status().seats.values()]


def hold(api, held, press=1, token=None, seat="rear_left"):
    return api.ask("PUT", f"/v1/seats/{seat}/intercom", {"held": held, "press": press}, token)


def test_a_refused_newcomer_goes_home_and_the_others_go_on_waiting(start_api):
    api = start_api("taxi", tokens=True)
    for name in ("driver", "passenger"):
        api.ask("PATCH", f"/v1/seats/{name}", {"zone": "rear"}, "fleet")
    refusal = ("POST", "/v1/seats/rear_left/refuse", {"newcomers": ["Driver"]})
    assert api.ask(*refusal, "driver")[0] == 403
    assert api.ask(*refusal, "rear_left")[1]["notes"] == []
    assert zones(api) == ["cab", "rear", "rear", "rear"]
    assert api.status().seats["rear_right"].unaccepted == ("passenger",)
    assert api.ask(*refusal, "rear_left")[1]["coded_notes"][0]["code"] == "nobody_waiting"


def test_a_visitor_that_refuses_its_hosts_leaves_and_a_refused_neighbour_gets_its_own_zone(api, cli):
    change(api, "rear_left", private=True)
    change(api, "rear_left", zone="front")
    assert cli("refuse", "rear_left", "--socket", api.socket).returncode == 0
    assert zones(api) == ["front", "front", "rear", "rear"]
    api.ask("POST", "/v1/seats/rear_left/refuse", {})
    assert zones(api) == ["front", "front", "rear", "rear_right"]
    assert api.status().seats["rear_left"].heard_by == ()


def test_a_zone_that_is_named_after_a_seat_gets_the_call_whole(start_api, cli):
    api = start_api(settings=PHONE)
    change(api, "rear", zone="rear_left")
    assert cli("call", "rear_left", "on", "--whole-zone", "--socket", api.socket).returncode == 0
    assert api.status().uplinks["call"].seats == ("rear_left", "rear_right")
    assert api.ask("PATCH", "/v1/zones/driver", {"call": True})[0] == 404


def test_the_switch_under_a_call_is_shown_so_that_a_tap_can_be_undone(start_api):
    api = start_api(settings=PHONE)
    change(api, "rear_left", private=True, call=True)
    assert change(api, "rear_left", "?may_expose=", private=False)[1]["code"] == "would_expose"
    for private in (False, True):
        seat = change(api, "rear_left", private=private)[1]["status"]["seats"]["rear_left"]
        assert (seat["private"], seat["after_call"]) == (True, {"private": private, "zone": "rear"})


@pytest.mark.parametrize(
    ("method", "route", "body"),
    [
        ("PATCH", "/v1/seats/rear", {"private": False}),
        ("PATCH", "/v1/seats/rear", {"level": "normal"}),
        ("PATCH", "/v1/seats/rear", {"assistant": True}),
        ("PATCH", "/v1/seats/passenger", {"occupied": False}),
        ("POST", "/v1/seats/rear/accept", {}),
        ("PUT", "/v1/mute", {"muted": True}),
        ("POST", "/v1/presets/everyone-together", None),
        ("POST", "/v1/reset", None),
    ],
)
def test_a_change_is_made_only_in_time_and_exposes_only_the_confirmed_seats(start_api, method, route, body):
    api = start_api(settings=PHONE)
    change(api, "rear", private=True, level="confidential")
    assert change(api, "driver", "?may_expose=", zone="rear")[0] == 200  # it only waits
    before, clock_s = api.switchboard.controls, api.ask("GET", "/v1/status")[1]["clock_s"]
    status, refusal = api.ask(method, f"{route}?may_expose=rear_left", body)
    assert (status, refusal["code"]) == (409, "would_expose")
    assert refusal["parameters"] == {"seats": ["rear_left", "rear_right"]}
    assert api.ask(method, f"{route}?deadline_s={clock_s}", body)[1]["code"] == "too_late"
    assert api.ask(method, f"{route}?deadline_s=soon", body)[0] == 400
    assert api.switchboard.controls is before
    query = f"may_expose=rear_left&may_expose=Rear_Right&deadline_s={clock_s + 600}"
    assert api.ask(method, f"{route}?{query}", body)[0] == 200


def test_a_command_that_gave_up_is_not_carried_out_when_the_service_wakes(api, monkeypatch):
    started_s = client.clock_s() - 60
    monkeypatch.setattr(client, "clock_s", lambda: started_s)
    with pytest.raises(InputError, match="after its deadline"):
        client.call(api.socket, "PUT", "/v1/mute", {"muted": True})
    assert not api.status().muted


def test_the_intercom_opens_one_seat_to_the_driver_until_it_is_released(start_api):
    api = start_api("taxi", tokens=True)
    assert hold(api, True, token="driver")[0] == 403
    assert hold(api, True, token="driver", seat="driver")[1]["code"] == "no_intercom"
    seats = hold(api, True, token="rear_left")[1]["status"]["seats"]
    assert (seats["rear_left"]["intercom"], seats["rear_left"]["heard_by"]) == (
        True,
        ["driver", "rear_right"],
    )
    assert seats["rear_right"]["heard_by"] == ["rear_left"]
    for held in (False, True):  # the second is a renewal that was slow to arrive
        assert not hold(api, held, token="rear_left")[1]["status"]["seats"]["rear_left"]["intercom"]
    assert hold(api, True, 2, "rear_left")[1]["status"]["seats"]["rear_left"]["intercom"]


def test_the_intercom_closes_when_its_screen_falls_silent(start_api, monkeypatch):
    monkeypatch.setattr(intercom, "LEASE_S", 0.05)
    api = start_api("taxi")
    assert hold(api, True)[1]["status"]["seats"]["rear_left"]["intercom"]
    give_up_s = time.monotonic() + 30
    while "driver" in api.status().seats["rear_left"].heard_by:
        assert time.monotonic() < give_up_s
        time.sleep(0.01)


def test_a_layouts_own_preset_is_listed_and_chosen(start_api, cli):
    api = start_api(settings=[MEETING])
    assert api.ask("GET", "/v1/cabin")[1]["presets"][4:] == [{"name": "Meeting", "display_name": "Réunion"}]
    assert cli("preset", "meeting", "--socket", api.socket).returncode == 0
    assert [(seat.zone, seat.private, seat.focus) for seat in api.status().seats.values()] == [
        ("front", False, True),
        ("table", True, False),
        ("table", True, False),
        ("rear", False, False),
    ]
    assert "did you mean 'Meeting'" in api.ask("POST", "/v1/presets/meting")[1]["error"]


def test_a_screen_learns_what_it_would_be_refused_and_nothing_changes(start_api):
    api = start_api("taxi", tokens=True, settings=PHONE)
    before, rights = api.switchboard.controls, api.ask("GET", "/v1/rights", token="driver")[1]
    assert {zone: why["code"] for zone, why in rights.pop("zones").items()} == {"rear": "others_privacy"}
    assert {key: why and why["code"] for key, why in rights.items()} == {
        "other_seats": "own_seat_only",
        "presets": "own_seat_only",
        "empty": "own_seat_empty",
        "mute": "others_privacy",
        "call": "driver_call",
        "assistant": None,
    }
    assert api.switchboard.controls is before
    assert not any(api.ask("GET", "/v1/rights", token="fleet")[1].values())


def test_notes_and_warnings_come_with_codes(api):
    api.vehicle = VehicleState(openings={"window.rear_left": True})
    answer = change(api, "rear_left", private=True)[1]
    assert [note["text"] for note in answer["coded_notes"]] == answer["notes"]
    assert answer["coded_notes"][0]["parameters"] == {"seats": ["rear_right"], "zone": "rear"}
    assert answer["status"]["coded_warnings"][0]["parameters"] == {"openings": ["window.rear_left"]}


@pytest.mark.parametrize("code", TEXTS)
def test_a_name_in_a_notice_stays_text(code):
    keys = [key for _, key, _, _ in string.Formatter().parse(TEXTS[code]) if key]
    text = notice(code, **dict.fromkeys(set(keys) - {"openings"}, "{0}"), openings=["{0}"])
    assert (coded(text).code, text.count("{0}")) == (code, len(keys))


def test_changes_are_logged_but_not_when_somebody_talks(api, caplog):
    caplog.set_level(logging.INFO, "amasker_vehicle.control.switchboard")
    change(api, "rear_left", private=True)
    change(api, "driver", zone="rear")
    hold(api, True)
    hold(api, False)
    api.ask("PUT", "/v1/mute", {"muted": True})
    assert caplog.messages == [
        "switch.private: rear_left on",
        "switch.zone: driver rear",
        "switch.unaccepted: rear_left driver",
        "switch.muted: on",
    ]
