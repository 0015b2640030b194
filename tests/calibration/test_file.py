import json
import os
import subprocess
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from amasker_vehicle.calibration.estimate import estimate_ears
from amasker_vehicle.calibration.file import load_calibration, save_calibration, save_record
from amasker_vehicle.calibration.record import Record
from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.service.settings import Settings

from .cars import SMALL, SMALL_FILE, UNKNOWN_SENSITIVITY, errors_db, truth

VERSION_1 = Path(__file__).with_name("version-1.calibration")


def test_what_is_saved_comes_back_from_exactly_that_path(tmp_path):
    saved = replace(truth(), ears_measured=(False, True))
    save_calibration(tmp_path / "car", SMALL, saved)
    loaded = load_calibration(tmp_path / "car", SMALL)
    assert [path.name for path in tmp_path.iterdir()] == ["car"]
    assert np.array_equal(loaded.ear_paths, saved.ear_paths)
    assert np.array_equal(loaded.microphone_paths, saved.microphone_paths)
    assert (loaded.loop_delay_frames, loaded.ears_measured) == (saved.loop_delay_frames, (False, True))


def test_a_version_1_file_keeps_opening():
    loaded = load_calibration(VERSION_1, UNKNOWN_SENSITIVITY)
    assert (loaded.loop_delay_frames, loaded.full_scale_db_spl) == (321, 117.5)
    assert loaded.ears_measured == (True, False)
    assert np.array_equal(loaded.microphone_paths, np.arange(36).reshape(3, 3, 4))
    assert np.array_equal(loaded.ear_paths, -np.arange(24).reshape(3, 2, 2, 2))


@pytest.mark.parametrize(
    ("given", "used", "warned"), [(100, 117.5, True), (117, 117.5, False), (125, 125, True)]
)
def test_a_layouts_sensitivity_never_lifts_the_caps_and_never_differs_in_silence(given, used, warned, caplog):
    layout = load_layout(SMALL_FILE, [f"audio.microphone_full_scale_db_spl={given}"])
    assert load_calibration(VERSION_1, layout).full_scale_db_spl == used
    assert (f"is {given}, but the calibration has 117.5" in caplog.text) == warned


def test_a_corrected_head_keeps_what_was_measured_and_moves_what_was_estimated(tmp_path):
    record = Record.of(replace(truth(), ears_measured=(True, False)))
    record = replace(record, ear_paths=estimate_ears(SMALL, record))
    save_record(tmp_path / "car", SMALL, record)
    nearer = ["seats.driver.head=[1.34, 0.37, 0.91]", "seats.rear.head=[0.39, -0.375, 0.9]"]
    loaded = load_calibration(tmp_path / "car", load_layout(SMALL_FILE, nearer))
    assert np.array_equal(loaded.microphone_paths, record.microphone_paths)
    assert np.array_equal(loaded.ear_paths[:, 0], record.ear_paths[:, 0])
    assert 0.5 < errors_db(loaded.ear_paths[1, 1, 1], record.ear_paths[1, 1, 1]).mean() < 2


def forged(path, taps=None, **changes):
    """The version 1 file with other values, and a checksum that fits them."""
    signature, line, rest = VERSION_1.read_bytes().split(b"\n", 2)
    paths = rest[:-4] if taps is None else np.full(60, taps, "<f4").tobytes()
    content = b"\n".join([signature, json.dumps(json.loads(line) | changes).encode(), paths])
    path.write_bytes(content + zlib.crc32(content).to_bytes(4, "little"))
    return path


@pytest.mark.parametrize(
    "key",
    ["loop_delay_frames", "microphone_taps", "ear_taps", "full_scale_db_spl", "meter_noise_dbfs", "version"],
)
def test_an_absurd_number_is_refused_by_its_name(key, tmp_path):
    for value in (
        -200,
        10**6,
        10**30,
        10**4000,
        -(10**4000),
        1e308,
        float("inf"),
        float("nan"),
        "7",
        [3],
        {},
    ):
        with pytest.raises(InputError, match=key) as refusal:
            load_calibration(forged(tmp_path / "car", **{key: value}), SMALL)
        assert len(str(refusal.value)) < 400


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"loop_delay_frames": 16_001}, "1 s is the most"),
        ({"loop_delay_frames": -1}, "loop_delay_frames is -1"),
        ({"full_scale_db_spl": 0}, "full_scale_db_spl is 0"),
        ({"ear_taps": 0}, "ear_taps is 0"),
        ({"ear_taps": 3}, "not as long as"),
        ({"ears_measured": [["no", "no"]] * 2}, "ears_measured"),
        ({"microphones_measured": [True]}, "damaged"),
        ({"hardware": None}, "hardware"),
        ({"vehicle": "van\x1b[2J"}, "control character"),
        ({"mixer": [{"name": "Master", "side": "playback", "kind": "volume", "values": [1e999]}]}, "mixer"),
        ({"taps": 1e30}, "louder than any loudspeaker"),
        ({"taps": np.nan}, "not a number"),
        ({"taps": 0}, "reaches no ear"),
        ({"taps": 1e-9}, "reaches no ear"),
    ],
)
def test_a_calibration_that_no_car_can_have_is_refused(changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_calibration(forged(tmp_path / "car", **changes), SMALL)


def test_nothing_is_played_on_paths_of_a_few_taps():
    with pytest.raises(InputError, match="a path of 2 taps ends before"):
        Settings.load(SMALL, VERSION_1, "pipe")


def test_settings_that_are_not_hardware_leave_it_valid():
    settings = ["seats.rear.zone=front", "seats.rear.private=true", "seats.rear.occupied=false"]
    settings += ["privacy.level=confidential", "limits.driver_dba=70", "name=other", "audio.capture=hw:1"]
    assert load_calibration(VERSION_1, load_layout(SMALL_FILE, settings)).loop_delay_frames == 321


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("period_frames = 128", "period_frames = 64", "audio.period_frames was 128 and is now 64"),
        ("16000\nperiod_frames = 128", "48000", "audio.rate was 16000 and is now 48000"),
        ("channel = 3", "channel = 2", "the microphone on channel 2 was on channel 3"),
        ("[0.4, -0.36", "[0.5, -0.36", r"the head of seat rear was at \[0.4, "),
        ("[0.4, -0.36", "[0.43, -0.36", "the head of seat rear was at"),
        ('zone = "rear"', 'facing = "rear"', "seat rear faced the front and now faces the rear"),
        ("-0.68, 0.35", "-0.68, 0.45", "the loudspeaker on channel 4 was at"),
        (
            "0.35]",
            '0.35]\n[[microphones]]\nchannel=2\nseat="rear"\nposition=[0.6,0,1]',
            "3 microphones.*now 4",
        ),
    ],
)
def test_other_hardware_is_refused_with_what_changed(old, new, message, tmp_path):
    (tmp_path / "car.toml").write_text(SMALL_FILE.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"other hardware.*{message}"):
        load_calibration(VERSION_1, load_layout(tmp_path / "car.toml"))


def test_any_damage_is_refused_in_one_message(tmp_path):
    whole, rng, path = VERSION_1.read_bytes(), np.random.default_rng(0), tmp_path / "car"
    for place in rng.integers(len(whole), size=150):
        flipped = bytes([whole[place] ^ 1 << rng.integers(8)])
        for content in (whole[:place], whole[:place] + flipped + whole[place + 1 :]):
            path.write_bytes(content)
            with pytest.raises(InputError, match=str(path)):
                load_calibration(path, SMALL)


def test_missing_newer_and_incomplete_files_each_say_so(tmp_path):
    path = tmp_path / "car"
    with pytest.raises(InputError, match="no such calibration"):
        load_calibration(path, SMALL)
    path.write_bytes(VERSION_1.read_bytes().replace(b'"version": 1', b'"version": 2'))
    with pytest.raises(InputError, match="has version 2"):
        load_calibration(path, SMALL)
    save_record(path, SMALL, replace(Record.of(truth()), microphones_measured=np.array([True, True, False])))
    with pytest.raises(InputError, match=r"incomplete: capture channel 3 .* borrowed"):
        load_calibration(path, SMALL)


def test_nothing_else_is_overwritten(tmp_path):
    (tmp_path / "notes").write_text("keep me")
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "notes", tmp_path / "pipe", tmp_path, tmp_path / "absent" / "car"):
        with pytest.raises(InputError):
            save_calibration(path, SMALL, truth())
    assert (tmp_path / "notes").read_text() == "keep me"


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("no space left")

    (tmp_path / "car").write_bytes(VERSION_1.read_bytes())
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        save_calibration(tmp_path / "car", SMALL, truth())
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [VERSION_1.read_bytes()]


def test_opening_a_calibration_does_not_import_scipy():
    code = "import sys, amasker_vehicle.calibration.file; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
