"""Telling microphones that have all died from a quiet cabin."""

import numpy as np
import pytest
from scipy.signal import lfilter

from amasker_vehicle.engine.capture.microphones import Microphones
from amasker_vehicle.engine.monitor.microphone_health import MicrophoneHealth
from amasker_vehicle.hearing.levels import pascals

from .rides import TALKER, UNDECIMATED, car, drive, obstacles, parts, setting

DEAF = "no microphone hears anything"
NOTHING, HISS_DB = -200, 28


def faults(*stretches):
    """For each (seconds, dB of rumble, dB of hiss) in turn, what is said at each of its steps."""
    (model, state), rng = parts(*UNDECIMATED), np.random.default_rng(0)
    microphones, health, timing = Microphones(model, state), MicrophoneHealth(model, state), model.timing
    said = []
    for seconds, rumble_db, hiss_db in stretches:
        shape = timing.steps(seconds), timing.blocks_per_step, *state.inputs.period.shape
        rumble, hiss = rng.standard_normal((2, np.prod(shape[:3]), shape[3]))
        rumble = lfilter([1], [1, -0.98], rumble, axis=0)
        sound = pascals(rumble_db) * rumble / rumble.std() + pascals(hiss_db) * hiss
        said.append([])
        for step in sound.astype(np.float32).reshape(shape):
            for period in step:
                state.inputs.period[:] = period / model.full_scale_pa
                microphones.process()
            microphones.step()
            health.step()
            said[-1].append(health.out.fault and health.out.fault.text)
    return said


@pytest.mark.parametrize("speed_kph", [0, 120])
def test_every_microphone_dying_behind_a_card_that_still_hisses_is_told(speed_kph):
    events = [(1, setting("dead_microphones", {0, 1, 2, 3}))]
    heard = drive(*car(), 4.5, turns=[], speed_kph=speed_kph, events=events)
    assert obstacles(heard, 0, 1) == {None}
    assert obstacles(heard, 3.5) == {DEAF}
    assert heard.status(TALKER, 4.5).privacy == "exposed"


@pytest.mark.parametrize("hiss_db", [HISS_DB, NOTHING])
def test_it_is_told_after_a_silent_start_too_and_for_just_as_long_as_it_lasts(hiss_db):
    *_, dead, mended = faults(
        (1, NOTHING, NOTHING), (2, 50, HISS_DB), (15, NOTHING, hiss_db), (1, 50, HISS_DB)
    )
    assert set(dead[90:]) == {DEAF}
    assert set(mended[8:]) == {None}


@pytest.mark.parametrize(
    "ride",
    [
        [(1, NOTHING, HISS_DB), *[(8, 70, HISS_DB), (3, NOTHING, HISS_DB)] * 2],
        [(3, 90, 40), (5, 40, HISS_DB)],
    ],
    ids=["pauses in a cabin that is quieter than the hiss", "coming to a stop"],
)
def test_a_quiet_cabin_is_no_fault(ride):
    assert {fault for stretch in faults(*ride) for fault in stretch} == {None}
