"""Makes up for a change of the amplifier's volume that is too small to be a fault, or too new to be checked.

A microphone's gain, or somebody in the way, looks the same as the amplifier's. So both corrections err on the
safe side: less echo raises the feeds, ahead of a limiter that keeps its caps, and more echo lowers the caps.
"""

import math

import numpy as np

from .. import margins
from .loop_check import Findings

PEOPLE_DB = 1.0  # what they usually take from the echo, and not from the way to an ear
LEAST_LOSS_DB, MOST_LOSS_DB = 0.9, 5.0  # less is within the spread of cabins, and more is a fault
MOST_GAIN_DB = 20.0  # lower caps would leave too little sound to find that the volume is back
SPREAD_DB, UNLIKE_DB = 0.4, 2.0  # of one check: at best, and more where the waveforms do not match at all
WANDER_DB, TURN_DB = 0.4, 2.0  # from one check to the next, and when a change is suspected
SURE_DB = 0.5
SURPRISE = 3.0  # standard errors
LARGE_JUMP = 2.5  # in amplitude; for less, it is enough that the caps are lowered until the check


class Trim:
    """A Kalman filter of one number: the level of all the echo, over the calibration's."""

    def __init__(self) -> None:
        self._gain_db, self._variance = -PEOPLE_DB, TURN_DB**2
        self._measured_cap_share = self._jump_cap_share = 1.0
        self.boost = 1.0  # for the amplitude of the feeds

    @property
    def cap_share(self) -> float:
        return min(self._measured_cap_share, self._jump_cap_share)

    @property
    def sure(self) -> bool:
        return self._variance < SURE_DB**2

    def take_after_a_change(self, findings: Findings) -> None:
        """What was known before counts for little, and the knob may still be turning."""
        self._variance = max(self._variance, TURN_DB**2)
        self.take(findings)
        self._variance, self._jump_cap_share = max(self._variance, TURN_DB**2), 1.0

    def take(self, findings: Findings) -> None:
        gain, error = findings.gains[-1], findings.errors[-1]
        if findings.rotation != (0, 0) or gain <= 0:
            return
        error_db = math.hypot(10 / math.log(10) * error / gain, SPREAD_DB, UNLIKE_DB * (1 - findings.match))
        change_db = 10 * math.log10(gain) - self._gain_db
        self._variance += WANDER_DB**2 + (change_db**2 if abs(change_db) > SURPRISE * error_db else 0)
        weight = self._variance / (self._variance + error_db**2)
        self._gain_db += weight * change_db
        self._variance *= 1 - weight

        louder_db = self._gain_db + PEOPLE_DB
        self.boost = 10 ** (-louder_db / 20) if LEAST_LOSS_DB < -louder_db < MOST_LOSS_DB else 1.0
        feared_db = min(louder_db + 2 * max(math.sqrt(self._variance) - SURE_DB, 0), MOST_GAIN_DB)
        self._measured_cap_share = min(10 ** ((min(margins.EAR_PATH_DB) - feared_db) / 10), 1.0)

    def echo_jumped(self, heard: np.ndarray, cleaned: np.ndarray, learned: float) -> None:
        """Takes a (microphone, sample) block, with and without an echo `learned` times the calibrated one."""
        heard, echo = np.diff(heard), np.diff(heard - cleaned)  # differences, to leave out the rumble
        product, echo_energy = float(np.vdot(heard, echo)), float(np.vdot(echo, echo)) + 1e-30
        jump = learned * product / echo_energy
        mostly_echo = product**2 > 0.5 * echo_energy * float(np.vdot(heard, heard))
        if mostly_echo and jump > LARGE_JUMP:
            # Half, since one block is a rough measure and some of the louder sound has been heard already.
            self._jump_cap_share = min(self._jump_cap_share, 0.5 / jump**2)
