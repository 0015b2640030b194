import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

# As in the command itself: a pool of BLAS threads only slows small arrays down.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def command():
    """The path of the installed `amasker-vehicle`, for tests that start it themselves."""
    return str(Path(sysconfig.get_path("scripts"), "amasker-vehicle"))


@pytest.fixture(scope="session")
def cli(command):
    """Runs the installed command to its end. Output is captured as text unless `text=False` is passed."""

    def run(*words, **options):
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": 300}
        if options.pop("capture_output", True) is False:
            del defaults["stdout"], defaults["stderr"]
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        return subprocess.run([command, *map(str, words)], **defaults | options)

    return run


@pytest.fixture(scope="session")
def chromium():
    """The browser's path. The headless shell draws the same pages with much less CPU."""
    found = [*filter(None, map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser")))]
    assert found, "this test needs Chromium on PATH"
    return found[0]


@pytest.fixture(scope="session")
def mixer_plugin(tmp_path_factory):
    from .audio.mixer_card import compile_plugin

    return compile_plugin(tmp_path_factory.mktemp("plugin"))


@pytest.fixture
def mixer_card(mixer_plugin, tmp_path_factory, monkeypatch):
    """The default card's mixer, and the only thing that libasound knows."""
    from .audio.mixer_card import MixerCard

    folder = tmp_path_factory.mktemp("mixer")
    card = MixerCard(folder, mixer_plugin)
    (folder / "asound.conf").write_text(card.config)
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(folder / "asound.conf"))
    return card
