"""The VM's first snd-aloop card. What hw:Loopback,0,N plays, hw:Loopback,1,N captures."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from amasker_vehicle.audio.card import SoundCard
from amasker_vehicle.audio.device import StreamRestarted

_DRIVER = Path("/sys/bus/platform/drivers/snd_aloop")


def settle(device: SoundCard) -> None:
    """Lets the buffering grow until it is enough. The driver's timer fires only every 8 ms."""
    for _ in range(30):
        with suppress(StreamRestarted):
            for _ in range(250):
                device.write(np.zeros_like(device.read()))
            return
    raise AssertionError("the xruns do not end")


def unplug() -> None:
    """Returns only once every program has let go of the card."""
    (_DRIVER / "unbind").write_text("snd_aloop.0")


def plug_in() -> None:
    (_DRIVER / "bind").write_text("snd_aloop.0")
