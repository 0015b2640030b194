import json
import os
from importlib.metadata import version
from pathlib import Path

import pytest

from amasker_vehicle.layout.advice import warnings
from amasker_vehicle.layout.load import load_layout

from .samples import COUPE, saved


def test_check_explains_a_layout(cli):
    result = cli("check", COUPE)
    assert (result.returncode, result.stderr) == (0, "")
    for fact in (
        "3 seats in 2 zones, 2 microphones and 3 loudspeakers",
        "capture channel 3, sharing with rear_right",
        "periods of 132 frames (3.0 ms)",
        "spare capture channels 1, 2, 4 and 5",
        "Zoë is masked for front.",
        "82 dBA for passengers and 76 dBA for the driver",
    ):
        assert fact in result.stdout


def test_check_warns_of_door_loudspeakers(cli):
    assert "Warning: No loudspeaker is within" in cli("check", "doors").stdout


def test_check_refuses_a_separation_method_that_the_microphones_cannot_serve(cli):
    result = cli("check", "pi", "--set", "separation.method=phase-error")
    assert result.returncode == 2
    assert "needs two microphones for each seat" in result.stderr


def test_check_json_has_every_default(cli):
    layout = json.loads(cli("check", "pi", "--json", "--set", "privacy.level=confidential").stdout)
    assert layout["audio"]["period_frames"] == 192
    assert layout["privacy"] == {"level": "confidential", "masker": "adaptive"}
    assert layout["limits"] == {"passenger_dba": 85, "driver_dba": 80}
    assert [layout["seats"][1][key] for key in ("driver", "private", "occupied")] == [False, False, True]


def test_bad_input_gives_one_line_and_status_2(cli):
    result = cli("check", "sedan", "--set", "audio.rat=16000")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "did you mean 'rate'?" in result.stderr


def test_a_reader_that_leaves_causes_no_complaint(cli):
    reader, writer = os.pipe()
    os.close(reader)
    result = cli("check", "sedan", stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, "")


def test_names_survive_an_ascii_terminal(cli):
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "Zo\\xeb is masked" in cli("check", COUPE, env=ascii_only).stdout
    assert json.loads(cli("check", COUPE, "--json", env=ascii_only).stdout)["name"] == "coupé"


def test_version(cli):
    assert cli("--version").stdout == f"amasker-vehicle {version('amasker-vehicle')}\n"


@pytest.mark.parametrize("name", ["sedan", "taxi", "seven-seater", "shuttle", "pi"])
def test_shipped_layouts_with_headrests_get_no_warning(name):
    assert warnings(load_layout(name)) == []


@pytest.mark.parametrize(
    ("overrides", "warning"),
    [
        ("seats.2.zone=front seats.3.zone=front", "nobody is masked"),
        ("seats.rear_left.private=true", "replies from rear_right stay audible"),
        ("microphones.0.position=[2.1,0.4,0.8]", "No microphone is within 0.6 m of driver"),
        ("loudspeakers.0.seat=passenger", "channel 0 belongs to passenger, but is much nearer to driver"),
        ("microphones.0.seat=['driver','rear_left'] microphones.2.seat=passenger", "share every microphone"),
        ("microphones.0.position=[1.15,0.5,0.9]", "whose echo may drown speech"),
        ("microphones.0.position=[1.5,0,1.1] microphones.1.position=[1.5,0,1.1]", "the same position"),
        ("seats.2.head.1=-0.34 seats.3.head.1=0.34", "a left seat is not to the left"),
        ("seats.0.driver=false seats.2.driver=true", "the driver is not in the front row"),
        ("seats.0.head.2=0.3", "very different heights"),
        ("limits.driver_dba=85", "sirens"),
        ("limits.passenger_dba=60", "too loud to hide"),
        ("audio.period_frames=384", "make the masker late"),
        ("vehicle.dbc=absent.dbc", "absent.dbc', which does not exist"),
    ],
)
def test_what_will_work_badly_gets_a_warning(overrides, warning):
    assert warning in "\n".join(warnings(load_layout("pi", overrides.split())))


def test_init_writes_the_card_into_a_commented_layout(cli, tmp_path):
    card = ["--card", 'hw:CARD="USB",DEV=0', "--playback", "7", "--rate", 16_000, "--capture-channels", 20]
    result = cli("init", "pi", *card, "--set", "seats.driver.private=true", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    layout = load_layout(tmp_path / "car.toml")
    audio = layout.audio
    assert (audio.capture, audio.playback) == ('hw:CARD="USB",DEV=0', "7")
    assert (audio.rate, audio.capture_channels, audio.playback_channels) == (16_000, 20, 8)
    assert layout.seats[0].private and layout.microphones == load_layout("pi").microphones
    assert "# Positions are metres" in (tmp_path / "car.toml").read_text()


def test_init_never_overwrites(cli, tmp_path):
    mine = tmp_path / "mine.toml"
    mine.write_text("my measurements")
    result = cli("init", "sedan", "--out", mine)
    assert (result.returncode, mine.read_text()) == (2, "my measurements")
    assert "never overwrites" in result.stderr


def test_init_writes_nothing_for_a_card_that_is_too_small(cli, tmp_path):
    result = cli("init", "sedan", "--playback-channels", 8, cwd=tmp_path)
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "audio.playback_channels is 8" in result.stderr


def test_the_manuals_example_is_valid_and_gets_no_warning(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/layout.md").read_text("utf-8")
    example = manual.split("```toml")[1].split("```")[0]
    assert warnings(load_layout(saved(tmp_path, example))) == []
