"""The car's state, warnings, empty seats and the cue."""

from dataclasses import replace

import numpy as np
import pytest

from amasker_vehicle.engine.controls import Controls, VehicleState
from amasker_vehicle.hearing.bands import CENTRES_HZ, band_densities
from amasker_vehicle.hearing.levels import pascals
from amasker_vehicle.hearing.sii import IMPORTANCE
from tools.benchmarks import driving

from .rides import RATE_HZ, STARTED_S, TALKER, car, drive, new_engine, obstacles, talk, worst_sii
from .talk import FRONT, REAR, switched

REVERSING = VehicleState(reversing=True)
CHIMING = VehicleState(warning_chime=True)
SILENT = 1e-4  # of full scale
OWN_LOUDSPEAKERS, OTHER_REAR_LOUDSPEAKERS = [4, 5], [6, 7]


def changing(cabin, start_s, end_s=np.inf, **changes):
    before = Controls.from_layout(cabin.layout)
    after = replace(before, **changes)
    return lambda time_s: after if start_s <= time_s < end_s else before


def is_clear(heard, start_s, end_s):
    """What the service brings to the driver, cues included, is 20 dB down or well under the road."""
    most_dba = max(heard.masker_dba("driver", (1, 2)) - 20, heard.noise_dba("driver", (1, 2)) - 3)
    return heard.masker_dba("driver", (start_s, end_s)) <= most_dba


def cue_times_s(heard):
    sounding = np.flatnonzero(np.abs(heard.playback[:, OWN_LOUDSPEAKERS]).max(1) > SILENT)
    starts_s = sounding[np.diff(sounding, prepend=-RATE_HZ) > RATE_HZ / 10] / RATE_HZ
    return starts_s[starts_s > 1]  # before that, the new stream's check and a relay may play there


def test_privacy_holds_through_speeding_up_an_open_window_and_hard_braking():
    heard = driving.drive(*car(), driving.true_state)
    assert max(driving.window_siis(heard).values()) <= 0.20
    assert obstacles(heard) == {None}


@pytest.mark.parametrize(
    "state",
    [
        lambda time_s: VehicleState(250 if time_s > 1 else 0, 100, openings={"window": True}),
        lambda time_s: VehicleState([np.nan, -40, None, np.inf, 120][int(4 * time_s) % 5], np.nan),
        lambda time_s: VehicleState(0 if time_s > 1 else 200, -5),
    ],
    ids=["says it is louder", "is nonsense", "says it is quieter"],
)
def test_a_wrong_signal_costs_no_privacy(state):
    cabin, calibration = car()
    switches = Controls.from_layout(cabin.layout)
    heard = drive(cabin, calibration, 3, controls=lambda time_s: replace(switches, vehicle=state(time_s)))
    assert worst_sii(heard, 1, 3) <= 0.2


@pytest.mark.parametrize(
    ("name", "speed_kph", "state"),
    [
        ("pi", 5, REVERSING),
        ("pi", 50, CHIMING),
        ("pi", 120, CHIMING),
        ("doors", 50, REVERSING),
    ],
)
def test_reverse_or_a_chime_clears_the_drivers_ears_within_50_ms(name, speed_kph, state):
    cabin, calibration = car(name)
    heard = drive(cabin, calibration, 3.5, speed_kph=speed_kph, controls=changing(cabin, 2, 3, vehicle=state))
    assert all(is_clear(heard, start_s, start_s + 0.05) for start_s in np.arange(2.05, 2.95, 0.05))
    assert heard.status(TALKER, 2.5).privacy == "exposed"
    assert heard.masker_dba("driver", (3.1, 3.5)) > heard.masker_dba("driver", (1, 2)) - 10


@pytest.mark.parametrize(
    ("name", "speed_kph", "talker", "privacy", "following"),
    [
        ("pi", 50, "driver", "private", set()),
        ("pi", 80, TALKER, "exposed", {"driver"}),
        ("pi", 0, TALKER, "exposed", {"driver", "passenger"}),
    ],
)
def test_a_warning_leaves_the_other_maskers_and_the_status_says_who_can_follow(
    name, speed_kph, talker, privacy, following
):
    cabin, calibration = car(name)
    on = switched(cabin.layout, [talker], private=True)
    warned, turns = replace(on, vehicle=CHIMING), talk(4, seat=talker)
    heard = drive(
        cabin,
        calibration,
        4,
        speed_kph=speed_kph,
        turns=turns,
        controls=lambda s: warned if s > 1.5 else on,
        tracked=True,
    )
    outsiders = set(REAR if talker in FRONT else FRONT)
    for time_s in (2, 4):
        status = heard.status(talker, time_s)
        assert (status.privacy, set(status.heard_by) & outsiders) == (privacy, following)
    assert all(heard.sii(talker, seat, (1.5, 4)) <= 0.2 for seat in outsiders - following)
    assert abs(status.sii - max(heard.sii(talker, seat, (1, 4)) for seat in outsiders)) < 0.1
    played, road = (
        band_densities(part[0, :, round(2.5 * RATE_HZ) :], RATE_HZ)
        for part in (heard.playback_pa, heard.noise_pa)
    )
    assert (10 * np.log10(1 + played / road) @ IMPORTANCE).max() < 4  # dB on a warning's threshold


def test_a_warning_silences_every_masker_until_the_channel_order_has_been_checked():
    cabin, calibration = car()
    engine = new_engine(cabin, calibration)
    restart, warned = [(1.5, lambda _: engine.stream_restarted())], changing(cabin, 1.5, vehicle=CHIMING)
    heard = drive(cabin, calibration, 1.8, engine=engine, events=restart, controls=warned)
    assert np.abs(heard.playback[round(1.55 * RATE_HZ) :, :4]).max() < SILENT


def test_a_horn_clears_the_drivers_ears_within_200_ms():
    time_s = np.arange(RATE_HZ // 2) / RATE_HZ
    horn = sum(np.sin(2 * np.pi * n * hz * time_s) / n for hz in (410, 505) for n in range(1, 9))
    heard = drive(*car(), 2.6, events=[(2, lambda car: car.add_sound(pascals(62) * horn / horn.std()))])
    assert is_clear(heard, 2.2, 2.25)
    assert "horn" in heard.status(TALKER, 2.3).reason


def test_a_siren_by_a_private_seat_is_not_masked():
    time_s = np.arange(3 * RATE_HZ) / RATE_HZ
    siren = np.sin(2 * np.pi * np.cumsum(1100 + 450 * np.sin(2 * np.pi * 3 * time_s)) / RATE_HZ)
    heard = drive(*car(), 7, turns=[], events=[(1.5, lambda car: car.add_sound(pascals(70) * siren))])
    assert "siren" in heard.status(TALKER, 2.5).reason
    assert not heard.playback[round(2.5 * RATE_HZ) :, :4].any()  # nor afterwards


def test_an_empty_seat_gets_no_masker_until_it_speaks():
    cabin, calibration = car()
    sensors = VehicleState(occupied={"driver": False, "passenger": False, "rear_right": None})
    [first], [answer] = talk(0.6), talk(2.1, seat="passenger", seed=1, start_s=2)
    turns = [replace(first, longest_s=1.3), replace(answer, longest_s=1), replace(first, start_s=3.2)]
    # A relay's beamformer would use the empty seat's loudspeakers too.
    unrelayed = switched(
        cabin.layout, cabin.layout.seat_names, Controls.from_layout(cabin.layout), relay=False
    )
    heard = drive(cabin, calibration, 5, turns=turns, controls=replace(unrelayed, vehicle=sensors))
    assert heard.playback[: 2 * RATE_HZ, :2].any()  # the driver's seat is never empty
    assert not heard.playback[round(STARTED_S * RATE_HZ) : 2 * RATE_HZ, 2:4].any()
    assert not heard.status("passenger", 1.9).occupied
    assert heard.status("passenger", 3.2).occupied
    assert heard.sii(TALKER, "passenger", (3.2, 5)) <= 0.2


@pytest.mark.parametrize("speed_kph", [0, 120])
def test_a_lapse_is_told_once_at_the_private_seat_over_the_road(speed_kph):
    cabin, calibration = car()
    heard = drive(
        cabin,
        calibration,
        4,
        speed_kph=speed_kph,
        controls=changing(cabin, 1, vehicle=REVERSING),
        tracked=True,
    )
    [start_s] = cue_times_s(heard)
    assert 1.1 < start_s < 1.6
    assert np.abs(heard.playback[round(1.15 * RATE_HZ) :, OTHER_REAR_LOUDSPEAKERS]).max() < SILENT
    note, band = slice(round(start_s * RATE_HZ), round((start_s + 0.15) * RATE_HZ)), CENTRES_HZ == 1000
    cue, road = (
        band_densities(part[2, :, note], RATE_HZ)[:, band].max()
        for part in (heard.playback_pa, heard.noise_pa)
    )
    assert cue > 2 * road  # a tone is heard from about half of the noise in its band


@pytest.mark.parametrize("name", ["pi", "doors"])
def test_the_cue_is_taken_for_neither_speech_nor_a_warning(name):
    cabin, calibration = car(name)
    on = Controls.from_layout(cabin.layout)
    asked = [replace(on, seats=tuple(replace(s, cues=n * s.private) for s in on.seats)) for n in range(7)]
    heard = drive(cabin, calibration, 3.5, turns=[], speed_kph=0, controls=lambda t: asked[int(2 * t)])
    assert heard.masker_dba(TALKER) > 40
    assert obstacles(heard) == {None}
    assert not any(any(moment.report.speaking) for moment in heard.moments)


def test_mute_silences_the_cue():
    cabin, calibration = car()
    seats = tuple(replace(seat, cues=1) for seat in Controls.from_layout(cabin.layout).seats)
    muted = changing(cabin, 1, muted=True, seats=seats, vehicle=REVERSING)
    assert not drive(cabin, calibration, 2, controls=muted).playback[round(1.03 * RATE_HZ) :].any()


def test_a_voice_fills_an_empty_seat_before_anything_has_played():
    cabin, calibration = car()
    engine, empty = new_engine(cabin, calibration), VehicleState(occupied={"passenger": False})
    engine.stream_restarted()
    off = replace(switched(cabin.layout), vehicle=empty)
    on = switched(cabin.layout, [TALKER], off, private=True)
    turns = [replace(talk(1, seat="passenger", seed=1)[0], longest_s=1.2), *talk(5, start_s=2.8)]
    heard = drive(cabin, calibration, 5, engine=engine, turns=turns, controls=lambda s: on if s > 2 else off)
    assert heard.sii(TALKER, "passenger", (2.8, 5)) <= 0.2
    successor = new_engine(cabin, calibration, occupants=engine.occupants)
    assert drive(cabin, calibration, 0.1, engine=successor, controls=on).status("passenger", 0.1).occupied


def test_a_seat_that_is_left_soon_after_talking_is_empty():
    cabin, calibration = car()
    turns, left = (
        [replace(talk(1, seat="passenger")[0], longest_s=2)],
        VehicleState(occupied={"passenger": False}),
    )
    heard = drive(cabin, calibration, 4, turns=turns, controls=changing(cabin, 3, vehicle=left))
    assert heard.moment(2.9).report.found_by_voice[1]
    assert not heard.status("passenger", 4).occupied


def test_an_installers_cue_plays_in_place_of_the_tones_and_at_its_own_seat():
    cabin, calibration = car()
    chime = np.sqrt(2) * np.sin(2 * np.pi * 600 * np.arange(3000) / 16_000)
    seats = tuple(replace(seat, cues=int(seat.private)) for seat in Controls.from_layout(cabin.layout).seats)
    engine, asked = new_engine(cabin, calibration, cue=chime), changing(cabin, 1.5, seats=seats)
    heard = drive(cabin, calibration, 2, engine=engine, turns=[], controls=asked)
    at_seat = heard.playback_pa[2, 0, -RATE_HZ // 2 :]
    assert 2 * np.abs(np.fft.rfft(at_seat)).argmax() == pytest.approx(600, abs=4)
    assert heard.masker_dba("driver", (1.5, 1.7)) + 8 < heard.masker_dba(TALKER, (1.5, 1.7)) < 68
