"""Notices when a seat's voice may be that of a private neighbour who leans over, from beside or opposite.

Such a mouth is under the other seat's microphones, so the network can be sure, and wrong. Both seats then
explain the time differences equally well, and only by a mouth that is far from its place.
"""

import numpy as np

from ..audience import Audience
from .position import Positions

FAR_M, WITHIN_REACH_M = 0.25, 0.5  # the second, between two seats' leaning mouths
AS_GOOD = 0.95  # of the speaking seat's position score
MEMORY_S = 0.3
BEGINS, ENDS, SUSPECTED = 0.5, 0.15, 0.05  # shares of the last steps of speech


class Neighbours:
    def __init__(
        self, positions: Positions, cells_m: np.ndarray, step_s: float, mistakable: np.ndarray
    ) -> None:
        self._positions, self._rate, self._mistakable = positions, step_s / MEMORY_S, mistakable
        self._far = np.linalg.norm(positions.offsets_m, axis=1) > FAR_M
        leaning_m = cells_m[:, self._far]
        apart_m = [np.linalg.norm(own[:, None, None] - leaning_m, axis=-1).min((0, 2)) for own in leaning_m]
        self._within_reach = np.less(apart_m, WITHIN_REACH_M)
        self._shares, self._rivals = np.zeros(mistakable.shape), list[list[int]]()

    def obey(self, audience: Audience) -> None:
        """Only a neighbour counts who is masked otherwise."""
        masked = audience.masked
        rivals = self._within_reach & audience.private & audience.occupied
        rivals &= [[own != other for other in masked] for own in masked]
        self._rivals = [np.flatnonzero(row).tolist() for row in rivals]
        self._mistakable &= rivals
        self._shares *= rivals

    def listen(self, seat: int) -> None:
        """To a step in which this seat speaks."""
        for rival in self._rivals[seat]:
            scores, pair = self._positions.scores[:, -1], (seat, rival)
            tied = self._far[self._positions.cells[seat]] and scores[rival] > AS_GOOD * scores[seat]
            self._shares[pair] += self._rate * (tied - self._shares[pair])
            self._mistakable[pair] = self._shares[pair] > (ENDS if self._mistakable[pair] else BEGINS)

    def suspects(self, seat: int, rivals: list[int]) -> bool:
        """A relay can wait at less cost than a masker can start, so this needs less proof."""
        return any(self._shares[seat, rival] > SUSPECTED for rival in rivals)
