"""Playback and capture on clocks that nobody has matched."""

import numpy as np
import pytest

from amasker_vehicle.engine.monitor.clock_drift import ClockDrift
from amasker_vehicle.simulation.cabin import Cabin
from tools.benchmarks import clock_drift

from .rides import TALKER, car, drive, obstacles, setting, within_caps, worst_sii

RATE_HZ = 16_000


@pytest.mark.parametrize("ppm", [200, -200])
def test_the_echo_is_removed_and_privacy_holds_while_the_clocks_drift(ppm):
    cabin, calibration = car()
    slip_s = 1 / (abs(ppm) * 1e-6 * cabin.layout.audio.rate)
    delays = calibration.loop_delay_frames + np.sign(ppm) * np.arange(round(7 / slip_s))
    slips = [(n * slip_s, setting("loop_delay_frames", int(delay))) for n, delay in enumerate(delays)]
    heard = drive(cabin, calibration, 7, events=slips)
    assert obstacles(heard) == {None}
    assert heard.status(TALKER, 7).privacy == "private"
    assert worst_sii(heard, 2, 7) <= 0.2
    assert within_caps(heard)
    assert np.median([moment.report.echo_removed_db for moment in heard.moments if moment.time_s > 6]) > 10


@pytest.mark.parametrize("seed", range(20))
def test_drift_is_told_from_jumps_and_from_seats_that_move(seed):
    rng = np.random.default_rng(seed)
    times_s = rng.uniform(0.5, 4, 40).cumsum()
    steady = 200 + rng.normal(0, 0.08, 40) + 5.0 * (times_s > times_s[10]) + 64.0 * (times_s > times_s[20])
    ppm, one_clock, two_clocks = rng.uniform(10, 300), ClockDrift(RATE_HZ), ClockDrift(RATE_HZ)
    for time_s, delay_samples in zip(times_s, steady, strict=True):
        one_clock.take(time_s, delay_samples)
        two_clocks.take(time_s, delay_samples + ppm * 1e-6 * RATE_HZ * time_s)
        assert one_clock.samples_per_s == 0
    assert 1e6 * two_clocks.samples_per_s / RATE_HZ == pytest.approx(ppm, abs=1)


def test_a_relay_does_not_lead_the_canceller_astray():
    """Its feed resembles the voice at the microphone. With a full step, about 13 dB are removed."""
    _, *removed, _ = clock_drift.measure(Cabin(car()[0].layout, 0), ppm=0, seed=0)
    assert np.mean([float(cell.removesuffix(" dB")) for cell in removed[1:]]) > 16
