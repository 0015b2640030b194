"""Helping an installer to tell which channel is which."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress

import numpy as np

from ..audio.device import Device, StreamRestarted
from ..layout import ports
from ..layout.model import Layout
from . import points, sweeps
from .player import InputEnded, Player
from .response import is_clipped
from .session import Session, unbroken

BURST_DBA = 65.0
READING_S = 0.1

_BURST_S = 1.5
_METER_RANGE_DB = 80
_METER_WIDTH = 20
_TAP_DB = 15


def readings(device: Device, layout: Layout) -> Generator[np.ndarray, None, None]:
    """One (channel, frame) stretch of capture after another, in silence, until the input ends."""
    with Player(device, layout.audio) as player, suppress(InputEnded):
        while True:
            with suppress(StreamRestarted):
                yield np.nan_to_num(player.listen(READING_S)).clip(-1, 1)


class Meters:
    """A peak meter for each capture channel, which also remembers where a tap was last loudest."""

    def __init__(self, layout: Layout) -> None:
        seats = {part.channel: part.name or " and ".join(part.seats) for part in layout.microphones}
        self._labels = [seats.get(channel, "spare") for channel in range(layout.audio.capture_channels)]
        self._quiet_db = np.full(len(self._labels), np.inf)
        self._tapped: int | None = None

    def lines(self, recording: np.ndarray) -> list[str]:
        levels_db = 20 * np.log10(np.ptp(recording, axis=-1) / 2 + 1e-9)
        self._quiet_db = np.minimum(self._quiet_db + 0.5, levels_db)
        if (risen := levels_db > self._quiet_db + _TAP_DB).any():
            self._tapped = int(np.where(risen, levels_db, -np.inf).argmax())
        width = max(map(len, self._labels))
        lines = []
        for channel, (label, level_db) in enumerate(zip(self._labels, levels_db, strict=True)):
            bar = "#" * round(_METER_WIDTH * max(1 + level_db / _METER_RANGE_DB, 0))
            level = "silent" if level_db < -150 else f"{level_db:3.0f} dB"
            notes = " clipping" * bool(is_clipped(recording[channel])) + " <- tapped" * (
                channel == self._tapped
            )
            lines.append(f"{channel:2} {label:{width}} |{bar:{_METER_WIDTH}}| {level}{notes}")
        return lines


def play_bursts(
    device: Device,
    layout: Layout,
    channels: Sequence[int],
    full_scale_db_spl: float | None,
    say: Callable[[str], None],
) -> None:
    """Plays a quiet noise on each playback channel in turn, and says which microphone it reached first."""
    receivers = points.receivers(layout, {})
    names = {part.channel: points.loudspeaker_name(layout, i) for i, part in enumerate(layout.loudspeakers)}
    names |= {each: f"playback channel {each} (a tweeter, alone)" for each in ports.tweeters(layout)}

    def play(player: Player) -> None:
        session = Session(player, layout, receivers, full_scale_db_spl)
        for channel in channels:
            say(f"Playing on {names.get(channel, f'playback channel {channel} (spare)')}")
            _, probe = session.probe(channel)
            rms = session.loudness.amplitude(probe, BURST_DBA, None) / 2**0.5
            session.record(channel, sweeps.steady_noise(layout.audio.rate, _BURST_S, rms))
            if probe.heard.any():
                say(f"  heard first on {receivers[int(np.nanargmin(probe.arrival_lags()))].name}")
            else:
                say("  no microphone heard it")

    unbroken(device, layout, play)
