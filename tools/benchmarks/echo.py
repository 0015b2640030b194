"""Runs the echo canceller beside SpeexDSP's multichannel one, on the same sound in the simulated car.

    python -m tools.benchmarks.echo [LAYOUT] [--seconds 20]

It needs libspeexdsp. Both get the same loudspeakers, microphones, block and tail. Times are CPU time.
"""

import ctypes
import ctypes.util
import time
from collections.abc import Callable
from itertools import takewhile

import numpy as np
import scipy.signal

from amasker_vehicle.dsp.resampling import trimmed
from amasker_vehicle.engine.cabin_model import ECHO_TAIL_DB
from amasker_vehicle.engine.capture.aec import DRIFT_PER_S
from amasker_vehicle.engine.capture.aec_filter import EchoFilter, cancel
from amasker_vehicle.engine.timing import Timing
from amasker_vehicle.hearing.levels import a_weighting
from amasker_vehicle.jit import bind
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.ride import Scene, ride
from amasker_vehicle.simulation.road import RoadNoise
from amasker_vehicle.simulation.script import conversation
from tools.command_line import argument_parser, print_table
from tools.scenes.paths import through

RATE = 16_000
SPEEX_SET_SAMPLING_RATE = 24
PEAK = 16_000  # of Speex's 16-bit samples
SCORED_S = 4
STARTED_S = 2  # until then, every loudspeaker plays a soft hiss that checks the loop


class Sound:
    """The engine's own masker, and its echo with people in the car. Arrays are (channel, sample)."""

    def __init__(self, name: str, seconds: float) -> None:
        settings = [f"audio.rate={RATE}", "seats.rear_left.private=true", "seats.rear_right.relay=false"]
        layout = load_layout(name, settings)
        empty = Cabin(layout)
        self.cabin, self.timing = empty.occupied(), Timing.of(layout.audio)
        talk = conversation(["rear_left"], start_s=0.3)
        self.turns = list(takewhile(lambda turn: turn.start_s <= seconds, talk))
        heard = ride(self.cabin, exact_calibration(empty), Scene(seconds, self.turns, speed_kph=50))
        feeds = heard.playback[:, [part.channel for part in layout.loudspeakers]].T
        playing = feeds[:, STARTED_S * RATE :].any(1)
        self.feeds, self.samples = feeds[playing], feeds.shape[1]
        self.calibrated = trimmed(empty.loudspeaker_paths().microphones[playing], ECHO_TAIL_DB)
        paths = self.cabin.loudspeaker_paths().microphones[playing]
        self.echo = scipy.signal.oaconvolve(self.feeds[:, None], paths, axes=-1).sum(0)[:, : self.samples]

    def road(self, speed_kph: float) -> np.ndarray:
        return RoadNoise(self.cabin, speed_kph).take(self.samples).microphones

    def speech(self) -> np.ndarray:
        total = np.zeros_like(self.echo)
        for turn in self.turns:
            start = round(turn.start_s * RATE)
            dry = np.pad(turn.speech_pa(RATE), (start, self.samples))[: self.samples]
            total += through(dry, self.cabin.mouth_paths(turn.seat, turn.pose).microphones)
        return total


def blocks(sound: np.ndarray, block: int) -> np.ndarray:
    """(block, channel, sample)."""
    return np.ascontiguousarray(sound.reshape(len(sound), -1, block).swapaxes(0, 1), np.float32)


def ours(sound: Sound, heard: np.ndarray) -> tuple[np.ndarray, float]:
    block = sound.timing.block
    pairs = list(zip(blocks(heard, block), blocks(sound.feeds, block), strict=True))
    near, far, cleaned, unused = (np.zeros_like(part) for part in (*pairs[0], pairs[0][0], pairs[0][0]))
    aec, deaf = EchoFilter.of(sound.calibrated, len(far), sound.timing), np.zeros(len(near), bool)
    residual, drift = np.zeros((len(near), block + 1), np.float32), DRIFT_PER_S * sound.timing.block_s
    process = bind(cancel, aec, near, far, deaf, drift, unused, cleaned, residual)
    process()  # on silence, to compile it
    results, started_s = [], time.process_time()
    for near[:], far[:] in pairs:
        process()
        results.append(cleaned.copy())
    return np.hstack(results), time.process_time() - started_s


def speex(sound: Sound, heard: np.ndarray, cancelling: bool = True) -> tuple[np.ndarray, float]:
    if not (name := ctypes.util.find_library("speexdsp")):
        raise SystemExit("libspeexdsp is missing; on Debian, install libspeexdsp1")
    library, block = ctypes.CDLL(name), sound.timing.block
    library.speex_echo_state_init_mc.restype = ctypes.c_void_p
    library.speex_echo_cancellation.argtypes = [ctypes.c_void_p] * 4
    tail = block * -(-sound.calibrated.shape[-1] // block)
    feeds = sound.feeds if cancelling else 0 * sound.feeds[:1]
    state = ctypes.c_void_p(library.speex_echo_state_init_mc(block, tail, len(heard), len(feeds)))
    library.speex_echo_ctl(state, SPEEX_SET_SAMPLING_RATE, ctypes.byref(ctypes.c_int(RATE)))
    scale = PEAK / (10 * np.abs(sound.echo).max())
    near = np.ascontiguousarray((scale * heard.T).round().clip(-32_000, 32_000), np.int16)
    far = np.ascontiguousarray((PEAK / np.abs(sound.feeds).max() * feeds.T).round(), np.int16)
    out = np.zeros_like(near)
    calls = [[part[start:].ctypes.data for part in (near, far, out)] for start in range(0, len(out), block)]
    started_s = time.process_time()
    for pointers in calls:
        library.speex_echo_cancellation(state, *pointers)
    cpu_s = time.process_time() - started_s
    library.speex_echo_state_destroy(state)
    return out.T / scale, cpu_s


def removed_db(echo: np.ndarray, left: np.ndarray, start_s: float) -> float:
    span = slice(round(start_s * RATE), round((start_s + SCORED_S) * RATE))
    spectra = np.fft.rfft([echo[:, span], left[:, span]]) * a_weighting(
        np.fft.rfftfreq(SCORED_S * RATE, 1 / RATE)
    )
    before, after = (np.abs(spectra) ** 2).sum((1, 2))
    return float(10 * np.log10(before / after))


def main() -> None:
    parser = argument_parser()
    parser.add_argument("layout", nargs="?", default="sedan")
    parser.add_argument(
        "--seconds", type=int, default=20, help="the last 4 are scored, so Speex has the rest"
    )
    arguments = parser.parse_args()
    sound = Sound(arguments.layout, arguments.seconds)
    speakers, microphones, taps = sound.calibrated.shape
    print(
        f"{speakers} loudspeakers playing, {microphones} microphones, a tail of {1000 * taps / RATE:.0f} ms"
    )
    rows = []
    for scene, rest in (
        ("echo alone, parked", sound.road(0)),
        ("speech, 50 km/h", sound.road(50) + sound.speech()),
    ):
        # Speex filters out the rumble, so its leftover is taken against what it makes of the rest alone.
        unfiltered: Callable[[np.ndarray], np.ndarray] = np.asarray
        for name, canceller, passed in (
            ("ours", ours, unfiltered),
            ("SpeexDSP", speex, lambda part: speex(sound, part, cancelling=False)[0]),
        ):
            cleaned, cpu_s = canceller(sound, sound.echo + rest)
            left = cleaned - passed(rest)
            first_db, last_db = (
                removed_db(sound.echo, left, at_s) for at_s in (0, arguments.seconds - SCORED_S)
            )
            rows.append(
                [scene, name, f"{cpu_s / arguments.seconds:.4f}", f"{first_db:.1f}", f"{last_db:.1f}"]
            )
    print_table(["scene", "canceller", "core share", "A-weighted dB removed, first 4 s", "last 4 s"], rows)


if __name__ == "__main__":
    main()
