"""What `SoundCard` needs of a sound library: one opening of the capture and the playback side."""

from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    import numpy as np

Direction = Literal["capture", "playback"]
DIRECTIONS: tuple[Direction, ...] = ("capture", "playback")
STALL_S = 1.0  # a card that moves no sound for this long has stopped
# By ALSA's names, best first. S24_LE keeps its 24 bits in the low end of four bytes.
SAMPLE_BYTES = {"FLOAT_LE": 4, "S32_LE": 4, "S24_LE": 4, "S24_3LE": 3, "S16_LE": 2}


class StreamFailed(Exception):
    """The streams cannot be opened or cannot go on. The message says why."""


class Xrun(StreamFailed):
    """The service was late, so playback ran dry or capture overflowed."""


class Streams(Protocol):
    two_clocks: bool  # capture and playback are different cards
    lead_frames: int  # how far playback runs behind capture, by design

    def start(self) -> None:
        """Start both sides, with playback led in by silence."""

    def read(self) -> "np.ndarray":
        """The next period, with the layout's channel count."""

    def write(self, playback: "np.ndarray") -> None:
        """Queue any number of frames."""

    def frames_in_flight(self) -> float | None:
        """Frames captured but not read, plus frames written but not played; None until both sides move."""

    def close(self) -> None:
        """Stop at once and discard whatever is queued."""
