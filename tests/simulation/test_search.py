"""Remedies, savings, designs and comparisons, with the real engine in a car of three seats."""

import json
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tomlkit

from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.drafts import Add, Draft, Drop, instructions
from amasker_vehicle.layout.load import parse_layout
from amasker_vehicle.simulation.random_cars import random_layout
from amasker_vehicle.simulation.report.page import render, render_comparison
from amasker_vehicle.simulation.scenario.model import Scenario
from amasker_vehicle.simulation.search.brief import read_brief
from amasker_vehicle.simulation.search.candidates import candidates
from amasker_vehicle.simulation.search.design import design, least_choice
from amasker_vehicle.simulation.search.design_figures import summarise_design
from amasker_vehicle.simulation.search.figures import search_figures
from amasker_vehicle.simulation.search.forecast import Forecast
from amasker_vehicle.simulation.search.remedies import search
from amasker_vehicle.simulation.search.savings import find_saving
from amasker_vehicle.simulation.study.comparison import compare
from amasker_vehicle.simulation.study.figures import figures
from amasker_vehicle.simulation.study.links import Pair
from amasker_vehicle.simulation.study.outcomes import Judged, ride_whole
from amasker_vehicle.simulation.study.plan import Sources, make_plan
from amasker_vehicle.simulation.study.rides import run_study
from amasker_vehicle.simulation.study.summary import summarise, summarise_comparison
from tools.checks.design import run_design
from tools.checks.remedies import check

from .plans import plan_of

SEATS = """version = 1  # of my van
name = "van"
seats = [
    {name = "driver", head = [1.3, 0.36, 0.9]},
    {name = "left", zone = "rear", head = [0.3, 0.35, 0.9]},
    {name = "right", zone = "rear", head = [0.3, -0.35, 0.9]},
]
[audio]
rate = 16000
period_frames = 128
capture_channels = 4
playback_channels = 5
"""
RIDE = "version = 1\nseconds = 3.5\ntalk = [{seats = 'left', from_s = 1.5, until_s = 3.5}]\n"
SLOW = "version = 1\nseconds = 2.5\nspeed_kph = 20\ntalk = [{seats = 'left', from_s = 1, until_s = 2.5}]"
PARTNER = Pair(1, 2, "shared")


def van(keep, text=SEATS):
    """With a part in each of the usual places that `keep` takes, by its distance from the head."""
    brief = read_brief(Draft(text, "van.toml", Path())).with_every_channel()
    parts = brief.edits([place for place in brief.places if keep(place.table, place.to_head_m)])
    return replace(brief.draft, text=brief.draft.edited(parts))


def plan_for(draft, ride=RIDE):
    return make_plan(draft.layout(), Scenario.model_validate(tomllib.loads(ride)), "ride", Sources())


DOORS = van(lambda table, away_m: away_m > 0.5 if table == "loudspeakers" else away_m < 0.35)
HEADRESTS = van(lambda table, away_m: away_m < 0.37)


def test_the_first_remedy_gains_what_it_says_on_another_seed():
    kept = check(DOORS, plan_for(DOORS))
    assert "headrest" in kept.title and kept.found > 0.1 and kept.as_promised


def test_it_says_so_when_nothing_helps_and_why():
    muted = "version = 1\nswitches = [{mute = true}]\ntalk = [{seats = 'left', from_s = 0.5, until_s = 1.5}]"
    study = run_study(plan_for(DOORS, muted))
    found = figures(study) | search_figures(search(study.plan, study.on, DOORS, wanted=2))
    assert not found["remedies"] and not found["saving"]
    for text in (" ".join(summarise(found).split()), render(study, found)):
        assert "Nothing that was tried helps left at driver" in text and "muted" in text


def test_parts_that_do_nothing_are_found_and_the_layout_without_them_keeps_its_comments():
    plan = plan_for(HEADRESTS, SLOW)
    saving = find_saving(plan, HEADRESTS, Forecast(plan), ride_whole(plan), lambda _: None)
    lean = HEADRESTS.layout(saving.edits)
    assert len(lean.microphones) + len(lean.loudspeakers) <= 9 and saving.after[PARTNER].met
    assert "# of my van" in HEADRESTS.edited(saving.edits)


def test_a_door_does_not_drown_a_partner_to_mask_an_ear_whose_headrest_has_only_one_loudspeaker():
    shuttle = Draft.of("shuttle", ["audio.rate=16000", "loudspeakers.0.position=[3.17, 0.77, 0.55]"])
    lean = replace(shuttle, text=shuttle.edited([Drop("loudspeakers", index) for index in (11, 8, 6, 4)]))
    outcome = ride_whole(plan_for(lean, "speed_kph = 110\n" + RIDE.replace("left", "passenger")))
    assert outcome[Pair(1, 0, "shared")].sii > 0.35


def test_a_forecast_knows_what_a_partner_needs():
    forecast = Forecast(plan_for(DOORS, f"speed_kph = 110\n{RIDE}"))

    def partner_sii(draft, *settings):
        return forecast(parse_layout(draft.text, "van", Path(), settings))[PARTNER].sii

    best = partner_sii(HEADRESTS)
    assert partner_sii(DOORS) < 0.35 and best > 0.45
    for setting in ("seats.right.relay=false", "microphones.2.position=[1.1, -0.6, 0.3]"):
        assert partner_sii(HEADRESTS, setting) < best - 0.01


@pytest.mark.parametrize("seed", range(3))
def test_the_lines_to_paste_give_the_layout_that_was_ridden(seed):
    tables = random_layout(np.random.default_rng(seed)).model_dump(mode="json", exclude_unset=True)
    draft = Draft(tomlkit.dumps(tables), "car", Path())
    layout = draft.layout()
    changes = candidates(layout, Pair(0, 1, "shared")) + candidates(layout, Pair(0, 2, "hidden"))
    changes = [*{change.kind: change for change in changes if draft.allows(change.edits)}.values()]
    assert len(changes) >= 3
    for change in changes:
        by_hand = draft.edited([edit for edit in change.edits if not isinstance(edit, Add)])
        steps = [*instructions(layout, change.edits)]
        by_hand += "".join(f"\n{lines}" for words, lines in steps if words == "At the end, add")
        assert replace(draft, text=by_hand).layout() == draft.layout(change.edits) != layout
        assert all(lines in by_hand for _, lines in steps)
        assert any(isinstance(edit, Drop) for edit in change.edits) == ("Remove" in steps[0][0])


def test_an_excerpt_has_the_rides_speed_switches_and_postures_at_its_own_times(tmp_path):
    text = """talk = [{seats = "rear_left", from_s = 1, until_s = 3},
            {seats = "driver", from_s = 6, until_s = 8}]
        speed = [{at_s = 0, kph = 0}, {at_s = 8, kph = 80}]
        switches = [{at_s = 5, seats = "driver", private = true}]
        moves = [{seats = "driver", at_s = 1, forward_m = 0.1}]
        noises = [{kind = "indicator", from_s = 1, until_s = 2}]"""
    part = plan_of(tmp_path, text).excerpt(4, 8)
    assert [(turn.seat, turn.start_s) for turn in part.turns] == [("driver", 2)] and not part.noises
    assert part.driving.speed_kph.at(1) == pytest.approx(50, abs=1)
    assert [part.switches.at(time_s).seats[0].private for time_s in (0.9, 1.1)] == [False, True]
    assert part.movement.at(0)["driver"].lean_m[0] == 0.1


def test_a_comparison_puts_the_better_layout_first_and_keeps_names_as_text():
    plans = {"<doors>": plan_for(DOORS, SLOW), "headrests": plan_for(HEADRESTS, SLOW)}
    found = compare(plans, seeds=1)
    better, worse = found["layouts"]
    assert better["layout"] == "headrests" and worse["partner_sii"]["worst"] < 0.45
    assert [ride["postures"] for ride in better["rides"]] == ["upright", "random"]
    assert better["partner_sii"]["worst"] == min(ride["partner_sii"]["worst"] for ride in better["rides"])
    assert "0 of 2" in summarise_comparison(found) and "&lt;doors&gt;" in render_comparison(plans, found)


def test_a_design_is_written_with_its_comments_meets_its_aims_and_shows_its_progress(tmp_path):
    places = van(lambda table, away_m: away_m < 0.35).edited([Drop("loudspeakers", i) for i in (5, 3)])
    (tmp_path / "van.toml").write_text(places, "utf-8-sig", newline="\r\n")
    (tmp_path / "ride.toml").write_text(SLOW)
    out = tmp_path / "new" / "design.toml"
    words = [str(tmp_path / "van.toml"), f"--scenario={tmp_path / 'ride.toml'}", f"--out={out}"]
    designed = run_design(words)
    assert designed.status == 0 and "100%|" in designed.shown, json.dumps(designed.figures)
    draft = Draft.of(out)
    assert (
        all(link.met for link in ride_whole(plan_for(draft, SLOW)).values()) and "# of my van" in draft.text
    )
    fitted = len(draft.layout().microphones) + len(draft.layout().loudspeakers)
    assert fitted + len(designed.figures["further"]) == 7
    assert "fewest that were found" in summarise_design(designed.figures)


def test_a_design_adds_parts_where_rides_fall_short_of_the_forecast_and_keeps_to_the_card(monkeypatch):
    brief = read_brief(Draft(SEATS, "van.toml", Path()))
    plan = plan_for(HEADRESTS, f"speed_kph = 110\n{RIDE}")
    forecast = Forecast(plan)
    least = forecast(brief.layout(least_choice(brief)))[PARTNER].sii

    def design_if_the_least_gives(sii):
        def ride(plan, _):
            outcome = {PARTNER: forecast(plan.layout)[PARTNER]}
            return {pair: replace(it, sii=it.sii - least + sii) for pair, it in outcome.items()}

        monkeypatch.setattr("amasker_vehicle.simulation.search.design.ride_whole", ride)
        return design(brief, plan, further_rides=0)

    easy, tight, hopeless = map(design_if_the_least_gives, (0.6, 0.44, 0.0))
    assert easy.met and len(easy.chosen) == 6
    assert tight.met and tight.chosen != easy.chosen
    assert not hopeless.met and brief.fits(hopeless.chosen)
    assert len(hopeless.chosen) + len(hopeless.further) == len(brief.places)


def test_a_design_finds_a_part_whose_worth_only_a_ride_shows(monkeypatch):
    brief = read_brief(Draft(SEATS, "van.toml", Path())).with_every_channel()
    plan = plan_for(HEADRESTS, f"speed_kph = 110\n{RIDE}")
    by_the_window = [place for place in brief.places if place.part.seats == ("left",)][2]

    def ride(plan, *_):
        fitted = by_the_window.part.position in [part.position for part in plan.layout.microphones]
        return {PARTNER: Judged(PARTNER, 0.46 if fitted else 0.3, 0.45, turn=plan.turns[0])}

    for name in ("ride_whole", "ride_turns"):
        monkeypatch.setattr(f"amasker_vehicle.simulation.search.design.{name}", ride)
    found = design(brief, plan, further_rides=0)
    assert found.met and by_the_window in found.chosen


def test_a_design_keeps_to_its_places_and_to_the_channels_that_are_free():
    text = (
        SEATS
        + """[call]
        far_end = {channels = [0]}
        uplink = {channels = [1]}
        [[Loudspeakers]]
        name = "shelf"
        seat = ["LEFT", "right"]
        position = [0, 0, 0.8]
        tweeter = {channel = 7}
        [[Loudspeakers]]
        seat = "driver"
        position = [1.2, 0.5, 0.9]"""
    )
    brief = read_brief(Draft(text, "van.toml", Path()))
    layout = brief.layout(least_choice(brief))
    assert [part.channels for part in layout.loudspeakers] == [(0, 2), (3,)]
    assert [part.channel for part in layout.microphones] == [1, 2, 3]


@pytest.mark.parametrize(
    "text, cause",
    [
        (SEATS.replace("capture_channels = 4", "capture_channels = 2"), "take 3 capture and 3 playback"),
        (SEATS + "[[microphones]]\nseat = 'left'\nposition = [0.5, 0.3, 1.1]", "'driver' has no microphone"),
        (SEATS + "[[microphones]]\nseat = 'left'\nposition = [0.5, 0.3, 1.1]\n" * 33, "over 32 channels"),
        ("loudspeakers = [1]\n" + SEATS, "must be a table"),
        (SEATS.replace("head = [1.3, 0.36, 0.9]", "hed = 1"), "did you mean 'head'"),
    ],
)
def test_a_brief_that_cannot_be_met_is_refused_before_any_ride(text, cause):
    with pytest.raises(InputError, match=cause):
        least_choice(read_brief(Draft(text, "van.toml", Path())))
