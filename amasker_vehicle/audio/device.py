"""What the service and the calibration need of a sound card."""

from collections.abc import Mapping
from typing import Protocol, runtime_checkable

import numpy as np

from ..errors import OperationError


class StreamRestarted(Exception):
    """Sound was lost to an xrun, a suspend or a reopen, and the loop delay may have changed.

    Raised from `read` or `write` once the card is ready again. The next call is `read`.
    """


class DeviceUnavailable(OperationError):
    """The card is gone or busy. Raised after a brief wait; the next `read` tries again."""


class Device(Protocol):
    """Each read of a period is answered by one write. Periods are float32 (frame, channel of the card)."""

    live: bool  # true on a real clock; false where time is the count of frames

    def read(self) -> np.ndarray | None:
        """The next captured period, or None at the end of the input."""

    def write(self, playback: np.ndarray) -> None: ...

    def close(self) -> None: ...


@runtime_checkable
class DeviceWithPcms(Device, Protocol):
    """Its captured periods have the channels of the layout's other PCMs after the card's."""

    @property
    def problems(self) -> Mapping[str, str]:
        """By the keys of `ports.inputs` and `ports.uplinks`."""

    def send(self, uplinks: Mapping[str, np.ndarray]) -> None:
        """Once a period, with the open uplinks' sound."""
