"""Shows that a change to the engine leaves its sound alone: record four rides before, and compare after."""

import json
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.engine.engine import Engine
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation import media
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.ride import Event, Scene, ride
from amasker_vehicle.simulation.script import conversation
from amasker_vehicle.simulation.speech import find_voices, read_speech
from tools.command_line import argument_parser

# The worst value and the mean. A fault that comes 30 ms later moves one second's level by nearly 3 dB.
TOLERANCES = {"level_dba": (3.0, 0.5), "sii": (0.02, 0.01), "claimed_sii": (0.02, 0.01)}
START_S, SECONDS = 2, 10  # the check at a stream's start is over by then
INAUDIBLE_DBA = 50.0
FRONT, REAR = ["driver", "passenger"], ["rear_left", "rear_right"]
HEAD_UNIT = ['media=[{name="music", pcm="music"}]', "call.far_end.pcm=far", "call.uplink.pcm=up"]


def figures(
    rows: list[list[str]], *, call: bool = False, events: tuple[Event, ...] = ()
) -> dict[str, list[float]]:
    """Each seat's level in each second, and for each talker the true and the claimed SII."""
    layout = load_layout("sedan", HEAD_UNIT if call else [])
    cabin, rate_hz, talkers = Cabin(layout, 1), layout.audio.rate, [seat for row in rows for seat in row]
    calibration, controls = exact_calibration(cabin), Controls.from_layout(layout)
    seats = (
        replace(s, private=s.name in talkers, call=call and s.name == talkers[0]) for s in controls.seats
    )
    turns = [
        turn
        for seed, row in enumerate(rows)
        for turn in islice(conversation(row, start_s=START_S, longest_s=3.5, seed=seed), 2)
    ]
    sounds = {}
    if call:
        music = np.random.default_rng(0).standard_normal((SECONDS * rate_hz, 2), np.float32).cumsum(0)
        sounds["media.music"] = media.at_level(cabin, layout.media[0], music[30:] - music[:-30], 62)
        far_end = read_speech(find_voices()[2][0], rate_hz, 68, 4)
        sounds["call.far_end"] = np.pad(far_end, (5 * rate_hz, 0))[:, None]
    engine = media.HeadUnit(layout, Engine(layout, calibration, b"same"), sounds)
    scene = Scene(SECONDS, turns, replace(controls, seats=tuple(seats)), 50, events)
    heard = ride(cabin.occupied(), calibration, scene, engine)
    seconds = [(start_s, start_s + 1) for start_s in range(START_S, SECONDS)]
    return {
        "level_dba": [
            max(heard.masker_dba(seat, s), INAUDIBLE_DBA) for seat in FRONT + REAR for s in seconds
        ],
        "sii": [heard.sii(talker, seat) for talker in talkers for seat in FRONT + REAR if seat != talker],
        "claimed_sii": [heard.status(turn.seat, turn.end_s).sii or 0 for turn in turns],
    }


def main() -> None:
    parser = argument_parser()
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    rides = {
        "one talker": figures([REAR[:1]]),
        "two rows": figures([FRONT, REAR]),
        "music with a call": figures([REAR[:1]], call=True),
        "a fault": figures([REAR[:1]], events=((4, lambda car: setattr(car, "amplifier_gain_db", 8)),)),
    }
    if arguments.action == "record":
        arguments.file.write_text(json.dumps(rides))
        return
    recorded, missed = json.loads(arguments.file.read_bytes()), False
    for name, now in rides.items():
        for figure, (most, mean) in TOLERANCES.items():
            moved = np.abs(np.subtract(now[figure], recorded[name][figure]))
            print(f"{name}: {figure}: worst {moved.max():.3f} of {most}, mean {moved.mean():.3f} of {mean}")
            missed |= moved.max() > most or moved.mean() > mean
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
