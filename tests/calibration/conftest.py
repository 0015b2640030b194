import sys

import pytest

from amasker_vehicle.audio import backends
from amasker_vehicle.cli.main import main

from .cars import SMALL_FILE


@pytest.fixture
def in_car(monkeypatch, capsys, caplog, mixer_card):
    """Runs a command in this process, with the car as its sound card. Gives the status and all it said."""

    def run(car, command, *words):
        monkeypatch.setattr(backends, "open_device", lambda *_: car)
        monkeypatch.setattr(sys, "argv", ["amasker-vehicle", command, str(SMALL_FILE), *map(str, words)])
        caplog.clear()
        return main(), "".join(capsys.readouterr()) + caplog.text

    return run
