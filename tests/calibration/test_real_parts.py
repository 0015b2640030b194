"""A woofer with its tweeter, and microphones with gains of their own."""

import numpy as np
import pytest

from amasker_vehicle.calibration.file import load_calibration, save_calibration
from amasker_vehicle.calibration.verification import verify
from amasker_vehicle.errors import InputError
from amasker_vehicle.hearing.bands import CENTRES_HZ
from amasker_vehicle.layout.advice import warnings
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.parts import Loudspeaker
from amasker_vehicle.simulation.ride import Scene, ride
from amasker_vehicle.simulation.script import Turn
from amasker_vehicle.simulation.speech import CLIPS

from .cars import FULL_SCALE_DB_SPL, SMALL, SMALL_FILE, Car, cabin_of, errors_db, truth

TWEETER_M, ACROSS = [0.95, -0.66, 0.8], [0, 1, 0]
GAINS = ["microphones.0.gain_db=-9", "microphones.1.gain_db=12"]
TWO_WAY = [
    "loudspeakers.2.name=Rear door",
    f"loudspeakers.rear door.aim={ACROSS}",
    f"loudspeakers.2.tweeter={{channel = 2, position = {TWEETER_M}, crossover_hz = 2500}}",
]


def small(*settings):
    return load_layout(SMALL_FILE, [f"audio.microphone_full_scale_db_spl={FULL_SCALE_DB_SPL}", *settings])


REAL = small(*TWO_WAY, *GAINS)


def car_with_each_driver_on_its_own_channel(**attributes):
    woofer = small(*GAINS, f"loudspeakers.2.aim={ACROSS}", "loudspeakers.2.band_hz=[70, 2500]")
    tweeter = Loudspeaker(channel=2, seat="rear", position=TWEETER_M, aim=ACROSS, band_hz=(2500, 20_000))
    layout = woofer.model_copy(update={"loudspeakers": (*woofer.loudspeakers, tweeter)})
    assert sum("[loudspeakers.tweeter]" in warning for warning in warnings(layout)) == 2
    return Car(layout=layout, **attributes)


@pytest.fixture(scope="module")
def measured():
    return car_with_each_driver_on_its_own_channel().measure(layout=REAL).calibration(REAL)


def test_both_drivers_are_measured_as_one_source_and_the_gains_are_taken_out(measured):
    true = truth(car_with_each_driver_on_its_own_channel().layout)
    summed = np.add.reduceat(true.microphone_paths, [0, 1, 2])
    assert np.abs(errors_db(measured.microphone_paths, summed).mean(-1)).max() < 0.5
    estimated_db = errors_db(measured.ear_paths[2], true.ear_paths[2:].sum(0)).mean((0, 1))
    assert abs(estimated_db[CENTRES_HZ < 2000].mean()) < 3 and abs(estimated_db[CENTRES_HZ > 3000].mean()) < 3


def test_a_dead_tweeter_is_found_and_called_by_its_name(measured):
    assert not verify(car_with_each_driver_on_its_own_channel(), REAL, measured).defects
    car = car_with_each_driver_on_its_own_channel(amplifier_gain_db=np.array([0, 0, 0, -99.0]))
    defects = verify(car, REAL, measured).defects
    assert defects and all("(Rear door)" in defect.message for defect in defects)


@pytest.mark.parametrize(
    "setting, cause",
    [
        ("microphones.1.gain_db=6", "had gain_db = 12 and now has 6"),
        ("loudspeakers.2.tweeter.channel=3", "the tweeter on channel 3 was on channel 2"),
        ("loudspeakers.2.tweeter.position.2=0.7", "the tweeter on channel 2 was at"),
    ],
)
def test_a_calibration_is_for_its_tweeters_and_gains_but_not_its_names(tmp_path, measured, setting, cause):
    save_calibration(tmp_path / "car.cal", REAL, measured)
    load_calibration(tmp_path / "car.cal", small(*TWO_WAY, *GAINS, "loudspeakers.2.name=Other"))
    with pytest.raises(InputError, match=cause):
        load_calibration(tmp_path / "car.cal", small(*TWO_WAY, *GAINS, setting))


def test_the_engine_feeds_a_tweeter_like_its_woofer_and_masks_as_loudly_whatever_the_gains():
    def heard_in(*settings):
        layout = small("seats.rear.private=true", "loudspeakers.0.tweeter.channel=2", *settings)
        turn = Turn("rear", 1.0, CLIPS / "john-2.opus", longest_s=2)
        return ride(cabin_of(layout), truth(layout), Scene(3, [turn], speed_kph=50))

    plain, unequal = heard_in(), heard_in(*GAINS)
    assert plain.playback[:, 2].any() and np.array_equal(plain.playback[:, 2], plain.playback[:, 0])
    assert unequal.capture[:, 1].std() == pytest.approx(4 * plain.capture[:, 1].std(), rel=0.1)
    assert unequal.masker_dba("driver") == pytest.approx(plain.masker_dba("driver"), abs=1)


def test_a_loudspeaker_is_duller_when_aimed_away_and_silent_outside_its_band():
    def against_plain_db(setting):
        return errors_db(truth(small(setting)).ear_paths[0, 0, 0], truth(SMALL).ear_paths[0, 0, 0])

    away_db = against_plain_db("loudspeakers.0.aim=[-1, 1, 0]")
    assert away_db[CENTRES_HZ > 3000].max() < -6 < away_db[0]
    limited_db = against_plain_db("loudspeakers.0.band_hz=[2000, 20000]")
    assert limited_db[CENTRES_HZ < 900].max() < -25 and limited_db[CENTRES_HZ > 3500].min() > -2


@pytest.mark.parametrize(
    "setting, cause",
    [
        ("loudspeakers.2.tweeter.channel=1", "used twice, for rear and for the tweeter of Rear door"),
        ("loudspeakers.2.tweeter.channel=5", "out of range"),
        ("loudspeakers.2.tweeter.position=[0, 0, 0.3]", "from its woofer"),
        ("loudspeakers.2.band_hz=[60, 2000]", "must lie inside band_hz"),
        ("loudspeakers.0.band_hz=[3, 20]", "band_hz"),
        ("loudspeakers.0.aim=[0, 0, 0]", "points nowhere"),
        ("loudspeakers.0.name=REAR DOOR", "two are named"),
        ("call={far_end = {channels = [7]}, uplink = {channels = [2]}}", "already used by a loudspeaker"),
    ],
)
def test_a_mistake_in_a_part_is_named(setting, cause):
    with pytest.raises(InputError, match=cause):
        small(*TWO_WAY, setting)
