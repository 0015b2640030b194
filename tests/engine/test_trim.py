"""Measuring the amplifier's volume from half a second of echo, and what is made of it."""

import numpy as np
import pytest
from scipy.signal import butter, fftconvolve, sosfilt

from amasker_vehicle.engine.monitor.loop_check import Findings, LoopCheck
from amasker_vehicle.engine.monitor.loop_levels import Levels
from amasker_vehicle.engine.monitor.loop_trim import Trim

from .rides import UNDECIMATED, car

HEARD, LEAD = 8000, 4800  # samples


def checked(gain_db, seed=0, name="pi", narrow=False):
    """The findings for noise from the first two loudspeakers, in a cabin with people and some other noise."""
    cabin, calibration = car(name, UNDECIMATED)
    rng, speakers = np.random.default_rng(seed), np.arange(2)
    feeds = 0.01 * rng.standard_normal((2, LEAD + HEARD))
    if narrow:
        feeds[1] = sosfilt(butter(8, (1500, 2700), "bandpass", fs=16_000, output="sos"), feeds[1])
    paths = cabin.loudspeaker_paths().microphones[speakers]
    echo = fftconvolve(feeds[:, None], paths, axes=-1).sum(0)[:, LEAD - 300 :][:, :HEARD]
    heard = 10 ** (gain_db / 20) * echo + 0.5 * echo.std() * rng.standard_normal(echo.shape)
    calibrated = calibration.microphone_paths * 20e-6 * 10 ** (calibration.full_scale_db_spl / 20)
    return LoopCheck(cabin.layout, calibrated).run(speakers, feeds, heard, np.zeros(len(heard), bool))


def trim_after(*gains_db):
    trim = Trim()
    for seed, gain_db in enumerate(gains_db):
        trim.take(checked(gain_db, seed))
    return 20 * np.log10(trim.boost), 10 * np.log10(trim.cap_share)


def test_a_loudspeaker_that_plays_only_some_bands_is_not_taken_for_louder():
    assert 10 * np.log10(checked(0, name="doors", narrow=True).gains) == pytest.approx([-0.7] * 3, abs=1.5)


def test_people_alone_change_next_to_nothing():
    boost_db, cap_db = trim_after(0, 0, 0)
    assert boost_db == 0
    assert -0.5 < cap_db <= 0


@pytest.mark.parametrize("loss_db", [2.5, 4.5])
def test_a_small_loss_is_made_up_under_the_same_caps(loss_db):
    boost_db, cap_db = trim_after(0, 0, -loss_db)
    assert loss_db - 1.2 < boost_db <= loss_db
    assert cap_db == 0


@pytest.mark.parametrize("gain_db", [1, 2.5])
def test_a_small_gain_lowers_the_caps_and_never_the_masker(gain_db):
    boost_db, cap_db = trim_after(0, gain_db, gain_db)
    assert boost_db == 0
    assert cap_db == pytest.approx(-gain_db, abs=0.5)


def test_a_correction_ends_with_its_cause():
    assert trim_after(-4, -4, 0, 0) == pytest.approx((0, 0), abs=0.5)
    assert trim_after(2.5, 2.5, 0)[1] > -0.5


def test_a_large_jump_lowers_the_caps_by_as_much_until_it_is_checked():
    trim, (echo, speech) = Trim(), np.random.default_rng(0).standard_normal((2, 4, 64))
    trim.echo_jumped(10 * echo + speech, 9 * echo + speech, 1.0)
    assert -24 < 10 * np.log10(trim.cap_share) < -20
    trim.take_after_a_change(checked(-1))
    assert trim.cap_share == 1


@pytest.mark.parametrize(("error", "faulty"), [(40.0, False), (4.0, True)])
def test_a_loudspeaker_is_too_loud_only_if_its_echo_stands_clear_of_chance(error, faulty):
    """The first is a feed 60 dB under its neighbour's, in a check that began under speech."""
    levels = Levels(car("pi", UNDECIMATED)[0].layout)
    levels.take(
        Findings(np.arange(2), np.array([148, 1, 1]), np.array([error, 0.02, 0.02]), 138, (0, 0), 0.9)
    )
    assert (levels.too_loud, bool(levels.fault)) == (faulty, faulty)


def test_a_dead_loudspeaker_stays_dead_while_its_feed_is_too_faint_to_tell():
    levels = Levels(car("pi", UNDECIMATED)[0].layout)
    for gain, error in (0, 0.02), (3, np.inf):
        gains, errors = np.array([1, 1, gain, 0.8]), np.array([0.02, 0.02, error, 0.02])
        levels.take(Findings(np.arange(3), gains, errors, 138, (0, 0), 0.9))
        assert levels.fault.parameters == {"channel": 2}
        assert levels.amplitudes[:3] == pytest.approx([1, 1, 0.1])
