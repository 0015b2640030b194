"""Media and an uplink on the loopbacks of config/media, beside a second card that sets the pace."""

import os
from contextlib import ExitStack, closing, suppress

import numpy as np

from amasker_vehicle.audio.alsa import AlsaStreams
from amasker_vehicle.audio.card import SoundCard
from amasker_vehicle.audio.device import StreamRestarted
from amasker_vehicle.audio.realtime import raise_priority
from amasker_vehicle.audio.side_pcm import SidePcm
from amasker_vehicle.audio.side_pcms import WithPcms
from amasker_vehicle.audio.side_streams import Pace, Sink, Source
from amasker_vehicle.layout import ports
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.media import Port
from amasker_vehicle.resources import resource

from .. import loopback

LAYOUT = load_layout(
    "pi",
    [
        *(
            "audio.capture=hw:Second,1",
            "audio.playback=hw:Second,0",
            'media=[{name="music", pcm="cabin_music"}]',
        ),
        *("call.far_end.pcm=cabin_far_end", "call.uplink.pcm=cabin_uplink"),
    ],
)
AUDIO, SECONDS, AMPLITUDE = LAYOUT.audio, 5, 0.25
TONES_HZ = {"music": 15_000, "far_end": 1000, "uplink": 500}


def prepare() -> None:
    Pace(AUDIO, 1).resampled(np.zeros((1, 1), np.float32))


def run() -> None:
    os.environ["ALSA_CONFIG_PATH"] = (
        f"/usr/share/alsa/alsa.conf:{resource('config')}/media/asound-loopback.conf"
    )
    with ExitStack() as stack:
        card = stack.enter_context(closing(SoundCard(AUDIO, AlsaStreams)))
        device = stack.enter_context(closing(WithPcms(card, LAYOUT)))
        players = {
            name: SidePcm(name, Sink, Port(pcm=name, channels=(0,)), AUDIO) for name in ("music", "far_end")
        }
        phone = SidePcm("uplink", Source, Port(pcm="uplink", channels=(0,)), AUDIO)
        others: list[SidePcm] = [*players.values(), phone]
        for other in others:
            stack.enter_context(closing(other)).open()
        while device.problems or any(other.problem for other in others):
            with suppress(StreamRestarted):
                device.read()  # which starts the opening of its PCMs
                device.write(np.zeros((AUDIO.period_frames, AUDIO.playback_channels), np.float32))
            if phone.stream:
                phone.stream.take()
        raise_priority()
        loopback.settle(card)
        heard = _exchange(device, players, phone)
    for name, sound in heard.items():
        # Windowed, since a tone that `Pace` speeds up falls between two bins.
        spectrum = np.abs(np.fft.rfft(sound[-AUDIO.rate :] * np.hanning(AUDIO.rate))) ** 2
        share = spectrum[round(0.99 * TONES_HZ[name]) : round(1.01 * TONES_HZ[name])].sum() / spectrum.sum()
        gain_db = 10 * np.log10(2 * np.mean(sound[-AUDIO.rate :] ** 2) / AMPLITUDE**2)
        print(f"{name}: {gain_db:+.2f} dB, with {share:.2%} of the power at the tone")
        assert abs(gain_db) < 0.1 and share > 0.999


def _exchange(
    device: WithPcms, players: dict[str, SidePcm[Sink]], phone: SidePcm[Source]
) -> dict[str, np.ndarray]:
    frames, columns = AUDIO.period_frames, ports.input_columns(LAYOUT)
    heard = np.zeros((SECONDS * AUDIO.rate, 3), np.float32)
    for start in range(0, len(heard), frames):
        time_s = np.arange(start, start + frames)[:, None] / AUDIO.rate
        tones = {
            name: (AMPLITUDE * np.sin(2 * np.pi * hz * time_s)).astype(np.float32)
            for name, hz in TONES_HZ.items()
        }
        try:
            capture = device.read()
            device.write(np.zeros((frames, AUDIO.playback_channels), np.float32))
        except StreamRestarted:
            print(f"the card restarted at {start / AUDIO.rate:.2f} s")
            continue
        assert capture is not None
        device.send({"call": tones["uplink"]})
        for name, player in players.items():
            if player.stream:
                player.stream.put(tones[name])
        heard[start : start + frames, :2] = capture[:, [each[0] for each in columns.values()]]
        heard[start : start + frames, 2:] = phone.stream.take() if phone.stream else 0
    return dict(zip(TONES_HZ, heard.T, strict=True))
