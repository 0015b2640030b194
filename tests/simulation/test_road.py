import numpy as np
import pytest
import scipy.signal

from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.simulation.road import RoadNoise
from amasker_vehicle.simulation.weather import FAIR, Weather


@pytest.mark.parametrize("rate", [16_000, 44_100, 48_000])
def test_the_level_follows_the_speed(cabin, rate):
    road = RoadNoise(cabin, rate_hz=rate)
    for road.speed_kph, expected_dba in [(0, 40), (50, 56), (120, 68), (0, 40)]:
        road.take(rate // 10)
        assert dba(road.take(rate).ears, rate) == pytest.approx(expected_dba, abs=1)


@pytest.mark.parametrize("speed_kph", [0, 100])
def test_an_open_window_is_louder(cabin, speed_kph):
    shut, opened = RoadNoise(cabin, speed_kph), RoadNoise(cabin, speed_kph)
    opened.window_open = 1
    assert np.all(dba(opened.take(48_000).ears, 48_000) > dba(shut.take(48_000).ears, 48_000) + 6)


def test_the_field_is_diffuse(cabin):
    noise = RoadNoise(cabin, 50, rate_hz=16_000).take(160_000).microphones
    for other in (1, 2):
        hz, coherence = scipy.signal.coherence(noise[0], noise[other], 16_000, nperseg=512)
        apart_m = np.linalg.norm(cabin.microphones_m[0] - cabin.microphones_m[other])
        assert coherence[4:] == pytest.approx(np.sinc(2 * hz[4:] * apart_m / 343) ** 2, abs=0.12)


def test_it_does_not_matter_how_the_stream_is_cut(cabin):
    road = RoadNoise(cabin, 50)
    pieces = [road.take(frames).everywhere for frames in (1, 192, 5000, 1536, 7)]
    assert np.array_equal(np.hstack(pieces), RoadNoise(cabin, 50).take(6736).everywhere)


def noise_in(cabin, weather, speed_kph=50, window_open=0, seconds=8):
    road = RoadNoise(cabin, speed_kph, rate_hz=16_000)
    road.weather, road.window_open = weather, window_open
    return road.take(seconds * 16_000)


def fast_dba(sound_pa):
    """In frames of 125 ms."""
    return dba(sound_pa.reshape(-1, 2000) * np.hanning(2000) / 0.375**0.5, 16_000)


def test_a_downpour_is_about_62_dba_and_brighter_than_the_road(cabin):
    rain, road = (noise_in(cabin, *each, seconds=2).ears[0, 0] for each in ((Weather(rain=1), 0), (FAIR, 80)))
    assert [dba(rain, 16_000), dba(road, 16_000)] == pytest.approx([62, 62], abs=1.5)
    assert dba(np.diff(rain), 16_000) > dba(np.diff(road), 16_000) + 5


def test_a_rough_road_has_bumps_that_stand_out_but_none_for_a_parked_car(cabin):
    rough, smooth = (
        fast_dba(noise_in(cabin, each, seconds=15).ears[0, 0]) for each in (Weather(rough=1), FAIR)
    )
    assert np.ptp(smooth) < 4 and 1 < np.median(rough) - np.median(smooth) < 8
    assert 10 < rough.max() - np.median(rough) < 22
    parked = (noise_in(cabin, weather, 0, seconds=1).everywhere for weather in (Weather(rough=1), FAIR))
    assert np.array_equal(*parked)


def test_gusts_through_a_window_swell_and_blow_on_each_microphone_apart(cabin):
    gusty, steady = (noise_in(cabin, weather, 80, 1) for weather in (Weather(gusts=1), FAIR))
    assert np.ptp(fast_dba(gusty.ears[0, 0])) > np.ptp(fast_dba(steady.ears[0, 0])) + 3
    at_100_hz = [
        scipy.signal.coherence(*n.microphones[:2], 16_000, nperseg=320)[1][2] for n in (gusty, steady)
    ]
    assert at_100_hz[0] < 0.5 and at_100_hz[1] > 0.95
