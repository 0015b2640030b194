import os
import subprocess
import sys

import numpy as np

from amasker_vehicle.audio.formats import decode

NOISY_ECHO = """
import os
from amasker_vehicle.audio.pipe import PipeDevice
from amasker_vehicle.layout.model import Audio

device = PipeDevice(Audio(capture_channels=3, playback_channels=2))
while (capture := device.read()) is not None:
    print("from Python", flush=True)
    os.write(1, b"from a library")
    device.write(capture[:, :2])
device.close()
print("after the end")
"""
PERIOD = np.random.default_rng(0).uniform(-1, 1, (192, 3)).astype("<f4")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def test_each_period_is_answered_however_it_is_split_and_nothing_else_comes_out():
    with subprocess.Popen([sys.executable, "-c", NOISY_ECHO], **PIPES) as process:
        for piece_bytes in (2304, 1, 1001):
            for start in range(0, PERIOD.nbytes, piece_bytes):
                os.write(process.stdin.fileno(), PERIOD.tobytes()[start : start + piece_bytes])
            answer = decode(process.stdout.read(192 * 2 * 4), "FLOAT_LE", 2)
            np.testing.assert_array_equal(answer, PERIOD[:, :2])
        rest, errors = process.communicate(b"an unfinished period")
    assert (process.returncode, rest) == (0, b"")
    assert b"from a library" in errors


def test_a_reader_that_leaves_is_reported():
    with subprocess.Popen([sys.executable, "-c", NOISY_ECHO], **PIPES) as process:
        process.stdout.close()
        _, errors = process.communicate(PERIOD.tobytes())
    assert b"OperationError: the reader of standard output has gone" in errors


SIGNAL_THAT_MISSES_THE_READ = """
import signal, sys, threading
from amasker_vehicle.audio.pipe import PipeDevice
from amasker_vehicle.layout.model import Audio

signal.signal(signal.SIGTERM, lambda *_: sys.exit(3))
device = PipeDevice(Audio(capture_channels=3, playback_channels=2))
threading.Timer(0.2, lambda: signal.raise_signal(signal.SIGTERM)).start()
device.read()
"""


def test_a_signal_that_does_not_interrupt_the_wait_for_input_is_still_handled():
    with subprocess.Popen([sys.executable, "-c", SIGNAL_THAT_MISSES_THE_READ], **PIPES) as process:
        assert process.wait(60) == 3
