"""What a reload does to the masker, with the real service on a simulated car that keeps a real clock.

A rear seat talks in private. The layout is reloaded in the midst of its speech, in turn unchanged and with
another level cap, which needs a new engine. Needs an idle machine, and the right to real-time priority.
"""

import os
import signal
import tempfile
import time
from itertools import count
from pathlib import Path

import numpy as np

from amasker_vehicle.calibration.file import save_calibration
from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.service.service import run_service
from amasker_vehicle.service.settings import Settings
from amasker_vehicle.service.vehicle_links import VehicleLink
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.device import TalkingCar
from amasker_vehicle.simulation.script import conversation
from tools.command_line import argument_parser

TURN_S, TURNS, WINDOW_S = 4, 7, 0.5


class ClockedCar:
    """Like a card, it delivers each period on time. An answer is due a period later."""

    live = True

    def __init__(self, cabin: Cabin) -> None:
        audio = cabin.layout.audio
        self._car = TalkingCar(cabin, conversation([cabin.layout.seats[-1].name]), 50)
        self._period_s, self._due_s = audio.period_frames / audio.rate, 0.0
        self._turn_periods = round(TURN_S / self._period_s)
        self._capture = self._car.read()
        self.answers_s: list[float] = []
        self.masker_pa: list[np.ndarray] = []  # at the first seat's left ear

    def read(self) -> np.ndarray | None:
        turn, period = divmod(len(self.answers_s), self._turn_periods)
        if turn == TURNS:
            return None
        if turn >= 2 and not period:
            os.kill(os.getpid(), signal.SIGHUP)
        self._due_s = max(self._due_s + self._period_s, time.monotonic() - self._period_s)
        time.sleep(max(self._due_s - time.monotonic(), 0))
        return self._capture

    def write(self, playback: np.ndarray) -> None:
        self.answers_s.append(time.monotonic() - self._due_s)
        self._car.write(playback)
        self._capture = self._car.read()
        self.masker_pa.append(self._car.heard.playback.ears[0, 0].copy())

    def close(self) -> None:
        pass


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--layout", default="sedan")
    name = parser.parse_args().layout
    layout = load_layout(name)
    cabin, private = Cabin(layout), f"seats.{layout.seats[-1].name}.private=true"
    car, loads = ClockedCar(cabin), count()
    with tempfile.TemporaryDirectory() as folder:
        save_calibration(calibration := Path(folder, "calibration"), layout, exact_calibration(cabin))

        def load() -> Settings:
            cap = f"limits.driver_dba={layout.limits.driver_dba - next(loads) // 2 / 10}"
            return Settings.load(load_layout(name, [private, cap]), calibration, "sim")

        run_service(
            load(), car, VehicleLink(), socket=Path(folder, "socket"), state=Path(folder), reload=load
        )
    rate = layout.audio.rate
    answers_ms = 1000 * np.reshape(car.answers_s, (TURNS, -1))
    masker_db = dba(np.reshape(car.masker_pa, (TURNS, round(TURN_S / WINDOW_S), -1)) + 1e-9, rate)
    for turn in range(1, TURNS):
        what = "no reload" if turn == 1 else "new engine" if turn % 2 else "same engine"
        late = (answers_ms[turn] > 1000 * layout.audio.period_frames / rate).sum()
        print(
            f"{what:12} longest answer {answers_ms[turn].max():5.1f} ms, {late} late; "
            f"masker each {WINDOW_S} s, in dBA: {masker_db[turn].round().astype(int)}"
        )


if __name__ == "__main__":
    main()
