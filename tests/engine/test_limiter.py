"""Hostile feeds, straight into the limiter, and what the simulated ears then hear."""

import numpy as np
import pytest
import scipy.signal

from amasker_vehicle.engine.cabin_model import CabinModel
from amasker_vehicle.engine.margins import PEAK_FEED
from amasker_vehicle.engine.render.limiter import Limiter, limit
from amasker_vehicle.hearing.levels import a_weighting, db_spl
from amasker_vehicle.simulation.pose import AHEAD

from .rides import NEAREST, UNDECIMATED, car, with_the_driver

RATE, SECONDS, SPEAKERS = 16_000, 1.6, 8
TIME_S = np.arange(round(RATE * SECONDS)) / RATE


def loudest_hz(paths):
    hz = np.fft.rfftfreq(RATE, 1 / RATE)
    return hz[np.abs(np.fft.rfft(paths[:, 0].sum(0), RATE) * a_weighting(hz)).argmax()]


def spoiled(rng, _):
    feeds = rng.normal(0, 1, (SPEAKERS, len(TIME_S)))
    bad = rng.random(feeds.shape) < 0.01
    return np.where(bad, rng.choice([np.nan, np.inf, -np.inf, 1e30, 1e5], feeds.shape), feeds)


FEEDS = {
    "noise": lambda rng, _: rng.normal(0, 1, (SPEAKERS, len(TIME_S))),
    "one noise everywhere": lambda rng, _: rng.normal(0, 1, len(TIME_S)),
    "the cabin's loudest tone": lambda _, paths: np.sin(2 * np.pi * loudest_hz(paths) * TIME_S),
    "a low tone": lambda rng, _: np.sin(2 * np.pi * rng.uniform(100, 250) * TIME_S),
    "a square wave": lambda rng, _: np.sign(np.sin(2 * np.pi * rng.uniform(300, 3000) * TIME_S)),
    "a sweep": lambda *_: scipy.signal.chirp(TIME_S, 50, SECONDS, 7900, "logarithmic"),
    "bursts": lambda rng, _: rng.normal(0, 3, len(TIME_S)) * (TIME_S % rng.uniform(0.2, 0.95) < 0.03),
    "a path played backwards": lambda _, paths: 1e3 * np.resize(paths[:, 0].sum(0)[::-1], len(TIME_S)),
    "not numbers": spoiled,
}


def limited(feeds, amplifier_gain=1.0, pose=AHEAD):
    """Returns the feeds after the limiter, and the pascals at each ear."""
    _, calibration = car(settings=UNDECIMATED)
    layout = car(settings=UNDECIMATED)[0].layout
    known = CabinModel(layout, calibration)
    timing = known.timing
    limiter = Limiter.of(amplifier_gain * known.ear_paths * np.sqrt(known.safety_factors)[..., None], timing)
    blocks = np.split(np.broadcast_to(feeds, (SPEAKERS, len(TIME_S))), len(TIME_S) // timing.block, 1)
    blocks = [np.array(block, np.float32, order="C") for block in blocks]
    for block in blocks:
        limit(limiter, block, known.caps_pa2, PEAK_FEED, np.zeros(timing.block, np.float32))
    played = np.hstack(blocks)
    return played, scipy.signal.oaconvolve(played[:, None], amplifier_gain * ear_paths(pose), axes=-1).sum(0)


def ear_paths(pose=AHEAD):
    return with_the_driver(pose, settings=UNDECIMATED)[0].loudspeaker_paths().ears.reshape(SPEAKERS, 8, -1)


def loudest_seconds_dba(ears_pa):
    weights = a_weighting(np.fft.rfftfreq(3 * RATE, 1 / RATE))
    energy = np.cumsum(np.fft.irfft(np.fft.rfft(ears_pa, 3 * RATE) * weights) ** 2, -1)
    return db_spl((energy[:, RATE:] - energy[:, :-RATE]).max(1) / RATE)


@pytest.mark.parametrize("amplifier_gain", [1, 10])
@pytest.mark.parametrize("kind", FEEDS)
def test_no_feed_gets_past_the_limiter(kind, amplifier_gain):
    played, ears_pa = limited(FEEDS[kind](np.random.default_rng(amplifier_gain), ear_paths()), amplifier_gain)
    assert np.abs(played).max() <= 1
    assert (loudest_seconds_dba(ears_pa) <= [80, 80, *[85] * 6]).all()
    assert db_spl(np.abs(scipy.signal.resample_poly(ears_pa, 3, 1, -1)).max() ** 2) < 105


def test_a_loud_masker_is_held_near_the_cap_and_a_soft_one_is_untouched():
    noise = np.random.default_rng(0).normal(0, 1, (SPEAKERS, len(TIME_S))).astype(np.float32)
    assert loudest_seconds_dba(limited(0.1 * noise, pose=NEAREST)[1])[:2].max() > 77
    assert np.array_equal(limited(0.005 * noise)[0], 0.005 * noise)


def test_a_syllable_may_pass_the_cap_for_a_moment_over_a_steady_masker():
    noise = np.random.default_rng(0).normal(0, 0.005, (SPEAKERS, len(TIME_S))).astype(np.float32)
    held, _ = limited(20 * noise)
    most = held[:, RATE // 2 :].std() / noise.std()
    powers = np.where((TIME_S > 1) & (TIME_S < 1.06), 2.0, 0.6)  # of the most that can be kept up
    feeds = (most * np.sqrt(powers) * noise).astype(np.float32)
    assert np.array_equal(limited(feeds)[0], feeds)
