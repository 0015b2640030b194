"""Reloading, and what systemd is told."""

import os
import signal
import socket
import subprocess
from contextlib import suppress

import numpy as np
import pytest

from amasker_vehicle.control.client import call
from amasker_vehicle.resources import resource
from amasker_vehicle.simulation.device import TalkingCar
from amasker_vehicle.simulation.script import conversation

from .conftest import PATIENCE_S, eventually

PI = (resource("zones") / "pi.toml").read_text()


class Manager:
    """systemd's end of the notification socket."""

    def __init__(self, link):
        self._link = link
        self.env = os.environ | {"NOTIFY_SOCKET": link.getsockname(), "WATCHDOG_USEC": "200000"}

    def wait_for(self, start):
        self._link.settimeout(PATIENCE_S)
        while not self._link.recv(4096).decode().startswith(start):
            pass

    def falls_silent(self):
        self._link.settimeout(0.5)
        with suppress(TimeoutError):
            for _ in range(20):
                self._link.recv(4096)
            return False
        return True


@pytest.fixture
def manager(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
        link.bind(str(tmp_path / "notify"))
        yield Manager(link)


def test_a_reload_takes_a_good_layout_and_refuses_a_bad_one(start_service, cabin, manager, tmp_path):
    def reload(text):
        layout.write_text(text)
        service.process.send_signal(signal.SIGHUP)
        manager.wait_for("RELOADING=1")
        manager.wait_for("READY=1")
        return service.status()

    layout = tmp_path / "car.toml"
    layout.write_text(PI)
    (tmp_path / "state").touch()  # the switches must carry over even where they cannot be saved
    service = start_service(layout=layout, env=manager.env)
    manager.wait_for("READY=1")
    service.ask("POST", "/v1/reset")  # without a folder, it starts with every seat hidden
    service.ask("PATCH", "/v1/seats/rear_left", {"private": True})
    service.ask("PATCH", "/v1/seats/driver", {"focus": True})
    car = TalkingCar(cabin, conversation(["rear_left"], start_s=0.4), 50)
    service.play(0.1, car)
    manager.wait_for("WATCHDOG=1")
    assert manager.falls_silent()  # the loop is stuck, waiting for input

    for text, cause in [
        (PI + "[", "not valid TOML"),
        (PI.replace("[1.53, 0.33", "[1.63, 0.33"), "other hardware"),
        (PI.replace('capture = "default"', 'capture = "hw:1"'), "audio.capture needs a restart"),
    ]:
        status = reload(text)
        assert cause in status["warnings"][0]
        service.play(0.01, car)
        assert not service.status()["health"]["not_playing"]
    assert service.play(1.2, car)[:, :4].std() > 1e-4

    status = reload(
        regrouped := PI.replace('level = "normal"', 'level = "confidential"').replace('"front"', '"rear"')
    )
    seat = status["seats"]["rear_left"]
    assert (seat["private"], seat["level"], seat["unaccepted"]) == (
        True,
        "confidential",
        ["driver", "passenger"],
    )
    assert seat["sii"] is not None  # so it is the same engine, with all that it has learned
    assert status["seats"]["driver"]["focus"]
    assert not any("refused" in warning for warning in status["warnings"])
    service.play(0.01, car)

    (tmp_path / "state").unlink()
    (tmp_path / "state").mkdir()
    service.ask("PUT", "/v1/recording", {"recording": True})
    service.play(0.02, car)
    reload(regrouped + "\n[limits]\ndriver_dba = 68\n")
    eventually(lambda: "has ended: the layout was reloaded" in service.status()["warnings"][0])
    assert service.play(1.2, car)[:, :4].std() > 1e-4
    assert not service.status()["health"]["not_playing"]
    assert "Traceback" not in service.log


def test_without_its_card_it_is_ready_feeds_the_watchdog_and_says_so(
    command, calibration_file, manager, tmp_path
):
    pytest.importorskip("alsaaudio")
    (tmp_path / "no-cards").touch()
    places = ["--calibration", calibration_file, "--socket", tmp_path / "socket", "--state", tmp_path]
    with subprocess.Popen(
        [command, "run", "pi", "--wait-for-card", "--set", "seats.rear_left.private=true", *places],
        env=manager.env | {"ALSA_CONFIG_PATH": str(tmp_path / "no-cards")},
    ) as service:
        try:
            manager.wait_for("READY=1")
            manager.wait_for("STATUS=not playing: cannot open")
            assert not manager.falls_silent()
            seat = call(tmp_path / "socket", "GET", "/v1/status")["seats"]["rear_left"]
            assert seat["privacy"] == "exposed" and "cannot open" in seat["reason"]
        finally:
            service.terminate()
    assert service.returncode == 0


def test_a_newcomer_from_an_edited_layout_is_announced_by_a_new_engine_too(start_service, cabin, tmp_path):
    def seats_that_hear_a_cue():
        """Its tones lie near 900 Hz. All else that plays is noise."""
        playback = service.play(0.6, car)
        power = np.abs(np.fft.rfft(playback, axis=0)) ** 2
        hz = np.fft.rfftfreq(len(playback), 1 / cabin.layout.audio.rate)
        in_cue, beside = power[np.abs(hz - 900) < 200], power[np.abs(hz - 1200) < 50]
        tonal = in_cue.max(0) > 30 * beside.mean(0)
        return {cabin.layout.loudspeakers[i].seat for i in np.flatnonzero(tonal)}

    layout, car = tmp_path / "car.toml", TalkingCar(cabin, [], 50)
    layout.write_text(PI)
    service = start_service(layout=layout)
    service.ask("PATCH", "/v1/seats/rear_left", {"private": True})
    service.process.terminate()
    service.process.wait()

    layout.write_text(PI.replace('"front"', '"rear"', 1))
    service = start_service(layout=layout)
    assert seats_that_hear_a_cue() == {"rear_left"}
    assert seats_that_hear_a_cue() == set()

    layout.write_text(PI.replace('"front"', '"rear"') + "\n[limits]\ndriver_dba = 68\n")
    service.process.send_signal(signal.SIGHUP)
    eventually(lambda: "reloaded:" in service.log)
    assert seats_that_hear_a_cue() == {"rear_left"}
