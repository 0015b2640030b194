"""Where media come in and go out: columns of a period, and loudspeakers."""

import math
from itertools import count

from .media import MediaInput, Port, input_ports, uplink_ports
from .model import Layout
from .parts import Transducer

FAR_END = "call.far_end"
HEADREST_M = 0.35
CENTRED_M = 0.04


def inputs(layout: Layout) -> dict[str, Port]:
    return input_ports(layout.media, layout.call)


def uplinks(layout: Layout) -> dict[str, Port]:
    return uplink_ports(layout.call, layout.assistant)


def pcms(layout: Layout) -> dict[str, tuple[str, tuple[int, ...]]]:
    """The name and channels of each port that is not on the card."""
    every = inputs(layout) | uplinks(layout)
    return {key: (port.pcm, port.channels) for key, port in every.items() if port.pcm}


def input_columns(layout: Layout) -> dict[str, list[int]]:
    """In a captured period, the channels of other PCMs follow the card's."""
    extra = count(layout.audio.capture_channels)
    return {
        key: [next(extra) if port.pcm else channel for channel in port.channels]
        for key, port in inputs(layout).items()
    }


def input_width(layout: Layout) -> int:
    return layout.audio.capture_channels + sum(len(p.channels) for p in inputs(layout).values() if p.pcm)


def tweeters(layout: Layout) -> dict[int, int]:
    """The playback channels that carry a copy of another's feed, and that other: their woofer's."""
    return {channel: part.channel for part in layout.loudspeakers for channel in part.channels[1:]}


def pans(layout: Layout, media: MediaInput) -> dict[int, int]:
    """By playback channel, for the loudspeakers that play this input: 1 is left, -1 right and 0 both."""
    chosen = [part for part in layout.loudspeakers if part.channel in _channels(layout, media)]
    sides = {part.channel: _side(layout, part) for part in chosen}
    stereo = len(media.channels) == 2 and {1, -1} <= set(sides.values())
    return sides if stereo else dict.fromkeys(sides, 0)


def _channels(layout: Layout, media: MediaInput) -> set[int]:
    """A door loudspeaker reaches every seat, so for a part of the cabin the headrests are preferred."""
    if media.loudspeakers:
        return set(media.loudspeakers)
    channels = set()
    for seat in layout.seats:
        own = [part for part in layout.loudspeakers if seat.name in part.seats and seat.name in media.seats]
        near = [part for part in own if math.dist(part.position, seat.head) < HEADREST_M]
        channels |= {part.channel for part in (own if len(media.seats) == len(layout.seats) else near or own)}
    return channels


def _side(layout: Layout, part: Transducer) -> int:
    """As its listeners have it, so that the stereo image is right in a seat that faces the rear."""
    lefts_m = [
        sum((at - head) * left for at, head, left in zip(part.position, seat.head, seat.left, strict=True))
        for seat in layout.seats
        if seat.name in part.seats
    ]
    left_m = sum(lefts_m) / len(lefts_m)
    return (left_m > CENTRED_M) - (left_m < -CENTRED_M)
