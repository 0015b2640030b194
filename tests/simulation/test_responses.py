import numpy as np
import pytest
import scipy.signal
import soundfile
import soxr

from amasker_vehicle.errors import InputError
from amasker_vehicle.hearing.bands import CENTRES_HZ, band_gains
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, Pose
from amasker_vehicle.simulation.measured import MeasuredCabin
from amasker_vehicle.simulation.responses import load_responses

from .plans import CHEAP, level_db

LAYOUT = load_layout("pi", CHEAP)


def cabin_with(folder, paths, keys, rate_hz=16_000):
    soundfile.write(folder / "path.wav", np.transpose(paths), rate_hz, "FLOAT")
    return cabin_from(folder, f"{{file = 'path.wav', {keys}}}")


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


def as_a_sweep_gives_it(path, band_hz, floor_db):
    """Band-limited and normalised, with the peak a second into a long file of noise."""
    band = scipy.signal.butter(4, band_hz, "band", fs=16_000, output="sos")
    clean = scipy.signal.sosfilt(band, np.pad(path, (16_000, 60_000)))
    noise = np.random.default_rng(0).normal(0, 10 ** (floor_db / 20), len(clean))
    return [clean / abs(clean).max() + noise]


@pytest.mark.parametrize("band_hz", [(2500, 7500), (300, 3000), (50, 700)])
@pytest.mark.parametrize("floor_db", [-90, -55])
def test_a_part_is_set_to_the_models_level_in_its_own_band_and_stays_quiet_outside(
    tmp_path, band_hz, floor_db
):
    model = Cabin(LAYOUT).loudspeaker_paths().ears[0, 0, 0]
    cabin = cabin_with(
        tmp_path, as_a_sweep_gives_it(model, band_hz, floor_db), "loudspeaker = 0, to = 'driver.left'"
    )
    path = cabin.occupied().loudspeaker_paths().ears[0, 0, 0]
    against_model_db = 10 * np.log10(band_gains(path, 16_000) / band_gains(model, 16_000))
    low_hz, high_hz = band_hz
    assert against_model_db[(1.2 * low_hz < CENTRES_HZ) & (high_hz > 1.2 * CENTRES_HZ)] == pytest.approx(
        0, abs=2.5
    )
    assert against_model_db[(low_hz > 4 * CENTRES_HZ) | (4 * high_hz < CENTRES_HZ)].max(initial=-99) < -25


def rew_text(path, start_s=-0.01, decimal="."):
    peak = abs(path).max()
    lines = ["* Impulse Response data saved by REW V5.31", "* IR is normalised", "* Measurement: Tür"]
    lines += [f"{peak} // Peak value before normalisation", f"{len(path)} // Response length"]
    lines += ["6.25E-5 // Sample interval (seconds)", f"{start_s} // Start time (seconds)", "* Data start"]
    return "\n".join([*lines, *map(str, path / peak), ""]).replace(".", decimal)


def cabin_from(folder, keys, layout=LAYOUT):
    (folder / "car.toml").write_text(f"version = 1\nresponses = [{keys}]")
    return MeasuredCabin(layout, load_responses(folder / "car.toml", layout))


def test_rews_text_files_keep_their_levels_and_times_beside_each_other(tmp_path):
    left, right = np.pad(Cabin(LAYOUT, seed=5).loudspeaker_paths().ears[0, 0], [(0, 0), (160, 0)])
    (tmp_path / "left.txt").write_text(rew_text(left), "utf-8-sig", newline="\r\n")
    (tmp_path / "right.TXT").write_text(rew_text(right[80:], -0.005, ","), "cp1252")
    keys = "loudspeaker = 0, to = ['driver.left', 'driver.right'], gain_db = 0, zero_s = 0.01"
    paths = cabin_from(tmp_path, f"{{file = ['left.txt', 'right.TXT'], {keys}}}").loudspeaker_paths()
    true_paths = np.array([left, right])[:, 160:]
    assert (level_db(paths.ears[0, 0] - true_paths) < level_db(true_paths) - 40).all()


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda text: text[: len(text) // 2], r"ends after \d+ of 800 samples"),
        (lambda text: text.replace("\n1.0\n", "\nnan\n"), "line 29 is 'nan'"),
        (lambda text: text.replace("6.25E-5", "0"), "needs a sample interval"),
        (lambda text: "* IR is the min phase version\n" + text, "minimum-phase"),
        (lambda text: text.partition("Data start")[2], "with its headers"),
        (lambda text: "* Freq(Hz), SPL(dB), Phase(degrees)\n20.0, 71.2, 10.5\n", "a frequency response"),
    ],
)
def test_a_text_that_is_no_whole_impulse_response_is_explained(tmp_path, spoil, cause):
    (tmp_path / "path.txt").write_text(spoil(rew_text(np.eye(1, 800, 20)[0])))
    with pytest.raises(InputError, match=cause):
        cabin_from(tmp_path, "{file = 'path.txt', mouth = 'driver', to = 'driver.left'}")


def test_a_measured_tweeter_leaves_its_woofer_modelled(tmp_path):
    tweeter = "loudspeakers.0.tweeter={channel = 8, crossover_hz = 2500}"
    layout = load_layout("pi", [*CHEAP, "audio.playback_channels=9", tweeter, "loudspeakers.0.name=Left"])
    model = Cabin(layout).loudspeaker_paths().ears[0, 0, 0]
    soundfile.write(tmp_path / "path.wav", as_a_sweep_gives_it(model, (1200, 7500), -80)[0], 16_000, "FLOAT")
    entry = "{file = 'path.wav', to = 'driver.left', loudspeaker = %s}"
    path = cabin_from(tmp_path, entry % 8, layout).loudspeaker_paths().ears[0, 0, 0]
    against_model_db = 10 * np.log10(band_gains(path, 16_000) / band_gains(model, 16_000))
    assert against_model_db[(CENTRES_HZ < 700) | (CENTRES_HZ == 5000)] == pytest.approx(0, abs=2)
    with pytest.raises(InputError, match="has its woofer on channel 0 and its tweeter on 8"):
        cabin_from(tmp_path, entry % "'left'", layout)


@pytest.mark.parametrize("decay_s, cause", [(np.inf, "nothing in it stands out"), (0.2, "outside the 0.1 s")])
def test_plain_noise_and_the_response_of_a_hall_are_refused(tmp_path, decay_s, cause):
    sound = np.random.default_rng(0).normal(0, 0.2, 48_000) * np.exp(-np.arange(48_000) / 16_000 / decay_s)
    with pytest.raises(InputError, match=cause):
        cabin_with(tmp_path, [sound], "loudspeaker = 0, to = 'driver.left'")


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
