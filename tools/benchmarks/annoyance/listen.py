"""What the driver hears while the rear pair talk in private.

It runs as a script on the checkout that is measured, so it uses only what release 0.3 had already.
"""

import pickle
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.ride import Scene, ride
from amasker_vehicle.simulation.script import conversation
from amasker_vehicle.simulation.speech import NORMAL_DBA, raised_by_db

RATE_HZ = 16_000  # the engine's own rate makes the simulation cheaper
TALKERS = ("rear_left", "rear_right")
START_S = 2.0  # the check at a stream's start is over


def listen(
    settings: list[str], voices: list[list[Path]], turns: int, longest_s: float, speed_kph: float, seed: int
) -> list[tuple[Path, np.ndarray]]:
    """For each turn, its clip and the (voice, masker and road; ear, frame) sound."""
    layout = load_layout("sedan", [f"audio.rate={RATE_HZ}", *settings])
    seats = tuple(
        replace(seat, private=seat.name in TALKERS, relay=False)
        for seat in Controls.from_layout(layout).seats
    )
    talk = conversation(
        TALKERS,
        voices,
        start_s=START_S,
        dba=NORMAL_DBA + raised_by_db(speed_kph),
        longest_s=longest_s,
        seed=2 * seed,
    )
    script, cabin = list(islice(talk, turns)), Cabin(layout, seed)
    scene = Scene(script[-1].end_s, script, Controls(seats), speed_kph, seed=seed)
    heard, driver = ride(cabin.occupied(), exact_calibration(cabin), scene), layout.seat_names.index("driver")
    passages = []
    for turn in script:
        there = np.s_[driver, :, round(turn.start_s * RATE_HZ) : round(turn.end_s * RATE_HZ)]
        parts = heard.speech_pa[turn.seat], heard.playback_pa, heard.noise_pa
        passages.append((turn.clip, np.array([part[there] for part in parts], float)))
    return passages


if __name__ == "__main__":
    pickle.dump(listen(**pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
