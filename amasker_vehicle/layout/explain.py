"""A layout in plain words."""

from collections.abc import Iterable, Iterator, Sequence

from . import ports
from .media import Port
from .model import SII_LIMITS, Layout, Loudspeaker, Microphone, Seat, Transducer
from .sounds import DEFAULT_SOUND


def explain(layout: Layout) -> str:
    zones = dict.fromkeys(seat.zone for seat in layout.seats)
    lines = [
        f"{layout.name} is a valid layout: {count_of(len(layout.seats), 'seat')} in "
        f"{count_of(len(zones), 'zone')}, {count_of(len(layout.microphones), 'microphone')} and "
        f"{count_of(len(layout.loudspeakers), 'loudspeaker')}."
    ]
    for zone in zones:
        lines += ["", f"Zone {zone}"]
        lines += [line for seat in layout.seats if seat.zone == zone for line in _seat(layout, seat)]
    for paragraph in (_card(layout), _media(layout), _masking(layout)):
        lines += ["", *sentences] if (sentences := list(paragraph)) else []
    return "\n".join(lines)


def in_words(items: Iterable[object]) -> str:
    """As in "0, 1 and 2"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def count_of(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _channels(channels: Sequence[int | str]) -> str:
    return f"channel{'' if len(channels) == 1 else 's'} {in_words(channels)}"


def _seat(layout: Layout, seat: Seat) -> Iterator[str]:
    traits = {"drives": seat.driver, "starts private": seat.private, "starts empty": not seat.occupied}
    traits |= {"relay off": not seat.relay, f"relay at {seat.relay_db:+g} dB": seat.relay_db != 0}
    traits |= {f"hears {seat.sound}": seat.sound != DEFAULT_SOUND, "constant bed": seat.bed}
    traits[f"faces the {seat.facing}"] = seat.facing != "front"
    held = [trait for trait, holds in traits.items() if holds]
    yield f"  {seat.name} ({', '.join(held)})" if held else f"  {seat.name}"
    yield f"    is picked up on capture {_wiring(seat, layout.microphones)}"
    yield f"    is played to on playback {_wiring(seat, layout.loudspeakers)}"


def _wiring(seat: Seat, parts: Sequence[Transducer]) -> str:
    own = [part for part in parts if seat.name in part.seats]
    sharers = dict.fromkeys(name for part in own for name in part.seats if name != seat.name)
    shared = f", sharing with {in_words(sharers)}" if sharers else ""
    return _channels([_described(part) for part in own]) + shared


def _described(part: Transducer) -> str:
    notes = [part.name] if part.name else []
    if isinstance(part, Microphone) and part.gain_db:
        notes.append(f"{part.gain_db:+g} dB")
    if isinstance(part, Loudspeaker) and part.tweeter:
        notes.append(f"with a tweeter on {part.channels[-1]}")
    return f"{part.channel} ({', '.join(notes)})" if notes else str(part.channel)


def _card(layout: Layout) -> Iterator[str]:
    audio = layout.audio
    yield (
        f"The card runs at {audio.rate} Hz, in periods of {audio.period_frames} frames "
        f"({1000 * audio.period_frames / audio.rate:.1f} ms)."
    )
    yield (
        f"It captures {count_of(audio.capture_channels, 'channel')} from {audio.capture!r} "
        f"and plays {audio.playback_channels} to {audio.playback!r}."
    )
    used = {part.channel for part in layout.microphones}.union(*ports.input_columns(layout).values())
    if spare := sorted(set(range(audio.capture_channels)) - used):
        yield f"`calibrate --ears` can use the spare capture {_channels(spare)}."
    else:
        yield "No capture channel is spare, so `calibrate --ears` has to borrow a microphone's."
    if audio.microphone_full_scale_db_spl is None:
        yield "The microphones' sensitivity is not given, so `calibrate` must find it before privacy works."
    else:
        yield f"The microphones reach full scale at {audio.microphone_full_scale_db_spl:g} dB SPL."


def _media(layout: Layout) -> Iterator[str]:
    for media in layout.media:
        source = f"{media.name} ({media.role}) comes from {_port(media, 'capture')}"
        if media.kind == "mixed":
            yield f"{source}, and is mixed to playback {_channels(list(ports.pans(layout, media)))}."
        else:
            yield f"{source}, as a reference for what the head unit plays."
        if media.role != "media":
            yield f"  While it sounds, maskers, relays and media are ducked at {in_words(media.seats)}."
    if layout.call:
        yield f"A call's far end comes from {_port(layout.call.far_end, 'capture')}."
    for name, port in ports.uplinks(layout).items():
        yield f"The {name}'s uplink goes to {_port(port, 'playback')}, after `{name} SEAT on`."


def _port(port: Port, side: str) -> str:
    return f"{_channels(port.channels)} of {port.pcm!r}" if port.pcm else f"{side} {_channels(port.channels)}"


def _masking(layout: Layout) -> Iterator[str]:
    privacy, limits = layout.privacy, layout.limits
    yield (
        f"Privacy is {privacy.level}: the {privacy.masker} masker aims for a speech intelligibility index "
        f"of at most {SII_LIMITS[privacy.level]:.2f}."
    )
    yield (
        f"Playback is capped at {limits.passenger_dba:g} dBA for passengers "
        f"and {limits.driver_dba:g} dBA for the driver."
    )
    talkers = [seat for seat in layout.seats if seat.private]
    for talker in talkers:
        if listeners := [seat.name for seat in layout.seats if seat.zone != talker.zone and seat.occupied]:
            yield f"At first start, {talker.name} is masked for {in_words(listeners)}."
    if not talkers:
        yield "No seat starts private; `amasker-vehicle privacy SEAT on` makes one so."
    if layout.vehicle is None:
        yield "There is no [vehicle] table, so the car's CAN bus is not read."
    else:
        yield "`amasker-vehicle vehicle` shows what the [vehicle] table reads from the car."
