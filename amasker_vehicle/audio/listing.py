"""Finding the sound devices, and what each can do of the things that a layout may ask for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from ..layout.audio import MOST_CHANNELS
from ..layout.model import Audio
from .libraries import quiet_libraries
from .streams import DIRECTIONS, SAMPLE_BYTES, Direction, StreamFailed

_RATES = get_args(Audio.model_fields["rate"].annotation)
_ANY_COUNT = range(1, 252)  # no card has 251 channels, so a device that grants them converts any number
_NOT_DEVICES = ("null", "lavrate", "samplerate", "speexrate", "speex", "upmix", "vdownmix")  # stock filters


@dataclass(frozen=True)
class Offer:
    name: str  # for audio.capture or audio.playback
    direction: Direction
    description: str = ""
    channels: list[int] = field(default_factory=list)
    rates: list[int] = field(default_factory=list)
    formats: list[str] = field(default_factory=list)
    problem: str | None = None  # why it could not be asked


def alsa_offers(names: Sequence[str] = ()) -> list[Offer]:
    """Of the named devices; or of each card, and then of each name in ALSA's configuration."""
    return [
        _alsa_offer(name, direction, description)
        for direction in DIRECTIONS
        for name, description in (dict.fromkeys(names, "") or _alsa_names(direction)).items()
    ]


def _alsa_names(direction: Direction) -> dict[str, str]:
    from .alsa_pcm import PCM_TYPES, alsaaudio

    names = {}
    with quiet_libraries():
        for index, card in zip(alsaaudio.card_indexes(), alsaaudio.cards(), strict=False):
            for node in sorted(Path("/dev/snd").glob(f"pcmC{index}D*{direction[0]}")):
                _, device = re.findall(r"\d+", node.name)
                names[f"hw:CARD={card},DEV={device}"] = alsaaudio.card_name(index)[1]
        configured = alsaaudio.pcms(PCM_TYPES[direction])
    # ALSA also lists a dozen plugins over each card, which would bury the cards themselves.
    return names | {name: "" for name in configured if "CARD=" not in name and name not in _NOT_DEVICES}


def _alsa_offer(name: str, direction: Direction, description: str) -> Offer:
    from .alsa_pcm import alsaaudio, channel_counts, close_handle, open_handle

    try:
        handle = open_handle(name, direction, channels=_ANY_COUNT[-1])
    except StreamFailed as failure:
        return Offer(name, direction, description, problem=str(failure))
    try:
        counts, rates, formats = channel_counts(handle, _ANY_COUNT), handle.getrates(), handle.getformats()
    except alsaaudio.ALSAAudioError as error:
        return Offer(name, direction, description, problem=str(error))
    finally:
        close_handle(handle)
    if not isinstance(rates, list):  # one rate, or the ends of a range
        lowest, highest = rates if isinstance(rates, tuple) else (rates, rates)
        rates = range(lowest, highest + 1)
    return Offer(
        name,
        direction,
        description,
        channels=[count for count in counts if count <= MOST_CHANNELS] or [counts[0]],
        rates=[rate for rate in _RATES if rate in rates],
        formats=[each for each in SAMPLE_BYTES if each in formats],
    )


def portaudio_offers(names: Sequence[str] = ()) -> list[Offer]:
    """PortAudio leaves out devices that are busy, and converts the format and the channel count itself."""
    from .portaudio import SIDES, find_device, list_devices, pyaudio

    offers = []
    with quiet_libraries():
        library = pyaudio.PyAudio()
        for direction, side in SIDES.items():
            devices = list_devices(library, direction)
            for name in names or [device["name"] for device in devices]:
                try:
                    device = find_device(devices, name, direction)
                except StreamFailed as failure:
                    offers.append(Offer(name, direction, problem=str(failure)))
                    continue
                channels = list(range(1, min(device["channels"], MOST_CHANNELS) + 1))
                query = {"device": device["index"], "channels": channels[-1], "format": pyaudio.paFloat32}
                rates = []
                for rate in _RATES:
                    with suppress(ValueError):  # how PyAudio says no
                        library.is_format_supported(rate, **{f"{side}_{key}": query[key] for key in query})
                        rates.append(rate)
                offers.append(Offer(device["name"], direction, "", channels, rates, ["FLOAT_LE"]))
        library.terminate()
    return offers
