"""The canceller alone, between the paths of the empty cabin and those of the occupied one."""

import numpy as np
import scipy.signal

from amasker_vehicle.engine.capture.aec_filter import EchoFilter, cancel
from amasker_vehicle.engine.timing import Timing
from amasker_vehicle.hearing.levels import pascals
from amasker_vehicle.simulation.road import RoadNoise

from .rides import TALKER, UNDECIMATED, car, talk

RATE, BLOCK, SAMPLES = 16_000, 64, 4 * 16_000
LAST_SECOND = np.s_[:, -RATE:]


def through(paths, sources):
    return scipy.signal.oaconvolve(sources[:, None], paths, axes=-1).sum(0)[:, :SAMPLES]


def scene(feed_rms):
    """Four loudspeakers' feeds, their echo, and speech on the road."""
    cabin, _ = car(settings=UNDECIMATED)
    feeds = np.random.default_rng(0).normal(0, feed_rms, (4, SAMPLES))
    speech = np.concatenate([turn.speech_pa(RATE) for turn in talk(6)])
    rest = through(cabin.mouth_paths(TALKER).microphones[None], speech[None])
    rest += RoadNoise(cabin, 50).take(SAMPLES).microphones
    return feeds, through(cabin.loudspeaker_paths().microphones[:4], feeds), rest


def calibrated_paths():
    calibration = car(settings=UNDECIMATED)[1]
    return calibration.microphone_paths[:4, :, :960] * pascals(calibration.full_scale_db_spl)


def cancelled(heard, feeds):
    aec, deaf = EchoFilter.of(calibrated_paths(), 4, Timing(RATE, BLOCK)), np.zeros(4, bool)
    cleaned, residual = (
        np.zeros((SAMPLES // BLOCK, 4, BLOCK), np.float32),
        np.zeros((4, BLOCK + 1), np.float32),
    )
    heard, feeds = (np.split(np.float32(sound), SAMPLES // BLOCK, 1) for sound in (heard, feeds))
    for block, references, result in zip(heard, feeds, cleaned, strict=True):
        cancel(aec, block.copy(), references.copy(), deaf, 2e-5, result.copy(), result, residual)
    return np.hstack(cleaned)


def under_db(sound, reference):
    return 10 * np.log10(reference[LAST_SECOND].var() / sound[LAST_SECOND].var())


def test_it_learns_a_slid_seat_while_somebody_talks():
    feeds, _, rest = scene(0.02)
    echo = through(
        car(settings=UNDECIMATED)[0].slid("driver", 0.12).loudspeaker_paths().microphones[:4], feeds
    )
    assert under_db(echo - through(calibrated_paths(), feeds), echo) < 3
    assert under_db(cancelled(echo + rest, feeds) - rest, echo) > 10


def test_speech_does_not_undo_the_calibration():
    feeds, echo, rest = scene(0.02)
    assert under_db(cancelled(echo + rest, feeds) - rest, echo) > 13


def test_loud_unrelated_sound_comes_through_whole():
    feeds, echo, rest = scene(0.002)
    rest = 10 * rest + pascals(90) * np.sin(2 * np.pi * 1500 * np.arange(SAMPLES) / RATE)
    assert under_db(cancelled(echo + rest, feeds) - rest, echo) > 0
