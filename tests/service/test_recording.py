import json
import shutil
import signal
import stat
from pathlib import Path

import numpy as np
import pytest
import soundfile

from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.engine.plan.road import MEMORY_SHAPE
from amasker_vehicle.resources import resource
from amasker_vehicle.service.recording import format
from amasker_vehicle.service.recording.recorder import RecordedEngine
from amasker_vehicle.service.recording.replay import Replay
from amasker_vehicle.service.settings import Settings
from amasker_vehicle.simulation.device import TalkingCar
from amasker_vehicle.simulation.script import conversation

from .conftest import eventually


def test_a_recorded_ride_is_announced_private_on_disk_and_replays_exactly(
    start_service, cabin, cli, tmp_path
):
    soundfile.write(tmp_path / "surf.wav", np.random.default_rng(0).uniform(-1, 1, 48_000), 16_000)
    service = start_service("--set", f"sounds=[{{name='surf', file='{tmp_path / 'surf.wav'}'}}]")
    (tmp_path / "surf.wav").unlink()
    folder = tmp_path / "state/recording"
    car = TalkingCar(cabin, conversation(["rear_left"], start_s=0.4), 50)
    service.play(0.1, car)
    assert not folder.exists() and not service.status()["warnings"]

    assert str(folder) in cli("record", "on", "--socket", service.socket).stdout
    service.play(0.004, car)  # the old engine was already waiting for this period
    before = service.play(0.3, car)
    service.ask("PATCH", "/v1/seats/rear", {"private": True})
    service.ask("PATCH", "/v1/seats/driver", {"sound": "surf", "bed": True})
    played = np.vstack([before, service.play(1.5, car)])
    assert "being recorded" in service.status()["warnings"][0]
    assert service.ask("PUT", "/v1/recording", {"recording": False})["status"]["warnings"] == []
    service.play(0.3, car)
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (folder, *folder.iterdir()))

    told = cli("replay", folder, "--out", tmp_path / "feeds.wav").stdout
    assert "rear_left is off" in told and "rear_left is ready" in told and "bit for bit" in told
    assert played.std() > 1e-4
    assert np.array_equal(soundfile.read(tmp_path / "feeds.wav", dtype="float32")[0], played)

    service.ask("PUT", "/v1/recording", {"recording": True})
    service.play(0.05, car)
    eventually(lambda: (folder / "events").stat().st_size)
    service.process.kill()
    service.process.wait()
    restarted = start_service()
    restarted.play(0.1)
    assert restarted.status()["warnings"] == [
        f"an earlier recording of the cabin is still in {folder}; delete it if it is not needed"
    ]
    assert "an earlier recording" in restarted.log
    shutil.rmtree(folder)
    eventually(lambda: not restarted.status()["warnings"])


def test_recording_replaces_the_last_recording_and_no_other_file(start_service, cli, tmp_path):
    folder = tmp_path / "state/recording"
    own = {folder / name: name for name in ("calibration", "notes.txt", "kept/events")}
    (folder / "kept").mkdir(parents=True)
    for path, text in own.items():
        path.write_text(text)
    (folder / "notes.txt").chmod(0o644)
    service = start_service()
    service.play(0.01)

    refused = cli("record", "on", "--socket", service.socket)
    assert refused.returncode == 2 and "calibration is not part of a recording" in refused.stderr
    assert all(path.read_text() == text for path, text in own.items())

    (folder / "calibration").rename(folder / "mine")
    own[folder / "mine"] = own.pop(folder / "calibration")
    for on in (True, False, True):
        service.ask("PUT", "/v1/recording", {"recording": on})
        service.play(0.01)
    assert "being recorded" in service.status()["warnings"][0]
    assert all(path.read_text() == text for path, text in own.items())
    assert stat.S_IMODE((folder / "notes.txt").stat().st_mode) == 0o644


def test_it_stops_at_its_limit_and_a_torn_or_foreign_one_is_handled(cabin, calibration_file, cli, tmp_path):
    layout, folder = cabin.layout, tmp_path / "recording"
    engine = RecordedEngine(Settings.load(layout, calibration_file, "pipe"), np.zeros(MEMORY_SHAPE), folder)
    assert engine.limit_bytes <= min(format.LARGEST_BYTES, shutil.disk_usage(folder).free)
    engine.limit_bytes = 100_000
    capture = np.zeros((layout.audio.period_frames, layout.audio.capture_channels), np.float32)
    controls = Controls.from_layout(layout)  # recorded once, so that the file ends in a period
    for _ in range(50):
        engine.process(capture, controls)
    engine.write_out()
    events = (folder / "events").read_bytes()
    assert "limit" in engine.ended and 90_000 < len(events) <= 100_000

    whole = len(list(Replay(folder).periods()))
    (folder / "events").write_bytes(events[:-1000])
    assert 0 < whole - len(list(Replay(folder).periods())) <= 1

    start = json.loads((folder / "start.json").read_text())
    (folder / "start.json").write_text(json.dumps(start | {"version": 3}))
    result = cli("replay", folder)
    assert result.returncode == 2 and "version" in result.stderr


def test_a_recording_of_version_1_replays_whole():
    periods = list(Replay(Path(__file__).with_name("version-1.recording")).periods())
    assert [period.controls.seats[1].call for period in periods] == [False] * 8 + [True] * 12
    assert periods[-1].controls.vehicle.speed_kph == 50
    assert periods[-1].time_s == 0.16


def test_a_seat_found_by_voice_and_the_installers_cue_outlast_each_new_engine(start_service, cabin, tmp_path):
    def passenger_is_there():
        service.play(0.1)
        return service.status()["seats"]["passenger"]["occupied"]

    layout, rate = tmp_path / "car.toml", cabin.layout.audio.rate
    soundfile.write(tmp_path / "cue.wav", np.sin(2 * np.pi * 2500 / rate * np.arange(rate)) / 2, rate)
    layout.write_text(text := (resource("zones") / "pi.toml").read_text() + '[branding]\ncue = "cue.wav"\n')
    service = start_service("--set=seats.passenger.occupied=false", layout=layout)
    assert not passenger_is_there()
    service.play(3, TalkingCar(cabin, conversation(["passenger"], start_s=0.5)))
    assert passenger_is_there()

    layout.write_text(text + "[limits]\ndriver_dba = 68\n")
    service.process.send_signal(signal.SIGHUP)
    eventually(lambda: "reloaded: " in service.log)
    assert passenger_is_there()

    service.ask("PUT", "/v1/recording", {"recording": True})
    assert passenger_is_there()
    service.ask("PATCH", "/v1/seats/rear_left", {"private": True})
    service.ask("PATCH", "/v1/seats/driver", {"zone": "rear"})  # which the private seat is told by its cue
    played = service.play(1.5, TalkingCar(cabin, []))
    service.ask("PUT", "/v1/recording", {"recording": False})
    assert passenger_is_there()
    assert np.abs(np.fft.rfft(played, axis=0)).max(1).argmax() / 1.5 == pytest.approx(2500, abs=5)

    (tmp_path / "cue.wav").unlink()
    replay = Replay(tmp_path / "state/recording")
    assert replay.engine.occupants == (False, True, False, False)
    assert {period.as_recorded for period in replay.periods()} == {True}
