from dataclasses import replace

import numpy as np
import pytest

from amasker_vehicle.engine.controls import VehicleState
from amasker_vehicle.engine.plan.policy import Policy
from amasker_vehicle.engine.render.cues import NOTES_HZ, TUNINGS
from amasker_vehicle.engine.render.uplink import Uplink
from amasker_vehicle.engine.talkers.far_end import FarEnd
from amasker_vehicle.hearing.bands import A_WEIGHTED_WIDTHS_HZ
from amasker_vehicle.hearing.levels import pascals
from amasker_vehicle.simulation import media
from amasker_vehicle.simulation.movement import Move, Movement
from amasker_vehicle.simulation.pose import Pose
from amasker_vehicle.simulation.ride import Scene, ride

from .head_unit import PHONE, RATE_HZ, car_with, drive_with, level_dba, podcast
from .rides import TALKER, car, new_engine, parts, setting, talk, within_caps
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
    roar *= np.arange(len(roar))[:, None] % (RATE_HZ // 4) > RATE_HZ // 16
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


@pytest.mark.parametrize(("name", "lean_m"), [("sedan", (0.4, 0, -0.05)), ("pi", (0.4, -0.15, -0.14))])
def test_a_rear_talker_who_leans_to_the_front_seats_stays_out_of_the_driver_s_call(name, lean_m):
    vehicle = car(name, PHONE)
    turns = [*talk(4), replace(talk(3, seat="driver", seed=1, start_s=2.5)[0], longest_s=1.5)]
    controls = switched(vehicle[0].layout, ["driver"], call=True)
    leaning = Movement([Move(TALKER, 0, Pose(0, lean_m), 0)])
    _, head_unit = drive_with(vehicle, {}, 5, turns=turns, controls=controls, speed_kph=50, movement=leaning)
    before_dba, driver_dba, after_dba = (
        level_dba(head_unit.uplink("call"), *span_s) for span_s in ((0.5, 2.4), (2.6, 4), (4.15, 5))
    )
    assert max(before_dba, after_dba) < driver_dba - 33


def test_a_call_s_uplink_is_shut_after_a_restart_until_the_channel_order_is_known():
    vehicle = car_with(more=(*PHONE, "audio.capture_channels=4"))
    head_unit = media.HeadUnit(vehicle[0].layout, new_engine(*vehicle), {})
    restart = [
        (2, setting("capture_order", [2, 3, 0, 1])),
        (2, lambda _: head_unit.engine.stream_restarted()),
    ]
    turns = [replace(talk(1, start_s=0.9)[0], longest_s=0.9), talk(3, seat="driver", start_s=2)[0]]
    heard = ride(
        *vehicle, Scene(4, turns, switched(vehicle[0].layout, [TALKER], call=True), 50, restart), head_unit
    )
    assert level_dba(head_unit.uplink("call"), 1, 1.8) > 60
    assert not head_unit.uplink("call")[round(2.01 * RATE_HZ) :].any()
    assert heard.moment(2.1).report.uplink_problem.code == "order_unchecked"


@pytest.mark.parametrize("hindrance", [{"muted": True}, {"vehicle": VehicleState(reversing=True)}])
def test_a_call_is_soon_back_after_a_dropout_under_mute_or_a_warning(hindrance):
    vehicle = car_with(more=PHONE)
    engine, calling = new_engine(*vehicle), switched(vehicle[0].layout, [TALKER], call=True)
    hindered, until_s = replace(calling, **hindrance), 9 if "muted" in hindrance else 2.5
    dropout = [(1.2, lambda _: engine.stream_restarted())]
    heard = ride(
        *vehicle, Scene(3.5, [], lambda s: hindered if 1 < s < until_s else calling, 50, dropout), engine
    )
    assert heard.moment(1.4).report.uplink_problem and not heard.moment(3.5).report.uplink_problem


def test_an_uplink_that_changes_hands_keeps_nothing_of_the_last_seat():
    model, state = parts(*PHONE)
    uplink = Uplink(model, state)
    uplink.start((True, False, False, False))
    state.talkers.silent_s[:] = 0
    for block in np.random.default_rng(0).normal(0, 0.1, (21, 64)):
        state.separation.speech_pa[0] = block
        period = uplink.process()
    assert period.std() > 0.01
    uplink.start((False, True, False, False))
    state.separation.speech_pa[:] = 0
    assert not any(uplink.process().any() for _ in range(20))


def test_a_line_s_steady_noise_which_gets_no_masker_is_turned_down():
    model, state = parts(*PHONE)
    state.inputs.controls = switched(model.layout, [TALKER], call=True)
    Policy(model, state)
    far_end, state.downlink_plan.gain = FarEnd(model, state), 1.0
    state.media.signals[0], state.media.densities[0] = (
        1e-3**0.5,
        1e-3 / A_WEIGHTED_WIDTHS_HZ.sum(),
    )  # -30 dBFS
    for _ in range(model.timing.steps(20)):
        for _ in range(model.timing.blocks_per_step):
            far_end.process()
        far_end.step()
    assert not far_end.out.speaking
    assert 0 < far_end.out.speech_pa.max() < pascals(60 - 14)
