import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from amasker_vehicle.resources import resource

UNITS = resource("config") / "systemd"
SCRIPT = Path(__file__).parents[2] / "install.sh"
INSTALLED = "/opt/amasker-vehicle/venv/bin/amasker-vehicle"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
@pytest.mark.parametrize("name", ["amasker-vehicle.service", "amasker-vehicle-can@can0.service"])
def test_systemd_finds_nothing_wrong_with_the_units(command, tmp_path, name):
    text = (UNITS / name.replace("can0", "")).read_text()
    for program in ("/bin/ip", "/bin/kill"):  # a container may lack them
        text = text if Path(program).exists() else text.replace(program, "/bin/true")
    (tmp_path / name).write_text(text.replace(INSTALLED, command))
    result = subprocess.run(["systemd-analyze", "verify", tmp_path / name], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert name not in result.stdout + result.stderr  # a key that it ignores is only a warning


def test_a_missing_calibration_gives_the_status_that_the_unit_does_not_restart_on(cli, tmp_path):
    unit = (UNITS / "amasker-vehicle.service").read_text()
    line = re.search(f"^ExecStart={INSTALLED} (.*)", unit, re.MULTILINE)[1]
    line = line.replace("${LAYOUT}", "pi").replace("${CALIBRATION}", "absent").replace("$OPTIONS", "")
    result = cli(*shlex.split(line), cwd=tmp_path)
    assert "no such calibration" in result.stderr
    assert f"\nRestartPreventExitStatus={result.returncode}\n" in unit


def install(root, *words):
    environment = os.environ | {"DESTDIR": str(root), "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(root)}
    return subprocess.run([SCRIPT, *words], env=environment, capture_output=True, text=True)


def lay_release(folder, version):
    (folder / "venv/bin").mkdir(parents=True)
    (folder / "venv/bin/amasker-vehicle").write_text(f"#!/bin/sh\necho {version}\n")
    (folder / "venv/bin/amasker-vehicle").chmod(0o755)
    (folder / "units").mkdir()
    (folder / "units/amasker-vehicle.service").write_text(version)


def installed(root):
    return subprocess.check_output(root / INSTALLED.lstrip("/"), text=True).strip()


def test_an_update_that_cannot_be_fetched_leaves_the_old_release_and_nothing_else(tmp_path):
    lay_release(tmp_path / "opt/amasker-vehicle", "old")  # as 0.2.0 left it
    (tmp_path / "etc/systemd/system").mkdir(parents=True)
    result = install(tmp_path)
    assert result.returncode == 1 and "nothing was changed" in result.stderr
    assert installed(tmp_path) == "old"
    assert len(list((tmp_path / "opt/amasker-vehicle-releases").iterdir())) == 1
    refused = install(tmp_path, "--rollback")
    assert refused.returncode == 2 and "no earlier release" in refused.stderr


def test_a_rollback_changes_the_program_and_its_unit_and_can_be_undone(tmp_path):
    releases = tmp_path / "opt/amasker-vehicle-releases"
    for version, link in (("new", tmp_path / "opt/amasker-vehicle"), ("old", releases / "previous")):
        lay_release(releases / version, version)
        link.symlink_to(releases / version)
    for version in ("old", "new"):
        assert install(tmp_path, "--rollback").returncode == 0
        assert installed(tmp_path) == version
        assert (tmp_path / "etc/systemd/system/amasker-vehicle.service").read_text() == version
