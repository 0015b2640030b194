"""The real service, through real libasound, in a closed loop with the simulated car."""

import json
import subprocess

import numpy as np

from amasker_vehicle.calibration.file import save_calibration
from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.device import TalkingCar
from amasker_vehicle.simulation.script import conversation

from .lockstep import LEAD_PERIODS

CARD = ["audio.capture=cabin_in", "audio.playback=cabin_out"]
SILENT_LEAD_PERIODS = 2  # that the back end plays first


class Loop:
    """Capture runs ahead of playback, so the car hears each answer that much later."""

    def __init__(self, card, layout):
        self._card, self._audio = card, layout.audio
        cabin = Cabin(layout)
        delay_frames = (1 + LEAD_PERIODS + SILENT_LEAD_PERIODS) * layout.audio.period_frames
        self.calibration = exact_calibration(cabin, delay_frames)
        self.car = TalkingCar(cabin, conversation(["rear_left"], start_s=0.5))
        self.car.loop_delay_frames = layout.audio.period_frames
        for _ in range(LEAD_PERIODS):
            card.send(self.car.read().tobytes())

    def run(self, seconds):
        """Each loudspeaker's feed, and the speech and the masker at each ear, over this time."""
        shape = (self._audio.period_frames, self._audio.playback_channels)
        feeds, speech, masker = [], [], []
        for _ in range(round(seconds * self._audio.rate / self._audio.period_frames)):
            self._card.send(self.car.read().tobytes())
            feeds.append(np.frombuffer(self._card.receive(4 * shape[0] * shape[1]), "<f4").reshape(shape))
            self.car.write(feeds[-1])
            heard = self.car.heard
            masker.append(heard.playback.ears)
            speech.append(heard.total.ears - heard.playback.ears)
        return np.concatenate(feeds).T, np.concatenate(speech, -1), np.concatenate(masker, -1)


def test_privacy_puts_a_masker_on_the_other_rows_loudspeakers(fifo_card, command, cli, tmp_path):
    layout, socket = load_layout("pi", CARD), tmp_path / "socket"
    loop = Loop(fifo_card(), layout)
    save_calibration(tmp_path / "calibration", layout, loop.calibration)
    options = ["--calibration", tmp_path / "calibration", "--socket", socket, "--state", tmp_path / "state"]
    service = subprocess.Popen(
        [command, "run", "pi", "--audio", "alsa", *options, *(f"--set={s}" for s in CARD)]
    )
    try:
        _, speech_off, masker_off = loop.run(2)
        assert cli("privacy", "rear_left", "on", "--socket", socket).returncode == 0
        loop.run(3)
        feeds, speech, masker = loop.run(3)
        status = json.loads(cli("status", "--json", "--socket", socket).stdout)
    finally:
        service.kill()  # it waits inside libasound for a period that will not come
        service.wait()

    rate, front_seats = layout.audio.rate, slice(0, 2)
    assert (dba(masker_off[front_seats], rate) < dba(speech_off[front_seats], rate) - 20).all()
    assert (dba(masker[front_seats], rate) > dba(speech[front_seats], rate)).all()
    assert dba(masker[front_seats], rate).max() < layout.limits.driver_dba
    in_front = np.array([part.seat in ("driver", "passenger") for part in layout.loudspeakers])
    feeds_db = dba(feeds[[part.channel for part in layout.loudspeakers]] + 1e-12, rate)
    assert feeds_db[in_front].min() > feeds_db[~in_front].max() + 6
    assert status["seats"]["rear_left"]["private"]
    assert status["health"]["xruns"] == 0
