"""Music, prompts and calls in scenarios, and in the live car of `--play`."""

import numpy as np
import pytest
import soundfile

from amasker_vehicle.errors import InputError
from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.layout import ports
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin
from amasker_vehicle.simulation.car import SimulatedCar
from amasker_vehicle.simulation.live_head_unit import LiveHeadUnit, parse_playlist, with_inputs_for
from amasker_vehicle.simulation.media import at_ears, feeds
from amasker_vehicle.simulation.report.happenings import happenings

from .plans import CHEAP, TALK, plan_of

RATE_HZ = 16_000
WIRED = (
    'media=[{name="radio", pcm="a"}, {name="guide", pcm="b", role="navigation"}]',
    "call={far_end={pcm='c'}, uplink={pcm='d'}}",
)


def sounding_s(sound):
    return np.flatnonzero(sound.any(1))[[0, -1]] / RATE_HZ


def test_a_scenario_plays_music_a_prompt_and_a_call_at_their_times_and_levels(tmp_path):
    text = """seconds = 6
        music = [{from_s = 1, until_s = 5, level_dba = 60}]
        prompts = [{at_s = 2}]
        calls = [{seats = "rear", until_s = 2}, {seats = "driver", from_s = 2, until_s = 4}]"""
    plan = plan_of(tmp_path, TALK + text, *WIRED)
    music, prompt, far_end = (plan.soundtrack.wired[k] for k in ("media.radio", "media.guide", ports.FAR_END))
    assert [*sounding_s(music), *sounding_s(prompt), *sounding_s(far_end)] == pytest.approx(
        [1, 5, 2, 4.8, 0, 4], abs=0.05
    )
    radio, guide = (
        at_ears(plan.cabin, feeds(plan.layout, *pair))
        for pair in zip(plan.layout.media, (music[RATE_HZ : 5 * RATE_HZ], prompt[32_000:76_800]), strict=True)
    )
    assert [dba(radio, RATE_HZ).mean(), dba(guide[0], RATE_HZ).mean()] == pytest.approx([60, 68], abs=1)
    callers = [[seat.name for seat in plan.switches.at(s).seats if seat.call] for s in (1, 3, 5)]
    assert callers == [["rear_left", "rear_right"], ["driver"], []]
    assert {(2, "a prompt at 68 dBA"), (4, "call ended: driver")} <= set(happenings(plan))


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("calls = [{seats = 'rear'}]", (), r"calls.0: the layout has no \[call\] table"),
        ("prompts = [{at_s = 1}]", (), 'prompts.0: .* role = "navigation"'),
        ("prompts = [{at_s = 9}]\nseconds = 5", WIRED, "prompts.0.at_s is 9, but the ride ends"),
        ("calls = [{seats = 'rear'}, {seats = 'driver', from_s = 2}]", WIRED, "one line"),
        ("calls = [{seats = 'boot'}]", WIRED, "calls.0: unknown seat or zone 'boot'"),
    ],
)
def test_a_sound_that_cannot_be_played_is_named(tmp_path, text, settings, message):
    with pytest.raises(InputError, match=message):
        plan_of(tmp_path, TALK + text, *settings)


def test_the_live_head_unit_plays_a_reference_itself_and_repeats_a_users_far_end(tmp_path):
    soundfile.write(tmp_path / "far=end.wav", np.sin(np.arange(RATE_HZ // 2)) / 2, RATE_HZ)
    playlist = parse_playlist(["Music", f"call={tmp_path / 'far=end.wav'}"])
    given = load_layout("pi", [*CHEAP, 'media=[{name="radio", channels=4, kind="reference"}]'])
    layout = with_inputs_for(given, playlist)
    car = SimulatedCar(Cabin(layout))
    head_unit, periods, ears_pa = LiveHeadUnit(car, playlist), [], []
    for _ in range(250):
        periods.append(head_unit.read())
        head_unit.write(np.zeros((128, layout.audio.playback_channels), np.float32))
        ears_pa.append(car.heard.playback.ears)
    far_end = np.vstack(periods)[RATE_HZ:, ports.input_columns(layout)[ports.FAR_END]]
    assert 20 * np.log10(far_end.std()) == pytest.approx(-26, abs=0.5)
    assert layout.media == given.media and np.vstack(periods)[:, 4].std() > 0.001
    assert dba(np.concatenate(ears_pa, -1), RATE_HZ).mean() == pytest.approx(65, abs=3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run pi --calibration none --play music", "needs --audio sim"),
        ("run pi --calibration none --audio sim --play musik", "did you mean 'music'"),
        ("demo --play call", "needs --serve"),
    ],
)
def test_a_mistake_in_play_is_named(cli, words, message):
    result = cli(*words.split())
    assert result.returncode == 2 and message in result.stderr
