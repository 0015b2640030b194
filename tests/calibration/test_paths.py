import time
from dataclasses import replace

import numpy as np
import pytest

from amasker_vehicle.audio.device import DeviceUnavailable, StreamRestarted
from amasker_vehicle.calibration import player
from amasker_vehicle.calibration.estimate import estimate_ears
from amasker_vehicle.calibration.record import Record
from amasker_vehicle.calibration.summary import isolation_db, verdict
from amasker_vehicle.errors import OperationError
from amasker_vehicle.hearing.bands import band_gains
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration

from .cars import (
    ALL_EARS,
    RATE,
    SMALL,
    SMALL_FILE,
    UNKNOWN_SENSITIVITY,
    Car,
    errors_db,
    on_channel,
    own_seats,
    truth,
)


@pytest.fixture(scope="module")
def whole():
    return Car(ALL_EARS).measure()


def echo_left_db(record, car):
    """How much of the echo is left in each band after subtracting what the record predicts."""
    true_paths = truth(car.layout).microphone_paths
    residue = np.zeros((*true_paths.shape[:2], 2 * car.layout.audio.rate))
    residue[..., car.loop_delay_frames :][..., : true_paths.shape[-1]] += true_paths
    residue[..., record.loop_delay_frames :][..., : record.microphone_paths.shape[-1]] -= (
        record.microphone_paths
    )
    left, echo = (band_gains(paths, car.layout.audio.rate).sum((0, 1)) for paths in (residue, true_paths))
    return 10 * np.log10(left / echo)


@pytest.mark.parametrize(
    ("rate", "period", "delay_s"), [(16000, 128, 0.25), (44100, 351, 0.009), (48000, 384, 0.03)]
)
def test_paths_and_delay_match_the_cabin(rate, period, delay_s):
    settings = [
        f"audio.rate={rate}",
        f"audio.period_frames={period}",
        "audio.microphone_full_scale_db_spl=112",
    ]
    layout = load_layout(SMALL_FILE, settings)
    car = Car(ALL_EARS, layout, loop_delay_frames=round(delay_s * rate))
    record = car.measure()
    errors = np.abs(errors_db(record.ear_paths, truth(layout).ear_paths, rate))
    assert errors[own_seats()].max() < 0.3
    assert errors.max() < 1
    assert abs(record.loop_delay_frames / rate - delay_s) < 0.001
    assert echo_left_db(record, car)[:-1].max() < -25
    assert car.time_s < 5 * len(layout.loudspeakers) + 3


def test_one_microphone_moved_from_ear_to_ear_gives_the_same_as_four(whole):
    record = None
    for call, ear in enumerate(ALL_EARS):
        assert record is None or record.calibration(SMALL).ears_measured == (call > 1, False)
        car = Car({ear: 7}, loop_delay_frames=300 + 517 * call)
        record = car.measure(record)
    assert record.calibration(SMALL).ears_measured == (True, True)
    # Waveforms, and so their timing, although each call had its own delay.
    assert ((record.ear_paths - whole.ear_paths) ** 2).sum() < 1e-3 * (whole.ear_paths**2).sum()
    assert echo_left_db(record, car)[:-1].max() < -25


def test_a_borrowed_channel_keeps_its_microphones_paths():
    before = Car().measure()
    after = Car({(1, 0): 0, (1, 1): 1}).measure(before)
    assert np.array_equal(after.microphone_paths[:, :2], before.microphone_paths[:, :2])
    assert np.abs(errors_db(after.ear_paths[:, 1], truth().ear_paths[:, 1])).max() < 1
    assert after.what_is_missing(SMALL) is None


def test_the_first_call_may_borrow_every_channel():
    first = Car({(0, 0): 0, (0, 1): 1, (1, 0): 3}).measure()
    assert "capture channel 0, 1, 3" in first.what_is_missing(SMALL)
    second = Car(loop_delay_frames=900).measure(first)
    assert second.what_is_missing(SMALL) is None
    assert np.abs(errors_db(second.ear_paths[:, 0], truth().ear_paths[:, 0])).max() < 1


def test_earlier_ears_are_not_kept_across_a_change_of_volume(whole):
    with pytest.raises(OperationError, match=r"heard \+6 dB from the last call.*--fresh"):
        Car(amplifier_gain_db=6.0).measure(whole)
    louder = Car(ALL_EARS, amplifier_gain_db=6.0).measure(whole)
    assert np.median(errors_db(louder.ear_paths, whole.ear_paths)) == pytest.approx(6, abs=0.2)


def test_a_less_sensitive_ear_microphone_is_noticed_and_allowed_for(whole, caplog):
    deaf = on_channel(4, lambda sound: sound * 10 ** (-11 / 20))
    Car({(0, 0): 4}, spoil=deaf).measure()
    assert "--ear-gain-db" in caplog.text
    caplog.clear()
    record = Car({(0, 0): 4}, spoil=deaf).measure(ear_gain_db=-11)
    assert np.abs(errors_db(record.ear_paths[0, 0, 0], whole.ear_paths[0, 0, 0])).max() < 0.3
    assert not caplog.text


def test_unknown_sensitivity_still_gives_usable_paths():
    record = Car(ALL_EARS).measure(layout=UNKNOWN_SENSITIVITY)
    assert record.calibration(UNKNOWN_SENSITIVITY).full_scale_db_spl is None
    assert np.abs(errors_db(record.ear_paths, truth().ear_paths))[own_seats()].max() < 1


def test_isolation_is_how_much_quieter_a_headrest_is_in_the_other_seat():
    ear_paths = np.zeros((3, 2, 2, 64))
    ear_paths[..., 0] = [[[1, 0.5], [0.1, 0.01]], [[0.2, 0.1], [0.1, 0.4]], [[9, 9], [9, 9]]]
    assert isolation_db(SMALL, ear_paths) == pytest.approx(np.array([[0, 20], [6, 0]]), abs=0.05)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(("name", "words"), [("pi", "stay private too"), ("doors", "door loudspeakers only")])
def test_the_verdict_tells_headrests_from_door_loudspeakers_with_or_without_ears(name, words, seed):
    layout = load_layout(name, ["audio.rate=16000", "audio.period_frames=64"])
    exact, empty = exact_calibration(Cabin(layout, seed)), Record.empty(layout)
    record = replace(
        empty, microphone_paths=exact.microphone_paths, microphones_measured=~empty.microphones_measured
    )
    for ear_paths in (exact.ear_paths, estimate_ears(layout, record)):
        assert words in verdict(layout, isolation_db(layout, ear_paths))


def test_the_two_rows_that_leak_most_decide_the_verdict():
    isolation = np.full((7, 7), 25.0)
    isolation[2:5, 5:], isolation[5:, 2:5] = 12, 8
    said = verdict(load_layout("seven-seater"), isolation)
    assert said.startswith("10 dB between rows: one private conversation works, though its partners")


def moves_its_delay(at_s, reported):
    def spoil(car, capture):
        if car.time_s > at_s and car.loop_delay_frames != 500:
            car.loop_delay_frames = 500
            if reported:
                raise StreamRestarted("xrun")
        return capture

    return spoil


@pytest.mark.parametrize(("at_s", "reported"), [(8, True), (4, False), (9, False)])
def test_a_delay_that_moves_is_measured_again(at_s, reported, caplog):
    car = Car(spoil=moves_its_delay(at_s, reported))
    assert echo_left_db(car.measure(), car)[:-1].max() < -25
    assert "starting again" in caplog.text


def test_a_stream_that_keeps_breaking_is_reported():
    def spoil(car, capture):
        if round(car.time_s * RATE) % (2 * RATE) == 0:
            raise StreamRestarted("xrun")
        return capture

    with pytest.raises(OperationError, match=r"broke in each of 3 attempts \(xrun\)"):
        Car(spoil=spoil).measure()


@pytest.fixture
def ordinary_priority(monkeypatch):
    monkeypatch.setattr(player, "enter_realtime", lambda: None)


@pytest.mark.usefixtures("ordinary_priority")
def test_a_live_card_is_fed_between_sounds_and_its_failures_reach_the_caller():
    failures = []

    def spoil(_, capture):
        if failures:
            raise failures.pop()
        return capture

    def wait_for(condition):
        while not condition():
            time.sleep(0.001)

    car = Car(spoil=spoil, live=True)
    with player.Player(car, SMALL.audio) as live:
        wait_for(lambda: car.time_s > 0.1)
        click = live.play([0], np.ones(1), 0.2)
        assert 0 < np.abs(click[0]).argmax() - car.loop_delay_frames < 0.01 * RATE
        for failure in (StreamRestarted("xrun"), DeviceUnavailable("unplugged")):
            failures.append(failure)
            wait_for(lambda: not failures)
            with pytest.raises(type(failure)):
                live.listen(0.1)
        assert live.listen(0.08).shape == (8, 0.08 * RATE)
