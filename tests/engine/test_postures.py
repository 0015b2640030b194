"""Listeners who do not sit where the car was calibrated, with and without a camera."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from amasker_vehicle.engine.cabin_model import CabinModel
from amasker_vehicle.engine.controls import Controls, VehicleState
from amasker_vehicle.hearing.bands import A_WEIGHTED_WIDTHS_HZ, band_gains
from amasker_vehicle.hearing.cover import SHAPE
from amasker_vehicle.hearing.sharing import share_out
from amasker_vehicle.hearing.sii import IMPORTANCE
from amasker_vehicle.simulation.cabin import exact_calibration
from amasker_vehicle.simulation.movement import Move, Movement
from amasker_vehicle.simulation.pose import AHEAD, Pose
from amasker_vehicle.simulation.random_cars import random_cabin

from .rides import LISTENERS, NEAREST, TALKER, UNDECIMATED, car, drive, within_caps, worst_sii

LEANING, GLANCING = Pose(0, (0.12, 0, 0.04)), Pose(-60, (0.06, 0, 0))
EVERY_EXTREME, SLUMPED = Pose(60, (0.12, -0.05, 0.05)), Pose(0, (-0.04, -0.04, -0.02))


def ride(name, pose, seconds=4.5, **scene):
    cabin, calibration = car(name, UNDECIMATED)
    return drive(cabin.posed(dict.fromkeys(LISTENERS, pose)), calibration, seconds, **scene)


@cache
def leaning_unseen():
    return ride("pi", LEANING, dba=56)


@pytest.mark.parametrize("pose", [LEANING, GLANCING, EVERY_EXTREME])
@pytest.mark.parametrize("name", ["pi", "sedan"])
def test_a_listener_in_any_ordinary_posture_cannot_follow_and_the_status_knows(name, pose):
    heard = ride(name, pose, dba=58)
    status, sii = heard.status(TALKER, 4.5), worst_sii(heard, 1.5, 4.5)
    assert status.privacy == "private"
    assert sii <= min(0.22, status.sii + 0.05)


@pytest.mark.parametrize("pose", [SLUMPED, NEAREST])
@pytest.mark.parametrize("name", ["pi", "sedan"])
def test_the_caps_hold_for_an_ear_that_is_near_its_headrest(name, pose):
    heard = ride(name, pose, 2.5, dba=75)
    assert heard.loudest_second_dba("driver") > 74
    assert within_caps(heard)


def test_a_tracked_head_gets_its_margin_back_and_is_followed_when_it_leans():
    movement = Movement([Move(seat, 3, LEANING) for seat in LISTENERS])
    blind, seen = (ride("pi", AHEAD, 6, dba=56, movement=movement, tracked=each) for each in (False, True))
    assert seen.masker_dba("passenger", (1, 3)) < blind.masker_dba("passenger", (1, 3)) - 4
    assert max(worst_sii(seen, 1, 3), worst_sii(seen, 3, 6)) <= 0.2


@pytest.mark.parametrize(
    "doubt",
    [{"heads": {"driver": None}}, {"heads": {"driver": (np.nan, 0, 0)}}, {"slides_m": {"driver": None}}],
)
def test_a_report_that_is_stale_or_in_doubt_falls_back_to_the_whole_range(doubt):
    cabin, _ = car("pi", UNDECIMATED)
    upright = VehicleState(heads={"driver": cabin.layout.seats[0].head}, head_yaws_deg={"driver": 0.0})
    before, after = (
        replace(Controls.from_layout(cabin.layout), vehicle=v) for v in (upright, replace(upright, **doubt))
    )
    heard = ride("pi", LEANING, dba=56, controls=lambda time_s: before if time_s < 2.5 else after)
    blind_dba = [leaning_unseen().masker_dba("driver", span) for span in ((1, 2.5), (2.6, 4.5))]
    assert heard.masker_dba("driver", (1, 2.5)) < blind_dba[0] - 2
    assert heard.masker_dba("driver", (2.6, 4.5)) > blind_dba[1] - 1


@pytest.mark.parametrize("seed", range(4))
def test_a_seat_s_loudspeakers_bring_the_need_to_its_ears_in_random_cars_and_postures(seed):
    rng = np.random.default_rng(seed)
    cabin = random_cabin(rng)
    model, seat = CabinModel(cabin.layout, exact_calibration(cabin)), rng.integers(len(cabin.heads_m))
    cover, feeds = model.ordinary_covers[seat], np.zeros(model.speaker_to_ear.shape[::2])
    share_out(np.ones((2, len(SHAPE))), cover.loudspeakers, feeds, np.zeros(len(feeds), int))
    most = (cover.upright_levels * model.safety_factors[:, 2 * seat : 2 * seat + 2]).sum(0)
    loudness = SHAPE * A_WEIGHTED_WIDTHS_HZ / (SHAPE @ A_WEIGHTED_WIDTHS_HZ)
    for pose in (LEANING, GLANCING, SLUMPED):
        paths = cabin.posed({cabin.layout.seat_names[seat]: pose}).loudspeaker_paths().ears[:, seat]
        heard = np.einsum("sb,seb->eb", feeds, band_gains(paths, 16_000))
        assert (10 * np.log10(heard) @ IMPORTANCE).min() > -2
        assert (heard @ loudness <= most).all()
