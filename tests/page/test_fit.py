"""Nothing is hidden, cut or overlapped, whatever the cabin, the screen and the language."""

from pathlib import Path

import pytest

from amasker_vehicle.control.notices import notice
from amasker_vehicle.control.switchboard import Switchboard
from amasker_vehicle.engine.controls import VehicleState
from amasker_vehicle.layout.load import shipped_layouts

from ..control.conftest import TOKENS
from .cabins import crowd, van
from .conftest import CAR_SCREEN, LINES, PHONE, SMALLEST, SMALLEST_SIDEWAYS, screen, until, visit

FAULTS = Path(__file__).with_name("faults.js").read_text().strip()
SMALL_SCREENS = [SMALLEST, SMALLEST_SIDEWAYS]
SCREENS = [*SMALL_SCREENS, screen(390, 720), screen(720, 390), CAR_SCREEN, screen(1280, 800)]
LONGEST = "fr"  # test_words.py checks that it is


def press(tab, selector, then):
    until(tab, selector)
    tab.evaluate(f"[...document.querySelectorAll({selector!r})].at(-1).click()")
    until(tab, then)


def faults(tab, screens):
    found = []
    for size in screens:
        tab.set_viewport_size(size)
        found += [f"{size['width']}x{size['height']}: {fault}" for fault in tab.evaluate(FAULTS)]
    return found


def assert_all_fits(tab, api, language, screens):
    crowd(api)
    visit(tab, api.url, language)
    until(tab, "#waiting button")
    assert faults(tab, screens) == []
    press(tab, ".more", then="#settings:not([hidden])")
    assert faults(tab, screens) == []
    press(tab, "#settings .close", then="#view:not([inert])")
    press(tab, "[data-seat=driver] .more", then="[data-setting=occupied][aria-disabled=true]")
    press(tab, "[data-setting=occupied]", then="[data-kind=refused]")
    assert faults(tab, screens[:2]) == []
    press(tab, "#choices button", then="#question:not([hidden])")
    assert faults(tab, screens[:2]) == []


@pytest.mark.parametrize("layout", shipped_layouts())
def test_a_shipped_layout_fits(start_api, tab, layout):
    assert_all_fits(tab, start_api(layout, settings=LINES), LONGEST, SCREENS)


@pytest.mark.parametrize(
    ("seats_by_row", "language"),
    [
        ((2,), "es"),
        ((1, 2), "zh"),
        ((2, 3), "en"),
        ((2, 2, 2), "de"),
        ((2, 3, 3), "zh"),
        ((3, 3, 3), "de"),
        ((2, 2, 2, 3), "es"),
        ((2, 2, 2, 2, 1), LONGEST),
    ],
    ids=str,
)
def test_two_to_nine_seats_fit(start_api, tab, tmp_path, seats_by_row, language):
    name = "seats.driver.display_name=Fahrerin der Delegation"  # about as long as one may be
    api = start_api(van(tmp_path, seats_by_row), settings=[*LINES, name])
    assert_all_fits(tab, api, language, [*SMALL_SCREENS, CAR_SCREEN])


@pytest.mark.parametrize("language", ["de", "es", LONGEST])
def test_a_refusal_the_menu_and_a_fares_view_fit(start_api, tab, language):
    api = start_api("seven-seater", tokens=True, settings=LINES)
    crowd(api)
    visit(tab, f"{api.url}#token={TOKENS['rear_left']}", language)
    until(tab, "#own-seat button")
    assert faults(tab, [*SCREENS, PHONE]) == []
    press(tab, "#open-menu", then="#menu:not([hidden])")
    assert faults(tab, SCREENS) == []
    press(tab, "#whole-cabin", then="#rows button")
    press(tab, ".toggle[aria-disabled=true]", then="[data-kind=refused]")
    assert len(tab.evaluate("[...document.querySelectorAll('.notice:not([hidden])')].map(() => 1)")) >= 6
    assert faults(tab, SMALL_SCREENS) == []


def test_notices_stay_in_sight_when_everything_happens_at_once(start_api, tab, monkeypatch):
    api = start_api("seven-seater", settings=LINES)
    crowd(api)
    for name, zone in (("middle_right", "front"), ("rear_left", "middle")):
        api.ask("PATCH", f"/v1/seats/{name}", {"zone": zone})
    api.hear(rear_right=0.6, middle_left=0.3)
    windows = [f"window.{name}" for name in ("driver", "passenger", "rear_left", "rear_right")]
    api.vehicle = VehicleState(openings=dict.fromkeys([*windows, "sunroof"], True))
    warnings = [notice("recording", path="/"), *[f"signal {n} of the car goes unnoticed" for n in range(3)]]
    monkeypatch.setattr(Switchboard, "warnings", warnings)
    visit(tab, api.url, LONGEST)
    until(tab, "#waiting button")
    assert faults(tab, SCREENS[:5]) == []
    words = tab.evaluate("document.querySelector('#notices').innerText")
    assert "Vitre (4), Toit ouvrant" in words and "(+2)" in words


def test_the_check_notices_a_fault(start_api, tab):
    visit(tab, start_api().url, "en")
    tab.evaluate("document.querySelector('.name').style.marginTop = '-30px'")
    tab.evaluate("document.querySelector('.plan').hidden = true")
    assert {fault.split(": ")[1] for fault in faults(tab, [PHONE])} == {"cut", "hidden"}
