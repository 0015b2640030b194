"""What an installer does and sees, from the first install to a rollback."""

import json
import time
from collections.abc import Iterator
from typing import Any

from amasker_vehicle.calibration.file import save_calibration
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration

from .container import Container, wait_for

Findings = Iterator[tuple[str, object]]  # what should be so, and whether it is

PACKAGES = "python3-venv", "python3-dev", "gcc", "libc6-dev", "libasound2-dev", "iproute2", "procps"
SETTINGS, STATE = "/etc/amasker-vehicle", "/var/lib/amasker-vehicle"
WATCHDOG_S = 10
ADDRESS, TOKEN = "192.168.4.1", "a-token-for-this-check-alone"
# Each is added to a copy of the package's __init__.py. None needs the engine to be compiled.
_BROKEN = (
    "\nimport os, sys, time\nif sys.argv[1] == 'warm': sys.exit({warm})\nif sys.argv[1] == 'run': {run}\n"
)
_SAYS_READY = "from .service.systemd import notify; notify('READY=1', 'STATUS=playing')"
_SLOW = "[Unit]\nDefaultDependencies=no\n[Service]\nType=oneshot\nExecStart=/bin/sleep 8\n"
BROKEN_RELEASES = {
    "cannot be compiled": _BROKEN.format(warm=1, run="pass"),
    "spoils the state and exits": _BROKEN.format(
        warm=0, run=f"open('{STATE}/switches.json', 'w'); sys.exit(2)"
    ),
    "starts and then hangs": _BROKEN.format(warm=0, run=f"{_SAYS_READY}; time.sleep(600)"),
}


class Unit:
    def __init__(self, container: Container) -> None:
        self._container = container

    def __getitem__(self, name: str) -> str:
        return self._container(f"systemctl show --value --property {name} amasker-vehicle")

    def status(self) -> Any:
        return json.loads(self._container("amasker-vehicle status --json"))

    def plays(self) -> bool:
        return wait_for(lambda: self["ActiveState"] == "active" and self["StatusText"].startswith("playing"))

    def plays_privately(self) -> bool:
        """With the switch that was set after the first install, and no other."""
        seats = self.plays() and self.status()["seats"]
        return seats and seats["rear_left"]["private"] and not seats["driver"]["private"]

    def is_restarted_after(self, signal: str) -> bool:
        started = self["InvocationID"]
        self._container(f"kill -{signal} {self['MainPID']}")
        return wait_for(lambda: self["InvocationID"] != started)

    def restart(self, options: str) -> None:
        self._container(f"sed -i 's|^OPTIONS=.*|OPTIONS={options}|' {SETTINGS}/service.env")
        self._container("systemctl restart amasker-vehicle")


def install(container: Container, unit: Unit) -> Findings:
    container("/srv/first/install.sh")
    container(f"cd {SETTINGS}; amasker-vehicle init pi --card hw:CARD=Absent,DEV=0")
    container.run("systemctl enable --now amasker-vehicle")
    yield "with no calibration it fails once", (unit["ActiveState"], unit["NRestarts"]) == ("failed", "0")
    container(f"cd {SETTINGS}; amasker-vehicle calibrate car.toml --out car.cal --audio sim")
    unit.restart("--audio sim")
    yield "it starts and plays", unit.plays()
    container("amasker-vehicle privacy rear_left on")


def update(container: Container, unit: Unit) -> Findings:
    def release() -> str:
        return container("stat -L -c %i /opt/amasker-vehicle/venv")

    first = release()
    for fault, code in BROKEN_RELEASES.items():
        container("rm -rf /srv/broken; cp -a /srv/checkout /srv/broken")
        with (container.root / "srv/broken/amasker_vehicle/__init__.py").open("a") as file:
            file.write(code)
        started = unit["InvocationID"]
        failed = container.run("/srv/broken/install.sh").returncode == 1
        kept = failed and release() == first and unit.plays_privately()
        yield f"an update that {fault} leaves the old release playing, with its switches", kept
        if "compiled" in fault:
            yield "and that one never stopped it", unit["InvocationID"] == started
    container("/srv/checkout/install.sh")
    second = release()
    yield "a good update plays, with the switches", second != first and unit.plays_privately()
    container.run("timeout --signal=HUP 10 /srv/checkout/install.sh --rollback")
    yield "a change that is interrupted on trial is undone", release() == second and unit.plays_privately()
    container("/srv/checkout/install.sh --rollback")
    yield "a rollback returns to the old release", release() == first and unit.plays()
    status = unit.status()
    if "'version'" in str(status["warnings"]):
        everybody = all(seat["private"] for seat in status["seats"].values())
        yield "it cannot read the newer format of the switches, so it makes every seat private", everybody
    else:
        yield "it has the switches", unit.plays_privately()
    container("/srv/checkout/install.sh --rollback")
    yield "another returns to the new one", release() == second and unit.plays_privately()
    yield "two releases are kept", len(container("find /opt/*-releases -maxdepth 2 -name venv").split()) == 2


def supervision(container: Container, unit: Unit) -> Findings:
    started = unit["InvocationID"]
    time.sleep(2 * WATCHDOG_S)
    yield "it feeds the watchdog", unit["InvocationID"] == started
    yield "it has compiled nothing as it started", _compiled_nothing(container)
    for signal, fault in (("STOP", "a hang"), ("KILL", "a crash")):
        restarted = unit.is_restarted_after(signal)
        yield f"it is restarted after {fault}, with its switches", restarted and unit.plays_privately()


def _compiled_nothing(container: Container) -> bool:
    return not container.run("diff -r /opt/amasker-vehicle/kernels /run/amasker-vehicle/kernels").returncode


def reload(container: Container, unit: Unit) -> Findings:
    started, layout = unit["InvocationID"], container(f"cat {SETTINGS}/car.toml")
    container.write(f"{SETTINGS}/car.toml", "version =")
    container("systemctl reload amasker-vehicle")
    yield "a reload of a bad layout warns, and plays on", wait_for(lambda: "car.toml" in unit["StatusText"])
    container.write(f"{SETTINGS}/car.toml", layout.replace('zone = "front"', 'zone = "cockpit"'))
    container("systemctl reload amasker-vehicle")
    taken = wait_for(lambda: unit.status()["seats"]["driver"]["zone"] == "cockpit")
    yield "a reload of a good one takes effect", taken and unit.plays() and unit["InvocationID"] == started


def late_address(container: Container, unit: Unit) -> Findings:
    container.write(f"{SETTINGS}/tokens.toml", f'version = 1\n[[tokens]]\ntoken = "{TOKEN}"\n')
    container(f"chgrp amasker-vehicle {SETTINGS}/tokens.toml; chmod 640 {SETTINGS}/tokens.toml")
    container.write(
        "/etc/systemd/system/amasker-vehicle.service.d/net.conf", f"[Service]\nIPAddressAllow={ADDRESS}"
    )
    container("systemctl daemon-reload")
    unit.restart(f"--audio sim --http {ADDRESS}:8080 --tokens {SETTINGS}/tokens.toml")
    yield "it plays before the address of --http exists", unit.plays_privately()
    started = unit["InvocationID"]
    container(f"ip address add {ADDRESS}/32 dev lo")
    request = f"Request('http://{ADDRESS}:8080/v1/status', None, dict(Authorization='Bearer {TOKEN}'))"
    ask = f'python3 -c "from urllib.request import *; urlopen({request}, timeout=10)"'
    answers = wait_for(lambda: not container.run(ask).returncode)
    yield "and answers there once it does", answers and unit["InvocationID"] == started
    unit.restart("--audio sim")


def missing_card(container: Container, unit: Unit) -> Findings:
    settings = container.root / SETTINGS.lstrip("/")
    layout = load_layout(settings / "car.toml")
    save_calibration(
        settings / "card.cal", layout, exact_calibration(Cabin(layout))
    )  # not marked as simulated
    unit.restart(f"--calibration {SETTINGS}/card.cal")
    started = unit["InvocationID"]
    time.sleep(2 * WATCHDOG_S)
    waits = unit["InvocationID"] == started and unit["StatusText"].startswith("not playing")
    exposed = unit.status()["seats"]["rear_left"]["privacy"] == "exposed"
    yield "on ALSA with no card it waits, says `exposed`, and is not restarted", waits and exposed
    unit.restart("--audio sim")


def state_partition(container: Container, unit: Unit) -> Findings:
    container(f"systemctl stop amasker-vehicle; cp -a {STATE} /srv/partition; rm -r {STATE}/*")
    container.write(
        "/etc/fstab", f"/srv/partition {STATE} none bind,nofail,x-systemd.requires=slow.service\n"
    )
    container.write("/etc/systemd/system/slow.service", _SLOW)
    container.boot()
    yield "at boot it waits for a slow state partition", unit.plays_privately()
    container.write("/etc/fstab", f"/srv/absent {STATE} ext4 noatime,nofail\n")
    container.boot()
    yield "it plays without a partition that cannot be mounted", unit.plays()
    container(f"mount --bind -o ro {STATE} {STATE}; systemctl restart amasker-vehicle")
    warned = unit.plays() and any(STATE in warning for warning in map(str, unit.status()["warnings"]))
    yield "and warns if the folder beneath is read-only", warned
    container(f"umount --lazy {STATE}")


STEPS = install, update, supervision, reload, late_address, missing_card, state_partition
