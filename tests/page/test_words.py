"""The page's languages, and an installer's brand on it."""

import html
import re

import polib
import pytest
from playwright.sync_api import expect

from amasker_vehicle.control.notices import TEXTS
from amasker_vehicle.control.translations import SHIPPED, TEMPLATE, load_languages
from amasker_vehicle.engine.reasons import WORDS

from .conftest import button, seat
from .test_fit import LONGEST

ENGLISH = {entry.msgctxt or entry.msgid: entry.msgid for entry in polib.pofile(str(TEMPLATE))}
TRANSLATED = ["de", "es", "fr", "zh"]
NOT_ON_THE_PAGE = {"other", "reference_late", "reference_unheard", "order_unchecked"}


def placeholders(text):
    return set(re.findall(r"\{(\w+)", text))


def test_the_template_has_every_phrase_of_the_page():
    page = SHIPPED.with_name("page")
    markup, scripts = (page / "index.html").read_text(), "".join(js.read_text() for js in page.glob("*.js"))
    phrases = re.findall(r"data-words[^>]*>([^<]+)<", markup) + re.findall(r'aria-label="([^"]+)"', markup)
    phrases = [*map(html.unescape, phrases), *re.findall(r'\bt\("([^"]+)"', scripts)]
    assert len(phrases) > 80 and set(phrases) - set(ENGLISH) == set()


def test_the_template_has_every_code_and_asks_only_for_its_parameters():
    codes = {code: text for code, text in (WORDS | TEXTS).items() if code not in NOT_ON_THE_PAGE}
    assert set(codes) - set(ENGLISH) == set()
    assert [code for code, text in codes.items() if placeholders(ENGLISH[code]) - placeholders(text)] == []


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_shipped_catalogue_is_whole_and_marked(language):
    entries = polib.pofile(str(SHIPPED / f"{language}.po"))
    assert {entry.msgctxt or entry.msgid: entry.msgid for entry in entries.translated_entries()} == ENGLISH
    assert load_languages()[language].machine_translated


def test_the_layouts_are_tried_in_the_longest_language():
    lengths = {tag: len("".join(each.messages.values())) for tag, each in load_languages().items()}
    assert max(lengths, key=lengths.get) == LONGEST


def test_the_page_follows_the_browser_until_a_language_is_chosen(start_api, open_page):
    api = start_api("taxi")
    api.ask("PUT", "/v1/mute", {"muted": True})
    page = open_page(api.url, locale="de-AT")
    expect(page.locator("#told")).to_contain_text(
        "Nicht privat (Hinten links, Hinten rechts) Der Ton ist stumm"
    )
    button(page, "Menü").click()
    expect(page.locator("#menu").get_by_text("Maschinell übersetzt")).to_be_visible()
    page.get_by_label("Sprache").select_option("中文")
    expect(page.locator("#told")).to_contain_text("声音已静音")
    expect(page.locator("html")).to_have_attribute("lang", "zh")


def test_the_closest_language_has_the_browsers_script(start_api, open_page, tmp_path):
    files = [tmp_path / f"{tag}.po" for tag in ("zh_TW", "pt_PT", "pt_BR", "de_CH")]
    for file in files:
        file.touch()
    api = start_api(settings=[f"branding.languages={list(map(str, files))}"])
    page = open_page(
        api.url, script="Object.defineProperty(navigator, 'languages', {value: name.split(',')})"
    )
    closest = {"zh-HK": "zh-TW", "zh-SG": "zh", "pt": "pt-BR", "de-AT": "de", "de-ch": "de-CH"}
    for wanted, language in (closest | {"C,it,fr-FR@posix": "fr"}).items():
        page.evaluate("wanted => name = wanted", wanted)
        page.reload()
        expect(page.locator("html")).to_have_attribute("lang", language)


def test_an_installer_adds_a_language_a_logo_colours_and_names(start_api, open_page, tmp_path):
    (tmp_path / "it.po").write_text('msgid "Open"\nmsgstr "Aperto"\n\nmsgid "Host"\nmsgstr "Padrone"')
    (tmp_path / "logo.svg").write_text("<svg xmlns='http://www.w3.org/2000/svg' width='90' height='30'/>")
    files = f"languages='{tmp_path / 'it.po'}', logo='{tmp_path / 'logo.svg'}'"
    brand = f"branding={{{files}, title='Aurora', day={{background='#fff8ee', accent='#603000'}}}}"
    page = open_page(start_api(settings=[brand, "seats.rear_left.display_name=Host"]).url, locale="it")
    expect(seat(page, "Padrone")).to_contain_text(re.compile(r"Aperto\s*Heard by everybody"))
    expect(page.get_by_role("heading", name="Aurora")).to_have_css("color", "rgb(96, 48, 0)")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 248, 238)")
    expect(page.locator("#logo")).to_have_js_property("naturalWidth", 90)
    expect(page.locator(".machine:visible")).to_have_count(0)
