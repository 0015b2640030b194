"""The rules that keep the engine safe to change."""

from dataclasses import fields, replace

import numpy as np
import pytest

from amasker_vehicle.dsp.ring import Ring
from amasker_vehicle.engine import engine as schedule
from amasker_vehicle.engine.controls import VehicleState
from amasker_vehicle.engine.margins import UNTRUSTED_LOOP_CAP
from amasker_vehicle.simulation import media
from amasker_vehicle.simulation.ride import Scene, ride

from .head_unit import PHONE, at_level, band, car_with, podcast
from .rides import RATE_HZ, TALKER, car, drive, new_engine, setting, talk, worst_sii
from .talk import switched

MEDIA = (
    'name="music", pcm="loop", kind="reference"',
    'name="guide", pcm="guide", channels=0, role="navigation"',
)


def contents(part):
    """A ring moves its end whenever it is written."""
    values = (getattr(part, field.name) for field in fields(part))
    return [
        v.end.tobytes() if isinstance(v, Ring) else v.tobytes() if isinstance(v, np.ndarray) else v
        for v in values
    ]


class Referee:
    """Notes which parts of the state each stage has changed.

    It looks at the first call after each change of the switches, and at a share of the rest.
    """

    def __init__(self, monkeypatch):
        self.written, self._controls, self._rng = {}, {}, np.random.default_rng(0)
        for kind in {*schedule.LISTEN, *schedule.PLAY, *sum(schedule.TURNS, ())}:
            for name, share in (("process", 0.05), ("step", 0.3), ("obey", 1), ("adopt", 1)):
                monkeypatch.setattr(kind, name, self._watched(getattr(kind, name), share))
        for kind, name in (
            (schedule.Loop, "restart"),
            (schedule.Policy, "take_controls"),
            (schedule.Effort, "step"),
        ):
            monkeypatch.setattr(kind, name, self._watched(getattr(kind, name), 1))

    def _watched(self, method, share):
        def call(stage, *arguments):
            if not hasattr(self, "parts"):
                return method(stage, *arguments)
            earlier, self._controls[method] = self._controls.get(method), self.parts["inputs"].controls
            if earlier is self._controls[method] and self._rng.random() > share:
                return method(stage, *arguments)
            before = {name: contents(part) for name, part in self.parts.items()}
            result = method(stage, *arguments)
            changed = {name for name, part in self.parts.items() if not same(contents(part), before[name])}
            self.written.setdefault(stage, set()).update(changed)
            return result

        return call


def same(these, those):
    return all(
        one is other or (not isinstance(one, dict) and one == other)
        for one, other in zip(these, those, strict=True)
    )


def test_each_part_of_the_state_has_one_writer_and_is_allocated_once(monkeypatch):
    referee, vehicle = Referee(monkeypatch), car_with(*MEDIA, more=PHONE)
    layout, engine = vehicle[0].layout, new_engine(*vehicle)
    referee.parts = parts = vars(engine._state)
    every = [
        (part, field.name, getattr(part, field.name)) for part in parts.values() for field in fields(part)
    ]
    constants = {
        name: value.copy() for name, value in vars(engine._model).items() if isinstance(value, np.ndarray)
    }
    private = switched(layout, ["driver"], switched(layout, [TALKER], private=True), sound="rain")
    calling = switched(layout, [TALKER], call=True, cues=1)
    reversing = replace(calling, vehicle=VehicleState(reversing=True))
    sounds = {
        "media.music": at_level(vehicle, band(5, 0.8), 58),
        "media.guide": at_level(vehicle, podcast(1.5, 1), 64, 1),
        "call.far_end": podcast(2, 2.5),
    }
    dead = [(2.5, setting("dead_microphones", {0})), (4.2, lambda _: engine.stream_restarted())]
    scene = Scene(
        5,
        talk(5, 70),
        lambda s: private if s < 2.5 else calling if s < 4.5 else reversing,
        120,
        dead,
        tracked=True,
    )
    ride(*vehicle, scene, media.HeadUnit(layout, engine, sounds))

    assert all(np.array_equal(getattr(engine._model, name), value) for name, value in constants.items())
    for stage, names in referee.written.items():
        assert {name for name in names if parts[name] is not stage.out} == set(), type(stage).__name__
    assert len({id(stage.out) for stage in referee.written}) == len(referee.written) == len(parts) - 1
    assert sum(map(bool, referee.written.values())) >= len(parts) - 3  # the ride has stirred nearly all
    assert all(
        getattr(part, name) is value for part, name, value in every if isinstance(value, np.ndarray | Ring)
    )


def test_a_snapshot_does_not_change_with_the_engine():
    engine = new_engine(*car())
    drive(*car(), 1, engine=engine, turns=[])
    snapshot, report = engine.snapshot(), engine.report()
    drive(*car(), 1.5, engine=engine)
    assert snapshot.report() == report != engine.report()


def test_jobs_that_fail_are_asked_for_again_and_cost_no_privacy():
    engine, periods = new_engine(*car()), iter(range(10**6))
    process = engine.process
    engine.process = lambda capture, controls, results: process(
        capture, controls, [None for _ in results] if next(periods) < 375 else results
    )
    heard = drive(*car(), 4, engine=engine)
    assert worst_sii(heard, 1, 4) <= 0.2
    assert heard.moment(2).report.uplink_problem and not heard.moment(4).report.uplink_problem


def test_an_engine_that_rests_with_every_switch_off_follows_the_talk_and_masks_at_once(monkeypatch):
    layout = car()[0].layout
    off = switched(layout, layout.seat_names, private=False, relay=False)
    on, played = switched(layout, [TALKER], off, private=True), []
    process = schedule.Output.process
    monkeypatch.setattr(schedule.Output, "process", lambda stage: played.append(process(stage)))
    heard = drive(*car(), 5.5, controls=lambda time_s: on if time_s > 4 else off)
    assert len(played) * 0.004 == pytest.approx(schedule.REST_AFTER_S + 1.5, abs=0.02)
    assert any(heard.moment(time_s).report.speaking[layout.seat_names.index(TALKER)] for time_s in (3.5, 3.9))
    assert not heard.playback[: 4 * RATE_HZ].any() and heard.playback[: round(4.03 * RATE_HZ)].any()
    assert worst_sii(heard, 4.1, 5.5) <= 0.2


def test_an_engine_that_takes_over_in_the_midst_of_speech_leaves_no_gap_in_the_masker():
    """Until its loop is checked, it keeps to lower caps."""
    first = new_engine(*car())
    before = drive(*car(), 2.5, engine=first)
    after = drive(*car(), 0.3, engine=new_engine(*car(), voices=first.voices), turns=talk(1, start_s=0))
    usual = before.playback[-RATE_HZ // 2 :].var()
    assert (
        after.playback[RATE_HZ // 50 :][: 8 * 1440].reshape(8, -1).var(1).min()
        > usual * UNTRUSTED_LOOP_CAP / 2
    )
    assert [power > 0 for power in first.voices] == [seat == TALKER for seat in before.layout.seat_names]
