"""The page in headless Chromium."""

import re
import shutil
import signal
import subprocess
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from amasker_vehicle.engine.controls import VehicleState
from amasker_vehicle.simulation.device import TalkingCar
from amasker_vehicle.simulation.script import conversation

from ..control.conftest import TOKENS, start_api  # noqa: F401
from .conftest import PATIENCE_S, eventually

CAR_SCREEN, PHONE = {"width": 800, "height": 480}, {"width": 390, "height": 844}
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need Chromium on PATH"
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-quic",
        "--disable-gpu",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def open_page(browser):
    errors, fetched = [], []

    def open_at(url, viewport=CAR_SCREEN, script="", **options):
        context = stack.enter_context(
            browser.new_context(viewport=viewport, reduced_motion="reduce", **options)
        )
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: fetched.append(request.url))
        page.add_init_script(script)
        page.goto(url)
        return page

    with ExitStack() as stack:
        yield open_at
    assert errors == []
    assert all(url.startswith("http://127.0.0.1:") for url in fetched)


def seat(page, name):
    return page.get_by_role("switch", name=f"{name} privacy")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_call_is_given_shown_and_ended(start_api, open_page):  # noqa: F811
    api = start_api(settings=("call.far_end.channels=8", "call.uplink.pcm=up", "assistant.uplink.pcm=voice"))
    page = open_page(api.url)
    button(page, "Rear left settings").click()
    page.get_by_role("switch", name="Call").click()
    expect(page.locator("#notices")).to_contain_text("The far end hears rear left.")
    expect(seat(page, "Rear left")).to_be_checked()
    button(page, "End call").click()
    button(page, "Give the call to the whole zone").click()
    expect(page.locator("#notices")).to_contain_text("The far end hears rear left, rear right.")
    button(page, "End call").click()
    expect(page.locator("#notices")).to_be_empty()
    assert not any(each.call or each.private for each in api.switchboard.controls.seats)


def test_a_tap_hides_a_talker_and_a_lost_connection_withdraws_the_claim(start_service, open_page, cabin):
    service = start_service("--http", "0")
    page = open_page(eventually(lambda: re.search(r"http://\S+", service.log))[0])
    car = TalkingCar(cabin, conversation(["rear_left"]), speed_kph=30)
    unmasked = service.play(2, car)
    expect(seat(page, "Rear left")).to_contain_text("Open")
    expect(seat(page, "Rear left").get_by_text("Speaking")).to_be_visible()

    seat(page, "Rear left").click()
    expect(page.get_by_text("from rear right stay audible")).to_be_visible()
    at_driver = slice(0, 2)
    onset, settled = (service.play(seconds, car)[:, at_driver].std() for seconds in (0.08, 4))
    assert onset > settled / 3 > 30 * unmasked[:, at_driver].std()
    expect(seat(page, "Rear left")).to_contain_text("Private")

    service.process.send_signal(signal.SIGSTOP)  # the connection stays open, but nothing comes
    expect(page.get_by_role("alert")).to_contain_text("Connection lost")
    expect(seat(page, "Rear left")).to_contain_text("Unknown")
    expect(page.locator("[data-kind=private]")).to_have_count(0)
    service.process.send_signal(signal.SIGCONT)
    expect(seat(page, "Rear left")).to_contain_text("Private")
    expect(page.get_by_role("alert")).to_be_hidden()

    page.get_by_role("switch", name="Mute").click()
    expect(seat(page, "Rear left")).to_contain_text("The service is muted")
    assert np.abs(service.play(0.2, car)[4800:]).max() < settled / 100


def test_regrouping_takes_two_taps_and_a_private_seat_must_agree(start_api, open_page):  # noqa: F811
    api = start_api()
    page = open_page(api.url, PHONE)
    button(page, "Rear private").click()
    api.hear(rear_left=0.3)
    expect(seat(page, "Rear left")).to_contain_text("Partial")
    expect(page.locator("#notices")).to_contain_text("is at its level cap")
    button(page, "Passenger settings").click()
    button(page, "Rear").click()
    expect(seat(page, "Passenger")).to_contain_text("Zone rear")
    assert api.seat("rear_left").unaccepted == {"passenger"}
    button(page, "Let in").click()
    eventually(lambda: api.seat("rear_left").unaccepted == api.seat("rear_right").unaccepted == set())


def test_a_seat_sets_its_relay_and_learns_why_a_partner_is_faint(start_api, open_page):  # noqa: F811
    api = start_api()
    page = open_page(api.url)
    expect(seat(page, "Rear left")).to_contain_text("Open")
    button(page, "Rear left settings").click()
    relay = page.get_by_role("switch", name="Relay")
    for name, volume in (("louder", "+3 dB"), ("louder", "+6 dB"), ("quieter", "+3 dB")):
        button(page, f"Relay {name}").click()
        expect(relay).to_contain_text(volume)
        expect(button(page, "Relay louder")).to_be_enabled(enabled=volume != "+6 dB")
    relay.click()
    expect(relay).not_to_be_checked()
    assert (api.seat("rear_left").relay, api.seat("rear_left").relay_db) == (False, 3)
    api.report = replace(api.report, relay_limits={0: "of another zone", 3: "the road is too loud"})
    expect(page.locator("#relay-news")).to_have_text("Rear right may be hard to hear: the road is too loud.")
    expect(page.locator("#relay-news")).to_be_in_viewport(ratio=1)


def test_an_open_sunroof_and_a_seat_sensor_are_shown(start_api, open_page):  # noqa: F811
    api = start_api()
    api.vehicle = VehicleState(openings={"sunroof": True}, occupied={"passenger": False})
    page = open_page(api.url)
    expect(page.locator("#notices")).to_contain_text("outside may hear through the open sunroof")
    expect(seat(page, "Passenger")).to_contain_text(re.compile(r"Empty\s*Its sensor finds nobody"))


def test_the_keyboard_reaches_a_seat_and_its_settings(start_api, open_page):  # noqa: F811
    api = start_api()
    page = open_page(api.url)
    expect(seat(page, "Driver")).to_contain_text("Open")
    for key in ("Tab", "Tab", "Tab", "Space"):
        page.keyboard.press(key)
    expect(seat(page, "Driver")).to_be_checked()
    expect(seat(page, "Driver")).to_have_accessible_description(re.compile("Ready.*Zone front"))
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "Tab", "Space", "Escape"):
        page.keyboard.press(key)
    expect(button(page, "Driver settings")).to_be_focused()
    eventually(lambda: api.seat("driver").focus)


@pytest.mark.parametrize(("viewport", "scheme"), [(CAR_SCREEN, "dark"), (PHONE, "light")])
def test_targets_are_large_and_mute_is_always_in_reach(start_api, open_page, viewport, scheme):  # noqa: F811
    page = open_page(start_api("seven-seater").url, viewport, color_scheme=scheme)
    expect(page.get_by_role("switch", name="Night colours")).to_be_checked(checked=scheme == "dark")
    expect(seat(page, "Driver")).to_contain_text("Open")
    driver, passenger, rear = (
        seat(page, name).bounding_box() for name in ("Driver", "Passenger", "Rear left")
    )
    if viewport is PHONE:  # the nose points up
        assert driver["x"] < passenger["x"] and driver["y"] < rear["y"]
    else:  # the nose points left, so the car's left side is below
        assert driver["y"] > passenger["y"] and driver["x"] < rear["x"]
    for _ in ("overview", "settings"):
        boxes = page.locator("button:visible").evaluate_all("all => all.map(b => b.getBoundingClientRect())")
        assert min(min(box["width"], box["height"]) for box in boxes) >= 48
        assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
        button(page, "Rear right settings").click()
        page.get_by_role("switch", name="Mute").click(trial=True)
        expect(page.get_by_role("switch", name="Mute")).to_be_in_viewport(ratio=1)


def test_names_stay_text(start_api, open_page):  # noqa: F811
    api, name = start_api(), "<img id 'x'><b>&amp;"
    api.ask("PATCH", "/v1/seats/driver", {"zone": name})
    page = open_page(api.url)
    expect(seat(page, "Driver")).to_contain_text(name)
    button(page, "Passenger settings").click()
    expect(button(page, name)).to_be_visible()
    expect(page.locator("img")).to_have_count(0)


def test_a_seats_token_gives_a_screen_for_that_seat(start_api, open_page):  # noqa: F811
    api = start_api("taxi", tokens=True)
    page = open_page(api.url)
    expect(page.get_by_role("alert")).to_contain_text("needs a valid token")
    page.goto(f"{api.url}#token={TOKENS['driver']}")
    expect(seat(page, "Rear left")).to_be_disabled()
    expect(seat(page, "Driver")).to_be_enabled()
    expect(button(page, "All off")).to_be_hidden()
    assert page.url == api.url
    page.get_by_role("switch", name="Mute").click()
    expect(page.get_by_text("may not end or join the privacy of rear left")).to_be_visible()


NOTE_PLAYED_POWER = """
window.powers = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when) {
  const samples = this.buffer.getChannelData(0);
  powers.push([this.buffer.duration, samples.reduce((sum, sample) => sum + sample ** 2, 0) / samples.length]);
  start.call(this, when);
};
"""


def test_the_demo_plays_what_a_seat_hears_and_follows_the_speed(command, open_page, tmp_path):
    def quietest_db(speed_kph):
        page.get_by_label("Speed").fill(str(speed_kph))
        expect(page.locator("#summary")).to_contain_text(f" {speed_kph} km/h")
        page.evaluate("powers.length = 0")
        eventually(lambda: page.evaluate("powers.reduce((sum, [seconds]) => sum + seconds, 0)") > 2)
        seconds, powers = np.transpose(page.evaluate("powers"))
        return 10 * np.log10(np.percentile(powers[seconds.cumsum() > 1], 20))

    words = [command, "demo", "--serve", "0", "--no-browser"]
    with (tmp_path / "log").open("w") as log, subprocess.Popen(words, stderr=log) as demo:
        try:
            url = eventually(lambda: re.search(r"http://\S+", (tmp_path / "log").read_text()))[0]
            page = open_page(url, script=NOTE_PLAYED_POWER)
            page.get_by_label("Listen at").select_option("Rear right")  # who is the last to speak
            assert -80 < quietest_db(0) < quietest_db(140) - 10
        finally:
            demo.terminate()
        assert demo.wait(PATIENCE_S) == 0
