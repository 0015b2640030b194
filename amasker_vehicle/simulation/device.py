"""The `sim` back end."""

import time
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ..layout.model import Layout
from .cabin import Cabin
from .car import SimulatedCar
from .pose import Pose
from .script import Turn, conversation
from .speech import raised_by_db

CRUISING_KPH = 50.0
_MOST_LATE_S = 0.5  # after a longer stall, carry on from now and do not rush to catch up


class TalkingCar(SimulatedCar):
    """A car whose passengers follow a script, which is in order of time and may be endless."""

    def __init__(self, cabin: Cabin, turns: Iterable[Turn], speed_kph: float = 0.0, seed: int = 0) -> None:
        super().__init__(cabin, speed_kph, seed=seed)
        self._turns = iter(turns)
        self._next_turn = next(self._turns, None)

    def read(self) -> np.ndarray:
        while (turn := self._next_turn) and turn.start_s <= self.time_s:
            self.say(turn.seat, turn.speech_pa(self._layout.audio.rate), turn.pose)
            self._next_turn = next(self._turns, None)
        return super().read()


class PacedCar(TalkingCar):
    """Gives each period no earlier than a sound card would. Its passengers speak up as it goes faster."""

    _started_s = -np.inf

    def say(self, seat: str, speech_pa: np.ndarray, pose: Pose | None = None) -> None:
        super().say(seat, speech_pa * 10 ** (raised_by_db(self.speed_kph) / 20), pose)

    def read(self) -> np.ndarray:
        capture = super().read()
        wait_s = self._started_s + self.time_s - time.monotonic()
        if wait_s < -_MOST_LATE_S:
            self._started_s = time.monotonic() - self.time_s
        time.sleep(max(wait_s, 0))
        return capture


def open_simulated_car(
    layout: Layout, *, talking: bool = False, ear_channels: Mapping[str, Sequence[int | None]] | None = None
) -> SimulatedCar:
    """One layout always gives one cabin, so a calibration made in it fits a later ride.

    It is parked, empty and as fast as it is read; or, with `talking`, driven and talked in, in real time.
    """
    cabin = Cabin(layout)
    if not talking:
        return SimulatedCar(cabin, ear_channels=ear_channels)
    talkers = [seat.name for seat in layout.seats if seat.occupied]
    return PacedCar(cabin.occupied(), conversation(talkers), CRUISING_KPH)
