"""Backs the relay off when it begins to ring."""

from collections import deque

import numpy as np

from ...timing import Timing

LOOKS = 4  # steps; a speaking voice's pitch does not stay put for so long
DRIFT_HZ = 6.0
PURITY = 0.6  # the share of the power that lies in one line
LOWEST_HZ = 350
BACK_OFF_DB, DEEPEST_DB = 12.0, 36.0
# A held vowel can pass for a ring once. So the gain is soon back, and stays down only if the ring returns.
FIRST_RECOVERY_DB_PER_S, RECOVERY_DB_PER_S = 100.0, 3.0
HOLD_S, AGAIN_S = 0.1, 2.0


class HowlGuard:
    def __init__(self, timing: Timing) -> None:
        self._step_s = timing.step_s
        self._lines: deque[tuple[float, float]] = deque(maxlen=LOOKS)  # frequency and power
        self._since_s, self._recovery_db_per_s = np.inf, FIRST_RECOVERY_DB_PER_S
        self.back_off_db = 0.0

    def step(self, power: np.ndarray | None) -> None:
        """Take the power spectrum of the last step's relayed sound, if there was any."""
        self._since_s += self._step_s
        if self._since_s > HOLD_S:
            self.back_off_db = max(self.back_off_db - self._recovery_db_per_s * self._step_s, 0)
        if power is None or not (line := self._pure_line(power)):
            self._lines.clear()
            return
        self._lines.append(line)
        hz, powers = zip(*self._lines, strict=True)
        if len(hz) == LOOKS and max(hz) - min(hz) < DRIFT_HZ and powers[-1] > 0.7 * powers[0]:
            self._recovery_db_per_s = (
                RECOVERY_DB_PER_S if self.back_off_db or self._since_s < AGAIN_S else FIRST_RECOVERY_DB_PER_S
            )
            self._since_s = 0.0
            self.back_off_db = min(self.back_off_db + BACK_OFF_DB, DEEPEST_DB)
            self._lines.clear()

    def _pure_line(self, power: np.ndarray) -> tuple[float, float] | None:
        peak = int(power[:-2].argmax())
        if peak < LOWEST_HZ * self._step_s:
            return None
        line = power[peak - 2 : peak + 3]
        if (total := float(line.sum())) <= PURITY * power.sum():
            return None
        return (peak + float(line @ np.arange(-2, 3)) / total) / self._step_s, total
