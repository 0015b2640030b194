import numpy as np
import pytest
import soundfile

from amasker_vehicle.errors import InputError
from amasker_vehicle.hearing.bands import band_gains
from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.scenario.usual import demo_scenario
from amasker_vehicle.simulation.study.plan import Sources, make_plan
from amasker_vehicle.simulation.sweeps import measured_calibration


def test_the_demo_shows_privacy_and_writes_what_each_seat_hears(cli, tmp_path):
    done = cli("demo", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "simulation" in done.stdout and done.stderr == ""
    rows = {line.split()[0]: line.split()[-6:] for line in done.stdout.splitlines() if line}
    for outsider in ("driver", "passenger"):
        sii_off, sii_on, _, road_dba, _, loudest_dba = map(float, rows[outsider])
        assert sii_off > 0.45 and sii_on <= 0.2
        assert road_dba == pytest.approx(56, abs=1) and loudest_dba <= 80

    files = {path.stem: soundfile.read(path)[0].T for path in (tmp_path / "demo").iterdir()}
    assert len(files) == 8
    assert max(abs(sound).max() for sound in files.values()) == pytest.approx(0.9, abs=0.01)
    # Before the first word there is only the road, so one gain makes it equally loud in every file.
    assert np.ptp([dba(sound[:, :48_000], 48_000) for sound in files.values()]) < 2
    assert np.all(dba(files["driver-privacy-on"], 48_000) > dba(files["driver-privacy-off"], 48_000) + 2)


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--speed", "nan"], "--speed is nan; it must be from 0 to 140"),
        (["--serve", "0", "--measure"], "--measure applies to the recorded ride"),
        (["--speech", "."], "notes.wav: not a WAV"),
        (["--out", "notes.wav"], "--out notes.wav"),
    ],
)
def test_bad_input_is_named_before_any_work(cli, tmp_path, words, cause):
    (tmp_path / "notes.wav").write_text("not sound")
    done = cli("demo", *words, cwd=tmp_path)
    assert done.returncode == 2
    assert cause in done.stderr and len(done.stderr.splitlines()) == 1
    assert not (tmp_path / "demo").exists()


def talkers(*overrides):
    layout = load_layout("sedan", overrides)
    return {turn.seat for turn in make_plan(layout, demo_scenario(layout, 50), "demo", Sources()).turns}


def test_the_layout_decides_who_talks():
    assert talkers() == {"rear_left", "rear_right"}
    assert talkers("seats.rear_left.occupied=false") == {"rear_right"}
    assert talkers("seats.passenger.private=true") == {"driver", "passenger"}
    with pytest.raises(InputError, match="at least two zones"):
        talkers("seats.rear_left.zone=front", "seats.rear_right.zone=front")


def test_sweeps_measure_the_true_paths_to_the_ears():
    cabin = Cabin(load_layout("doors", ["audio.rate=16000"]))
    measured, exact = measured_calibration(cabin), exact_calibration(cabin)
    error_db = 10 * np.log10(band_gains(measured.ear_paths, 16_000) / band_gains(exact.ear_paths, 16_000))
    assert abs(error_db[..., :-1]).mean() < 0.5
    assert measured.full_scale_db_spl == exact.full_scale_db_spl
