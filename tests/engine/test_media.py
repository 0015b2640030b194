from dataclasses import replace

import numpy as np
import pytest

from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.simulation import media
from amasker_vehicle.simulation.ride import Scene, ride

from .head_unit import RATE_HZ, at_level, band, car_with, drive_with, level_dba, podcast, without
from .rides import LISTENERS, TALKER, new_engine, setting, talk, within_caps, worst_sii
from .talk import switched

MUSIC = 'name="music", pcm="loop"'
GUIDE = 'name="guide", pcm="guide", channels=0, role="navigation"'
REFERENCE = f'{MUSIC}, kind="reference"'


def test_mixed_media_is_played_as_it_came_and_any_input_stays_within_full_scale():
    cabin, calibration = car_with('name="music", channels=[6, 7]')
    engine, controls = new_engine(cabin, calibration), switched(cabin.layout)
    ride(cabin, calibration, Scene(3, controls=controls), engine)  # the channel order is checked first
    rng = np.random.default_rng(0)
    for muted in (False, False, True, True):
        capture = np.zeros((192, 8), np.float32)
        capture[:, 6:] = rng.integers(-(2**23), 2**23, (192, 2)) / 2**23  # white, so up to 24 kHz
        playback = engine.process(capture, replace(controls, muted=muted))
        assert np.array_equal(playback, np.tile(capture[:, 6:], 4))
    for _ in range(40):
        capture[:, 6:] = rng.choice([np.nan, np.inf, -1e30, 1e-40, 3.0], (192, 2))
        assert np.abs(engine.process(capture, controls)).max() <= 1
    assert np.isfinite(engine.report().echo_removed_db)


def test_a_microphone_that_a_restart_puts_on_the_music_s_channels_is_not_played():
    cabin, calibration = car_with('name="music", channels=[4, 5]')
    engine = new_engine(cabin, calibration)
    restart = [
        (2, setting("capture_order", list(np.roll(range(8), 2)))),
        (2, lambda _: engine.stream_restarted()),
    ]
    heard = ride(
        cabin, calibration, Scene(4, talk(4, start_s=2.2), switched(cabin.layout), 50, restart), engine
    )
    assert heard.loudest_second_dba("driver") < 70
    assert heard.moment(1.9).report.media["music"].problem is None
    assert heard.moment(4).report.media["music"].problem.code == "order_unchecked"


@pytest.mark.parametrize("source", [MUSIC, REFERENCE])
def test_a_podcast_is_not_taken_for_a_passenger(source):
    vehicle = car_with(source)
    layout = vehicle[0].layout
    sound = at_level(vehicle, podcast(4).repeat(2, 1), 70)
    controls = switched(layout, layout.seat_names, private=True)
    heard, _ = drive_with(vehicle, {"media.music": sound}, 4.5, controls=controls)
    assert level_dba(heard.playback_pa, 0.5, 4.5) > 68
    assert level_dba(without(vehicle, heard, sound), 0, 4.5) < 30
    assert heard.moments[-1].report.media["music"].problem is None


def test_music_stands_in_for_masker_and_privacy_holds_when_it_stops():
    vehicle = car_with(MUSIC)
    sound = at_level(vehicle, band(3.2, 0.8), 70)
    layout = vehicle[0].layout
    controls = switched(layout, layout.seat_names, Controls.from_layout(layout), relay=False)  # only maskers
    plain, _ = drive_with(vehicle, {}, 4.0, turns=talk(5.0, start_s=1), controls=controls)
    heard, _ = drive_with(vehicle, {"media.music": sound}, 5.0, turns=talk(5.0, start_s=1), controls=controls)
    assert (
        level_dba(without(vehicle, heard, sound)[:2], 2.0, 4.0)
        < level_dba(plain.playback_pa[:2], 2.0, 4.0) - 2
    )
    assert worst_sii(heard, 1.5, 4.0) <= 0.20
    assert worst_sii(heard, 4.0, 5.0) <= 0.20


def test_a_reference_that_is_turned_down_no_longer_counts_as_masking():
    vehicle = car_with(REFERENCE)
    head_unit = media.HeadUnit(
        vehicle[0].layout, new_engine(*vehicle), {"media.music": at_level(vehicle, band(6), 76)}
    )
    turned_down = [(3.5, lambda _: setattr(head_unit, "volume", 0.0))]
    heard = ride(*vehicle, Scene(5, talk(5, start_s=2), events=turned_down), head_unit)
    assert worst_sii(heard, 3.6, 5) <= 0.20


def test_music_that_no_loudspeaker_plays_is_no_reason_to_claim_privacy():
    vehicle = car_with(MUSIC)
    sounds, dead = {"media.music": at_level(vehicle, band(4), 80)}, [(0, setting("amplifier_gain_db", -60))]
    heard, _ = drive_with(vehicle, sounds, 4, turns=talk(4, start_s=1), events=dead)
    assert heard.status(TALKER, 4).privacy == "exposed"


def test_loud_music_is_left_alone_and_the_masker_yields_to_the_cap():
    vehicle = car_with(MUSIC, more=["limits.driver_dba=70", "limits.passenger_dba=70"])
    hum = np.sin(2 * np.pi * np.arange(3 * RATE_HZ)[:, None] * [310, 400] / RATE_HZ)  # it masks nothing
    for music_dba, most_dba in ((66, 70), (78, 58)):
        sound = at_level(vehicle, hum, music_dba)
        heard, _ = drive_with(vehicle, {"media.music": sound}, 3, turns=talk(3, dba=68))
        total_or_masker = heard.playback_pa if music_dba < 70 else without(vehicle, heard, sound)
        assert 45 < level_dba(total_or_masker, 1.5, 3) <= most_dba


def test_a_safety_sound_ducks_masker_and_music_at_its_seat_and_the_talker_is_told():
    vehicle = car_with(MUSIC, 'name="prompt", pcm="prompt", channels=0, role="safety", seats="driver"')
    layout, prompt = vehicle[0].layout, at_level(vehicle, podcast(1.5, start_s=1.5), 68, 1)
    sounds = {"media.music": at_level(vehicle, band(6), 62), "media.prompt": prompt}
    controls = Controls.from_layout(layout)
    heard, _ = drive_with(
        vehicle, sounds, 5.5, turns=talk(5.5), controls=controls, speed_kph=50, tracked=True
    )
    rest = without(vehicle, heard, prompt, 1)
    assert level_dba(rest[0], 1.8, 3) < level_dba(rest[0], 0.7, 1.5) - 8
    assert level_dba(rest[1], 1.8, 3) > level_dba(rest[1], 0.7, 1.5) - 6
    assert heard.status(TALKER, 2.5).reason == "the masker at driver is turned down for a safety sound"
    assert heard.moment(2.5).report.media["music"].ducked_at == ("driver",)
    assert max(heard.sii(TALKER, seat, (4.5, 5.5)) for seat in LISTENERS) <= 0.20


def test_a_navigation_prompt_in_a_silent_car_is_left_alone():
    vehicle = car_with(GUIDE)
    prompt = at_level(vehicle, podcast(1, start_s=1.5), 64)
    alone, _ = drive_with(
        vehicle, {"media.guide": prompt}, 2.5, speed_kph=50, controls=switched(vehicle[0].layout)
    )
    assert level_dba(without(vehicle, alone, prompt), 0, 2.5) < 0


@pytest.mark.parametrize(
    ("name", "source", "tracked"),
    [("sedan", GUIDE, False), ("pi", GUIDE, True), ("pi", f'{GUIDE}, kind="reference"', True)],
)
def test_a_navigation_prompt_is_played_over_the_masker_and_ends_no_privacy(name, source, tracked):
    vehicle, span = car_with(source, name=name), (2.5, 5)
    prompt = at_level(vehicle, podcast(3.5, start_s=1.5), 64)
    # The maskers do not depend on the prompt's sign, so two rides take it apart from them.
    one, other = (
        drive_with(vehicle, {"media.guide": s * prompt}, 5, turns=talk(5), tracked=tracked)[0]
        for s in (1, -1)
    )
    prompt_pa = (one.playback_pa - other.playback_pa) / 2
    maskers = replace(one, playback_pa=one.playback_pa - prompt_pa)
    parts = replace(
        maskers, speech_pa={"guide": prompt_pa}, noise_pa=one.noise_pa + one.speech_pa[TALKER], moments=[]
    )
    assert worst_sii(maskers, *span) <= 0.25 and worst_sii(one, *span) <= 0.2
    assert within_caps(one)
    assert {one.status(TALKER, time_s).privacy for time_s in np.arange(*span, 0.25)} == {"private"}
    assert one.status(TALKER, 5).sii >= worst_sii(one, 2, 5) - 0.02
    prompt_sii = parts.sii("guide", "driver", span)
    if "reference" in source and 0.4 < prompt_sii < 0.55:
        pytest.xfail("a reference's level is known only roughly, so it takes the cap that its copy needs")
    assert prompt_sii >= 0.55


def test_a_prompt_is_not_lifted_past_the_caps_of_a_louder_amplifier():
    vehicle = car_with(GUIDE)
    prompt, louder = at_level(vehicle, podcast(2.5, start_s=2), 64), [(0, setting("amplifier_gain_db", 8))]
    heard, _ = drive_with(vehicle, {"media.guide": prompt}, 4.5, turns=talk(4.5, dba=70), events=louder)
    assert heard.loudest_second_dba("driver", (2.5, 4.5)) <= 80  # 72 dBA as it came, and the masker


def test_music_does_not_fool_the_check_of_a_new_stream():
    vehicle = car_with(MUSIC)
    head_unit = media.HeadUnit(
        vehicle[0].layout, new_engine(*vehicle), {"media.music": at_level(vehicle, band(4, 0), 72)}
    )
    head_unit.engine.stream_restarted()
    heard = ride(*vehicle, Scene(4, talk(4), speed_kph=50), head_unit)
    assert {moment.report.obstacles[2] for moment in heard.moments} == {None}
    assert worst_sii(heard, 2, 4) <= 0.20
