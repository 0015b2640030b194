"""The real service, with its sound and its mixer both through real libasound."""

import json
import subprocess
from dataclasses import replace

import pytest

from amasker_vehicle.audio.mixer import read_controls
from amasker_vehicle.calibration.file import save_record
from amasker_vehicle.calibration.record import Record
from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.layout.load import load_layout

from .mixer_card import MixerCard, eventually
from .test_service_on_alsa import CARD, Loop


def test_the_cards_volume_cannot_lift_the_masker(fifo_card, mixer_plugin, command, cli, tmp_path):
    layout, socket, card = load_layout("pi", CARD), tmp_path / "socket", fifo_card()
    mixer = MixerCard(tmp_path, mixer_plugin, "cabin_out")
    card.config.write_text(f"{card.config.read_text()}\n{mixer.config}")
    loop = Loop(card, layout)
    save_record(
        tmp_path / "car", layout, replace(Record.of(loop.calibration), mixer=read_controls(layout.audio))
    )
    settings = [*CARD, "seats.rear_left.private=true", "privacy.masker=steady"]
    settings.append("audio.microphone_full_scale_db_spl=100")  # the calibration has 112
    options = ["--calibration", tmp_path / "car", "--socket", socket, "--state", tmp_path / "state"]

    def status():
        return json.loads(cli("status", "--json", "--socket", socket).stdout)

    def masker_dba(seconds):
        return dba(loop.run(seconds)[2][0], layout.audio.rate).max()

    service = subprocess.Popen([command, "run", "pi", *options, *(f"--set={each}" for each in settings)])
    try:
        loop.run(2)
        before_dba = masker_dba(0.5)
        mixer.set(master=0)
        eventually(lambda: any("'Master' is +20.0 dB" in warning for warning in status()["warnings"]))
        loop.run(0.036)  # what the card had been given already
        loop.car.amplifier_gain_db = 20.0
        after_dba = masker_dba(0.5)
        mixer.set(mode=1)
        eventually(lambda: "'Amplifier Mode'" in (status()["seats"]["rear_left"]["reason"] or ""))
        last = status()
    finally:
        service.kill()
        service.wait()

    assert 55 < before_dba < layout.limits.driver_dba
    assert after_dba == pytest.approx(before_dba, abs=4)
    assert last["seats"]["rear_left"]["privacy"] == "exposed"
    assert any("is 100, but the calibration has 112" in warning for warning in last["warnings"])
