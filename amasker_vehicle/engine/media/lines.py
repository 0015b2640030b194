"""The call and the voice assistant: who has them, and what goes in and out."""

from collections.abc import Callable, Iterable
from itertools import compress

import numpy as np

from ...layout import ports
from ...layout.model import Layout
from ..audience import Audience
from ..cabin import Cabin
from ..listening import Listening
from ..loop import Loop
from ..planning import Planning
from ..status import SeatStatus
from ..timing import Timing
from .far_end import FarEnd
from .route import Route
from .uplink import Uplink

TURNED_DOWN = {"partial": 0.5, "exposed": 0.18}  # the far end's amplitude
PARTIAL_FOR_S, DOWN_FOR_S = 0.25, 2.0


class Lines:
    def __init__(
        self,
        layout: Layout,
        cabin: Cabin,
        loop: Loop,
        listening: Listening,
        planning: Planning,
        timing: Timing,
    ) -> None:
        self._cabin, self._loop, self._listening, self._planning = cabin, loop, listening, planning
        self._timing = timing
        self._ports = ports.uplinks(layout)
        self._volume, self._lapsed_s, self._down_for_s, self._down = 1.0, 0.0, 0.0, 1.0
        self._uplinks = {
            name: Uplink(cabin.seat_means, timing, layout.audio.decimation) for name in self._ports
        }
        self.open: dict[str, Uplink] = {}
        self.periods: dict[str, np.ndarray] = {}  # what each open uplink last carried
        self.far_end: FarEnd | None = None

    def obey(self, audience: Audience) -> None:
        """A line that changes seats starts afresh, so that nothing of the last seat's is left in it."""
        for name, uplink in self._uplinks.items():
            seats = getattr(audience, name)
            if not any(seats):
                self.open.pop(name, None)
            elif name not in self.open or uplink.seats != seats:
                uplink.start(seats, self._listening.voices.own_gain)
                self.open[name] = uplink
        callers = audience.call
        if not any(callers):
            self.far_end = None
            return
        if not self.far_end or self.far_end.callers != callers:
            self.far_end, self._down = FarEnd(callers, self._cabin, self._planning.now, self._timing), 1.0
        self._volume = 10 ** (min(compress(audience.relay_db, callers)) / 10)

    def adopt(self, route: Route) -> None:
        if self.far_end and self.far_end.callers == route.callers:
            self.far_end.adopt(route)
            self._loop.steer_last_row(route.taps[:, 0])

    def play(
        self, line: tuple[np.ndarray, np.ndarray | None], exposed: bool
    ) -> tuple[np.ndarray | None, np.ndarray | None]:
        """As `FarEnd.process`. `exposed` is for a lapse that is certain, and so cannot wait for `watch`."""
        assert self.far_end
        down = TURNED_DOWN["exposed"] if exposed else self._down
        return self.far_end.process(*line, down if self._loop.may_play and not self._loop.mismatch else 0.0)

    def send(self, speech: np.ndarray, residual: np.ndarray, playback: np.ndarray) -> None:
        """With the channels out of order, an uplink could be the wrong seat's, or reach a loudspeaker."""
        silent_s, self.periods = self._listening.seats.silent_s, {}
        for name, uplink in () if self._loop.rotated else self.open.items():
            self.periods[name] = uplink.process(speech, residual, silent_s)
            if not self._ports[name].pcm:
                playback[:, self._ports[name].channels] = self.periods[name]

    def step(self) -> list[Callable[[], object]]:
        if not self.far_end:
            return []
        planning = self._planning
        noise = planning.now.road + planning.media_density
        self.far_end.step(planning.far_aim_sii, noise, planning.sure_cover, self._volume)
        return self.far_end.take_jobs()

    def watch(self, seats: Iterable[SeatStatus], elapsed_s: float) -> None:
        """Turn the far end down while the call is not private. That may end the lapse, so it is held."""
        down = min((TURNED_DOWN.get(seat.privacy, 1.0) for seat in seats if seat.call), default=1.0)
        self._lapsed_s = (self._lapsed_s + elapsed_s) * (down < 1)
        self._down_for_s -= elapsed_s
        if self._lapsed_s > PARTIAL_FOR_S:
            self._down, self._down_for_s = down, DOWN_FOR_S
        elif self._down_for_s <= 0:
            self._down = 1.0
