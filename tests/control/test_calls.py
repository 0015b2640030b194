import json
import random
from unittest.mock import ANY

import pytest

from amasker_vehicle.control.store import Store
from amasker_vehicle.layout.load import load_layout

PHONE = ("call.far_end.channels=8", "call.uplink.pcm=up", "assistant.uplink.pcm=assistant")


@pytest.fixture
def api(start_api):
    return start_api(settings=PHONE)


def change(api, name, token=None, **switches):
    return api.ask("PATCH", f"/v1/seats/{name}", switches, token)


def test_a_call_is_a_private_zone_until_it_ends(api, cli):
    def run(*words):
        return cli(*words, "--socket", api.socket).stdout

    before = json.loads(run("status", "--json")) | {"clock_s": ANY}
    run("call", "Rear_Left", "on")
    seats = api.status().seats
    assert (seats["rear_left"].zone, seats["rear_left"].privacy) == ("call", "ready")
    assert seats["rear_left"].heard_by == ()
    assert "the call's uplink is OPEN for rear_left\nthe assistant's uplink is closed" in run("status")
    assert "still with rear_left" in run("call", "driver", "off")
    run("call", "call", "off")
    assert json.loads(run("status", "--json")) == before


def test_whatever_the_switches_a_call_hides_its_seats_and_leaves_no_trace(api):
    rng, names = random.Random(0), api.layout.seat_names
    for _ in range(20):
        change(api, rng.choice(names), zone=rng.choice(["call", "front", "x"]), private=rng.random() < 0.5)
        before, holder = api.status().seats, rng.choice(names)
        change(api, holder, call=True)
        assert (api.status().seats[holder].privacy, api.status().seats[holder].heard_by) == ("ready", ())
        change(api, holder, call=False)
        assert api.status().seats == before


def test_a_line_has_one_holder_and_needs_its_table(api):
    change(api, "driver", call=True, assistant=True)
    uplinks = change(api, "rear", call=True)[1]["status"]["uplinks"]
    assert (uplinks["call"]["seats"], uplinks["assistant"]["seats"]) == (
        ["rear_left", "rear_right"],
        ["driver"],
    )
    assert "when the call ends" in change(api, "rear", private=False)[1]["notes"][0]
    assert not any(uplink["open"] for uplink in api.ask("POST", "/v1/reset")[1]["status"]["uplinks"].values())


def test_mute_and_presets_say_that_they_close_no_uplink(api):
    change(api, "rear_left", call=True)
    for request in (("PUT", "/v1/mute", {"muted": True}), ("POST", "/v1/presets/all-off")):
        assert api.ask(*request)[1]["notes"] == ["the call's uplink is still open for rear_left"]


def test_a_layout_without_a_phone_refuses_a_call(start_api):
    code, answer = change(start_api(), "driver", call=True)
    assert (code, "no [call] table" in answer["error"]) == (409, True)


def test_a_seat_s_screen_cannot_take_end_or_expose_another_s_call(start_api):
    api = start_api(tokens=True, settings=PHONE)
    change(api, "rear_right", "fleet", private=True)
    assert change(api, "rear_left", "rear_left", call=True)[0] == 200
    assert change(api, "driver", "driver", call=True)[0] == 403
    assert change(api, "rear_left", "driver", call=False)[0] == 403
    assert change(api, "rear_left", "driver", assistant=True)[0] == 403
    assert change(api, "rear_left", "rear_left", call=False)[0] == 200  # beside a private partner
    change(api, "rear_right", "fleet", private=False)
    change(api, "rear_left", "rear_left", call=True)
    assert api.ask("PUT", "/v1/mute", {"muted": True}, "driver")[0] == 403


def test_an_uplink_survives_a_crash_but_no_boot_and_no_layout_without_it(api, tmp_path):
    change(api, "rear_left", call=True, assistant=True)
    saved = (tmp_path / "state" / "switches.json").read_bytes()

    def restored(layout, boot):
        (tmp_path / "state" / "switches.json").write_bytes(saved)
        seat = Store(tmp_path / "state", layout, boot).load().seats[2]
        return seat.call, seat.assistant, seat.private

    assert restored(api.layout, "boot") == (True, True, False)
    assert restored(api.layout, "next boot") == (False, False, False)
    assert restored(load_layout("sedan"), "boot") == (False, False, False)
