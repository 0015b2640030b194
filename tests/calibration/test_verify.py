import json
from functools import cache

import numpy as np
import pytest

from amasker_vehicle.calibration.file import load_calibration, save_calibration
from amasker_vehicle.calibration.verification import verify
from amasker_vehicle.errors import OperationError
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.interior import Interior, Partition
from tools.checks.verify import Fault, FaultyCar, another_of_the_kind, faults, named_by

from .cars import RATE, SMALL, SMALL_FILE, Car, cabin_of, errors_db, on_channel, truth

QUICK = ["audio.rate=16000", "audio.period_frames=128"]
DOORS, SEDAN = (load_layout(name, QUICK) for name in ("doors", "sedan"))
other_cabin = cache(another_of_the_kind)


def named_in(car, layout, reference):
    return named_by(verify(car, layout, reference))


def defects_of(car):
    return [(each.code, each.channel) for each in verify(car, SMALL, truth()).defects]


@pytest.mark.parametrize(("layout", "seed"), [(DOORS, 101), (DOORS, 102), (DOORS, 103), (SEDAN, 101)])
def test_a_sound_car_of_the_same_kind_passes_within_20_s(layout, seed):
    car = FaultyCar(other_cabin(layout, seed), Fault())
    assert named_in(car, layout, truth(layout)) == set()
    assert car.time_s < 13


@pytest.mark.parametrize("fault", [*faults(DOORS, np.random.default_rng(1))], ids=lambda f: str(min(f.named)))
def test_each_fault_is_named_and_nothing_else(fault):
    assert named_in(FaultyCar(other_cabin(DOORS, 101), fault), DOORS, truth(DOORS)) == fault.named


def test_faint_paths_through_a_partition_are_not_taken_for_a_swap():
    taxi = load_layout("taxi", QUICK)
    interior = Interior(partition=Partition(taxi.seats[0].head[0] - 0.25, 18))
    reference = exact_calibration(Cabin(taxi, 0, interior))
    assert named_in(FaultyCar(Cabin(taxi, 3, interior), Fault()), taxi, reference) == set()


@pytest.mark.parametrize("seed", [15, 19])
def test_one_swap_is_not_taken_for_its_mirror_image(seed):
    car = FaultyCar(other_cabin(DOORS, seed), Fault(swaps={"loudspeaker": (2, 3)}))
    assert named_in(car, DOORS, truth(DOORS)) == {
        ("swapped", "loudspeaker", 2),
        ("swapped", "loudspeaker", 3),
    }


def test_several_faults_are_told_apart_even_between_parts_of_one_seat():
    fault = Fault(
        gains={("loudspeaker", 9): -1, ("loudspeaker", 6): 0, ("microphone", 0): 0.3, ("microphone", 7): -1},
        swaps={"microphone": (2, 3), "loudspeaker": (0, 1)},
    )
    assert named_in(FaultyCar(other_cabin(SEDAN, 101), fault), SEDAN, truth(SEDAN)) == {
        ("reversed", "loudspeaker", 9),
        ("dead", "loudspeaker", 6),
        ("weak", "microphone", 0),
        ("reversed", "microphone", 7),
        *(("swapped", "microphone", channel) for channel in (2, 3)),
        *(("swapped", "loudspeaker", channel) for channel in (0, 1)),
    }


@pytest.mark.parametrize(
    ("car", "expected"),
    [
        ({"amplifier_gain_db": -6.0}, [("weak", None)]),
        ({"amplifier_gain_db": -200.0}, [("dead", None)]),
        ({"amplifier_gain_db": np.array([0, -6, 0])}, [("weak", 1)]),
        ({"amplifier_gain_db": np.array([0, 0, 8])}, [("loud", 4)]),
        ({"spoil": lambda _, capture: -capture}, [("reversed", None)]),
        ({"spoil": on_channel(3, lambda sound: sound / 100)}, [("dead", 3)]),
        ({"loop_delay_frames": 900}, []),
    ],
)
def test_changes_of_level_polarity_and_delay(car, expected):
    assert defects_of(Car(**car)) == expected


def test_a_covered_or_delayed_loudspeaker_is_named():
    car, paths = Car(), cabin_of().loudspeaker_paths().microphones
    spectra = np.fft.rfft(paths)
    hz = np.fft.rfftfreq(paths.shape[-1], 1 / RATE)
    spectra[0] *= np.interp(hz, (1500, 2500), (0.7, 4))  # so this car's is duller than the reference's
    spectra[2] *= np.exp(-2j * np.pi * hz * 0.001)
    reference = exact_calibration(cabin_of())
    reference.microphone_paths[:] = np.fft.irfft(spectra) * (reference.microphone_paths.std() / paths.std())
    found = {(each.code, each.channel) for each in verify(car, SMALL, reference, tolerance_db=7).defects}
    assert found == {("weak", 0), ("misplaced", 4)}


@pytest.mark.parametrize("car", [{"amplifier_gain_db": 25.0}, {"playback_order": [4, 1, 2, 3, 0]}])
def test_a_louder_or_miswired_car_stays_under_the_drivers_cap(car):
    car = Car(**car)
    assert defects_of(car)
    assert car.levels_dba().max() < 80


def test_a_noisy_cabin_is_not_taken_for_a_faulty_one():
    with pytest.raises(OperationError, match="too noisy"):
        defects_of(Car(speed_kph=130.0))


def test_the_command_gives_its_verdict_in_words_in_json_and_in_its_status(in_car, mixer_card, tmp_path):
    reference = ["--calibration", tmp_path / "car"]
    in_car(Car(), "calibrate", "--out", tmp_path / "car", "--vehicle", "van 1")
    before = (tmp_path / "car").read_bytes()
    status, said = in_car(Car(amplifier_gain_db=2.0), "verify", *reference)
    assert (
        status == 0 and "Passed" in said and "in van 1" in said and "the level caps can be exceeded" in said
    )
    status, said = in_car(Car(dead_microphones={1}), "verify", *reference, "--json")
    result = json.loads(said)
    assert (status, result["ok"], result["calibration"]["vehicle"]) == (1, False, "van 1")
    assert [(d["code"], d["part"], d["channel"]) for d in result["defects"]] == [("dead", "microphone", 1)]
    assert result["levels_db"]["microphone"] == {
        "0": pytest.approx(0, abs=0.5),
        "1": None,
        "3": pytest.approx(0, abs=0.5),
    }
    assert result["loop_delay_ms"] == pytest.approx(1000 * truth().loop_delay_frames / RATE, abs=1)
    mixer_card.set(master=0)
    car = Car()
    status, said = in_car(car, "verify", *reference)
    assert (status, car.time_s) == (1, 0) and "mixer: the card's playback volume 'Master' is +20.0 dB" in said
    assert (tmp_path / "car").read_bytes() == before


def test_a_car_that_passes_gets_a_calibration_with_its_own_levels(in_car, tmp_path):
    save_calibration(tmp_path / "first", SMALL, truth())
    words = ["--calibration", tmp_path / "first", "--vehicle", "van 2", "--out"]
    assert in_car(Car(dead_microphones={0}), "verify", *words, tmp_path / "own")[0] == 1
    assert not (tmp_path / "own").exists()
    assert in_car(None, "verify", *words, tmp_path / "first")[0] == 2
    gains_db = np.array([3.5, 0, -2])
    car = Car(amplifier_gain_db=gains_db, loop_delay_frames=700)
    assert in_car(car, "verify", *words, tmp_path / "own")[0] == 0
    own = load_calibration(tmp_path / "own", SMALL)
    assert errors_db(own.ear_paths, truth().ear_paths).mean((1, 2, 3)) == pytest.approx(gains_db, abs=0.3)
    assert (own.loop_delay_frames, own.provenance.vehicle) == (700, "van 2")


def test_the_installed_command_checks_the_simulated_car(cli, tmp_path):
    save_calibration(tmp_path / "car", SMALL, truth())
    words = ["verify", SMALL_FILE, "--calibration", tmp_path / "car", "--audio", "sim", "--json"]
    done = cli(*words)
    assert (done.returncode, json.loads(done.stdout)["defects"], done.stderr) == (0, [], "")
    assert cli(*words, "--tolerance-db", "nan").returncode == 2
