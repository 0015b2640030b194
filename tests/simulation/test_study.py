"""The judge and its advice, with stand-ins whose playback is known."""

import re
from dataclasses import replace

import numpy as np
import pytest

from amasker_vehicle.engine.report import Report
from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.simulation.cabin import exact_calibration
from amasker_vehicle.simulation.report.drawing import Label
from amasker_vehicle.simulation.report.page import render
from amasker_vehicle.simulation.ride import Scene, ride, ride_into
from amasker_vehicle.simulation.speech import CLIPS
from amasker_vehicle.simulation.study.advice import advise, headline
from amasker_vehicle.simulation.study.figures import figures
from amasker_vehicle.simulation.study.links import find_links
from amasker_vehicle.simulation.study.logbook import Listening, Logbook
from amasker_vehicle.simulation.study.overheard import transcribe_study
from amasker_vehicle.simulation.study.rides import Study
from amasker_vehicle.simulation.study.summary import summarise
from amasker_vehicle.simulation.words import WordCount

from .plans import TALK, plan_of

DRIVER, REAR_LEFT = 0, 2
NOBODY, EVERYBODY = (False,) * 4, (True,) * 4
REPORT = Report(EVERYBODY, EVERYBODY, NOBODY, ((None,) * 4,) * 4, (None,) * 4, NOBODY)


class Player:
    """Plays to the front seats: hiss while a seat is private, and a copy of one seat's voice."""

    def __init__(self, plan, hiss=0.0, copy=0.0, follow=0.0, report=REPORT):
        self.rng, self.frame, self.hiss, self.said = np.random.default_rng(0), 0, hiss, report
        voice = np.zeros(round(16_000 * (plan.seconds + 1)))
        for turn in (turn for turn in plan.turns if turn.seat == "rear_left"):
            speech = turn.speech_pa(16_000)
            voice[round(16_000 * (turn.start_s + 0.003)) :][: len(speech)] = speech
        self.sound = voice * (copy + follow * self.rng.choice([-1, 1], len(voice)))

    def process(self, capture, controls, results):
        playback, hiss = np.zeros((128, 8), np.float32), self.hiss * controls.seats[REAR_LEFT].private
        playback[:, :4] = self.rng.normal(0, hiss, (128, 4)) + self.sound[self.frame :][:128, None]
        self.frame += 128
        return playback

    def take_jobs(self):
        return []

    def report(self):
        return self.said


def scene_of(plan):
    return Scene(plan.seconds, plan.turns, plan.switches.at, plan.driving.speed_kph.at)


def ears_of(plan, engine=None, **playing):
    logbook = Logbook(plan.layout, plan.seconds, Listening())
    ride_into(logbook, plan.cabin, scene_of(plan), engine or Player(plan, **playing))
    return logbook.close()


def study_of(plan, **playing):
    off, on = ears_of(plan), ears_of(plan, **playing)
    return Study(plan, off, on, find_links(plan, off, on))


def span_of(turn):
    return turn.start_s, turn.end_s


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    return plan_of(tmp_path_factory.mktemp("plan"), "seconds = 4.3\n" + TALK)


def test_the_running_figures_agree_with_those_of_the_whole_recording(plan):
    whole = ride(plan.cabin, exact_calibration(plan.cabin), scene_of(plan), Player(plan, hiss=0.005))
    ears, span = ears_of(plan, hiss=0.005), span_of(plan.turns[0])
    assert ears.sii(REAR_LEFT, DRIVER, span) == pytest.approx(whole.sii("rear_left", "driver"), abs=0.015)
    voice_dba, _, masker_dba, road_dba = ears.levels_dba(REAR_LEFT, DRIVER, [span])
    expected = whole.speech_dba("rear_left", "driver"), whole.masker_dba("driver"), whole.noise_dba("driver")
    assert (voice_dba, masker_dba, road_dba) == pytest.approx(expected, abs=0.5)
    assert ears.loudest_second_dba(DRIVER) == pytest.approx(whole.loudest_second_dba("driver"), abs=0.3)
    assert ears.sound_pa[DRIVER] == pytest.approx(whole.heard_pa("driver"), abs=1e-3)


def test_a_relays_spill_counts_as_speech_and_noise_that_follows_a_voice_does_not(plan):
    span = span_of(plan.turns[0])
    hissed, spilled = ears_of(plan, hiss=0.01), ears_of(plan, hiss=0.01, copy=1.0)
    _, relay_dba, masker_dba, _ = spilled.levels_dba(REAR_LEFT, DRIVER, [span])
    assert relay_dba == pytest.approx(ears_of(plan, copy=1.0).loudest_second_dba(DRIVER), abs=5)
    assert masker_dba == pytest.approx(hissed.levels_dba(REAR_LEFT, DRIVER, [span])[2], abs=1.5)
    assert spilled.sii(REAR_LEFT, DRIVER, span) > hissed.sii(REAR_LEFT, DRIVER, span) + 0.15
    _, relay_dba, masker_dba, _ = ears_of(plan, follow=1.0).levels_dba(REAR_LEFT, DRIVER, [span])
    assert relay_dba < masker_dba - 15


def test_one_talkers_relay_does_not_mask_another(tmp_path):
    plan = plan_of(
        tmp_path, "talk = [{seats = 'rear_left', until_s = 5}, {seats = 'rear_right', until_s = 5}]"
    )
    alone, beside = (ears_of(plan, copy=copy).sii(3, DRIVER, span_of(plan.turns[1])) for copy in (0, 0.5))
    assert beside == pytest.approx(alone, abs=0.08)


def test_one_leaking_turn_spoils_the_verdict_and_is_explained(tmp_path):
    text = """talk = [{seats = "rear_left", from_s = 0.5, until_s = 5.5, turn_s = 4, pause_s = 0.3},
                {seats = "rear_left", from_s = 6, until_s = 7, level_dba = 88}]"""
    hopeful = replace(REPORT, capped=EVERYBODY, sii=((0.1,) * 4,) * 4)
    study = study_of(plan_of(tmp_path, text), hiss=0.06, report=hopeful)
    assert figures(study)["sii"]["on"] < 0.2
    assert (headline(study).grade, headline(study).title) == ("poor", "Private talk can be overheard.")
    first, *others = advise(study)
    assert "can overhear rear_left" in first.title and "the turn at 6 s" in first.sentences[0]
    assert "level cap" in first.sentences[2]
    assert "The status was too hopeful" in [finding.title for finding in others]


def test_a_leak_is_judged_by_its_worst_seconds(tmp_path):
    talk = "talk = [{seats = 'rear_left', from_s = 0.5, until_s = 5.5}]\nspeed_kph = 0"
    plan = plan_of(tmp_path, talk)

    class Late(Player):
        def process(self, *args):
            return super().process(*args) * (self.frame > 2.6 * 16_000)

    off, on = ears_of(plan), ears_of(plan, Late(plan, hiss=0.2))
    study = Study(plan, off, on, find_links(plan, off, on))
    link = figures(study)["links"][0]["on"]
    assert link["sii"] < 0.2 and link["worst_sii"] > 0.8 and link["verdict"] == "exposed"
    assert "for 2 s from 0.5 s" in advise(study)[0].sentences[0]


def test_bad_news_comes_first_is_marked_and_says_how_often(plan):
    study = study_of(plan, hiss=0.5)
    found = figures(study)
    assert found["headline"] == {
        "grade": "poor",
        "title": "Partners fail to follow each other in every turn.",
        "sentences": ["Private talk stays private."],
    }
    assert [finding["grade"] for finding in found["advice"]][:2] == ["poor", "good"]
    _, answer, table, *_ = summarise(found).split("\n\n")
    assert answer.startswith("PROBLEM: Partners fail") and table.splitlines()[2].endswith("lost")
    assert re.findall(r'class="badge (\w+)"', render(study, found))[:2] == ["poor", "good"]


def test_each_seat_is_held_to_its_own_aim(tmp_path):
    text = """switches = [{seats = "rear", private = true}, {seats = "rear_left", level = "Confidential"}]
        talk = [{seats = "rear", from_s = 0.5, until_s = 5, turn_s = 2, pause_s = 0.2}]"""
    study = study_of(plan_of(tmp_path, text), hiss=0.06)
    found = figures(study)
    aims = {link["talker"]: link["aim"] for link in found["links"] if link["wish"] == "hidden"}
    assert aims == {"rear_left": 0.1, "rear_right": 0.2}
    assert {"aim 0.10", "aim 0.20", "aim 0.45"} == set(re.findall(r"aim 0\.\d\d", render(study, found)))


@pytest.mark.parametrize(
    "name", ["driver", "x" * 40, "second_row_left_behind_the_drivers_seat", "Beifahrersitzbank"]
)
def test_a_name_is_drawn_whole_within_its_seats_room(name):
    label = Label.of(name)
    assert "".join(label.lines).replace(" ", "") == name.replace("_", "")
    assert max(map(len, label.lines)) * label.scale <= 10.1 and len(label.lines) * label.scale <= 3.1
    assert label.scale >= 0.5


def test_a_turn_is_split_where_a_switch_changes_and_empty_seats_do_not_count(tmp_path):
    switches = (
        "switches = [{at_s = 2, seats = 'rear', private = true}, {seats = 'passenger', occupied = false}]"
    )
    study = study_of(plan_of(tmp_path, TALK + switches), hiss=0.06)
    verdicts = {(link.listener, link.wish): link.verdict() for link in study.links if link.wish != "shared"}
    assert verdicts == {(DRIVER, "open"): "audible", (DRIVER, "hidden"): "private"}


def test_words_are_counted_for_the_best_placed_outsider(plan):
    class Meter:
        """Hears a word only in sound that is as quiet as a voice on the road."""

        def transcribe(self, sound, rate_hz):
            return "word" if dba(sound, rate_hz) < 75 else ""

        def compare(self, spoken, heard):
            return WordCount(1, spoken == heard, spoken != heard)

    study = study_of(plan, hiss=0.06)
    words = figures(study, transcribe_study(study, Meter()))["words"]
    assert [words["outsiders"][switch]["recovered"] for switch in ("off", "on")] == [1, 0]
    best = max((link for link in study.links if link.wish == "hidden"), key=lambda link: link.sii())
    assert [turn["listener"] for turn in words["turns"]] == [
        plan.layout.seat_names[best.listener],
        "rear_right",
    ]


def test_music_that_the_layout_has_no_input_for_plays_at_its_level_and_is_pointed_out(tmp_path):
    music = f"music = [{{file = '{CLIPS / 'john-2.opus'}', from_s = 1, until_s = 3, level_dba = 70}}]"
    plan = plan_of(tmp_path, TALK + music)
    ears = ears_of(plan, plan.soundtrack.through(plan.layout, Player(plan)))
    assert np.mean([ears.mean_dba(ears.playback, seat, [(1, 3)]) for seat in range(4)]) == pytest.approx(
        70, abs=1.5
    )
    assert ears.mean_dba(ears.playback, DRIVER, [(0, 0.9), (3.3, 4)]) < 10
    findings = advise(Study(plan, ears, ears, find_links(plan, ears, ears)))
    assert any("[[media]]" in finding.sentences[-1] for finding in findings)


@pytest.mark.parametrize("zone", ["front", "alone"])
def test_a_silent_ride_with_nobody_to_hide_still_gives_a_report(tmp_path, zone):
    zones = [f"seats.rear_left.zone={zone}", "seats.rear_right.zone=front"]
    text = "talk = [{seats = 'rear_left', from_s = 0, until_s = 1}]\n"
    plan = plan_of(tmp_path, text + "switches = [{seats = 'driver', private = false}]", *zones)
    ears = ears_of(plan)
    study = Study(plan, ears, ears, find_links(plan, ears, ears))
    page = render(study, figures(study))
    assert "Nobody is hidden from anybody" in page and "Outsiders understand" not in page
    assert ("Partners understand" in page) == (zone == "front")
