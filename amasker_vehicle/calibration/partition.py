"""Finding a partition from what the microphones hear across it. No layout has to mention one."""

from itertools import combinations

import numpy as np

from ..layout.geometry import seat_rows
from ..layout.model import Layout

_LEAST_LOSS_DB = 4.0  # less is within the error of the model, which allows for seat backs


def transmissions(layout: Layout, excess: np.ndarray, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of power that gets from each loudspeaker to each measured microphone, and to each seat.

    `excess` is the (loudspeaker, measured microphone, band) gain over an open cabin's.
    """
    rows = dict(zip(layout.seat_names, seat_rows(layout), strict=True))
    playing = np.array([rows[part.seats[0]] for part in layout.loudspeakers])
    hearing = np.array([rows[part.seats[0]] for part in layout.microphones])[measured]
    excess_db = 10 * np.log10(excess.clip(1e-30))

    def across_db(source: int, other: int) -> np.ndarray:
        heard_db = excess_db[playing == source]
        far_db, near_db = (np.median(heard_db[:, hearing == row], axis=1) for row in (other, source))
        return np.median(far_db - near_db, axis=0)

    count = max(rows.values()) + 1
    between = np.ones((count, count, excess.shape[-1]))
    for one, other in combinations(set(playing) & set(hearing), 2):
        # Both ways, so that a difference between the rows' microphones cancels.
        gain_db = (across_db(one, other) + across_db(other, one)) / 2
        if gain_db.mean() < -_LEAST_LOSS_DB:
            between[one, other] = between[other, one] = 10 ** (gain_db.clip(max=0) / 10)
    return between[playing][:, hearing], between[playing][:, list(rows.values())]
