"""The echo that is removed, and the privacy, while playback runs on a clock that drifts from the capture's.

The ride is simulated: a rear seat of `pi` talks at 50 km/h. The echo that is left is the car's own echo less
the canceller's prediction, so neither speech nor the road counts.
"""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from amasker_vehicle.audio.resampler import Resampler
from amasker_vehicle.calibration.model import Calibration
from amasker_vehicle.engine.capture.microphones import Microphones
from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.engine.engine import Engine
from amasker_vehicle.engine.state import Inputs, State
from amasker_vehicle.hearing.levels import pascals
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.model import Layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.car import SimulatedCar
from amasker_vehicle.simulation.ride import Scene, ride
from amasker_vehicle.simulation.script import conversation
from tools.command_line import argument_parser, print_table

TALKER, OUTSIDERS = "rear_left", ("driver", "passenger")
SECONDS, SPAN_S, BREATH_S, SPEED_KPH = 20, 4, 0.15, 50


class DriftingEngine(Engine):
    """Its answers reach the car through a buffer that fills by `ppm`."""

    car: SimulatedCar

    def __init__(self, layout: Layout, calibration: Calibration, ppm: float, seed: int) -> None:
        super().__init__(layout, calibration, seed.to_bytes(32))
        channels = layout.audio.playback_channels
        self._resampler, self._step = Resampler(channels), 1 - 1e-6 * ppm
        lead_frames = 2 + round(max(-1e-6 * ppm, 0) * SECONDS * layout.audio.rate)
        self._buffer = np.zeros((lead_frames, channels), np.float32)
        self._channels = [microphone.channel for microphone in layout.microphones]
        self._echo_alone = State(self._model.sizes, Inputs(Controls.from_layout(layout), b"", None, (), None))
        self._echo_microphones = Microphones(self._model, self._echo_alone)
        self.energies: list[tuple[float, float]] = []  # by period: of the echo, and of what is left of it

    def process(self, capture: np.ndarray, controls: Controls, results: Sequence[object] = ()) -> np.ndarray:
        playback = super().process(capture, controls, results)
        echo = self.car.heard.playback.microphones.T / pascals(self.car.full_scale_db_spl)
        self._echo_alone.inputs.period[:, self._channels] = echo
        self._echo_microphones.process()
        echo_pa = self._echo_alone.microphones.heard_pa
        predicted_pa = self._state.microphones.heard_pa - self._state.aec.cleaned_pa
        self.energies.append(((echo_pa**2).sum(), ((echo_pa - predicted_pa) ** 2).sum()))
        waiting = np.concatenate((self._buffer, self._resampler.process(playback, self._step)))
        due, self._buffer = np.split(waiting, [len(playback)])
        return due


def measure(cabin: Cabin, ppm: float, seed: int) -> list[str]:
    calibration = exact_calibration(cabin)
    engine = DriftingEngine(cabin.layout, calibration, ppm, seed)
    talk = conversation([TALKER], start_s=0.5, pauses_s=(BREATH_S, BREATH_S), seed=seed)
    turns = list(takewhile(lambda turn: turn.start_s < SECONDS, talk))
    events = [(0.0, lambda car: setattr(engine, "car", car))]
    heard = ride(cabin.occupied(), calibration, Scene(SECONDS, turns, None, SPEED_KPH, events, seed), engine)
    echo, left = np.reshape(engine.energies, (SECONDS // SPAN_S, -1, 2)).sum(1).T
    spans_s = [(start_s, start_s + SPAN_S) for start_s in range(0, SECONDS, SPAN_S)]
    sii = max(heard.sii(TALKER, seat, span_s) for seat in OUTSIDERS for span_s in spans_s)
    return [f"{ppm:g} ppm", *(f"{db:.0f} dB" for db in 10 * np.log10(echo / left)), f"{sii:.2f}"]


def main() -> None:
    parser = argument_parser()
    parser.add_argument("ppm", nargs="*", type=float, default=[0, 5, 50, 200, -200])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cabin = Cabin(load_layout("pi", [f"seats.{TALKER}.private=true"]), arguments.seed)
    spans = [f"{start_s} to {start_s + SPAN_S} s" for start_s in range(0, SECONDS, SPAN_S)]
    rows = (measure(cabin, ppm, arguments.seed) for ppm in arguments.ppm)
    print_table(["drift", *spans, "outsiders' worst SII"], rows)


if __name__ == "__main__":
    main()
