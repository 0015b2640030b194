"""The real service on the loopback card. At its other ends is a cabin whose rear seat keeps talking."""

import functools
import itertools
import multiprocessing
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import Any

import numpy as np

from amasker_vehicle.audio.alsa import AlsaStreams
from amasker_vehicle.audio.card import SoundCard
from amasker_vehicle.audio.device import DeviceUnavailable, StreamRestarted
from amasker_vehicle.audio.realtime import enter_realtime
from amasker_vehicle.control.client import call
from amasker_vehicle.hearing.levels import pascals
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.convolver import Convolver

LAYOUT = Path(__file__).with_name("bench.toml")
CALIBRATION, CABIN, SOCKET = Path("bench.calibration"), Path("cabin.npz"), Path("/run/bench.socket")
COMMAND = [sys.executable, f"{sysconfig.get_path('scripts')}/amasker-vehicle"]
RUN = [*COMMAND, "run", str(LAYOUT), "--calibration", str(CALIBRATION)]
MASKER_DB_SPL = 50.0  # at the driver's ears; less does not count as sound
_CABIN_SPARE_PERIODS = 1
_LOOP_PERIODS = 2 + 2 + _CABIN_SPARE_PERIODS


@functools.cache
def prepare() -> None:
    """On the host: the cabin's paths, what its microphones hear, and the engine's compiled kernels."""
    from amasker_vehicle.calibration.file import save_calibration
    from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
    from amasker_vehicle.simulation.device import TalkingCar
    from amasker_vehicle.simulation.script import conversation

    layout = load_layout(LAYOUT)
    cabin = Cabin(layout)
    calibration = exact_calibration(cabin, _LOOP_PERIODS * layout.audio.period_frames)
    save_calibration(CALIBRATION, layout, calibration)
    car = TalkingCar(cabin, conversation(["rear"]))
    talk = np.array([car.read() for _ in range(1500)])
    ear_pa = np.linalg.norm(cabin.loudspeaker_paths().ears[0, 0], axis=-1).min()
    np.savez(CABIN, talk=talk, paths=calibration.microphone_paths, audible=pascals(MASKER_DB_SPL) / ear_pa)
    warm_up = [*RUN, "--audio", "pipe", "--socket", "warm.socket", "--state", "warm"]
    subprocess.run(warm_up, input=talk.tobytes(), stdout=subprocess.DEVNULL, check=True)


def seconds_until(condition: Callable[[], object], what: str, patience_s: float = 10) -> float:
    start_s = time.monotonic()
    while not condition():
        assert time.monotonic() - start_s < patience_s, f"gave up waiting until {what}"
        time.sleep(0.02)
    return time.monotonic() - start_s


class Bench:
    def __init__(self, service: subprocess.Popen, masker_heard_s: Synchronized) -> None:
        self.service, self._masker_heard_s = service, masker_heard_s

    def status(self) -> Any:
        return call(SOCKET, "GET", "/v1/status")

    def seconds_until_masker(self, patience_s: float = 10) -> float:
        now_s = time.monotonic()

        def heard() -> bool:
            assert self.service.poll() is None, "the service has ended"
            return self._masker_heard_s.value > now_s

        return seconds_until(heard, "the masker is heard", patience_s)


@contextmanager
def running(*options: str) -> Iterator[Bench]:
    """From when the masker is heard and the buffering has settled."""
    masker_heard_s = multiprocessing.Value("d", 0.0, lock=False)
    with ExitStack() as started:
        cabin = multiprocessing.Process(target=_be_the_cabin, args=(masker_heard_s,))
        cabin.start()
        started.callback(cabin.join)
        started.callback(cabin.kill)
        service = subprocess.Popen([*RUN, "--socket", str(SOCKET), "--state", "/run/state", *options])
        started.enter_context(service)
        started.callback(service.terminate)
        bench = Bench(service, masker_heard_s)
        bench.seconds_until_masker(patience_s=600)
        bench.status()
        time.sleep(3)
        yield bench
    assert service.returncode == 0


def _be_the_cabin(masker_heard_s: Synchronized) -> None:
    ends = ["audio.capture=hw:Loopback,1,0", "audio.playback=hw:Loopback,0,1"]
    audio, cabin = load_layout(LAYOUT, ends).audio, dict(np.load(CABIN))
    echo = Convolver(cabin["paths"], audio.period_frames)
    device = SoundCard(audio, lambda audio, spare: AlsaStreams(audio, max(spare, _CABIN_SPARE_PERIODS)))
    enter_realtime()
    for talk in itertools.cycle(cabin["talk"]):
        with suppress(StreamRestarted, DeviceUnavailable):
            played = device.read()
            device.write(talk + echo.process(played.T).T)
            if played[:, 0].std() > cabin["audible"]:
                masker_heard_s.value = time.monotonic()
