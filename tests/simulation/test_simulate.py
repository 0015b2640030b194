"""The command, with the real engine, and its report in a browser."""

import json

import pytest
from playwright.sync_api import sync_playwright

from amasker_vehicle.simulation.speech import CLIPS

from .plans import CHEAP

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
QUIET += ["--autoplay-policy=no-user-gesture-required", "--mute-audio"]
NAME = '<img src=x onerror="1">'
SCENARIO = f"""version = 1
name = '{NAME} ride'
talk = [{{seats = "rear_left", from_s = 2, until_s = 5}}]
music = [{{file = '{CLIPS / "john-2.opus"}', level_dba = 50}}]
"""
PLAY_ONE_PAUSE_AND_PLAY_ANOTHER = """async () => {
    const [one, other] = document.querySelectorAll("audio");
    await one.play();
    one.pause();
    one.currentTime = 2;
    await new Promise(done => (one.onseeked = done));
    await other.play();
    return other.currentTime;
}"""


@pytest.fixture(scope="module")
def done(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulate")
    (folder / "ride.toml").write_text(SCENARIO, "utf-8-sig", newline="\r\n")
    settings = [*CHEAP, f"name={NAME}", "seats.rear_left.zone=<b>", "seats.rear_right.zone=<b>"]
    settings += ["media=[{name = 'radio', pcm = 'loop'}]"]
    words = [word for setting in settings for word in ("--set", setting)]
    words += ["--remedies", "0"]
    result = cli(
        "simulate", "pi", *words, "--scenario", "ride.toml", "--json", "--out", "new/r.html", cwd=folder
    )
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout), folder / "new" / "r.html"


def test_the_figures_show_what_privacy_does(done):
    figures, _ = done
    assert figures["sii"]["off"] > 0.35 and figures["sii"]["on"] <= 0.2
    verdicts = {link["listener"]: (link["wish"], link["off"]["verdict"]) for link in figures["links"]}
    assert verdicts["driver"] == ("hidden", "exposed") and verdicts["rear_right"][0] == "shared"
    assert all(seat["loudest_second_dba"] <= seat["cap_dba"] for seat in figures["seats"].values())
    assert figures["seats"]["rear_right"]["playback_dba"] > 48


def test_the_report_stands_alone_fits_a_phone_and_keeps_names_as_text(done, chromium):
    figures, report = done
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page, complaints, fetched = browser.new_page(viewport={"width": 360, "height": 700}), [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(report.as_uri())
        assert page.inner_text("h1") == NAME and "zone <b>" in page.text_content(".cabin")
        assert page.locator("img").count() == page.locator("audio").count() == 8
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 100)")
        assert page.evaluate("document.querySelector('audio').duration") == pytest.approx(
            figures["seconds"], abs=0.3
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        shown = page.locator(".matrix td b").all_inner_texts()
        assert shown == [
            f"{link[switch]['worst_sii']:.2f}" for switch in ("on", "off") for link in figures["links"]
        ]
        assert page.evaluate(
            "[...document.querySelectorAll('.scrolls')].every(e => e.scrollWidth <= e.clientWidth)"
        )
        assert page.locator(".matrix .listener").first.inner_text() == "driver"
        assert f"name={NAME}" in page.locator("code").all_inner_texts()
        assert page.evaluate(PLAY_ONE_PAUSE_AND_PLAY_ANOTHER) == pytest.approx(2, abs=0.5)
        assert not complaints and [url for url in fetched if not url.startswith("data:")] == [report.as_uri()]


def test_the_report_never_replaces_another_kind_of_file(cli, tmp_path):
    refused = cli("simulate", "pi", "--out", "car.toml", cwd=tmp_path)
    assert refused.returncode == 2 and "ends in .html" in refused.stderr
