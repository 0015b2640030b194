import math
import re
import unicodedata

import pytest
import tomlkit

from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout, shipped_layouts
from amasker_vehicle.layout.model import Layout

from .samples import COUPE, COUPE_TEXT, SHIPPED, saved


def test_a_released_layout_keeps_its_meaning():
    layout = load_layout(COUPE)
    assert (layout.audio.rate, layout.audio.period_frames) == (44_100, 132)
    assert (layout.audio.capture, layout.audio.microphone_full_scale_db_spl) == ("hw:CARD=Inputs", 117.5)
    assert (layout.privacy.level, layout.privacy.masker) == ("confidential", "steady")
    assert (layout.limits.passenger_dba, layout.limits.driver_dba) == (82, 76)
    assert [(s.name, s.zone, s.driver, s.private, s.occupied) for s in layout.seats] == [
        ("front", "front", True, False, True),
        ("Zoë", "rear", False, True, True),
        ("rear_right", "rear", False, False, False),
    ]
    shared = layout.microphones[1]
    assert (shared.channel, shared.seats, shared.position) == (3, ("Zoë", "rear_right"), (0.65, 0.0, 1.1))


def test_the_shipped_layouts_are_found():
    assert list(shipped_layouts()) == SHIPPED


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_layout_assumes_no_sensitivity_and_has_roof_microphones(name):
    layout = load_layout(name.upper())
    assert layout.name == name
    assert layout.audio.microphone_full_scale_db_spl is None
    assert layout.audio.capture_channels >= len(layout.microphones) + 2
    seats = {seat.name: seat for seat in layout.seats}
    for microphone in layout.microphones:
        (x, _, z), seat = microphone.position, seats[microphone.seat]
        head = seat.head
        assert (x - head[0]) * seat.ahead[0] > 0 and z > head[2]
        assert math.dist(head, microphone.position) < 0.45


def test_the_pi_layout_fits_eight_channels_each_way():
    audio = load_layout("pi").audio
    assert (audio.capture_channels, audio.playback_channels) == (8, 8)


def test_a_file_wins_over_a_shipped_name_but_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, COUPE_TEXT).rename("taxi")
    (tmp_path / "sedan").mkdir()
    assert load_layout("taxi").name == "coupé"
    assert load_layout("sedan").name == "sedan"


@pytest.mark.parametrize(("rate", "frames"), [(16_000, 64), (44_100, 192), (48_000, 192)])
def test_the_default_period_follows_the_rate(rate, frames):
    assert load_layout("sedan", [f"audio.rate={rate}"]).audio.period_frames == frames


@pytest.mark.parametrize("frames", [96, 384])
def test_periods_of_2_and_8_ms_are_allowed(frames):
    assert load_layout("sedan", [f"audio.period_frames={frames}"]).audio.period_frames == frames


RESAVED = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "decomposed references": lambda text: text.replace('["Zoë"', unicodedata.normalize("NFD", '["Zoë"')),
    "decomposed name": lambda text: text.replace('name = "Zoë"', 'name = "Zoe\u0308"'),
    "capital keys": lambda text: re.sub(r"(?m)^\[*\w+", lambda key: key[0].upper(), text),
    "capital choices": lambda text: text.replace("confidential", "Confidential").replace("steady", "STEADY"),
    "capital references": lambda text: text.replace('["Zoë", "rear_right"]', '["ZOË", " Rear_Right "]'),
    "one zone, two spellings": lambda text: text.replace('"rear"\nhead = [0.4, -', '"REAR"\nhead = [0.4, -'),
    "quoted numbers": lambda text: re.sub(r"(?m)= (\d+)$", r'= "\1"', text),
}


@pytest.mark.parametrize("change", RESAVED)
def test_other_spellings_give_the_same_layout(tmp_path, change):
    text = RESAVED[change](COUPE_TEXT)
    assert text != COUPE_TEXT
    assert load_layout(saved(tmp_path, text)) == load_layout(COUPE)


def test_any_origin_will_do(tmp_path):
    moved = re.sub(r"= \[(\d)\.", r"= [-25\1.", COUPE_TEXT)
    assert load_layout(saved(tmp_path, moved)).seats[0].head[0] == -251.3


def test_a_seat_named_driver_drives_unless_told_otherwise(tmp_path):
    path = saved(tmp_path, COUPE_TEXT.replace("driver = true", "").replace('"front"', '"Driver"'))
    assert load_layout(path).seats[0].driver
    assert not load_layout(path, ["seats.0.driver=false", "seats.1.driver=true"]).seats[0].driver


def test_a_name_may_be_in_any_script():
    persian = "\u0635\u0646\u062f\u0644\u06cc\u200c\u0647\u0627"
    assert load_layout("pi", [f"seats.0.zone={persian}", "seats.1.zone=助手席"]).seats[0].zone == persian


def test_the_vehicle_table_keeps_its_values_and_finds_files_beside_the_layout(tmp_path):
    table = """
        [Vehicle]
        DBC = "My Car.dbc"
        Signals = { Speed = "Wheels.Kph", seat = { REAR_RIGHT = "Seats.Right" } }
        buttons = [{ signal = "Wheel.Key", action = "Privacy", seat = "zoë" }]
    """
    vehicle = load_layout(saved(tmp_path, COUPE_TEXT + table)).vehicle
    assert (vehicle.dbc, vehicle.signals.speed.signal) == (str(tmp_path / "My Car.dbc"), "Wheels.Kph")
    assert vehicle.seat_references == ("rear_right", "Zoë")


def minibus(seats):
    heads = [[-0.9 * (index // 3), 0.5 * (index % 3), 1.1] for index in range(seats)]
    parts = [
        {"channel": channel, "seat": f"s{channel % seats}", "position": [0.01 * channel, 0, 1.4]}
        for channel in range(32)
    ]
    return tomlkit.dumps(
        {
            "version": 1,
            "name": "minibus",
            "audio": {"capture_channels": 32, "playback_channels": 32},
            "seats": [{"name": f"s{i}", "head": head, "driver": i == 0} for i, head in enumerate(heads)],
            "microphones": parts,
            "loudspeakers": parts,
        }
    )


@pytest.mark.parametrize("seats", [2, 9])
def test_2_to_9_seats_on_32_channels_are_allowed(tmp_path, seats):
    assert len(load_layout(saved(tmp_path, minibus(seats))).seats) == seats


@pytest.mark.parametrize("seats", [1, 10])
def test_fewer_or_more_seats_are_refused(tmp_path, seats):
    with pytest.raises(InputError, match=f"2 to 9 seats, and this one has {seats}"):
        load_layout(saved(tmp_path, minibus(seats)))


@pytest.mark.parametrize("seat", ["rear_left", "2", "Rear_Left"])
@pytest.mark.parametrize("value", ["true", "True", "on"])
def test_set_reaches_a_seat_by_name_or_index(seat, value):
    layout = load_layout("sedan", [f"seats.{seat}.private={value}"])
    assert [seat.private for seat in layout.seats] == [False, False, True, False]


def test_set_takes_lists_bare_strings_and_new_tables_and_the_last_one_wins():
    layout = load_layout(
        "sedan",
        [
            "audio.capture=hw:CARD=Octo,DEV=0",
            "microphones.1.position=[1.7, 0.3, 1.1]",
            "seats.driver.head.2=0.95",
            "seats.passenger.zone=7",
            "limits.driver_dba=70",
            "LIMITS.Driver_dBA = 75",
        ],
    )
    assert layout.audio.capture == "hw:CARD=Octo,DEV=0"
    assert layout.microphones[1].position == (1.7, 0.3, 1.1)
    assert (layout.seats[0].head[2], layout.seats[1].zone, layout.limits.driver_dba) == (0.95, "7", 75)


def test_a_layout_survives_json():
    layout = load_layout(COUPE)
    assert Layout.model_validate_json(layout.model_dump_json()) == layout
