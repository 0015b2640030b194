"""The xruns and the unplug of the `card` scenario, through PortAudio."""

from contextlib import closing

from amasker_vehicle.audio.card import SoundCard
from amasker_vehicle.audio.portaudio import PortAudioStreams
from amasker_vehicle.audio.realtime import enter_realtime

from .card import AUDIO, survive


def run() -> None:
    enter_realtime()
    with closing(SoundCard(AUDIO, PortAudioStreams)) as device:
        survive("portaudio", device)
