"""Runs the service beside a PipeWire of its own, with the routing in config/media, and checks what comes out.

    python -m tools.checks.pipewire

Needs pipewire, pipewire-alsa and wireplumber, and the right to use real-time priority. The card is a
simulated car on the pipe back end, in real time. pw-play and pw-record stand in for a player and a phone.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from amasker_vehicle.calibration.file import save_calibration
from amasker_vehicle.control.client import call
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.resources import resource
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.car import SimulatedCar
from amasker_vehicle.simulation.speech import find_voices, read_speech
from tools.command_line import argument_parser

RATE_HZ, PERIOD_FRAMES, SOUND_S = 48_000, 384, 3
PROMPTLY = "chrt", "--fifo", "5"
# In place of WirePlumber 0.4's own, so that it keeps default nodes but touches no real device.
WIREPLUMBER_PARTS = {"main": 'load_module("metadata")\ndevice_defaults.enable()', "bluetooth": ""}
LAYOUT = f"""version = 1
name = "bench"
audio = {{capture_channels = 2, playback_channels = 2, period_frames = {PERIOD_FRAMES}}}
seats = [{{name = "driver", head = [1.3, 0.35, 0.9]}}, {{name = "rear", head = [0.3, 0.35, 0.9]}}]
microphones = [{{channel = 0, seat = "driver", position = [1.55, 0.35, 1.1]}},
               {{channel = 1, seat = "rear", position = [0.55, 0.35, 1.1]}}]
loudspeakers = [{{channel = 0, seat = "driver", position = [1.15, 0.5, 0.9]}},
                {{channel = 1, seat = "rear", position = [0.15, 0.2, 0.9]}}]
media = [{{name = "music", pcm = "cabin_music"}}, {{name = "misspelt", pcm = "misspelt"}}]
call = {{far_end = {{pcm = "cabin_far_end"}}, uplink = {{pcm = "cabin_uplink"}}}}
"""


class Bench:
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self._stack, self._folder = stack, folder
        (drop_ins := folder / "pipewire/pipewire.conf.d").mkdir(parents=True)
        shutil.copy(resource("config") / "media/pipewire.conf", drop_ins / "60-amasker-vehicle.conf")
        shipped = (resource("config") / "media/asound-pipewire.conf").read_text()
        (folder / ".asoundrc").write_text(
            shipped + 'pcm.misspelt { type pipewire; capture_node "cabin-musik" }'
        )
        for part, script in WIREPLUMBER_PARTS.items():
            (scripts := folder / f"wireplumber/{part}.lua.d").mkdir(parents=True)
            (scripts / "90-enable-all.lua").write_text(script)
        homes = ("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "PIPEWIRE_RUNTIME_DIR")
        no_buses = dict.fromkeys(("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), "disabled:")
        self._environment = os.environ | dict.fromkeys(homes, str(folder)) | no_buses
        (folder / "car.toml").write_text(LAYOUT)
        cabin = Cabin(load_layout(folder / "car.toml"))
        save_calibration(folder / "calibration", cabin.layout, exact_calibration(cabin))
        self.car = SimulatedCar(cabin)
        self._start_pipewire()
        command = str(Path(sys.executable).with_name("amasker-vehicle"))
        options = "--calibration", "calibration", "--socket", "socket", "--state", "state", "--audio", "pipe"
        self.service = self.start(
            command, "run", "car.toml", *options, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.drive(0.01)
        for process in (self.service.pid, 0):
            os.sched_setscheduler(process, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(4))
        self.drive(SOUND_S)

    def start(self, *words: str, **pipes: Any) -> Any:
        process = subprocess.Popen(words, cwd=self._folder, env=self._environment, **pipes)
        self._stack.enter_context(process)
        self._stack.callback(process.terminate)
        return process

    def restart_pipewire(self) -> None:
        for process in self._daemons:
            process.terminate()
        self.drive(2)
        self._start_pipewire()
        self.drive(SOUND_S + 2)

    def _start_pipewire(self) -> None:
        self._daemons = [self.start(*PROMPTLY, "pipewire")]
        time.sleep(2)
        self._daemons += [self.start(*PROMPTLY, "wireplumber")]

    def make_default_source(self, node: str) -> None:
        """As `wpctl set-default` does."""
        self.start(
            "pw-metadata", "0", "default.configured.audio.source", f'{{"name": "{node}"}}', "Spa:String:JSON"
        )
        self.drive(2)

    def media(self) -> dict[str, Any]:
        return call(self._folder / "socket", "GET", "/v1/status")["media"]

    def drive(self, seconds: float) -> np.ndarray:
        """What the service plays meanwhile."""
        start_s, periods = time.monotonic(), []
        for period in range(round(seconds * RATE_HZ / PERIOD_FRAMES)):
            time.sleep(max(start_s + period * PERIOD_FRAMES / RATE_HZ - time.monotonic(), 0))
            self.service.stdin.write(self.car.read().tobytes())
            self.service.stdin.flush()
            periods.append(np.frombuffer(self.service.stdout.read(8 * PERIOD_FRAMES), "<f4").reshape(-1, 2))
            self.car.write(periods[-1])
        return np.vstack(periods)

    def give_call(self, seat: str) -> None:
        call(self._folder / "socket", "PATCH", f"/v1/seats/{seat}", {"call": True})

    def play(self, sound: np.ndarray, sink: str) -> None:
        soundfile.write(self._folder / "in.wav", sound, RATE_HZ, "FLOAT")
        self.start(*PROMPTLY, "pw-play", f"--target={sink}", "in.wav")

    def record(self, source: str, channels: int) -> np.ndarray:
        words = "pw-record", f"--target={source}", f"--channels={channels}", "--format=f32", "out.wav"
        recorder = self.start(*PROMPTLY, *words)
        self.drive(SOUND_S + 2) if self.service.poll() is None else time.sleep(SOUND_S + 2)
        recorder.terminate()
        recorder.wait()
        return soundfile.read(self._folder / "out.wav", always_2d=True)[0]


def _db(sound: np.ndarray) -> float:
    """The energy, as a level over the length of the test sounds, so that silence does not count."""
    return float(10 * np.log10((sound**2).sum() / RATE_HZ / SOUND_S + 1e-12))


def check(bench: Bench) -> dict[str, bool]:
    speech = np.pad(read_speech(find_voices()[0][0], RATE_HZ, longest_s=SOUND_S), (RATE_HZ, 0))
    tones = 0.01 * np.sin(2 * np.pi * np.arange(SOUND_S * RATE_HZ)[:, None] * [1000, 15_000] / RATE_HZ)

    def uplink_db(talker: str) -> float:
        bench.car.say(talker, speech)
        return _db(bench.record("cabin-uplink", 1))

    closed_db = uplink_db("rear")
    bench.play(tones, "cabin-music")
    music = bench.drive(SOUND_S + 2)
    pitches_hz = np.abs(np.fft.rfft(music, axis=0)).argmax(0) * RATE_HZ / len(music)
    bench.give_call("rear")
    caller_db, driver_db = uplink_db("rear"), uplink_db("driver")
    bench.make_default_source("cabin-uplink")
    bench.car.say("rear", speech)
    bench.drive(SOUND_S)
    astray = [name for name, media in bench.media().items() if media["playing"]]
    problems = []
    for _ in range(20):
        bench.drive(0.1)
        problems.append(bench.media()["misspelt"]["problem"])
    bench.restart_pipewire()
    bench.play(2 * speech, "cabin-far-end")
    far_db = _db(bench.drive(SOUND_S + 2)[:, 1])
    bench.service.terminate()
    bench.service.wait()
    # The uplink's sink stands in for the card, and mixes the two sides down.
    bench.start(*PROMPTLY, "pw-loopback", "--capture=cabin-music-service", "--playback=cabin-uplink-service")
    bench.play(np.pad(tones, [(RATE_HZ, 0), (0, 0)]), "cabin-music")
    bypass_db = _db(bench.record("cabin-uplink", 1))
    return {
        f"music changes by {_db(music) - _db(tones):.2f} dB": abs(_db(music) - _db(tones)) < 0.5,
        f"left and right carry {pitches_hz.round()} Hz": np.allclose(pitches_hz, [1000, 15_000], rtol=0.01),
        "a closed uplink is silent": closed_db < -119,
        f"the open uplink has the caller at {caller_db:.0f} dBFS": caller_db > -35,
        f"and the driver at {driver_db:.0f} dBFS": driver_db < caller_db - 20,
        f"with the uplink as the default source, the inputs that carry it are {astray}": not astray,
        f"a misspelt node is a steady problem: {set(problems)}": all(problems),
        f"after a restart of PipeWire, the far end plays at the rear at {far_db:.0f} dBFS": far_db > -60,
        f"with the service down, the bypass carries music at {bypass_db:.0f} dBFS": bypass_db > -50,
    }


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        findings = check(Bench(stack, Path(folder)))
    for text, good in findings.items():
        print("ok    " if good else "FAILED", text)
    return 0 if all(findings.values()) else 1


if __name__ == "__main__":
    argument_parser().parse_args()
    sys.exit(main())
