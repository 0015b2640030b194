from dataclasses import replace

import numpy as np
import pytest

from amasker_vehicle.engine.cabin_model import CabinModel
from amasker_vehicle.engine.engine import Engine, Shed
from amasker_vehicle.engine.plan import beamformer
from amasker_vehicle.engine.plan.relay.howl import HowlGuard
from amasker_vehicle.engine.render.compressor import Compressor, compress
from amasker_vehicle.engine.render.hold import Hold, hold_down
from amasker_vehicle.engine.talkers.floor import Floor
from amasker_vehicle.engine.timing import Timing
from amasker_vehicle.hearing.bands import CENTRES_HZ, band_means
from amasker_vehicle.simulation.cabin import exact_calibration

from .rides import STARTED_S, after_the_start
from .talk import FRONT, REAR, car, switched, talk, turns

HIGHWAY = {"speed_kph": 120, "tracked": True}
RAISED_DBA = 66


@pytest.fixture(scope="module")
def layout():
    return car()[0].layout


def together(layout):
    return switched(layout, FRONT + REAR, zone="cabin")


def channels_of(layout, *seats):
    return [part.channel for part in layout.loudspeakers if set(seats) & set(part.seats)]


@pytest.fixture(scope="module")
def intercom(layout):
    controls = switched(layout, ["rear_left"], together(layout), relay=False)
    return talk(car(), turns(["driver"], dba=RAISED_DBA), controls, after_s=2, **HIGHWAY)


def test_the_driver_is_lifted_over_the_road_where_that_is_wanted(intercom):
    turn = intercom.spans("driver")[1]
    lifted, left_alone = (intercom.sii("driver", seat, turn) for seat in ("rear_right", "rear_left"))
    assert lifted > 0.4
    assert lifted > left_alone + 0.15
    assert "rear_right" in intercom.status("driver", turn[0] + 1).relayed_to


def test_nothing_goes_to_the_talker_or_to_a_seat_that_switched_it_off(intercom, layout):
    assert not after_the_start(intercom)[:, channels_of(layout, "driver", "rear_left")].any()
    assert not intercom.playback[-layout.audio.rate // 4 :].any()


def test_the_engine_adds_under_2_ms_to_a_relay(intercom, layout):
    microphone = next(part.channel for part in layout.microphones if "driver" in part.seats)
    heard, played = (
        intercom.capture[:, microphone],
        intercom.playback[:, channels_of(layout, "rear_right")[0]],
    )
    cross = np.fft.rfft(played) * np.fft.rfft(heard).conj()
    hz = np.fft.rfftfreq(len(heard), 1 / layout.audio.rate)
    lag = np.abs(np.fft.ifft(cross / np.abs(cross) * ((hz > 400) & (hz < 4000)), len(heard))).argmax()
    assert 0 < lag / layout.audio.rate < 0.002


def test_speech_that_is_easy_to_hear_is_not_relayed(layout):
    assert not talk(car(), turns(["driver"], 1), together(layout)).playback.any()


def test_the_volume_sets_the_level(layout, intercom):
    controls = switched(layout, ["rear_right"], together(layout), relay_db=-9.0)
    heard = talk(car(), intercom.turns, switched(layout, ["rear_left"], controls, relay=False), **HIGHWAY)
    turn = heard.spans("driver")[1]
    assert -11 < heard.masker_dba("rear_right", turn) - intercom.masker_dba("rear_right", turn) < -5


def test_turned_up_it_is_heard_even_where_none_was_needed(layout):
    controls = switched(layout, ["passenger"], together(layout), relay_db=4.0)
    heard = talk(car(), turns(["driver"], 1), controls)
    assert "passenger" in heard.status("driver", 3).relayed_to
    assert not after_the_start(heard)[:, channels_of(layout, *REAR)].any()
    assert heard.masker_dba("passenger", (2, 3.5)) > 50


def test_turned_up_past_a_bound_the_status_names_that_bound(layout, intercom):
    controls = switched(layout, REAR, together(layout), relay_db=6.0)
    heard = talk(car(), intercom.turns[:1], controls, **HIGHWAY)
    assert "held down" in heard.status("driver", 3).relay_limit


def test_it_comes_from_the_talker_s_side_and_reaches_both_ears(intercom, layout):
    left, right = (intercom.playback[:, channel].std() for channel in channels_of(layout, "passenger"))
    assert 3 < 20 * np.log10(left / right) < 9


def test_two_conversations_at_once_are_each_clear_inside_and_hidden_outside(layout):
    script = turns(["driver"]) + turns(["rear_left"], seed=1)
    heard = talk(car(), script, switched(layout, FRONT + REAR, private=True), speed_kph=50, tracked=True)
    for (talker, partner), outsiders in ((FRONT, REAR), (REAR, FRONT)):
        turn = heard.spans(talker)[1]
        assert heard.sii(talker, partner, turn) > 0.45
        assert max(heard.sii(talker, seat, turn) for seat in outsiders) <= 0.20


def test_a_reply_is_relayed_before_the_first_talker_has_finished(layout):
    first, reply = turns(["driver", "rear_right"], dba=RAISED_DBA)
    script = [first, replace(reply, start_s=first.end_s - 0.8, longest_s=1.0)]
    heard = talk(car(), script, together(layout), **HIGHWAY)
    assert "rear_right" in heard.status("driver", first.end_s - 0.4).relayed_to
    assert "driver" in heard.status("rear_right", first.end_s - 0.4).relayed_to


def test_a_relay_s_loud_voice_is_held_down_while_a_soft_one_and_a_short_syllable_pass():
    hold, rng = Hold.of(3, Timing(16_000, 64)), np.random.default_rng(0)
    levels = np.tile([0.01, 0.3, 0.07], (250, 1))
    levels[100:112, 2] = 0.14  # 48 ms at twice the power that may be kept up
    given = (rng.normal(size=(250, 3, 64)) * levels[..., None]).astype(np.float32)
    held = given.copy()
    for block in held:
        hold_down(hold, block, np.full(3, 0.01))
    assert (held[:, ::2] == given[:, ::2]).all()
    assert (held[60:, 1] ** 2).mean() == pytest.approx(0.01, rel=0.1)
    assert (held[:, 1] ** 2).mean() < 0.0112


def test_a_voice_is_let_through_again_after_it_had_no_room_at_all():
    hold, rng = Hold.of(1, Timing(16_000, 64)), np.random.default_rng(0)
    given = rng.normal(0, 0.07, (200, 1, 64)).astype(np.float32)
    held = given.copy()
    for index, block in enumerate(held):
        hold_down(hold, block, np.full(1, 1e-30 if 10 <= index < 20 else 0.01))
    assert (held[100:] == given[100:]).all()


def compressed(levels_db, most_lift, share=0.5):
    """The gain in decibels, for each block of noise that has these levels."""
    compressor, rng = Compressor.of(1, Timing(16_000, 64)), np.random.default_rng(0)
    given = (rng.normal(size=(len(levels_db), 1, 64)) * 10 ** (levels_db[:, None, None] / 20)).astype("f")
    played, shares = given.copy(), np.full((1, len(CENTRES_HZ)), share, np.float32)
    for block in played:
        compress(compressor, block, shares, np.array([most_lift]), np.ones(1))
    return 20 * np.log10(played.std((1, 2)) / given.std((1, 2)))


@pytest.mark.parametrize("effort_db", [-40, 0])
def test_soft_syllables_are_lifted_as_far_as_the_loop_allows_and_noise_is_not(effort_db):
    soft = np.arange(1000) // 50 % 2 == 1
    levels_db, late = effort_db - 20.0 * soft, np.arange(1000) % 50 > 25
    gains_db = compressed(levels_db, 8.0)
    assert gains_db[500:][(soft & late)[500:]].mean() > 7
    assert np.abs(gains_db[~soft & late]).max() < 0.5
    assert compressed(levels_db, 2.0).max() < 3.02
    assert not compressed(levels_db, 8.0, share=0.0).any()


def test_a_soft_remark_after_a_loud_turn_is_not_lifted_as_a_whole():
    levels_db = np.repeat([0.0, -60, -12], [500, 500, 250])
    assert compressed(levels_db, 8.0)[1000:].mean() < 1


def test_a_seat_that_leaves_the_zone_loses_the_relay_at_once(layout):
    before = together(layout)
    after = switched(layout, REAR, before, zone="rear", relay=False)
    after = switched(layout, FRONT, after, relay=False)
    script = turns(["driver"], 1, dba=RAISED_DBA)
    heard = talk(car(), script, lambda time_s: before if time_s < 2.5 else after, **HIGHWAY)
    assert heard.masker_dba("rear_right", (2, 2.5)) > 60
    assert not heard.playback[int(2.53 * layout.audio.rate) :].any()


def test_a_feedback_path_that_rises_by_10_db_does_not_howl(layout):
    def turn_up(simulated):
        simulated.amplifier_gain_db = 10.0

    script = turns(["driver"], dba=RAISED_DBA)
    heard = talk(car(), script, together(layout), events=[(2.5, turn_up)], **HIGHWAY)
    before_dba = heard.masker_dba("rear_right", (1.5, 2.5))
    assert heard.loudest_second_dba("rear_right") <= 85
    assert heard.masker_dba("rear_right", (3.0, script[-1].end_s)) < before_dba + 3


def test_a_busy_computer_sheds_the_relay_and_keeps_masking(layout):
    engine = Engine(layout, car()[1], b"key")
    engine.shed = Shed.SEPARATOR
    controls = switched(layout, REAR, private=True)
    turn = replace(turns(REAR, 1, dba=RAISED_DBA)[0], start_s=STARTED_S)
    heard = talk(car(), [turn], controls, engine=engine, **HIGHWAY)
    assert not after_the_start(heard)[:, channels_of(layout, *REAR)].any()
    assert heard.sii("rear_left", "driver") <= 0.20
    assert "busy" in heard.status("rear_left", 3).relay_limit


@pytest.mark.parametrize(("glide_hz_per_s", "rings"), [(0, True), (150, False)])
def test_the_howl_guard_tells_a_ring_from_a_voice_within_200_ms(glide_hz_per_s, rings):
    guard, time_s = HowlGuard(Timing(16_000, 64)), np.arange(6 * 512) / 16_000
    sound = np.exp(20 * time_s) * np.sin(2 * np.pi * (910 + glide_hz_per_s * time_s / 2) * time_s)
    for step in sound.reshape(6, 512):
        guard.step(np.abs(np.fft.rfft(step * np.hanning(512))) ** 2)
    assert (guard.back_off_db > 10) == rings


@pytest.mark.parametrize(("held_notes", "stays_down"), [(1, False), (2, True)])
def test_the_relay_is_soon_back_after_a_held_note_but_not_after_a_ring_that_returns(held_notes, stays_down):
    guard = HowlGuard(Timing(16_000, 64))
    note = np.abs(np.fft.rfft(np.sin(2 * np.pi * 910 * np.arange(512) / 16_000) * np.hanning(512))) ** 2
    for step in ([note] * 4 + [None] * 8) * held_notes:
        guard.step(step)
    assert guard.back_off_db > 10 if stays_down else guard.back_off_db == 0


def test_steering_takes_low_spill_out_of_a_full_cabin_with_the_heads_moved(layout):
    occupied, calibration = car()
    calibrated = CabinModel(layout, calibration)
    moved = CabinModel(layout, exact_calibration(occupied.slid("driver", 0.05).slid("passenger", -0.05)))

    rows_apart = tuple(tuple((a < 2) != (b < 2) for b in range(4)) for a in range(4))
    steered, plain = (
        beamformer.design(calibrated, beamformer.Wish.of(outside)).taps[:, 2]
        for outside in (rows_apart, ((False,) * 4,) * 4)
    )

    def spill_db(taps):
        heard = np.einsum("sk,sek->ek", np.fft.rfft(taps, 2048), np.fft.rfft(moved.ear_paths, 2048))
        bands = np.abs(heard) ** 2 @ band_means(2048, 16_000)
        return 10 * np.log10(bands[:4].mean(0) / bands[4 + bands[4:6].sum(1).argmax()])

    for unsteered in (plain, steered * (plain != 0)):  # from both loudspeakers, and from the chosen one
        gain_db = spill_db(unsteered) - spill_db(steered)
        assert gain_db[(CENTRES_HZ >= 250) & (CENTRES_HZ <= 800)].mean() > 3
        assert gain_db.min() > -1


def test_whoever_began_a_turn_keeps_the_floor_until_they_stop():
    floor, zones = Floor(3, 0.032), [[0, 1], [2]]
    for silent_s, expected in (
        ([0, 9, 9], [0]),
        ([0, 0, 0], [0, 2]),
        ([0.2, 0, 0.2], [1, 2]),
        ([2, 2, 2], []),
    ):
        for _ in range(5):
            floor.pass_floor(zones, silent_s)
        assert np.flatnonzero(floor.holds_floor).tolist() == expected


def test_the_voice_decides_only_while_the_position_is_unclear():
    voices = [0.9, 0.1]
    for probabilities, leader, identified in (([0.45, 0.55], 0, []), ([0.02, 0.98], 1, [1])):
        floor = Floor(2, 0.032)
        for _ in range(20):
            floor.fuse(voices, probabilities)
        assert (np.argmax(floor.scores), np.flatnonzero(floor.identified).tolist()) == (leader, identified)
