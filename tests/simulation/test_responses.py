import numpy as np
import pytest
import soundfile
import soxr

from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, Pose
from amasker_vehicle.simulation.measured import MeasuredCabin
from amasker_vehicle.simulation.responses import load_responses

from .plans import CHEAP, level_db

LAYOUT = load_layout("pi", CHEAP)


def cabin_with(folder, paths, keys, rate_hz=16_000):
    soundfile.write(folder / "path.wav", np.transpose(paths), rate_hz, "FLOAT")
    (folder / "car.toml").write_text(f"version = 1\nresponses = [{{file = 'path.wav', {keys}}}]")
    return MeasuredCabin(LAYOUT, load_responses(folder / "car.toml", LAYOUT))


def test_calibrated_responses_are_taken_as_they_are_at_any_rate(tmp_path):
    measured = 3 * Cabin(LAYOUT, seed=5).mouth_paths("driver").everywhere
    fast = soxr.resample(np.pad(measured, [(0, 0), (160, 0)]).T, 16_000, 96_000).T / 6
    cabin = cabin_with(tmp_path, fast, "mouth = 'driver', gain_db = 0, zero_s = 0.01", 96_000)
    assert (
        level_db(cabin.mouth_paths("driver", Pose(40)).everywhere - measured) < level_db(measured) - 40
    ).all()
    assert np.array_equal(*(each.mouth_paths("passenger").everywhere for each in (cabin, Cabin(LAYOUT))))


def test_a_response_of_unknown_level_and_delay_is_fitted_in_among_the_modelled_ones(tmp_path):
    clicks = np.zeros((3, 32_000))
    clicks[:, 16_000] = 0.01, 1, 0.005
    cabin = cabin_with(tmp_path, clicks, "loudspeaker = 2, to = ['Driver.left', '-', 'driver.right']")
    model, paths = Cabin(LAYOUT).loudspeaker_paths(), cabin.loudspeaker_paths()
    left, right = paths.ears[2, 0]
    assert level_db(left) - level_db(right) == pytest.approx(6, abs=0.1)
    assert level_db(paths.ears[2, 0]).max() == pytest.approx(level_db(model.ears[2, 0]).max(), abs=3)
    assert abs(left).argmax() / 16 < 4  # ms
    assert np.array_equal(paths.microphones, model.microphones)
    assert -30 < level_db(cabin.occupied().loudspeaker_paths().ears[2, 0, 0] - left) - level_db(left) < -10


@pytest.mark.parametrize(
    "keys, cause",
    [
        ("to = 'driver.left'", "either mouth"),
        ("loudspeaker = 9", "unknown loudspeaker channel '9'"),
        ("mouth = 'driver'", "has 1 channels, but the layout has 12"),
        ("mouth = 'driver', to = 'driver.lft'", "did you mean 'driver.left'"),
        ("mouth = 'driver', to = 'driver.left', zero_s = 0.3", "outside the 0.1 s after time zero"),
        ("mouth = 'driver', to = 'driver.left', gain_db = 90", "would give the model's level"),
    ],
)
def test_a_mistake_is_named(tmp_path, keys, cause):
    with pytest.raises(InputError, match=cause):
        cabin_with(tmp_path, np.eye(1, 800, 20), keys)
