import json
import os
import re
import subprocess
import sys
import tarfile
import tomllib
from importlib.metadata import requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from amasker_vehicle.resources import resource

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("zones", "models", "config")


def python(*words, **options):
    return subprocess.check_output([sys.executable, *map(str, words)], text=True, **options)


def build(source, target, out):
    python("-m", "hatchling", "build", "--target", target, "--directory", out, cwd=source)
    (archive,) = out.iterdir()
    return archive


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.mark.parametrize("folder", FOLDERS)
def test_an_editable_install_reads_the_repositorys_own_data(folder):
    assert resource(folder).samefile(ROOT / folder)


@pytest.mark.parametrize("source", ["checkout", "sdist"])
def test_an_installed_wheel_has_all_its_data(source, tmp_path):
    tree, site = ROOT, tmp_path / "site"
    if source == "sdist":
        with tarfile.open(build(ROOT, "sdist", tmp_path / "sdist")) as archive:
            archive.extractall(tmp_path / "unpacked")
        (tree,) = (tmp_path / "unpacked").iterdir()
    wheel = build(tree, "wheel", tmp_path / "wheel")
    python("-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", site, wheel)
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}

    for folder in FOLDERS:
        script = f"from amasker_vehicle.resources import resource; print(resource({folder!r}))"
        found = Path(python("-c", script, **elsewhere).strip()).resolve()
        assert found.is_relative_to(site)
        assert contents(found) == contents(ROOT / folder) != {}
    assert contents(ROOT / "amasker_vehicle").keys() <= contents(site / "amasker_vehicle").keys()
    layout = json.loads(python(site / "bin/amasker-vehicle", "check", "taxi", "--json", **elsewhere))
    assert layout["name"] == "taxi"


def test_the_lock_file_pins_every_requirement_and_names_no_host():
    lock = (ROOT / "requirements.lock").read_text()
    pins = dict(re.findall(r"(?m)^([\w.-]+)==(\S+)", lock))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    unlocked = ("train", "words")  # they need PyTorch, whose build depends on the machine
    groups = project["optional-dependencies"]
    extras = [line for name, lines in groups.items() if name not in unlocked for line in lines]
    for requirement in map(Requirement, project["dependencies"] + extras):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier
    assert "://" not in lock


def test_every_library_that_an_install_brings_has_its_licence_listed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    waiting, brought = (
        [*project["dependencies"], *extras["alsa"], *extras["portaudio"], *extras["kuksa"]],
        set(),
    )
    while waiting:
        requirement = Requirement(waiting.pop())
        name = canonicalize_name(requirement.name)
        if name not in brought and (not requirement.marker or requirement.marker.evaluate({"extra": ""})):
            brought.add(name)
            waiting += requires(name) or []
    assert brought - set(re.findall(r"`(.+?)`", (ROOT / "docs/deployment.md").read_text())) == set()
