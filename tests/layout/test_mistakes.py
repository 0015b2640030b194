import re
import tomllib

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.advice import warnings
from amasker_vehicle.layout.explain import explain
from amasker_vehicle.layout.load import load_layout, parse_layout
from amasker_vehicle.layout.names import resolve

from .samples import COUPE, COUPE_TEXT, saved


def refusal(source, overrides=()):
    with pytest.raises(InputError) as caught:
        load_layout(source, overrides)
    message = str(caught.value)
    assert message.startswith(str(source)) and message.isprintable()
    return message


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("rate =", "rte =", "audio: unknown key 'rte'; did you mean 'rate'?"),
        ("[[loudspeakers]]", "[[speakers]]", "unknown key 'speakers'; did you mean 'loudspeakers'?"),
        ("private =", "privat =", "seats.Zoë: unknown key 'privat'; did you mean 'private'?"),
        ("rate = 44100", "rate = 44100\nRate = 48000", "'rate' is given twice"),
        ("private =", "relay_db = 7\nprivate =", "seats.Zoë.relay_db is 7, but must be at most 6"),
        ("private =", "relay_db = -13\nprivate =", "must be at least -12"),
        ("private =", "relay_db = true\nprivate =", "must be a number, not true"),
        ("rate = 44100", "rate = 96000", "audio.rate is 96000, but must be 16000, 44100 or 48000"),
        ("confidential", "secret", "privacy.level is 'secret', but must be 'normal' or 'confidential'"),
        ("= 132", "= 128", "period_frames is 128; at 44100 Hz it must be from 90 to 351"),
        ("= 132", "= 87", "(2 to 8 ms) and a multiple of 3"),
        ("= 132", "= 354", "period_frames is 354"),
        ("capture_channels = 6", "capture_channels = 33", "capture_channels is 33, but must be at most 32"),
        ("capture_channels = 6", "", "audio.capture_channels is missing"),
        ("capture_channels = 6", "capture_channels = 3", "channel 3 (Zoë and rear_right) is out of range"),
        ("channel = 1", "channel = 0", "loudspeakers: channel 0 is used twice"),
        ("channel = 1", "channel = -1", "loudspeakers.1.channel is -1, but must be at least 0"),
        ("channel = 1", "channel = true", "must be a number, not true"),
        (
            'seat = "front"',
            'seat = "fornt"',
            "channel 0 names an unknown seat 'fornt'; did you mean 'front'?",
        ),
        ('seat = "front"', "seat = []", "microphones.0.seat: must be a seat's name"),
        ('["Zoë", "rear_right"]', '"Zoë"', "the seat 'rear_right' has no microphone"),
        ('"rear_right"]\nposition = [0.25', "]\nposition = [0.25", "'rear_right' has no loudspeaker"),
        ('name = "rear_right"', 'name = "ZOË"', "two seats are named"),
        ('zone = "rear"', 'zone = "Front"', "the zone of 'Zoë' is named like the seat 'front'"),
        ("private = true", "driver = true", "'front' and 'Zoë' have driver = true"),
        ("driver = true", "", "no seat has driver = true"),
        ("private = true", 'private = "maybe"', "seats.Zoë.private is 'maybe', but must be true or false"),
        ('name = "front"', "", "seats.0.name is missing"),
        ("[1.55, -0.3, 1.1]", "[155, -30, 110]", "if these are centimetres, divide them by 100"),
        ("[1.55, -0.3, 1.1]", "[1.55, -0.3, 110]", "the microphone on channel 0 at [1.55, -0.3, 110.0]"),
        ("[1.55, -0.3, 1.1]", "[1,55, -0,3, 1,1]", "must be three numbers in metres"),
        ("[1.55, -0.3, 1.1]", "[1.55, nan, 1.1]", "position.1 is nan, but must be a finite number"),
        ("[1.55, -0.3, 1.1]", "[1.3, -0.35, 0.9]", "is inside the head of 'front'"),
        ("[0.4, -0.3, 0.9]", "[0.4, 0.3, 0.9]", "are 0.00 m apart"),
        ("= 82", "= 85.1", "limits.passenger_dba is 85.1, but must be at most 85"),
        ("= 76", "= 90", "limits.driver_dba is 90, but must be at most 85"),
        ("= 117.5", "= -38", "microphone_full_scale_db_spl is -38, but must be at least 60"),
        ("version = 1", "version = 2\nwings = 2", "version is 2, which is newer"),
        ("version = 1", "", "version is missing"),
        ('"steady"', "steady", "(at line 16, column 10): 'masker = steady'"),
        ("[audio]", "[[audio]]", "must be a table"),
        ('name = "front"', 'name = "../front"', "must not contain /"),
        ('name = "front"', 'name = ".."', "nor start with ."),
        ('name = "front"', 'name = ""', "must have 1 to 40 characters"),
        ('name = "front"', f'name = "{"x" * 41}"', "must have 1 to 40 characters"),
        ('name = "front"', 'name = "a\\u001b[2J"', "control character"),
        ('zone = "rear"', 'zone = "a\\nb"', "control character"),
        ("coupé", "a\\u202eb", "control character"),
    ],
)
def test_a_mistake_is_named(tmp_path, right, wrong, cause):
    assert cause in refusal(saved(tmp_path, COUPE_TEXT.replace(right, wrong)))


@pytest.mark.parametrize(("factor", "unit"), [(100, "centimetres"), (1000, "millimetres")])
def test_positions_in_another_unit_are_recognised(tmp_path, factor, unit):
    def scaled(position):
        return f"= {[round(factor * float(value)) for value in position[1].split(',')]}"

    assert unit in refusal(saved(tmp_path, re.sub(r"= \[([-\d., ]+)\]", scaled, COUPE_TEXT)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (COUPE_TEXT.encode("latin-1"), "save the file as UTF-8"),
        (COUPE_TEXT.encode("utf-16"), "save the file as UTF-8"),
        (b"#" * 70_000, "at most 64 KiB"),
        (b"a = " + b"[" * 30_000, "nested too deeply"),
        (b"a." * 30_000 + b"a = 1", "nests too deeply"),
        (b"version = " + b"9" * 30_000, "not valid TOML"),
        (b"", "version is missing"),
    ],
    ids=["latin-1", "utf-16", "large", "deep list", "deep key", "long number", "empty"],
)
def test_a_file_that_is_no_layout_is_refused(tmp_path, content, cause):
    path = tmp_path / "car.toml"
    path.write_bytes(content)
    assert cause in refusal(path)


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    assert "no such file, and unknown shipped layout 'sedna'; did you mean 'sedan'?" in refusal("sedna")
    assert "Is a directory" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("privacy.level", "write it as KEY=VALUE"),
        ("privacy..level=normal", "write it as KEY=VALUE"),
        ("privacy.levl=normal", "did you mean 'level'?"),
        ("seats.rear_lft.private=true", "did you mean 'rear_left'?"),
        ("seats.4.private=true", "unknown item '4'"),
        ("audio.rate.fast=1", "48000 is a value"),
        ("limits.passenger_dba=86", "must be at most 85"),
        ("limits.driver_dba=inf", "must be a finite number"),
        ("vehicle={dbc='a.dbc', signals.seat.pasenger='A.B'}", "'pasenger'; did you mean 'passenger'?"),
        ("vehicle.channel=[1]", "vehicle.channel is [1], but must be text"),
        ("name=" + "x" * 1000, "too long"),
    ],
)
def test_a_wrong_override_is_named(override, cause):
    assert cause in refusal("sedan", [override])


def test_a_typed_name_resolves_to_its_known_spelling():
    assert resolve("ZOE\u0308", iter(["front", "Zoë"]), "seat") == "Zoë"
    with pytest.raises(InputError, match=r"zone 'rer'; did you mean 'rear'\? Choose from: front, rear"):
        resolve("rer", iter(["front", "rear"]), "zone")


def dotted_keys(value, prefix=""):
    children = value if isinstance(value, dict) else dict(enumerate(value)) if isinstance(value, list) else {}
    for key, child in children.items():
        yield f"{prefix}{key}"
        yield from dotted_keys(child, f"{prefix}{key}.")


SCALARS = st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.dates()
VALUES = SCALARS | st.lists(SCALARS, max_size=4)
KEYS = st.sampled_from(list(dotted_keys(tomllib.loads(COUPE_TEXT))))


@settings(derandomize=True, deadline=None, max_examples=500)
@given(KEYS, VALUES)
def test_any_value_anywhere_gives_a_layout_or_one_message(key, value):
    try:
        layout = parse_layout(COUPE_TEXT, "car", COUPE.parent, [f"{key}={tomlkit.item(value).as_string()}"])
    except InputError as error:
        assert str(error).isprintable() and str(error).startswith("car")
    else:
        assert max(layout.limits.driver_dba, layout.limits.passenger_dba) <= 85
        assert sum(seat.driver for seat in layout.seats) == 1
        assert all(line.isprintable() for line in explain(layout).split("\n") + warnings(layout))


@pytest.mark.parametrize(
    ("line", "named"), [("version =\u00a01", "no-break space"), ("name = \u201ccar\u201d", "quotation mark")]
)
def test_a_character_from_a_word_processor_is_named(line, named, tmp_path):
    (tmp_path / "car.toml").write_text(line + "\n")
    assert named in refusal(tmp_path / "car.toml")
