"""Capture and playback on two cards whose clocks are 200 ppm apart.

A tone is played in step with the capture card and recorded on the playback card. If the loop delay is
steady, its phase there follows a straight line whose slope is known beforehand.
"""

import ctypes
import fcntl
import struct
from contextlib import closing
from pathlib import Path

import numpy as np

from amasker_vehicle.audio.alsa import AlsaStreams
from amasker_vehicle.audio.alsa_pcm import Pcm, PcmRequest
from amasker_vehicle.audio.card import SoundCard
from amasker_vehicle.audio.drift import DriftCorrector
from amasker_vehicle.audio.formats import decode
from amasker_vehicle.audio.portaudio import PortAudioStreams
from amasker_vehicle.audio.realtime import enter_realtime
from amasker_vehicle.layout.model import Audio

from .. import loopback

AUDIO = Audio(capture="hw:Second,1", playback="hw:Loopback,0", capture_channels=2, playback_channels=2)
RECORDER = AUDIO.model_copy(update={"capture": "hw:Loopback,1"})
TONE_FRAMES = 192
SECONDS, SETTLING_S = 12, 3
_NO_SHIFT = 100_000
_SNDRV_CTL_IOCTL_ELEM_WRITE = 0xC4C85513


def prepare() -> None:
    DriftCorrector(AUDIO)


def run() -> None:
    enter_realtime()
    wanders = []
    for streams in (AlsaStreams, PortAudioStreams):
        for ppm in (200, -200):
            _slow_down_capture(ppm)
            with closing(SoundCard(AUDIO, streams)) as device:
                tone = _record(device)[SETTLING_S * AUDIO.rate :]
            line = np.arange(len(tone)) / (1 + ppm * 1e-6)
            delay_frames = line - np.unwrap(np.angle(tone)) * TONE_FRAMES / (2 * np.pi)
            wanders.append(np.ptp(delay_frames))
            print(f"{streams.__name__}, {ppm:+} ppm: the loop delay stays within {wanders[-1]:.2f} frames")
    _slow_down_capture(0)
    assert max(wanders) < AUDIO.decimation / 2  # half of one of the engine's samples


def _record(device: SoundCard) -> np.ndarray:
    """The two channels, as one complex signal."""
    phases = 2 * np.pi * np.arange(AUDIO.period_frames) / TONE_FRAMES
    tone = 0.5 * np.stack([np.cos(phases), np.sin(phases)], 1).astype(np.float32)
    recording = []
    with closing(Pcm(PcmRequest.of_card(RECORDER, "capture"), 50, ["FLOAT_LE"])) as recorder:
        loopback.settle(device)
        for _ in range(SECONDS * AUDIO.rate // AUDIO.period_frames):
            device.read()
            device.write(tone)
            while data := recorder.read():
                recording.append(data)
    return decode(b"".join(recording), "FLOAT_LE", 2).view(np.complex64)[:, 0].astype(complex)


def _slow_down_capture(ppm: int) -> None:
    """Writes the second card's rate shift control, in a struct snd_ctl_elem_value."""
    value = ctypes.create_string_buffer(1224)
    pcm_interface, device, subdevice = 3, 1, 0
    struct.pack_into("4I44s", value, 0, 0, pcm_interface, device, subdevice, b"PCM Rate Shift 100000")
    struct.pack_into("q", value, 72, _NO_SHIFT + ppm // 10)
    with Path("/dev/snd/controlC1").open("rb") as control:
        fcntl.ioctl(control, _SNDRV_CTL_IOCTL_ELEM_WRITE, value)
