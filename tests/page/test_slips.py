"""No slip of a finger and no delay exposes anybody."""

import random
import threading
import time

import pytest
from playwright.sync_api import expect

from amasker_vehicle.control.switches import Switches

from ..control.conftest import TOKENS
from ..service.conftest import eventually
from .cabins import crowd, van
from .conftest import CAR_SCREEN, LINES, SMALLEST, SMALLEST_SIDEWAYS, button, seat, tap, until, visit

BUTTONS = (
    "[...document.querySelectorAll('button')].filter((b) => b.checkVisibility() && !b.closest('[inert]'))"
)
PLACES = f"{BUTTONS}.map((b) => b.getBoundingClientRect())"
# Far from anything, so that the next tap is not taken for the second half of this one.
START_AGAIN = """(async () => {
  for (const _ of [1, 2]) dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  document.querySelector("#no").click();
  await new Promise((resume) => setTimeout(resume, 120));
})()"""


def listeners(api):
    """Each private seat with each who hears it, its level, and its call, whose end is a slip too."""
    seats = api.status().seats
    private = {name: seat for name, seat in seats.items() if api.seat(name).private or seat.call}
    return {
        name: ({*seat.heard_by, *["far end"] * seat.call, *["assistant"] * seat.assistant}, seat.level)
        for name, seat in private.items()
    }


@pytest.fixture
def history(monkeypatch):
    """Calls its members after every change of the switches, so that a brief exposure counts too."""
    watchers = []

    def set_and_tell(self, name, value):
        object.__setattr__(self, name, value)
        for watcher in watchers:
            watcher()

    monkeypatch.setattr(Switches, "__setattr__", set_and_tell)
    return watchers


@pytest.mark.parametrize(
    ("size", "query", "opener"),
    [
        (CAR_SCREEN, "", None),
        (SMALLEST, "", "[data-seat=rear_left] .more"),
        (SMALLEST_SIDEWAYS, "", "#open-menu"),
        (SMALLEST, "?seat=rear_left", None),
    ],
    ids=["cabin", "settings", "menu", "fare"],
)
def test_a_double_tap_anywhere_exposes_nobody(start_api, tab, history, size, query, opener):
    api, rng, asked = start_api(settings=LINES), random.Random(17), 0
    crowd(api)
    api.hear()
    api.ask("PATCH", "/v1/seats/rear_left", {"level": "confidential"})
    start, before, seen = api.switchboard.controls, listeners(api), []
    history.append(lambda: seen.append(listeners(api)))
    tab.set_viewport_size(size)
    visit(tab, api.url.replace("#", f"{query}#"), "en")
    reopen = f"document.querySelector({opener!r}).click()" if opener else "null"
    tab.evaluate(reopen)
    for index in range(tab.evaluate(f"{BUTTONS}.length")):
        tab.evaluate(f"{BUTTONS}[{index}].scrollIntoView({{block: 'nearest'}})")
        box = tab.evaluate(f"{PLACES}[{index}]")
        x, y = (
            box[at] + rng.uniform(0.15, 0.85) * box[span] for at, span in (("x", "width"), ("y", "height"))
        )
        tab.mouse.click(x, y, click_count=2)
        until(tab, "body:not(:has([aria-busy=true]))")
        # However slowly a second tap follows, it cannot land on the answer.
        assert not tab.evaluate(f"Boolean(document.elementFromPoint({x}, {y}).closest('#yes'))")
        asked += tab.evaluate("!document.querySelector('#question').hidden")
        api.switchboard.switches.controls = start
        tab.evaluate(START_AGAIN)
        tab.evaluate(reopen)
    assert asked >= 3 and len(seen) > asked
    for now in seen:
        for name, (hearers, level) in before.items():
            assert now[name][0] <= hearers and now[name][1] in (level, "confidential")


def test_a_fingers_double_tap_on_an_open_seat_leaves_it_private(start_api, open_page):
    page = open_page(start_api().url, SMALLEST, has_touch=True)
    box, touch = seat(page, "Rear left").bounding_box(), page.context.new_cdp_session(page)
    finger, start_s = [{"x": box["x"] + 20, "y": box["y"] + 20}], time.time()
    for at_s in (0, 0.3):  # by the touches' own clock, however slowly this test runs
        touch.send(
            "Input.dispatchTouchEvent",
            {"type": "touchStart", "touchPoints": finger, "timestamp": start_s + at_s},
        )
        touch.send(
            "Input.dispatchTouchEvent",
            {"type": "touchEnd", "touchPoints": [], "timestamp": start_s + at_s + 0.05},
        )
        expect(seat(page, "Rear left")).to_be_checked()
    page.wait_for_timeout(300)
    expect(page.get_by_role("alertdialog")).to_be_hidden()


def test_a_long_question_keeps_its_answer_from_under_the_finger(start_api, open_page, tmp_path):
    names = [f"seats.{seat}.display_name=Frau Dr. Oberhuber-Lang{seat}" for seat in range(9)]
    api = start_api(van(tmp_path, (3, 3, 3)), settings=names)
    api.ask("POST", "/v1/presets/rows-apart")
    page = open_page(api.url, SMALLEST)
    button(page, "Menu").click()
    for y in range(60, 380, 10):
        page.locator("#choices button").last.dispatch_event("click", {"clientY": y})
        answer = button(page, "Confirm").bounding_box()
        assert not answer["y"] - 10 < y < answer["y"] + answer["height"] + 10
        page.keyboard.press("Escape")


def test_a_tap_moves_no_control(start_api, open_page):
    api = start_api(settings=LINES)
    api.ask("POST", "/v1/presets/rear-private")
    page = open_page(api.url)
    button(page, "Passenger settings").click()
    places = page.evaluate(PLACES)
    for name, result in (("Nobody", "Passenger"), ("Rear", "Rear")):
        tap(button(page, name))
        expect(page.locator("#settings .zone")).to_have_text(f"Zone: {result}")
        assert page.evaluate(PLACES)[: len(places)] == places
    places = page.evaluate(PLACES)
    api.hear(rear_left=0.6)
    expect(page.locator("#told")).to_contain_text("Not private")
    assert page.evaluate(PLACES) == places


def test_a_question_can_be_cancelled_or_confirmed(start_api, open_page):
    api = start_api("taxi")
    page = open_page(api.url)
    button(page, "All off").click()
    expect(page.get_by_role("alertdialog")).to_contain_text("Others may then hear: Rear left, Rear right")
    button(page, "Cancel").click()
    expect(button(page, "All off")).to_be_focused()
    assert api.seat("rear_left").private
    button(page, "All off").click()
    button(page, "Confirm").click()
    expect(seat(page, "Rear left")).to_contain_text("Open")


def test_a_fare_talks_to_the_driver_only_while_the_button_is_held(start_api, open_page):
    api = start_api("taxi", tokens=True)
    page = open_page(f"{api.url}#token={TOKENS['rear_left']}", SMALLEST)
    talk = page.get_by_role("button", name="Talk to the driver")

    def driver_hears():
        return "driver" in api.status().seats["rear_left"].heard_by

    expect(page.get_by_role("switch")).to_have_count(2)  # the seat, and Mute
    talk.click()
    expect(page.locator("#told")).to_contain_text("Keep the button held")
    page.mouse.down()
    expect(seat(page, "Rear left")).to_contain_text("Intercom")
    page.wait_for_timeout(2500)  # longer than one request keeps it open
    assert driver_hears()
    with page.expect_response(lambda response: '"held":false' in (response.request.post_data or "")):
        page.mouse.up()
    assert not driver_hears()

    page.mouse.down()
    eventually(driver_hears)
    page.route("**/*", lambda route: route.abort())  # the release will never arrive
    eventually(lambda: page.wait_for_timeout(50) or not driver_hears())


def test_a_tap_that_got_no_answer_is_not_carried_out_when_the_service_wakes(start_api, open_page):
    api, thaw = start_api(), threading.Event()
    page = open_page(api.url)

    async def freeze():
        thaw.wait(60)

    def freeze_on_the_way(route):
        held.append(route.request.url)
        api.thread.start(freeze())
        route.continue_()

    held = []
    page.route("**/seats/**", freeze_on_the_way)
    seat(page, "Rear left").click()
    try:
        expect(page.get_by_role("alert")).to_contain_text("Connection lost")
        assert plan_is_full(page)
        expect(page.locator("#told")).to_contain_text("No answer")
    finally:
        thaw.set()
    expect(seat(page, "Rear left")).to_contain_text("Open")
    again = api.ask("PATCH", held[0].removeprefix(api.url.partition("/#")[0]), {"private": True})
    assert again[1]["code"] == "too_late" and not api.seat("rear_left").private


def plan_is_full(page):
    return seat(page, "Rear left").locator(".hears").count() == 3


def test_the_page_works_with_600_ms_on_each_request(start_api, open_page):
    api = start_api()
    page = open_page(api.url)
    slow = {"offline": False, "latency": 600, "downloadThroughput": -1, "uploadThroughput": -1}
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", slow)
    page.reload()
    expect(seat(page, "Rear left")).to_contain_text("Open")
    assert page.evaluate("performance.now()") > 3 * 600
    seat(page, "Rear left").click()
    expect(seat(page, "Rear left")).to_be_checked()
