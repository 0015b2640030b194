"""What the page shows, and what its controls do."""

import re
from dataclasses import replace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from amasker_vehicle.engine.controls import VehicleState
from amasker_vehicle.engine.reasons import Reason

from ..control.conftest import TOKENS
from ..service.conftest import eventually
from .cabins import crowd
from .conftest import CAR_SCREEN, LINES, PHONE, SMALLEST, button, seat, tap


def switch(page, name):
    return page.get_by_role("switch", name=name)


def plan_of(page, name):
    """The seats that a seat's small plan shows as hearing it."""
    return set(seat(page, name).locator(".plan .hears").evaluate_all("dots => dots.map(dot => dot.seat)"))


def test_who_hears_a_seat_is_drawn_where_the_words_do_not_fit(start_api, open_page):
    api = start_api("seven-seater")
    api.ask("POST", "/v1/presets/rows-apart")
    page = open_page(api.url, SMALLEST)
    assert plan_of(page, "Middle centre") == {"middle_left", "middle_right"}
    expect(seat(page, "Middle centre")).to_have_accessible_description(
        re.compile("Ready Heard by: Middle left, Middle right Hidden as soon as you speak")
    )
    api.hear(middle_centre=0.6)
    expect(seat(page, "Middle centre")).to_contain_text("Heard by everybody")
    assert plan_of(page, "Middle centre") == set(api.layout.seat_names) - {"middle_centre"}


def test_a_private_seat_that_everybody_hears_wears_no_shield(start_api, open_page):
    page = open_page(start_api().url)
    button(page, "All together").click()
    expect(seat(page, "Rear left")).to_contain_text("Zone: Everyone")
    seat(page, "Rear left").click()
    expect(seat(page, "Rear left")).to_be_checked()
    expect(page.locator("#told")).to_contain_text(
        "Heard by everybody (Rear left) Nobody is outside this zone"
    )
    expect(page.locator("[data-kind=ready], [data-kind=private]")).to_have_count(0)


def test_a_call_is_given_shown_and_ended(start_api, open_page):
    api = start_api(settings=LINES)
    page = open_page(api.url)
    button(page, "Rear left settings").click()
    switch(page, "Call").click()
    expect(page.locator("#waiting")).to_contain_text("In a call (Rear left)")
    switch(page, "Assistant").click()
    button(page, "Confirm").click()
    expect(page.locator("#settings .hearers")).to_have_text("Heard by: Far end, Assistant")
    tap(button(page, "Stop"))
    tap(button(page, "End call"))
    button(page, "Confirm").click()
    expect(page.locator("#waiting")).to_be_empty()
    assert not any(each.call or each.assistant or each.private for each in api.switchboard.controls.seats)


def test_a_zone_that_is_named_after_one_of_its_seats_gets_the_call_whole(start_api, open_page):
    api = start_api(settings=LINES)
    api.ask("PATCH", "/v1/seats/rear_left", {"zone": "rear_left"})
    api.ask("PATCH", "/v1/seats/rear_right", {"zone": "rear_left"})
    page = open_page(api.url)
    button(page, "Rear left settings").click()
    button(page, "Give the call to the whole zone").click()
    expect(page.locator("#waiting")).to_contain_text("In a call (Rear left, Rear right)")
    button(page, "End call").click()
    button(page, "Confirm").click()
    eventually(lambda: not any(each.call for each in api.switchboard.controls.seats))


def test_a_tap_on_a_caller_says_what_holds_afterwards_and_a_second_undoes_it(start_api, open_page):
    api = start_api(settings=LINES)
    api.ask("PATCH", "/v1/seats/rear_left", {"private": True, "call": True})
    page = open_page(api.url)
    seat(page, "Rear left").click()
    button(page, "Confirm").click()
    expect(page.locator("#told")).to_contain_text("Open after the call")
    expect(seat(page, "Rear left")).not_to_be_checked()
    tap(seat(page, "Rear left"))
    expect(page.locator("#told")).to_contain_text("Private after the call too")
    assert api.seat("rear_left").private and api.seat("rear_left").call


def test_a_newcomer_is_refused_and_then_let_in(start_api, open_page):
    api = start_api()
    page = open_page(api.url, PHONE)
    button(page, "Rear private").click()
    api.hear(rear_left=0.3)
    expect(page.locator("#told")).to_contain_text("Partly private (Rear left) Speak more softly")
    button(page, "Passenger settings").click()
    tap(button(page, "Rear"))
    button(page, "Refuse").click()
    expect(button(page, "Front")).to_have_attribute("aria-pressed", "true")
    button(page, "Rear").click()
    button(page, "Let in").focus()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alertdialog", name="Let in (Passenger)")).to_be_visible()
    assert api.seat("rear_left").unaccepted == {"passenger"}
    button(page, "Confirm").click()
    eventually(lambda: api.seat("rear_left").unaccepted == api.seat("rear_right").unaccepted == set())
    expect(page.locator("#notices")).to_be_focused()


def test_the_gravest_notice_comes_first(start_api, open_page):
    api = start_api(tokens=True, settings=LINES)
    crowd(api)
    page = open_page(f"{api.url}#token={TOKENS['driver']}")
    expect(seat(page, "Rear left")).to_be_disabled()
    seat(page, "Rear left").click(force=True)
    expect(page.locator(".notice:visible")).to_contain_text(
        [
            "Not private",
            "Not done",
            "Open: Window (Rear left)",
            "Asking to join: Driver",
            "Assistant",
            "In a call",
        ]
    )


def test_newcomers_to_two_zones_are_answered_in_turn(start_api, open_page):
    api = start_api("seven-seater")
    api.ask("POST", "/v1/presets/rows-apart")
    for name, zone in (("driver", "middle"), ("passenger", "rear")):
        api.ask("PATCH", f"/v1/seats/{name}", {"zone": zone, "private": False})
    page = open_page(api.url, SMALLEST)
    for request in ("Driver (+1) (Zone: Middle)", "Passenger (Zone: Rear)"):
        expect(page.locator("#waiting")).to_contain_text(f"Asking to join: {request}")
        tap(button(page, "Refuse"))
    expect(page.locator("#waiting")).to_be_empty()


def test_a_seat_sets_its_relay_and_learns_why_a_partner_is_faint(start_api, open_page):
    api = start_api()
    page = open_page(api.url)
    button(page, "Rear left settings").click()
    for name, volume in (("louder", "+3 dB"), ("louder", "+6 dB"), ("quieter", "+3 dB")):
        button(page, f"Relay {name}").click()
        expect(switch(page, "Relay")).to_contain_text(volume)
        expect(button(page, "Relay louder")).to_be_enabled(enabled=volume != "+6 dB")
    switch(page, "Relay").click()
    expect(switch(page, "Relay")).not_to_be_checked()
    assert (api.seat("rear_left").relay, api.seat("rear_left").relay_db) == (False, 3)
    api.report = replace(api.report, relay_limits={0: Reason("relay_busy"), 3: Reason("relay_noise")})
    expect(page.locator("#relay-news")).to_contain_text(
        "May be hard to hear: Rear right. The road is too loud."
    )
    expect(page.locator("#relay-news")).to_be_in_viewport(ratio=1)


def test_a_fare_chooses_a_sound_and_is_told_to_speak_more_softly(start_api, open_page):
    api = start_api(tokens=True, settings=["sounds=[{name='surf', display_name='<b>Sea', file='sea.wav'}]"])
    page = open_page(f"{api.url}#token={TOKENS['rear_left']}", SMALLEST)
    button(page, "Rear left settings").click()
    expect(button(page, "Default")).to_have_attribute("aria-pressed", "true")
    tap(button(page, "<b>Sea"))
    tap(switch(page, "Constant sound"))
    expect(switch(page, "Constant sound")).to_be_checked()
    expect(button(page, "<b>Sea")).to_have_attribute("aria-pressed", "true")
    assert (api.seat("rear_left").sound, api.seat("rear_left").bed) == ("surf", True)
    api.report = replace(api.report, needlessly_loud=frozenset({2}))
    expect(page.locator("#told")).to_contain_text("Speak more softly")
    api.report = replace(api.report, needlessly_loud=frozenset({3}))
    expect(page.locator("#told")).to_be_empty()


def test_an_open_sunroof_and_a_seat_sensor_are_shown(start_api, open_page):
    api = start_api()
    api.vehicle = VehicleState(openings={"sunroof": True}, occupied={"passenger": False})
    page = open_page(api.url)
    expect(page.locator("#told")).to_contain_text("People outside may hear. Open: Sunroof.")
    expect(seat(page, "Passenger")).to_contain_text(re.compile(r"Empty\s*Its sensor finds nobody"))


def test_the_keyboard_reaches_a_seat_and_its_settings_but_nothing_under_them(start_api, open_page):
    api = start_api()
    page = open_page(api.url)
    for key in ("Tab", "Tab", "Tab", "Space"):
        page.keyboard.press(key)
    expect(seat(page, "Driver")).to_be_checked()
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "Tab", "Space"):
        page.keyboard.press(key)
    eventually(lambda: api.seat("driver").focus)
    for _ in range(25):
        page.keyboard.press("Tab")
        assert not page.evaluate("document.activeElement.closest('#view')")
    page.keyboard.press("Escape")
    expect(button(page, "Driver settings")).to_be_focused()


def test_the_car_turns_with_the_screen(start_api, open_page):
    page = open_page(start_api().url, PHONE)

    def corners():
        return [seat(page, name).bounding_box() for name in ("Driver", "Passenger", "Rear left")]

    driver, passenger, rear = corners()
    assert driver["x"] < passenger["x"] and driver["y"] < rear["y"]  # the nose points up
    page.set_viewport_size(CAR_SCREEN)
    driver, passenger, rear = corners()
    assert driver["y"] > passenger["y"] and driver["x"] < rear["x"]  # it points left


def test_night_follows_the_system_until_it_is_chosen_and_is_then_remembered(start_api, open_page):
    page = open_page(start_api().url)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_attribute("data-theme", "night")
    button(page, "Menu").click()
    switch(page, "Night colours").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "day")


def test_names_stay_text(start_api, open_page):
    api, name = start_api(settings=["seats.driver.display_name='<b>{seat}&amp;'"]), "<img id 'x'><b>&amp;"
    api.ask("PATCH", "/v1/seats/driver", {"zone": name})
    page = open_page(api.url)
    expect(seat(page, "<b>{seat}&amp;")).to_contain_text(name)
    button(page, "Passenger settings").click()
    expect(button(page, name)).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)


def test_a_drivers_screen_shows_what_it_may_not_change_and_says_why(start_api, open_page):
    api = start_api("taxi", tokens=True, settings=LINES)
    page = open_page(api.url, wait=False)
    expect(page.get_by_role("alert")).to_contain_text("needs a valid token")
    page.goto(f"{api.url}#token={TOKENS['driver']}")
    expect(seat(page, "Driver")).to_be_enabled()
    assert page.url == api.url

    def refused(control, why):
        expect(control).to_be_disabled()
        tap(control, force=True)
        expect(page.locator("#told")).to_contain_text(f"Not done This screen {why}")

    refused(seat(page, "Rear left"), "controls only: Driver")
    refused(switch(page, "Mute"), "may not touch the privacy of: Rear left, Rear right")
    button(page, "Driver settings").click()
    refused(switch(page, "Call"), "may not take the call")
    refused(button(page, "Rear"), "may not touch the privacy")
    button(page, "Menu").click()
    refused(button(page, "All off"), "controls only: Driver")


def test_a_layouts_own_preset_is_offered(start_api, open_page):
    preset = 'presets=[{name="board-meeting", display_name="Board room", private="rear"}]'
    api = start_api(settings=[preset])
    button(open_page(api.url), "Board room").click()
    eventually(lambda: api.seat("rear_left").private)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_fault(start_api, open_page, scheme):
    extremes = (
        "branding={day={background='#e0e0e0', accent='#555'}, night={background='#242424', accent='#aaa'}}"
    )
    api = start_api(settings=[*LINES, extremes])
    crowd(api)
    api.hear(rear_right=0.6, rear_left=0.1)
    page = open_page(f"{api.url.replace('#', '?seat=rear_left#')}", wait=False)
    page.emulate_media(color_scheme=scheme)
    steps = [
        seat(page, "Rear left").wait_for,
        button(page, "Menu").click,
        switch(page, "Show all seats").click,
    ]
    for step in (*steps, button(page, "Driver settings").click, button(page, "Let in").click):
        step()
        page.wait_for_timeout(460)
        found = Axe().run(page).response["violations"]
        assert [(each["id"], [node["html"] for node in each["nodes"]]) for each in found] == []
