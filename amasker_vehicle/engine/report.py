"""What the engine has measured, as plain values."""

from dataclasses import dataclass, field

from .reasons import Reason


@dataclass(frozen=True)
class MediaReport:
    playing: bool = False
    ducked_at: tuple[str, ...] = ()  # seats
    problem: Reason | None = None


@dataclass(frozen=True)
class Report:
    """The engine's measurements at one moment. Tuples are by seat."""

    speaking: tuple[bool, ...]
    spoke_lately: tuple[bool, ...]
    found_by_voice: tuple[bool, ...]  # the seat has spoken, so somebody is in it
    sii: tuple[tuple[float | None, ...], ...]  # talker, listener: the last 3 s of speech at the better ear
    obstacles: tuple[Reason | None, ...]  # why the seat's speech is not being masked, or not everywhere
    capped: tuple[bool, ...]  # a level cap holds this listener's masker down
    still_masked: dict[int, tuple[int, ...]] = field(default_factory=dict)  # by talker, despite an obstacle
    relayed_to: dict[int, tuple[int, ...]] = field(default_factory=dict)  # by talker, at this moment
    relay_limits: dict[int, Reason] = field(default_factory=dict)  # why a talker's relay falls short
    limiter_db: float = 0.0  # gain taken off by the final limiter
    echo_removed_db: float | None = None
    media: dict[str, MediaReport] = field(default_factory=dict)  # by name
    far_end_sii: tuple[float | None, ...] | None = None  # by listener, as `sii`; None unless it spoke lately
    uplink_problem: Reason | None = None  # why the uplinks are shut
    exposure_pa2s: tuple[float, ...] = ()  # by ear: of the service's own sound, since the engine was built
    needlessly_loud: frozenset[int] = frozenset()  # the seats whose softer speech would let a masker drop
