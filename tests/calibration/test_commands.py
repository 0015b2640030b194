import io
import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from importlib.metadata import version

import numpy as np
import pytest

from amasker_vehicle.calibration.file import load_calibration, load_record
from amasker_vehicle.service.doctor.files import check_calibration

from .cars import ALL_EARS, RATE, SMALL, SMALL_FILE, UNKNOWN_SENSITIVITY, Car, errors_db, own_seats, truth


def test_calibrate_through_a_pipe_writes_only_audio_to_standard_output(command, tmp_path):
    words = [command, "calibrate", SMALL_FILE, "--out", tmp_path / "car", "--audio", "pipe"]
    words += ["--ears", "Driver=4,5", "--ears", "rear=6,7", "--set", "audio.microphone_full_scale_db_spl=112"]
    car, period_bytes = Car(ALL_EARS, loop_delay_frames=640), 128 * 5 * 4
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(words, bufsize=0, **pipes) as child:
        try:
            while child.stdin.write(car.read().tobytes()) and (answer := child.stdout.read(period_bytes)):
                car.write(np.frombuffer(answer, "<f4").reshape(128, 5))
        except BrokenPipeError:
            pass
        rest, said = child.communicate()
    assert (child.returncode, rest) == (0, b"")
    assert all(words in said.decode() for words in ("highest volume", "this card: 39.9 ms", "between rows"))
    assert b"%" not in said  # no progress bar, since this is no terminal
    loaded = load_calibration(tmp_path / "car", SMALL)
    assert np.abs(errors_db(loaded.ear_paths, truth().ear_paths))[own_seats()].max() < 0.3


def test_input_that_ends_early_saves_nothing(cli, tmp_path):
    done = cli("calibrate", SMALL_FILE, "--out", tmp_path / "car", "--audio", "pipe", input="")
    assert (done.returncode, done.stdout) == (1, "")
    assert "input ended" in done.stderr
    assert not list(tmp_path.iterdir())


def test_the_simulated_car_has_ears_and_a_known_sensitivity(in_car, tmp_path):
    out = ["--out", tmp_path / "car"]
    status, said = in_car(
        None, "calibrate", *out, "--audio", "sim", "--ears", "rear=,2", "--ears", "driver=4,5"
    )
    assert status == 0
    assert "right measured, left estimated" in said
    loaded = load_calibration(tmp_path / "car", UNKNOWN_SENSITIVITY)
    assert (loaded.ears_measured, loaded.full_scale_db_spl) == ((True, False), 112)
    assert np.abs(errors_db(loaded.ear_paths[:, 1, 1], truth().ear_paths[:, 1, 1])).max() < 1
    status, said = in_car(Car(), "calibrate", *out)
    assert status == 2
    assert "cannot mix the simulated car and a real one" in said


def test_a_meter_is_read_in_one_call_and_its_reading_given_in_the_next(in_car, tmp_path):
    out = ["--out", tmp_path / "car"]
    assert "sensitivity is unknown" in in_car(Car(), "calibrate", *out)[1]
    paths = load_calibration(tmp_path / "car", UNKNOWN_SENSITIVITY).microphone_paths
    assert "--meter-dba" in in_car(Car(), "calibrate", *out, "--meter", 1)[1]
    full_scales = []
    for reading in (60, 66.5):
        assert in_car(None, "calibrate", *out, "--meter-dba", reading)[0] == 0
        loaded = load_calibration(tmp_path / "car", UNKNOWN_SENSITIVITY)
        full_scales.append(loaded.full_scale_db_spl)
    assert full_scales[1] - full_scales[0] == pytest.approx(6.5, abs=0.02)
    assert np.array_equal(loaded.microphone_paths, paths)


def test_a_terminal_is_asked_for_the_reading(in_car, tmp_path, monkeypatch):
    keyboard = io.StringIO("\nloud\n63,5 dBA\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", keyboard)
    _, asked = in_car(Car(), "calibrate", "--out", tmp_path / "a", "--meter")
    _, given = in_car(Car(), "calibrate", "--out", tmp_path / "b", "--meter", "--meter-dba", 63.5)
    assert "Type a number" in asked
    assert "no path has been measured yet" in asked
    assert given.splitlines()[0].startswith("Microphone full scale:")
    assert given.splitlines()[0] in asked


def json_in(said):
    return json.loads(next(line for line in said.splitlines() if line.startswith("{")))


def test_a_calibration_says_when_where_and_by_which_release_it_was_made(in_car, tmp_path):
    out = ["--out", tmp_path / "car", "--json"]
    result = json_in(in_car(Car(), "calibrate", *out, "--vehicle", "Škoda 7")[1])
    stored = load_calibration(tmp_path / "car", SMALL).provenance
    assert result["calibration"] == vars(stored)
    assert (stored.vehicle, stored.release) == ("Škoda 7", version("amasker-vehicle"))
    assert abs(datetime.fromisoformat(stored.made) - datetime.now(UTC)) < timedelta(minutes=10)
    assert (result["ok"], result["missing"], result["full_scale_db_spl"]) == (True, None, None)
    assert result["isolation_db"]["driver"]["rear"] > 10
    failed = json_in(in_car(Car(dead_microphones={1}), "calibrate", *out)[1])
    assert not failed["ok"] and "dead input" in failed["error"]
    again = json_in(in_car(Car(), "calibrate", *out, "--meter", "--meter-dba", 70)[1])["calibration"]
    assert again["vehicle"] == "Škoda 7" and again["checksum"] != stored.checksum


def test_the_mixer_is_recorded_and_one_file_never_mixes_two_settings(in_car, mixer_card, tmp_path):
    out, ears = ["--out", tmp_path / "car"], ["--ears", "driver=4,5"]
    assert "highest volume" in in_car(Car({(0, 0): 4, (0, 1): 5}), "calibrate", *out, *ears)[1]
    mixer_card.set(master=-14)
    status, said = in_car(Car(), "calibrate", *out)
    assert status == 1 and "'Master' is +6.0 dB from the calibration, so the earlier" in said
    assert in_car(Car({(0, 0): 4, (0, 1): 5}), "calibrate", *out, *ears)[0] == 0  # all is measured again
    mixer = load_record(tmp_path / "car", SMALL).mixer
    assert [c.values for c in mixer if (c.name, c.kind) == ("Master", "volume")] == [(-14, -14)]
    mixer_card.set(mic=-10)
    status, said = in_car(Car(), "calibrate", *out, "--meter")
    assert status == 1 and "'Mic' is +10.0 dB" in said


def test_a_calibration_for_other_hardware_is_replaced_with_a_warning(in_car, tmp_path):
    (tmp_path / "car").write_bytes(SMALL_FILE.with_name("version-1.calibration").read_bytes())
    status, said = in_car(
        None, "calibrate", "--out", tmp_path / "car", "--audio", "sim", "--set", "audio.period_frames=120"
    )
    assert status == 0
    assert "period_frames was 128 and is now 120); it will be replaced" in said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--ears", "reer=4"], "did you mean 'rear'"),
        (["--ears", "rear"], "SEAT=LEFT,RIGHT"),
        (["--ears", "rear=4,5,6"], "SEAT=LEFT,RIGHT"),
        (["--ears", "rear=-1"], "SEAT=LEFT,RIGHT"),
        (["--ears", "rear=8"], "channels 0 to 7"),
        (["--ears", "rear=4,4"], "for two ears"),
        (["--ears", "rear=4", "--ears", "rear=5"], "given twice"),
        (["--ears", "rear=4", "--calibrator"], "a call of their own"),
        (["--meter-dba", "nan"], "from 30 to 110"),
        (["--meter-dba", "70"], "--meter first"),
        (["--meter", "2"], "one of [0, 1, 3]"),
        (["--vehicle", "van\n7"], "control character"),
        (["--vehicle", "7" * 201], "1 to 200"),
        (["--out", SMALL_FILE], "left as it is"),
    ],
)
def test_bad_input_is_refused_before_any_sound(words, message, in_car, tmp_path):
    status, said = in_car(None, "calibrate", "--out", tmp_path / "car", *words)
    assert status == 2
    assert message in said


def test_channels_shows_which_microphone_was_tapped(in_car):
    def tap(car, capture):
        capture[:, 2] = 0
        capture[0, 3] += 0.5 * (round(car.time_s * RATE) == 128 * 50)
        return capture

    status, said = in_car(Car(spoil=tap), "channels", "--seconds", 1.2)
    last = said.strip().splitlines()[-8:]
    assert status == 0
    assert [line.split("|")[0].strip() for line in last if "tapped" in line] == ["3 driver and rear"]
    assert [line.split()[:2] for line in last if "silent" in line] == [["2", "spare"]]


def test_channels_plays_quietly_and_says_where_each_output_was_heard(in_car):
    car = Car(playback_order=[1, 0, 2, 3, 4], amplifier_gain_db=20.0)
    status, said = in_car(car, "channels", "--play", 0, 2, "--set", "audio.microphone_full_scale_db_spl=112")
    assert status == 0
    assert "(loudspeaker of driver)\n  heard first on capture channel 1 (microphone of rear)" in said
    assert "playback channel 2 (spare)\n  no microphone heard it" in said
    assert 45 < car.levels_dba().max() < 73
    assert in_car(car, "channels", "--play", 5)[0] == 2


def test_doctor_names_a_mixer_control_that_has_moved(in_car, mixer_card, tmp_path):
    def verdicts():
        findings = check_calibration(SMALL, tmp_path / "car", "alsa")
        return {finding.topic: f"{finding.verdict}: {finding.text}" for finding in findings}

    in_car(Car(), "calibrate", "--out", tmp_path / "car", "--vehicle", "van 1")
    assert verdicts()["mixer"].startswith("ok") and "in van 1" in verdicts()["provenance"]
    mixer_card.set(pcm=-4)
    assert verdicts()["mixer"].startswith("warning: the card's playback volume 'PCM' is +6.0 dB")
    mixer_card.set(mic_on=0)
    assert verdicts()["mixer"].startswith("problem")
