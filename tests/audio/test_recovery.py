"""What SoundCard does about failures. tools/checks/drivers provokes the real ones."""

import numpy as np
import pytest

from amasker_vehicle.audio import card
from amasker_vehicle.audio.device import DeviceUnavailable, StreamRestarted
from amasker_vehicle.audio.streams import StreamFailed, Xrun
from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.model import Audio

SOUND = np.ones((192, 1), np.float32)


class Bench:
    """A clock, and a card on which any call can be made to fail."""

    two_clocks = False
    needed_spare_periods = 0

    def __init__(self):
        self.now_s = 0.0
        self.failures = {}
        self.open_count = 0

    def monotonic(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds

    def _call(self, name):
        if name in self.failures:
            raise self.failures[name]

    def open(self, audio, spare_periods):
        self._call("open")
        self.open_count += 1
        self.spare_periods, self.started, self.played = spare_periods, False, []
        return self

    def start(self):
        self.started = True

    def read(self):
        self._call("read")
        if self.spare_periods < self.needed_spare_periods and len(self.played) > 2:
            raise Xrun("xrun")
        return SOUND

    def write(self, playback):
        self._call("write")
        self.played.append(playback)

    def close(self):
        self.open_count -= 1


@pytest.fixture
def bench(monkeypatch):
    bench = Bench()
    monkeypatch.setattr(card, "time", bench)
    bench.device = card.SoundCard(Audio(capture_channels=1, playback_channels=1), bench.open)
    play(bench, 30)
    return bench


def play(bench, periods):
    for _ in range(periods):
        bench.device.write(bench.device.read())


def be_late(bench, stall_s):
    capture = bench.device.read()
    bench.sleep(stall_s)
    bench.failures = {"write": Xrun("xrun")}
    with pytest.raises(StreamRestarted):
        bench.device.write(capture)
    bench.failures = {}


def test_after_an_xrun_nothing_stale_is_played_and_the_stream_waits_for_the_next_read(bench):
    be_late(bench, 0.01)
    bench.device.write(SOUND)
    assert (bench.played, bench.started, bench.open_count) == ([], False, 1)
    bench.device.write(bench.device.read())
    assert len(bench.played) == 1


@pytest.mark.parametrize(
    "failures",
    [
        {"read": StreamFailed("gone"), "open": StreamFailed("gone")},
        {"read": StreamFailed("gone"), "open": InputError("gone, and another card has its name")},
    ],
)
def test_a_missing_card_is_released_and_tried_slowly_until_it_is_back(bench, failures):
    bench.failures = failures
    for _ in range(10):
        with pytest.raises(DeviceUnavailable, match="gone"):
            bench.device.read()
    assert bench.open_count == 0
    assert 0.5 < bench.now_s < 2
    bench.failures = {}
    with pytest.raises(StreamRestarted):
        bench.device.read()
    assert bench.device.read() is SOUND


def test_a_dead_sound_server_that_still_opens_is_unavailable(bench):
    bench.failures = {"read": Xrun("xrun")}
    with pytest.raises(StreamRestarted):
        bench.device.read()
    for _ in range(20):
        with pytest.raises(DeviceUnavailable):
            bench.device.read()
    bench.failures = {}
    with pytest.raises(StreamRestarted):
        bench.device.read()
    assert bench.spare_periods == 0


def test_a_card_that_needs_more_buffering_gets_just_enough_after_one_restart(bench):
    be_late(bench, 1)
    bench.needed_spare_periods = 2
    with pytest.raises(StreamRestarted):
        play(bench, 30)
    play(bench, 100)
    assert bench.spare_periods == 2


@pytest.mark.parametrize(
    ("count", "stall_s", "apart_s", "spare_periods"),
    [(2, 0.01, 1, 0), (3, 0.01, 1, 1), (50, 0.01, 1, 4), (20, 0.01, 60, 0), (20, 0.3, 1, 0)],
)
def test_buffering_grows_only_for_frequent_xruns_that_it_can_prevent(
    bench, count, stall_s, apart_s, spare_periods
):
    for _ in range(count):
        bench.sleep(apart_s)
        play(bench, 30)
        be_late(bench, stall_s)
    assert bench.spare_periods == spare_periods


def test_buffering_does_not_grow_for_a_long_stall_whose_xrun_is_told_late(bench):
    for _ in range(5):
        play(bench, 30)
        bench.sleep(0.3)
        play(bench, 16)
        be_late(bench, 0.001)
    assert bench.spare_periods == 0
