"""The page in a headless browser. PAGE_BROWSER=firefox runs the tests that take `tab` in Firefox."""

import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from ..control.conftest import start_api  # noqa: F401
from ..service.conftest import cabin, calibration_file, eventually, start_service  # noqa: F401
from .firefox import firefox_tab


def screen(width, height):
    return {"width": width, "height": height}


CAR_SCREEN, PHONE = screen(800, 480), screen(390, 844)
SMALLEST, SMALLEST_SIDEWAYS = screen(320, 568), screen(568, 320)
LINES = ("call={far_end={pcm='far'}, uplink={pcm='up'}}", "assistant.uplink.pcm=voice")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser(chromium):
    """Playwright runs an event loop in this thread, which must end before other packages' tests."""
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-quic",
        "--disable-gpu",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(scope="package")
def context(browser):
    """Shared, since a new one costs more than most tests."""
    with browser.new_context(reduced_motion="reduce", locale="en-GB") as shared:
        yield shared


@pytest.fixture
def open_page(browser, context):
    """Each server has its own port, and so its own storage in the browser."""
    errors, fetched = [], []

    def open_at(url, viewport=CAR_SCREEN, script="", wait=True, **options):
        own = options and stack.enter_context(browser.new_context(reduced_motion="reduce", **options))
        page = stack.enter_context((own or context).new_page())
        page.set_viewport_size(viewport)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: fetched.append(request.url))
        page.add_init_script(script)
        page.goto(url)
        if wait:
            page.locator("[data-connected]").wait_for()
        return page

    with ExitStack() as stack:
        yield open_at
    assert errors == []
    assert all(url.startswith("http://127.0.0.1:") for url in fetched)


@pytest.fixture(scope="package")
def tab(request, tmp_path_factory):
    if os.environ.get("PAGE_BROWSER") == "firefox":
        with firefox_tab(tmp_path_factory.mktemp("firefox")) as firefox:
            yield firefox
    else:
        with request.getfixturevalue("context").new_page() as page:
            yield page


def until(tab, selector):
    eventually(lambda: tab.evaluate(f"Boolean(document.querySelector({selector!r}))"))


def visit(tab, url, language):
    """As on a screen that has been set to this language."""
    tab.goto(f"{url.partition('#')[0].partition('?')[0]}favicon.svg")
    tab.evaluate(f"localStorage.language = {language!r}")
    tab.goto(url)
    until(tab, "[data-connected]")


def seat(page, name):
    return page.get_by_role("switch", name=f"{name} privacy")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tap(locator, **options):
    """A tap of its own, which comes too late to be the second half of a double tap."""
    locator.page.wait_for_timeout(460)
    locator.click(**options)
