import asyncio
import errno
import itertools
import json
import os
import random
import signal
import time
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from resource import RLIMIT_FSIZE, getrlimit, setrlimit
from unittest.mock import patch

import pytest

from amasker_vehicle.control import switchboard
from amasker_vehicle.control.messages import SeatChange
from amasker_vehicle.control.rules import with_switches
from amasker_vehicle.control.store import Store
from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.engine.status import seat_statuses
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.resources import resource

from .conftest import PHONE, quiet_report

SEDAN = load_layout("sedan")
DEFAULTS = Controls.from_layout(SEDAN)
ONLY_PRIVATE = with_switches(DEFAULTS, ["rear_left"], private=True)
CONFIDENTIAL = with_switches(ONLY_PRIVATE, ["rear_left"], level="confidential")
BUSY = with_switches(CONFIDENTIAL, ["rear_left"], unaccepted=frozenset({"passenger"}))
BUSY = replace(with_switches(BUSY, ["passenger"], zone="rear", focus=True, occupied=False), muted=True)
BUSY = with_switches(BUSY, ["driver"], relay=False, relay_db=-3.0)

# As release 0.2.0 wrote BUSY.
VERSION_1 = """{"version":1,"boot_id":"a","muted":true,"seats":{
"driver":{"private":false,"unaccepted":[],"relay":false,"relay_db":-3.0},
"passenger":{"private":false,"unaccepted":[],"zone":"rear","focus":true,"occupied":false},
"rear_left":{"private":true,"unaccepted":["passenger"],"level":"confidential"},
"rear_right":{"private":false,"unaccepted":[]}}}"""


def heard_by(layout, controls):
    seats = seat_statuses(layout, controls, quiet_report(len(layout.seats)))
    return {name: set(seat.heard_by) for name, seat in seats.items()}


def edited(folder, old, new):
    (folder / "car.toml").write_text((resource("zones") / "sedan.toml").read_text().replace(old, new))
    return load_layout(str(folder / "car.toml"))


def test_a_restart_keeps_every_switch_and_a_new_boot_only_what_protects_a_private_seat(tmp_path):
    Store(tmp_path, SEDAN, "a").save(BUSY)
    assert Store(tmp_path, SEDAN, "a").load() == BUSY
    assert Store(tmp_path, SEDAN, "b").load() == CONFIDENTIAL


def test_a_sound_is_kept_for_as_long_as_the_layout_has_it(tmp_path):
    layout = load_layout("sedan", ["sounds=[{name='Surf', file='surf.wav'}]", "seats.driver.sound=RAIN"])
    chosen = with_switches(Controls.from_layout(layout), ["passenger"], sound="Surf", bed=True)
    Store(tmp_path, layout, "a").save(chosen)
    assert Store(tmp_path, layout, "a").load() == chosen and chosen.seats[0].sound == "rain"
    assert Store(tmp_path, SEDAN, "a").load() == with_switches(DEFAULTS, ["passenger"], bed=True)


@pytest.mark.parametrize(("boot", "controls"), [("a", BUSY), ("b", CONFIDENTIAL)])
def test_version_1_is_read(tmp_path, boot, controls):
    (tmp_path / "switches.json").write_text(VERSION_1)
    assert Store(tmp_path, SEDAN, boot).load() == controls
    assert Store(tmp_path, SEDAN, boot).load() == controls  # from the file that the first start wrote


@pytest.mark.parametrize("boot", ["a", "b"])
@pytest.mark.parametrize(
    "edit", ["seats.driver.zone=rear", "seats.rear_left.zone=front", "seats.passenger.occupied=false"]
)
def test_an_edited_layout_lets_nobody_hear_a_private_seat(tmp_path, edit, boot):
    Store(tmp_path, SEDAN, "a").save(ONLY_PRIVATE)
    layout = load_layout("sedan", [edit])
    controls = Store(tmp_path, layout, boot).load()
    assert heard_by(layout, controls)["rear_left"] <= {"rear_right"}
    assert all(seat.occupied for seat in controls.seats)


@pytest.mark.parametrize("boot", ["a", "b"])
def test_a_newcomer_from_an_edited_layout_is_announced_at_the_first_start_with_it(tmp_path, boot):
    Store(tmp_path, SEDAN, "a").save(ONLY_PRIVATE)
    layout = load_layout("sedan", ["seats.driver.zone=rear"])
    cues = [[seat.cues for seat in Store(tmp_path, layout, boot).load().seats] for _ in range(2)]
    assert cues == [[0, 0, 1, 0], [0, 0, 0, 0]]


def test_an_edited_layout_drops_nobody_from_a_call(tmp_path):
    calling = with_switches(ONLY_PRIVATE, ["driver", "rear_left"], call=True)
    Store(tmp_path, load_layout("sedan", PHONE), "a").save(calling)
    assert Store(tmp_path, load_layout("sedan", [*PHONE, "seats.driver.zone=rear"]), "a").load() == calling


def test_a_seat_that_was_private_alone_is_not_joined_by_its_neighbour_at_a_new_boot(tmp_path):
    Store(tmp_path, SEDAN, "a").save(with_switches(ONLY_PRIVATE, ["rear_left"], zone="alone"))
    assert heard_by(SEDAN, Store(tmp_path, SEDAN, "b").load())["rear_left"] == set()


@pytest.mark.parametrize(("name", "listeners"), [("Rear_Left", {"rear_right"}), ("back_left", set())])
def test_a_respelled_or_renamed_seat_stays_private(tmp_path, name, listeners):
    Store(tmp_path, SEDAN, "a").save(ONLY_PRIVATE)
    layout = edited(tmp_path, "rear_left", name)
    controls = Store(tmp_path, layout, "a").load()
    assert [seat.private for seat in controls.seats] == [False, False, True, False]
    assert heard_by(layout, controls)[name] == listeners


def test_private_from_the_layout_counts_only_at_the_first_start(tmp_path):
    taxi = load_layout("taxi")
    first = Store(tmp_path, taxi, "a").load()
    assert [seat.private for seat in first.seats] == [False, False, True, True]
    Store(tmp_path, taxi, "a").save(with_switches(first, ["rear_left"], private=False))
    assert [seat.private for seat in Store(tmp_path, taxi, "b").load().seats] == [False, False, False, True]


def test_the_relay_follows_the_layout_at_a_new_boot(tmp_path):
    layout = load_layout("sedan", ["seats.driver.relay=false", "seats.driver.relay_db=-6"])
    Store(tmp_path, layout, "a").save(DEFAULTS)
    drivers = [Store(tmp_path, layout, boot).load().seats[0] for boot in "ab"]
    assert [(driver.relay, driver.relay_db) for driver in drivers] == [(True, 0), (False, -6)]


def test_an_edited_layout_takes_effect_where_no_switch_was_touched(tmp_path):
    Store(tmp_path, SEDAN, "a").save(ONLY_PRIVATE)
    stricter = load_layout("sedan", ["privacy.level=confidential"])
    assert {seat.level for seat in Store(tmp_path, stricter, "a").load().seats} == {"confidential"}


@pytest.mark.parametrize(
    "content",
    ["", VERSION_1[:60], "\0" * 300, "[" * 100_000, VERSION_1.replace('"version":1', '"version":3')],
    ids=["empty", "cut", "zeros", "nested", "newer"],
)
def test_damaged_state_makes_every_seat_private_and_says_so(tmp_path, caplog, content):
    (tmp_path / "switches.json").write_text(content)
    store = Store(tmp_path, SEDAN, "a")
    controls = store.load()
    assert all(seat.private for seat in controls.seats) and not controls.muted
    assert "switches.json" in store.warnings[0] and store.warnings[0] in caplog.text
    assert not any(heard_by(SEDAN, controls).values())
    store.save(DEFAULTS)
    assert store.warnings == []


def test_a_folder_that_cannot_be_written_is_told_at_each_change_until_it_can(start_api, tmp_path):
    (tmp_path / "state").write_text("a file is in the way")
    api = start_api()
    assert "a restart will lose the switches" in api.ask("GET", "/v1/status")[1]["warnings"][0]
    assert "cannot write" in api.ask("PATCH", "/v1/seats/rear", {"private": True})[1]["notes"][0]
    assert api.seat("rear_left").private
    (tmp_path / "state").unlink()
    api.ask("POST", "/v1/reset")
    assert api.ask("PATCH", "/v1/seats/rear", {"private": True})[1]["notes"] == []
    assert json.loads((tmp_path / "state/switches.json").read_text())["seats"]["rear_left"]["private"]


@contextmanager
def full_disk():
    """No file of this process can grow."""
    limits = getrlimit(RLIMIT_FSIZE)
    setrlimit(RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        setrlimit(RLIMIT_FSIZE, limits)


@contextmanager
def read_only_disk():
    """Permissions would not stop root."""
    refusal, really_open = OSError(errno.EROFS, os.strerror(errno.EROFS)), Path.open

    def open_to_read(path, mode="r", **options):
        if "r" not in mode:
            raise refusal
        return really_open(path, mode, **options)

    with patch("os.mkdir", side_effect=refusal), patch.object(Path, "open", open_to_read):
        yield


@pytest.mark.parametrize(
    ("while_running", "at_restart"),
    [(full_disk, full_disk), (full_disk, nullcontext), (read_only_disk, read_only_disk)],
)
def test_a_restart_does_not_end_privacy_that_could_not_be_saved(tmp_path, while_running, at_restart):
    store = Store(tmp_path, SEDAN, "a")
    store.load()
    with while_running():
        store.save(ONLY_PRIVATE)
    with at_restart():
        controls = Store(tmp_path, SEDAN, "a").load()
    assert heard_by(SEDAN, controls)["rear_left"] <= {"rear_right"}


def test_switches_are_saved_unasked_once_the_folder_can_be_written_again(tmp_path, monkeypatch):
    monkeypatch.setattr(switchboard, "SAVE_RETRY_S", 0.01)
    board = switchboard.Switchboard(SEDAN, Store(tmp_path, SEDAN, "a"))

    async def change_and_wait():
        with read_only_disk():
            await board.do(lambda switches: switches.set_seats(("rear_left",), SeatChange(private=True)))
        assert board.warnings
        saving = asyncio.create_task(board.keep_saving())
        while board.warnings:
            await asyncio.sleep(0.01)
        saving.cancel()

    asyncio.run(asyncio.wait_for(change_and_wait(), 30))
    assert Store(tmp_path, SEDAN, "a").load() == ONLY_PRIVATE


def test_drafts_left_by_a_crash_are_removed(tmp_path):
    (tmp_path / ".switches.json.x1").mkdir()
    Store(tmp_path, SEDAN, "a").load()
    assert [path.name for path in tmp_path.iterdir()] == ["switches.json"]


def test_a_kill_at_any_moment_leaves_the_state_whole(tmp_path):
    store, rng, found = Store(tmp_path, SEDAN, "a"), random.Random(0), set()
    store.save(BUSY)
    for _ in range(200):
        if not (saver := os.fork()):
            try:
                for controls in itertools.cycle([ONLY_PRIVATE, BUSY]):
                    store.save(controls)
            finally:
                os._exit(1)
        time.sleep(rng.uniform(0, 0.02))
        os.kill(saver, signal.SIGKILL)
        os.waitpid(saver, 0)
        found.add(store.load().seats)
    assert found == {ONLY_PRIVATE.seats, BUSY.seats}
