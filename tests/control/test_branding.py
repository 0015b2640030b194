"""An installer's names, logo, colours, languages and cue."""

import json
from urllib.request import urlopen

import numpy as np
import pytest
import soundfile

from amasker_vehicle.audio.cue import load_cue
from amasker_vehicle.control.static import page_routes
from amasker_vehicle.control.translations import TEMPLATE, load_languages
from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout, locate

ITALIAN = (
    'msgid "Heard by nobody"\nmsgstr "Nessuno può sentire"\n\nmsgctxt "muted"\nmsgid "x"\nmsgstr "Muto."\n'
)


def test_the_brand_is_found_beside_the_layout_and_served_without_a_token(start_api, tmp_path):
    (tmp_path / "Logo.SVG").write_text("<svg xmlns='http://www.w3.org/2000/svg'/>")
    (tmp_path / "it.po").write_text(ITALIAN)
    branding = """[Branding]
        title = " Étoile Vans "
        logo = "Logo.SVG"
        languages = "it.po"
        night = { background = "#012", accent = "D2B37A" }"""
    (tmp_path / "van.toml").write_text(locate("sedan").read_text() + branding)
    api = start_api(tmp_path / "van.toml", tokens=True, settings=["seats.rear_left.display_name=VIP"])
    brand = json.load(urlopen(f"{api.url}brand.json"))
    assert (brand["title"], brand["night"]) == ("Étoile Vans", {"background": "#001122", "accent": "#d2b37a"})
    marked = {tag for tag, language in brand["languages"].items() if language["machine_translated"]}
    assert (set(brand["languages"]) - marked, marked) == ({"en", "it"}, {"de", "es", "fr", "zh"})
    with urlopen(f"{api.url}logo") as logo:
        assert logo.headers["Content-Type"] == "image/svg+xml"
        assert "default-src 'none'" in logo.headers["Content-Security-Policy"]
    assert api.ask("GET", "/v1/cabin", token="fleet")[1]["seats"][2]["display_name"] == "VIP"


@pytest.mark.parametrize("saved", [ITALIAN, "\ufeff" + ITALIAN.replace("\n", "\r\n"), ITALIAN.strip()])
def test_an_added_language_falls_back_to_english(tmp_path, saved):
    (tmp_path / "IT.po").write_bytes(saved.encode())
    italian = load_languages([str(tmp_path / "IT.po")])["it"].messages
    assert (italian["Heard by nobody"], italian["muted"]) == ("Nessuno può sentire", "Muto.")
    assert italian["shout"] == "This voice is too loud to hide."


@pytest.mark.parametrize("blank", ['msgstr " "', 'msgid_plural "x"\nmsgstr[0] "a"\nmsgstr[1] "b"'])
def test_no_catalogue_leaves_a_state_without_a_word(tmp_path, blank):
    (tmp_path / "de.po").write_text(f'msgid "Open"\n{blank}')
    assert load_languages([str(tmp_path / "de.po")])["de"].messages["Open"] == "Offen"


def test_a_catalogue_corrects_a_shipped_language_which_stays_marked_until_all_of_it_is_replaced(tmp_path):
    (tmp_path / "de_ch.po").write_text(
        'msgid "Close"\nmsgstr "Schliessen"\n\n#, fuzzy\nmsgid "Mute"\nmsgstr "?"'
    )
    checked = TEMPLATE.with_name("fr.po").read_text().replace("X-Machine-Translated: yes", "X-Checked: yes")
    (tmp_path / "fr.po").write_text(checked)
    languages = load_languages(map(str, tmp_path.glob("*.po")))
    swiss = languages["de-CH"]
    assert (swiss.messages["Close"], swiss.messages["Mute"]) == ("Schliessen", "Stumm")
    assert swiss.machine_translated and not languages["fr"].machine_translated


@pytest.mark.parametrize(
    ("setting", "content", "message"),
    [
        (
            "languages=it.po",
            b'msgid "Zone: {zone}"\nmsgstr "Zona: {zona}"',
            "has {zona}, but must have {zone}",
        ),
        ("languages=it.po", b'msgid "a"\nmsgstr "b"\nnonsense', r"it.po: not a gettext catalogue.*line 3"),
        ("languages=it.po", 'msgid "a"\nmsgstr "può"'.encode("latin-1"), "save the file as UTF-8"),
        ("languages=it.po", b'msgid "Open"\nmsgstr Aperto', "line 2 must read like"),
        ("languages=it.po", b'msgid "Open"\nmsgstr "Aperto', "line 2 must read like"),
        ("languages=italiano.po", b"", "such as it.po"),
        ("logo=logo.bmp", b"", "must end in one of .svg"),
        ("logo=logo.png", bytes(600_000), "at most 512 KiB"),
        ("logo=absent.png", None, "absent.png: cannot be read"),
        ("day={background='#fff', accent='gold'}", None, "'gold' is no colour"),
        ("day={background='#fff', accent='#ddd'}", None, "has a contrast of 1.36, and needs 4.5"),
        ("day={background='#000', accent='#fff'}", None, "as light as #e0e0e0"),
        ("night={background='#fff', accent='#000'}", None, "as dark as #242424"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_mistake_is_named(tmp_path, setting, content, message):
    (tmp_path / "van.toml").write_text(locate("pi").read_text())
    if content is not None:
        (tmp_path / setting.partition("=")[2]).write_bytes(content)
    with pytest.raises(InputError, match=message):
        page_routes(load_layout(tmp_path / "van.toml", [f"branding.{setting}"]).branding)


def chime(path, seconds, gain=0.01):
    tone = gain * np.sin(2 * np.pi * 700 * np.arange(round(seconds * 44_100)) / 44_100)
    soundfile.write(path, np.pad(np.column_stack([tone, tone]), [(44_100, 44_100), (0, 0)]), 44_100, "FLOAT")
    return f"branding.cue='{path}'"


def test_a_cue_keeps_its_pitch_and_loses_its_level_and_silence(tmp_path):
    cue = load_cue(load_layout("pi", [chime(tmp_path / "cue.wav", 0.5)]))
    assert (len(cue) / 16_000, cue.std()) == pytest.approx((0.5, 1), abs=0.01)
    assert np.abs(np.fft.rfft(cue, 16_000)).argmax() == 700


@pytest.mark.parametrize(("seconds", "gain", "message"), [(2, 0.5, "at most 1 s"), (0.5, 0, "silent")])
def test_check_reads_the_cue(cli, tmp_path, seconds, gain, message):
    result = cli("check", "pi", "--set", chime(tmp_path / "cue.wav", seconds, gain))
    assert result.returncode == 2 and message in result.stderr
