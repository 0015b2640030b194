"""The sounds that a listener may choose, the bed, the dose and the advice to speak more softly."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import ndimage

from amasker_vehicle.engine.plan.listeners import Listeners
from amasker_vehicle.engine.plan.policy import Policy
from amasker_vehicle.engine.render.sounds import Sounds
from amasker_vehicle.engine.state import Inputs, State
from amasker_vehicle.hearing.bands import A_WEIGHTED_WIDTHS_HZ, BANDS
from amasker_vehicle.hearing.cover import SHAPE
from amasker_vehicle.hearing.levels import db_spl
from amasker_vehicle.hearing.texture import FRAMES, Texture
from amasker_vehicle.layout.sounds import BUILT_IN_SOUNDS

from .rides import (
    LISTENERS,
    TALKER,
    UNDECIMATED,
    car,
    drive,
    new_engine,
    obstacles,
    parts,
    talk,
    within_caps,
    worst_sii,
)
from .talk import switched


def alarm():
    """The worst that a file could bring: one band, which beeps four times a second."""
    densities = np.full((FRAMES, BANDS), 1e-4)
    densities[np.arange(FRAMES) % 62 < 20, 12] = 1
    return Texture.of(densities)


def choosing(**switches):
    layout = car(settings=UNDECIMATED)[0].layout
    return switched(layout, LISTENERS, switched(layout, [TALKER], private=True), **switches)


def ride(seconds, controls, **scene):
    vehicle = car(settings=UNDECIMATED)
    engine = new_engine(*vehicle, textures={"alarm": alarm()})
    return drive(*vehicle, seconds, engine=engine, controls=controls, speed_kph=0, tracked=True, **scene)


@cache
def cabin_model():
    return parts(*UNDECIMATED)[0]


def stage(sound, share_of_cap=0.01, **switches):
    model, controls = cabin_model(), choosing(sound=sound, **switches)
    state = State(model.sizes, Inputs(controls, b"test", None, (), None, {"alarm": alarm()}))
    Policy(model, state)
    Listeners(model, state)
    shape = SHAPE / (SHAPE @ A_WEIGHTED_WIDTHS_HZ)
    state.masker.need_density[:4] = share_of_cap * state.listeners.masker_caps_pa2[:4, None] * shape
    return Sounds(model, state), model, state


def played(sounds, state, blocks):
    """(block, ear, band)"""
    return np.array(
        [sounds.process() or state.masker.need_density + sounds.out.extra_density for _ in range(blocks)]
    )


@cache
def ride_with(sounds, dba):
    controls = choosing(sound=sounds[0])
    return ride(
        3.5, switched(car(settings=UNDECIMATED)[0].layout, ["passenger"], controls, sound=sounds[1]), dba=dba
    )


RIDES = [(("rain", "alarm"), 60), (("airflow", "stream"), 68)]


@pytest.mark.parametrize(("sounds", "dba"), RIDES)
def test_every_sound_is_private_is_no_warning_and_never_repeats(sounds, dba):
    heard = ride_with(sounds, dba)
    sii, status = worst_sii(heard, 0.5, 3.5), heard.status(TALKER, 3.5)
    assert sii <= 0.2 and status.sii > sii - 0.03
    assert obstacles(heard) == {None} and within_caps(heard)
    for feed in heard.playback.T[:4]:
        power = np.abs(np.fft.rfft(feed, 2 * len(feed))) ** 2
        itself = np.abs(np.fft.irfft(power / ndimage.uniform_filter1d(power.astype(float), 999)))
        assert itself[160:-160].max() < 0.05 * itself[0]


@pytest.mark.parametrize(("sounds", "dba"), RIDES)
def test_the_dose_is_what_the_ears_got_and_only_a_raised_voice_is_advised(sounds, dba):
    heard = ride_with(sounds, dba)
    counted_dba = db_spl(max(heard.moments[-1].report.exposure_pa2s[:2]) / 3.5)
    assert -0.5 < counted_dba - heard.masker_dba("driver") < 2
    assert [heard.status(seat, 3.5).speak_softly for seat in (TALKER, "driver")] == [dba > 60, False]


@pytest.mark.parametrize("share_of_cap", [0.01, 0.6, 1])
@pytest.mark.parametrize("sound", [*BUILT_IN_SOUNDS[1:], "alarm"])
def test_a_sound_thins_no_band_out_and_keeps_under_the_cap(sound, share_of_cap):
    sounds, _, state = stage(sound, share_of_cap)
    densities = played(sounds, state, 5000)
    over_masker = densities[:, :4] / state.masker.need_density[:4]
    assert over_masker.mean(0).min() > 0.85 and over_masker.min() > 0.45
    assert np.all(densities.mean(0) @ A_WEIGHTED_WIDTHS_HZ <= 1.001 * state.listeners.masker_caps_pa2)
    assert not densities[:, 4:].any()


def test_the_sounds_differ_as_rain_a_stream_and_airflow_do():
    rain, stream, airflow, plain = (
        played(*stage(sound)[::2], 1500)[:, 0] for sound in ("rain", "stream", "airflow", "default")
    )
    together = [np.corrcoef(each[:, 11], each[:, 14])[0, 1] for each in (rain, stream)]
    assert together[0] > 0.4 > 0.2 > together[1]  # a drop is wide, and a bubble narrow
    assert (
        not np.ptp(airflow, 0).any() and airflow[0, 4] > 1.2 * plain[0, 4] and airflow[0, 14] == plain[0, 14]
    )


def test_a_files_rhythm_is_not_played():
    beeps = played(*stage("alarm")[::2], 5000)[:, 0, 12]
    assert np.corrcoef(beeps[:-124], beeps[124:])[0, 1] < 0.2


def test_a_bed_does_not_start_and_stop_with_the_talk_but_ends_with_the_privacy():
    bed, turn = choosing(bed=True), replace(talk(3)[0], start_s=2, longest_s=1.5)
    off = switched(car(settings=UNDECIMATED)[0].layout, [TALKER], bed, private=False)
    heard = ride(7.5, lambda time_s: bed if time_s < 6 else off, turns=[turn])
    assert np.ptp([heard.masker_dba("driver", span) for span in ((0.8, 2), (2, 3.5), (4.8, 6))]) < 2.5
    assert worst_sii(heard, 2, 3.5) <= 0.2 and obstacles(heard) == {None}
    assert heard.masker_dba("driver", (7.4, 7.5)) < 20


def test_a_bed_gives_way_to_a_shout_and_does_not_wait_for_an_empty_seat():
    sounds, model, state = stage("default", 0, bed=True)
    state.masker_plan.density[:] = 1.0
    bed_pa2 = played(sounds, state, 800)[-1, 0] @ A_WEIGHTED_WIDTHS_HZ
    assert bed_pa2 == pytest.approx(state.listeners.masker_caps_pa2[0] / 4)
    state.talkers.shouting[3] = True
    sounds.obey()
    assert not played(sounds, state, 500)[-1].any()
    state.talkers.shouting[3] = False
    state.inputs.controls = switched(model.layout, [TALKER], state.inputs.controls, occupied=False)
    Policy(model, state)
    sounds.obey()
    assert not played(sounds, state, 10).any()
