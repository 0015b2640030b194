from dataclasses import replace

import numpy as np

from amasker_vehicle.engine.cues import NOTES_HZ, TUNINGS
from amasker_vehicle.engine.media.far_voice import FarVoice
from amasker_vehicle.engine.media.uplink import Uplink
from amasker_vehicle.engine.timing import Timing
from amasker_vehicle.hearing.bands import A_WEIGHTED_WIDTHS_HZ, BANDS
from amasker_vehicle.hearing.levels import pascals

from .head_unit import PHONE, RATE_HZ, car_with, drive_with, level_dba, podcast
from .rides import TALKER, talk, within_caps
from .talk import switched

CALLER = 2


def test_the_far_end_is_clear_at_the_caller_hidden_elsewhere_and_not_sent_back():
    vehicle = car_with(more=PHONE)
    controls, far_end = switched(vehicle[0].layout, [TALKER], call=True), podcast(3.5)
    # The maskers do not depend on the far end's sign, so two rides take it apart from them.
    (heard, head_unit), (other, _) = (
        drive_with(vehicle, {"call.far_end": sign * far_end}, 4, controls=controls, speed_kph=50)
        for sign in (1, -1)
    )
    voice_pa = (heard.playback_pa - other.playback_pa) / 2
    parts = replace(heard, speech_pa={"far end": voice_pa}, playback_pa=heard.playback_pa - voice_pa)
    sii = {seat: parts.sii("far end", seat, (0.5, 4)) for seat in heard.layout.seat_names}
    assert sii.pop(TALKER) > 0.6
    assert max(sii.values()) <= 0.20
    assert heard.status(TALKER, 4).privacy == "private"
    assert heard.status(TALKER, 4).sii > max(sii.values()) - 0.05
    assert level_dba(head_unit.uplink("call"), 0.5, 4) < level_dba(far_end[:, 0], 0.5, 4) - 35


def test_a_lapse_turns_the_far_end_down_and_no_line_level_breaks_the_caps():
    vehicle = car_with(more=PHONE)
    calling = switched(vehicle[0].layout, [TALKER], call=True)
    reversing = replace(calling, vehicle=replace(calling.vehicle, reversing=True))
    roar = np.sign(np.random.default_rng(0).normal(size=(5 * RATE_HZ, 1))).astype(np.float32)
    roar *= np.arange(len(roar))[:, None] % 4000 > 1000
    heard, _ = drive_with(
        vehicle, {"call.far_end": roar}, 5, controls=lambda s: reversing if s > 3 else calling
    )
    assert within_caps(heard)
    assert 40 < level_dba(heard.playback_pa[CALLER], 4.2, 5) < level_dba(heard.playback_pa[CALLER], 2, 3) - 10
    assert heard.status(TALKER, 4).privacy == "exposed"
    spectrum = np.abs(np.fft.rfft(heard.playback_pa[CALLER, 0, 3 * RATE_HZ : 4 * RATE_HZ]))
    assert np.abs(spectrum.argmax() - np.outer(TUNINGS, NOTES_HZ)).min() < 5  # the cue, in this seat's tuning
    assert spectrum.max() > 10 * np.median(spectrum[700:1100])


def test_an_uplink_carries_its_own_seat_and_only_while_it_is_on():
    vehicle = car_with(more=PHONE)
    off = switched(vehicle[0].layout)
    on = switched(vehicle[0].layout, [TALKER], assistant=True)
    turns = [replace(talk(1, seat="driver", seed=1)[0], longest_s=1.8), talk(3, start_s=2.8)[0]]
    _, head_unit = drive_with(
        vehicle, {}, 5.5, turns=turns, controls=lambda s: on if s < 4.8 else off, speed_kph=50
    )
    uplink = head_unit.uplink("assistant")
    assert -32 < level_dba(uplink, 3, 4.8) - 94 < -20  # of full scale
    assert level_dba(uplink, 0.5, 2.5) < level_dba(uplink, 3, 4.8) - 20
    assert not uplink[round(4.81 * RATE_HZ) :].any()
    assert not head_unit.uplink("call").any()


def test_an_uplink_that_changes_hands_keeps_nothing_of_the_last_seat():
    uplink = Uplink(np.eye(2), Timing(RATE_HZ, 64), 3)
    speech, no_echo, talking = np.zeros((2, 64), np.float32), np.zeros((2, 65), np.float32), np.zeros(2)
    uplink.start((True, False), np.ones((2, BANDS)))
    for block in np.random.default_rng(0).normal(0, 0.02, (21, 64)):
        speech[0] = block
        period = uplink.process(speech, no_echo, talking)
    assert period.std() > 0.01
    uplink.start((False, True), np.ones((2, BANDS)))
    assert not any(uplink.process(0 * speech, no_echo, talking).any() for _ in range(20))


def test_a_line_s_steady_noise_which_gets_no_masker_is_turned_down():
    timing = Timing(RATE_HZ, 128)
    voice, density = FarVoice(timing), np.full((1, BANDS), 1e-3 / A_WEIGHTED_WIDTHS_HZ.sum(), np.float32)
    sound = np.full((1, timing.block), 1e-3**0.5, np.float32)  # -30 dBFS, as the density
    for _ in range(timing.steps(20)):
        for _ in range(timing.blocks_per_step):
            played_pa = voice.process(sound, 1.0, 1.0)
            voice.listen(density, np.zeros((1, BANDS)))
        voice.step()
    assert not voice.speaking
    assert 0 < played_pa.max() < pascals(60 - 14)
