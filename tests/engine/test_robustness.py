"""Bad input, odd cards, moved seats and switches, through the whole engine."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numba.core import event

from amasker_vehicle.engine.controls import Controls, VehicleState
from amasker_vehicle.engine.engine import Engine
from amasker_vehicle.engine.margins import UNKNOWN_LEVEL_CEILING
from amasker_vehicle.engine.status import seat_statuses

from .rides import (
    NEAREST,
    RATE_HZ,
    TALKER,
    car,
    drive,
    new_engine,
    obstacles,
    setting,
    within_caps,
    worst_sii,
)

BAD_S = (1.0, 2.0)

BAD_INPUTS = {
    "not numbers": lambda rng, good, _: np.where(
        rng.random(good.shape) < 0.3, rng.choice([np.nan, np.inf, -np.inf, 1e38, 1e-42], good.shape), good
    ),
    "full scale": lambda rng, good, _: rng.choice([-1.0, 1.0], good.shape),
    "DC": lambda rng, good, _: np.ones_like(good),
    "silence": lambda rng, good, _: np.zeros_like(good),
    "wired to the loudspeakers": lambda rng, good, played: good + np.roll(played, 2, 1),
}


class Tampered:
    """An engine whose input is spoiled for a while."""

    def __init__(self, engine, spoil, period_s):
        self.take_jobs, self.report = engine.take_jobs, engine.report
        self._engine, self._spoil, self._period_s = engine, spoil, period_s
        self._rng, self._time_s, self._played = np.random.default_rng(0), 0.0, None

    def process(self, capture, controls, results):
        if BAD_S[0] <= self._time_s < BAD_S[1]:
            capture = self._spoil(self._rng, capture, self._played).astype(np.float32)
        self._time_s += self._period_s
        self._played = self._engine.process(capture, controls, results)
        return self._played


def any_of_them(rng, good, played):
    return list(BAD_INPUTS.values())[rng.integers(len(BAD_INPUTS))](rng, good, played)


@pytest.mark.parametrize("kind", [*BAD_INPUTS, "any of them"])
def test_no_input_gets_past_the_limiter_or_breaks_the_engine(kind):
    engine = Tampered(new_engine(*car()), BAD_INPUTS.get(kind, any_of_them), 0.004)
    heard = drive(*car(), 10, engine=engine, tracked=True)
    assert np.abs(heard.playback).max() <= 1
    assert within_caps(heard)
    assert obstacles(heard, 8) == {None}  # full scale counts as a shout, which is let through for a while
    assert worst_sii(heard, 8, 10) <= 0.2
    assert heard.masker_dba("driver", (8, 10)) < 72


@pytest.mark.parametrize("slid_m", [-0.12, 0.12])
@pytest.mark.parametrize("seat", [TALKER, "driver"])
def test_caps_and_status_stay_right_with_a_seat_slid(seat, slid_m):
    cabin, calibration = car()
    claims, truths = [], []
    for noise_key in (None, b"second", b"third"):  # in 3 s, the noise's own luck moves the SII by up to 0.01
        engine = noise_key and Engine(cabin.layout, calibration, noise_key)
        heard = drive(cabin.slid(seat, slid_m), calibration, 4, engine=engine, tracked=True)
        status, true_sii = heard.status(TALKER, 4), worst_sii(heard, 1, 4)
        assert status.privacy == "private"
        assert true_sii <= min(0.2, status.sii + 0.05)
        claims.append(status.sii)
        truths.append(true_sii)
    assert np.mean(claims) == pytest.approx(np.mean(truths), abs=0.05)
    loud = drive(cabin.slid(seat, slid_m).posed({"driver": NEAREST}), calibration, 2.7, dba=75)
    assert loud.loudest_second_dba("driver") > 76
    assert within_caps(loud)
    assert obstacles(loud) == {None}


def test_unknown_sensitivity_keeps_a_low_ceiling_and_claims_no_privacy():
    cabin, calibration = car()
    heard = drive(cabin, replace(calibration, full_scale_db_spl=None), 2, dba=72)
    assert 0 < np.abs(heard.playback).max() <= 1.001 * UNKNOWN_LEVEL_CEILING
    assert heard.loudest_second_dba("driver") < 72
    statuses = [seat_statuses(cabin.layout, m.controls, m.report)[TALKER] for m in heard.moments]
    assert all(s.privacy == "exposed" and "sensitivity is unknown" in s.reason for s in statuses)


@pytest.mark.parametrize(
    ("rate_hz", "period_frames"), [(16_000, 32), (44_100, 90), (44_100, 351), (48_000, 384)]
)
def test_every_kind_of_card_masks_and_finds_its_delay(rate_hz, period_frames):
    cabin, calibration = car(settings=(f"audio.rate={rate_hz}", f"audio.period_frames={period_frames}"))
    engine, late_frames = new_engine(cabin, calibration), calibration.loop_delay_frames + 1001
    heard = drive(
        cabin, calibration, 3, engine=engine, events=[(0, setting("loop_delay_frames", late_frames))]
    )
    assert obstacles(heard) == {None}
    assert worst_sii(heard, 1, 3) <= 0.2
    assert engine._state.loop.delay_frames == pytest.approx(late_frames, abs=2)


def switching(layout):
    """Each switch is thrown for 0.25 s, in the middle of a sentence."""
    on = Controls.from_layout(layout)
    states = [
        replace(on, muted=True),
        replace(on, vehicle=VehicleState(speed_kph=5, reversing=True, openings={"door": True})),
        replace(on, seats=tuple(replace(seat, private=False) for seat in on.seats)),
        replace(on, seats=tuple(replace(seat, level="confidential", focus=True) for seat in on.seats)),
        replace(on, seats=tuple(replace(seat, zone="all", cues=1) for seat in on.seats)),
        replace(on, muted=True),
    ]
    return lambda time_s: states[int(2 * time_s - 2)] if time_s > 1 and time_s % 0.5 < 0.25 else on


def test_sound_swells_and_fades_at_every_switch():
    cabin, calibration = car()
    heard = drive(cabin, calibration, 3.95, controls=switching(cabin.layout))
    edge, near, edges = RATE_HZ // 2000, RATE_HZ // 50, 0
    for feed in [*heard.playback.T, *heard.playback[::-1].T]:  # backwards, a stop is a start
        sounding = np.flatnonzero(feed)
        for start in sounding[1:][np.diff(sounding) > near]:
            level = max(feed[start : start + near].std(), 1e-8)  # under that are only a fade's last bits
            assert feed[start : start + edge].std() < 0.3 * level
            edges += 1
    assert edges >= 24


def kernels_loaded_in_rides():
    loaded = []
    for masker in ("adaptive", "paper", "steady"):
        cabin, calibration = car(settings=(f"privacy.masker={masker}",))
        engine, events = new_engine(cabin, calibration), [(0.9, setting("amplifier_gain_db", 10))]
        with event.install_recorder("numba:compiler_lock") as locks:  # also taken to load from the cache
            if masker == "adaptive":
                heard = drive(cabin, calibration, 2, engine=engine, speed_kph=120)
                assert heard.status(TALKER, 2).relayed_to
            engine.stream_restarted()
            drive(cabin, calibration, 3.45, engine=engine, controls=switching(cabin.layout), events=events)
        loaded += [masker] * len(locks.buffer)
    return loaded


def test_nothing_is_compiled_after_the_constructor():
    """In a process of its own, where no earlier test has loaded the kernels."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        assert fresh.submit(kernels_loaded_in_rides).result() == []
