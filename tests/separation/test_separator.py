import numpy as np
import pytest

from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.separation.frames import BAND_SUMS, HOP, all_spectra, bark_sums, powers
from amasker_vehicle.separation.separator import DELAY_SAMPLES, Separator
from amasker_vehicle.separation.whole_frames import separated
from amasker_vehicle.simulation.cabin import Cabin, Pose
from amasker_vehicle.simulation.interior import Interior
from tools.benchmarks.separation.methods import staged

from .scenes import RATE, cabin_of, db, improvement_db, road, run, separator_for, si_sdr_db, spoken, talk

METHODS = ["network", "phase-error", "target-cancellation", "cardioids"]


def two_rows(name, seconds, rate_hz=RATE):
    front = talk(name, 0, 0, 0.3, seconds, seconds, rate_hz=rate_hz)
    rear = talk(name, 3, 1, 0.3, seconds, seconds, rate_hz=rate_hz)
    return front, rear, front + rear + road(name, 50, seconds, rate_hz)


@pytest.mark.parametrize(("name", "rate_hz"), [("sedan", RATE), ("pi", 14_700), ("seven-seater", RATE)])
def test_two_rows_are_separated(name, rate_hz):
    front, rear, mixture = two_rows(name, 5, rate_hz)
    separator = separator_for(name, rate_hz=rate_hz)
    speech = run(separator, mixture).speech
    for seat, truth in ((0, front), (3, rear)):
        microphone = separator.references[seat]
        assert improvement_db(speech[seat], mixture[microphone], truth[microphone]) > 4


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("mask", ["soft", "binary"])
def test_untrained_masks_favour_the_talkers(method, mask):
    *_, mixture = two_rows("sedan", 3)
    output = run(separator_for("sedan", f"separation.method={method}", f"separation.mask={mask}"), mixture)
    power = (output.speech[:, RATE:] ** 2).mean(1)
    assert db(power[[0, 3]].min() / power[[1, 2]].max()) > 6
    assert output.masks[20:].min() == pytest.approx(10 ** (-30 / 20), rel=0.01)


def test_smoothing_calms_a_binary_mask():
    *_, mixture = two_rows("sedan", 1)
    binary = "separation.method=cardioids", "separation.mask=binary"
    raw, smooth = (
        run(separator_for("sedan", *binary, f"separation.smoothing_ms={ms}"), mixture, audio=False).masks
        for ms in (0, 30)
    )
    assert len(np.unique(raw.round(3))) == 2
    kept_over_8_ms = (1 - np.abs(np.diff(smooth, axis=0)).max()) ** (0.008 * RATE / HOP)
    assert kept_over_8_ms > 0.75


@pytest.mark.parametrize("method", ["phase-error", "cardioids"])
def test_a_method_that_needs_pairs_is_refused_without_them(method):
    with pytest.raises(InputError, match="two microphones for each seat, and 'driver' has one"):
        separator_for("pi", f"separation.method={method}")


@pytest.mark.parametrize(
    ("position", "reason"), [("[1.8,0.34,1.11]", "apart"), ("[1.6,0.29,1.11]", "degrees off")]
)
def test_cardioids_are_refused_for_a_pair_that_cannot_form_them(position, reason):
    with pytest.raises(InputError, match=f"'driver' is .* {reason}"):
        separator_for("sedan", "separation.method=cardioids", f"microphones.1.position={position}")


@pytest.mark.parametrize("name", ["sedan", "pi"])
@pytest.mark.parametrize("speed_kph", [0, 120])
def test_only_the_talker_is_given_speech(name, speed_kph):
    speech = talk(name, 2, 2, 1, 4, 4) * (1 + speed_kph / 120)
    separator = separator_for(name)
    claimed = run(separator, speech + road(name, speed_kph, 4), audio=False).claimed
    truth = powers(all_spectra(speech[separator.references[2]]))[:, 6:].sum(1)
    assert abs(db(claimed[:, 2].sum() / truth.sum())) < 2
    assert db(claimed[:, [0, 1, 3]].sum(0).max() / truth.sum()) < -20
    onset = np.argmax(truth > 0.1 * truth.mean())
    assert claimed[onset + 1, 2] > 0.25 * truth[onset + 1]
    assert db(claimed[40 : onset - 20].mean() / truth.mean()) < -25


def separated_whole(layout, sound):
    return np.hstack(list(separated(Separator(layout, RATE), [sound])))[:, : sound.shape[1]]


@pytest.mark.parametrize("seed", range(3))
def test_nobody_is_erased_when_four_begin_together_and_two_share_a_console(seed):
    places = [f"microphones.{index}.position=[1.72,{y},1.1]" for index, y in enumerate((0.05, -0.05))]
    layout, rng = load_layout("pi", places), np.random.default_rng(seed)
    cabin = Cabin(layout, seed, Interior(direct_db=-6))
    speech = np.array([
        spoken(cabin, seat, who, rng.uniform(0.2, 0.8), 3, 3, Pose.random(rng))
        for seat, who in enumerate(np.resize(rng.permutation(3), 4))
    ])  # fmt: skip
    given = separated_whole(layout, speech.sum(0) + road("pi", 0, 3))
    assert np.abs(db((given**2).sum(1) / (speech[range(4), range(4)] ** 2).sum(1))).max() < 4


@pytest.mark.parametrize("name", ["sedan", "pi"])
@pytest.mark.parametrize("lean_m", [(0.25, 0, -0.05), (0.4, 0, -0.05), (0.4, 0.15, -0.14)])
def test_a_talker_who_leans_forward_stays_with_their_own_seat(name, lean_m):
    sound = spoken(cabin_of(name), 3, 1, 0.3, 2.5, 2.5, Pose(0, lean_m)) + road(name, 50, 2.5)
    output = run(separator_for(name), sound)
    claimed, power = output.claimed.sum(0), (output.speech**2).sum(1)
    assert db(claimed[3] / claimed[:3].max()) > 10
    assert db(power[3] / power[:2].max()) > 10


@pytest.mark.parametrize("name", ["sedan", "pi"])
def test_a_voice_from_between_the_front_seats_stays_out_of_the_driver_s_speech(name):
    rear = spoken(cabin_of(name), 3, 1, 0.3, 4, 4, Pose(0, (0.4, 0.15, -0.14)))
    front = talk(name, 0, 0, 1.5, 4, 4)
    sounds = np.array([front + rear + road(name, 50, 4), front, rear])
    own, leak = (staged(separator_for(name), sounds)[1:, 0] ** 2).sum(1)
    assert db(own / leak) > 15


def test_whole_frames_are_cleaner_than_the_relay_s_path_and_the_same_for_any_blocks():
    front, _, mixture = two_rows("sedan", 4)
    speech = separated_whole(load_layout("sedan"), mixture)
    pieces = np.hstack(list(separated(separator_for("sedan"), np.split(mixture, [7, 7, 40_000], 1))))
    assert pieces[:, : 4 * RATE] == pytest.approx(speech, abs=1e-6)
    at_once = run(separator_for("sedan"), mixture).speech
    assert si_sdr_db(speech[0], front[0]) > si_sdr_db(at_once[0], front[0]) + 2


def test_a_turn_after_a_long_silence_starts_at_once():
    again = talk("sedan", 0, 0, 7, 8, 8)
    others = talk("sedan", 0, 0, 0, 2, 8) + talk("sedan", 3, 1, 2, 7, 8) + road("sedan", 0, 8)
    first = slice(7 * RATE, 7 * RATE + RATE // 3)
    speech = run(separator_for("sedan"), again + others).speech[0, first]
    assert speech @ again[0, first] / (again[0, first] ** 2).sum() > 0.7


def test_the_filters_follow_a_head_that_turns():
    turned = talk("sedan", 0, 0, 3, 7, 7, turn_deg=-40)
    others = talk("sedan", 0, 0, 0, 3, 7, turn_deg=40) + talk("sedan", 3, 1, 0, 7, 7) + road("sedan", 50, 7)
    late = slice(4 * RATE, None)
    speech = run(separator_for("sedan"), turned + others).speech
    assert improvement_db(speech[0, late], (turned + others)[0, late], turned[0, late]) > 4


def test_interference_is_the_speech_of_other_zones():
    speech = talk("sedan", 3, 1, 0.3, 3, 3)
    sound, moved = speech + road("sedan", 0, 3), separator_for("sedan")
    truth = (powers(all_spectra(speech[0])) @ BAND_SUMS @ bark_sums(RATE)).sum(0)
    bark = run(separator_for("sedan"), sound, audio=False).bark.sum(0)
    assert np.abs(db(bark[0] / truth))[2:16].max() < 3
    assert db(bark[2, 2:].sum() / truth[2:].sum()) < -10  # the talker's partner
    moved.set_zones(["one", "two", "two", "one"])
    bark = run(moved, sound, audio=False).bark.sum(0)
    assert db(bark[2, 2:].sum() / bark[0, 2:].sum()) > 10


@pytest.mark.parametrize("method", METHODS)
def test_the_level_does_not_matter(method):
    *_, mixture = two_rows("sedan", 1)
    quiet, loud = (
        run(separator_for("sedan", f"separation.method={method}"), mixture * gain).speech / gain
        for gain in (0.01, 100)
    )
    assert db(((quiet - loud) ** 2).sum() / (loud**2).sum()) < -25


def test_output_is_causal_and_the_same_for_any_blocks():
    *_, mixture = two_rows("sedan", 1)
    whole = separator_for("sedan").process(mixture)
    separator, cuts = separator_for("sedan"), np.sort(np.random.default_rng(0).integers(RATE, size=200))
    pieces = np.hstack([separator.process(block) for block in np.split(mixture, cuts, axis=1)])
    assert pieces == pytest.approx(whole, abs=1e-6)
    lags = [whole[0, lag : lag + RATE - HOP] @ mixture[0, : RATE - HOP] for lag in range(HOP)]
    assert np.argmax(lags) == pytest.approx(DELAY_SAMPLES, abs=3)
    assert DELAY_SAMPLES / RATE <= 0.001


def test_masks_are_the_same_without_audio():
    *_, mixture = two_rows("pi", 1)
    with_audio, without = (run(separator_for("pi"), mixture, audio) for audio in (True, False))
    assert np.array_equal(with_audio.masks, without.masks)
    assert not without.speech.any()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.filterwarnings("error")
def test_it_recovers_from_silence_bad_samples_and_faulty_microphones(method):
    front, _, mixture = two_rows("sedan", 2)
    broken = mixture[:, :RATE].copy()
    broken[0, ::50], broken[1, ::70], broken[2], broken[3], broken[4] = np.nan, np.inf, 0, 1, 1e30
    identical = np.tile(mixture[0, :RATE], (8, 1))
    separator = separator_for("sedan", f"separation.method={method}")
    assert not run(separator, np.zeros_like(broken)).speech.any()
    speech = run(separator, np.hstack([broken, identical, mixture, mixture, mixture])).speech
    assert np.isfinite(speech).all()
    assert np.corrcoef(speech[0, -2 * RATE :], front[0])[0, 1] > 0.6
