import itertools

import numpy as np
import pytest

from amasker_vehicle.engine.monitor.warnings.detector import SHORT_BLOCK, AlertDetector
from amasker_vehicle.engine.monitor.warnings.evidence import Evidence
from amasker_vehicle.engine.monitor.warnings.features import STRIDE
from amasker_vehicle.engine.monitor.warnings.network import LAGS, Network, score
from amasker_vehicle.resources import resource
from amasker_vehicle.simulation.speech import find_voices, read_speech
from tools.scenes.warning_cabin import (
    BLOCK,
    Scene,
    alarm_times_s,
    blocks_of,
    in_private_talk,
    listen,
    through_an_open_window,
    trial_features,
    under_a_raised_voice,
)
from tools.scenes.warning_everyday import EVERYDAY
from tools.scenes.warning_sounds import LOOKALIKES, WARNINGS

RATE = 16_000


def talk(rate_hz, voice):
    return np.concatenate([read_speech(path, rate_hz) for path in find_voices()[voice][:3]])


def seconds(count):
    return np.arange(round(count * RATE)) / RATE


def on_the_road(sound, before_s=2, after_s=4, level_dba=62):
    scene = Scene("pi", 5, 50)
    heard = np.pad(scene.outside(sound, level_dba), ((0, 0), (before_s * RATE, after_s * RATE)))
    return heard + scene.road(heard.shape[1])


def answers_between(answers, start_s, end_s):
    return set(answers[round(start_s * RATE / BLOCK) : round(end_s * RATE / BLOCK)])


def horn(length_s=0.5):
    t = seconds(length_s)
    return sum(np.sin(2 * np.pi * n * hz * t) / n for hz in (410, 505) for n in range(1, 9))


@pytest.mark.parametrize(("layout", "speed_kph", "rate_hz"), [("sedan", 50, 16_000), ("pi", 120, 14_700)])
def test_warnings_as_loud_as_the_road_are_heard_in_time_through_private_talk(layout, speed_kph, rate_hz):
    scene = Scene(layout, 7, speed_kph, rate_hz)
    deadlines_s, makers = zip(*WARNINGS.values(), strict=True)
    found_s = np.array([in_private_talk(scene, talk(rate_hz, trial % 3), list(makers)) for trial in range(5)])
    in_time = found_s <= deadlines_s
    assert in_time.mean() >= 0.85
    assert in_time.sum(0).min() >= 3, dict(zip(WARNINGS, in_time.sum(0), strict=True))


@pytest.mark.parametrize("name", ["yelp", "two-note horn", "reversing beeper", "chime"])
def test_a_very_loud_warning_in_a_quiet_car_is_heard_too(name):
    scene = Scene("pi", 3, 0)
    scene.road_dba = 85  # the warning's level follows this; the noise itself stays
    deadline_s, maker = WARNINGS[name]
    assert max(in_private_talk(scene, talk(RATE, 0), [maker] * 3)) <= deadline_s


@pytest.mark.parametrize("voice", range(3))
def test_speech_raises_no_alarm(voice):
    scene = Scene("sedan", voice, (0, 0, 80)[voice])
    assert len(alarm_times_s(scene.conversation(talk(RATE, voice)), RATE)) == 0


@pytest.mark.parametrize("voice", range(3))
def test_a_raised_voice_in_a_parked_car_is_no_siren(voice):
    scene = Scene("pi", voice, 0)
    assert len(alarm_times_s(scene.raised_voice(talk(RATE, voice)), RATE)) == 0


def test_talkers_whose_heads_keep_moving_raise_no_alarm():
    scene = Scene("pi", 0, 0)
    for first, second in itertools.permutations(range(3), 2):
        speech = np.concatenate([np.resize(talk(RATE, voice), 15 * RATE) for voice in (first, second)])
        assert len(alarm_times_s(scene.moving_talkers(speech), RATE)) == 0


def test_a_long_talk_in_a_raised_voice_hides_no_warning():
    scene = Scene("pi", 11, 0)
    names = "wail", "two-note horn", "reversing beeper"
    found_s = [
        under_a_raised_voice(scene, talk(RATE, n), [WARNINGS[name][1] for name in names]) for n in range(3)
    ]
    assert np.isfinite(found_s).all()


def test_a_warning_through_an_open_window_is_not_taken_for_a_passenger():
    warnings = [WARNINGS[name] for name in ("wail", "two-note horn", "reversing beeper")]
    deadlines_s, makers = zip(*warnings, strict=True)
    found_s = through_an_open_window(Scene("pi", 7, 50), talk(RATE, 0), list(makers))
    assert np.less_equal(found_s, deadlines_s).all()


def test_whistled_glides_seldom_pass_for_a_wail():
    scene = Scene("sedan", 4, 50)
    sounds = [LOOKALIKES["whistled glides"](scene.rng, seconds(15)) for _ in range(4)]
    assert sum(len(alarm_times_s(scene.passenger(s) + scene.road(len(s)), RATE)) for s in sounds) <= 2


def test_singing_and_humming_seldom_raise_an_alarm():
    scene = Scene("sedan", 3, 50)
    sounds = [LOOKALIKES[name](scene.rng, seconds(10)) for name in ("singing", "humming") * 3]
    assert sum(len(alarm_times_s(scene.passenger(s) + scene.road(len(s)), RATE)) for s in sounds) <= 1


def test_the_kernel_gives_what_the_trained_network_gave():
    network, scores = Network.load(resource("models") / "warnings.npz"), np.zeros((20, 3), np.float32)
    for count, (by_bin, place) in enumerate(zip(*trial_features(), strict=True)):
        if count == sum(LAGS):  # PyTorch's memory starts once its convolutions have their past
            network.recalled[:], network.cell[:] = 0, 0
        score(network, by_bin.T.copy(), place, scores[count], count)
    expected = np.loadtxt(resource("models") / "warnings-reference.txt")
    assert scores[sum(LAGS) :] == pytest.approx(expected, abs=0.005)


def test_a_horn_is_reported_while_it_lasts_and_then_let_go():
    answers = listen(on_the_road(horn(3)), RATE)
    assert answers_between(answers, 0, 2) == answers_between(answers, 7.5, 9) == {None}
    assert answers_between(answers, 2.175, 5) == {"horn"}


def test_a_faint_likeness_to_another_warning_does_not_prolong_a_pause():
    answers = list(map(Evidence(STRIDE / RATE).add, [[9, -9, -9]] * 5 + [[-9, -1, -9]] * 100))
    assert answers[5] == "siren" and answers[-1] is None


@pytest.mark.parametrize(
    ("horn_scores", "least_s", "most_s"), [([0.2, 1.3], 0.15, 0.3), ([3.0] * 7, 1.1, 1.3)]
)
def test_a_syllable_that_passes_for_a_horn_pauses_only_briefly(horn_scores, least_s, most_s):
    evidence = Evidence(STRIDE / RATE)
    answers = [evidence.add([-9, score, -9]) for score in horn_scores + [-9] * 60]
    assert least_s < answers.count("horn") * STRIDE / RATE < most_s


def test_everyday_sounds_seldom_raise_an_alarm():
    scene, speech = Scene("pi", 2, 50), np.resize(talk(RATE, 0), 10 * RATE)
    alarms = {name: len(alarm_times_s(life(scene, speech), RATE)) for name, life in EVERYDAY.items()}
    assert sum(alarms.values()) <= 1, alarms


def test_the_gaps_between_beeps_are_bridged():
    t = seconds(12)
    answers = listen(on_the_road(np.sin(2 * np.pi * 1100 * t) * (t % 1.5 < 0.5)), RATE)
    assert answers_between(answers, 3, 14) == {"beeps"}
    assert answers[-1] is None


def test_a_beeper_is_not_learned_as_noise():
    t = seconds(40)
    answers = listen(on_the_road(np.sin(2 * np.pi * 1300 * t) * (t % 1 < 0.5), after_s=0), RATE)
    assert answers_between(answers, 3, 42) == {"beeps"}


def test_a_long_siren_is_not_learned_as_noise():
    answers = listen(on_the_road(WARNINGS["yelp"][1](np.random.default_rng(0), seconds(30))), RATE)
    assert answers_between(answers, 3, 32) == {"siren"}
    assert answers[-1] is None


def test_an_endless_whine_does_not_end_privacy_for_good():
    answers = listen(on_the_road(np.sin(2 * np.pi * 1500 * seconds(20)), after_s=0), RATE)
    assert answers_between(answers, 14, 22) == {None}


@pytest.mark.parametrize("microphones", [1, 2, 3])
def test_few_microphones_are_enough(microphones):
    assert "horn" in listen(on_the_road(horn(), after_s=0)[:microphones], RATE)


def test_silence_bad_samples_and_a_dead_microphone_do_no_harm():
    heard = on_the_road(horn(), before_s=4, after_s=0)
    heard[:, :RATE] = 0
    heard[:, RATE : RATE + 3] = np.nan, np.inf, 1e30
    heard[1] = 0
    answers = listen(heard, RATE)
    assert answers_between(answers, 0, 4) == {None}
    assert answers[-1] == "horn"


@pytest.mark.parametrize("block_samples", [48, 147, 640])
def test_the_size_of_a_block_changes_nothing_but_when_the_answer_comes(block_samples):
    heard = on_the_road(horn(), after_s=0)

    def heard_at(samples):
        detector, ends = AlertDetector(RATE, samples, len(heard)), range(samples, heard.shape[1], samples)
        return next(end for end in ends if detector.process(heard[:, end - samples : end]))

    waited_blocks = (heard_at(block_samples) - heard_at(STRIDE)) // block_samples
    assert waited_blocks == (1 if block_samples <= SHORT_BLOCK else 0)


def test_the_network_rests_on_a_steady_road_and_wakes_for_a_horn():
    heard = on_the_road(horn(), before_s=8, after_s=0)
    detector = AlertDetector(RATE, BLOCK, len(heard))
    answers, resting = zip(*((detector.process(b), detector.resting) for b in blocks_of(heard)), strict=True)
    assert np.mean(resting[4 * RATE // BLOCK : 8 * RATE // BLOCK]) > 0.5
    assert answers_between(answers, 8.175, 8.5) == {"horn"}
