import numpy as np
import pytest
from scipy import signal

from amasker_vehicle.engine.engine import Engine
from amasker_vehicle.engine.render.maskers import paper
from amasker_vehicle.hearing.bands import A_WEIGHTED_WIDTHS_HZ, BANDS, band_means
from amasker_vehicle.hearing.cover import a_weighted, least_masker
from amasker_vehicle.hearing.sii import IMPORTANCE, NORMAL_SPEECH_DENSITY, sii
from amasker_vehicle.simulation.ride import Scene, ride

from .talk import REAR, car, switched, talk, turns

VOWEL_BARK = 1e-5 * 10 ** (np.interp(np.arange(21), [0, 4, 8, 12, 15, 20], [-10, 0, -18, -12, -25, -35]) / 10)


@pytest.mark.parametrize(("masker", "limit"), [("paper", 0.40), ("steady", 0.22)])
def test_the_other_maskers_hide_speech_and_then_stop(masker, limit):
    vehicle = car("pi", f"privacy.masker={masker}")
    heard = talk(vehicle, turns(REAR, 1), switched(vehicle[0].layout, REAR, private=True), after_s=3.4)
    end_s = heard.turns[0].end_s
    assert heard.sii("rear_left", "driver") <= limit
    assert heard.masker_dba("driver", (end_s + 3, end_s + 3.4)) < 20


@pytest.mark.parametrize(("speed_kph", "dba"), [(0, 54), (50, 62)])
def test_the_default_masker_has_no_burst_and_swells_gently_at_an_even_level(speed_kph, dba):
    vehicle = car("pi", "audio.rate=16000")
    (turn,), controls = turns(REAR, 1, dba=dba), switched(vehicle[0].layout, REAR, private=True)
    heard = talk(vehicle, [turn], controls, speed_kph=speed_kph, tracked=True)
    sound_pa = heard.playback_pa[0, 0, round((turn.start_s + 0.1) * 16_000) : round(turn.end_s * 16_000)]
    bands = signal.spectrogram(sound_pa, window="hann", nperseg=2000)[2].T @ band_means(2000, 16_000)
    levels = bands @ A_WEIGHTED_WIDTHS_HZ
    soft_db, loud_db = np.percentile(10 * np.log10(bands), [10, 90], 0)
    assert 10 * np.log10(levels.max() / levels.mean()) < 6
    assert 6 < (loud_db - soft_db) @ IMPORTANCE < 10


def test_a_first_words_cover_does_not_depend_on_how_the_swells_fall():
    vehicle = cabin, calibration = car("pi", "audio.rate=16000")
    script, controls = turns(REAR, 2), switched(cabin.layout, REAR, private=True, relay=False)
    first_word_s, indexes = (script[1].start_s, script[1].start_s + 0.3), []
    for key in range(1, 9):
        engine = Engine(cabin.layout, calibration, noise_key=bytes([key]))
        heard = ride(*vehicle, Scene(first_word_s[1] + 0.1, script, controls), engine)
        indexes.append(heard.sii("rear_right", "driver", first_word_s))
    assert max(indexes) < 0.2
    assert np.ptp(indexes) < 0.015


@pytest.mark.parametrize("seed", range(5))
def test_the_masker_gives_what_the_road_lacks_and_never_more_than_the_cap(seed):
    rng, masker = np.random.default_rng(seed), np.empty(BANDS)
    speech, road = NORMAL_SPEECH_DENSITY * 10 ** rng.uniform(-0.5, 0.5, (2, BANDS))
    least_masker(speech, road, 1.0, 0.2, masker)
    assert 0.18 < sii(speech, road + masker) < 0.205
    least_masker(speech, road, cap_pa2 := a_weighted(masker) / 2, 0.2, masker)
    assert a_weighted(masker) == pytest.approx(cap_pa2)
    least_masker(speech, 30 * road, 1.0, 0.2, masker)
    assert not masker.any()


def test_the_ideal_maskers_threshold_is_the_speech():
    masker = paper.ideal_masker(VOWEL_BARK)
    offsets_db = (9 + paper.BARK_NUMBERS) * paper.flatness_coefficient(masker) + 5.5
    threshold = paper.UNSPREADING @ (paper.SPREADING @ masker / 10 ** (offsets_db / 10))
    assert np.abs(10 * np.log10(threshold / VOWEL_BARK)).max() < 0.5


def test_flatness_is_0_for_white_noise_and_1_for_a_tone():
    assert paper.flatness_coefficient(paper.BARK_WIDTHS_HZ) == pytest.approx(0, abs=1e-9)
    assert paper.flatness_coefficient(np.eye(21)[8] + 1e-12) == 1


def test_reshaping_leaves_two_lines_of_the_same_power():
    shaped = paper.reshaped(VOWEL_BARK)
    bends = np.abs(np.diff(np.log(shaped), 2)) > 1e-9
    assert np.flatnonzero(bends).tolist() == [VOWEL_BARK.argmax() - 1]
    assert shaped.sum() == pytest.approx(VOWEL_BARK.sum())


@pytest.mark.parametrize("seed", range(5))
def test_the_planned_spectrum_meets_its_aim_with_less_power_than_speech_shaped_noise(seed):
    speech = NORMAL_SPEECH_DENSITY * 10 ** np.random.default_rng(seed).uniform(-0.5, 0.5, BANDS)
    cover = np.empty(BANDS)
    least_masker(speech, np.zeros(BANDS), 1.0, 0.2, cover)
    same_power = speech * a_weighted(cover) / a_weighted(speech)
    assert 0.19 < sii(speech, cover) <= 0.2 < sii(speech, same_power) - 0.02


def test_the_noise_neither_repeats_nor_loops():
    cabin, calibration = car()
    controls, script = switched(cabin.layout, REAR, private=True), turns(REAR, 1)
    first, second = (
        talk(car(), script, controls, engine=Engine(cabin.layout, calibration)).playback for _ in range(2)
    )
    channel = first.std(0).argmax()
    one, other = (np.fft.rfft(each[:, channel], 2 * len(first)) for each in (first, second))
    hz = np.fft.rfftfreq(2 * len(first), 1 / cabin.layout.audio.rate)
    one, other = (each / np.abs(each) * ((hz > 200) & (hz < 7000)) for each in (one, other))
    itself, across = np.abs(np.fft.irfft(one * one.conj())), np.abs(np.fft.irfft(one * other.conj()))
    assert itself[480:-480].max() < 0.05 * itself[0]
    assert across.max() < 0.05 * itself[0]
