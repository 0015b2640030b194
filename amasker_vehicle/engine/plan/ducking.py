"""Who gives way to whom: warnings come first, then navigation prompts, calls, and the rest.

A prompt is played over the maskers. A warning clears the ears that it is for, and costs the other seats only
as much of their maskers as would reach those ears.
"""

import numpy as np

from ...hearing.sii import IMPORTANCE
from .. import margins
from ..cabin_model import CabinModel
from ..reasons import Reason
from ..stage import Stage
from ..state import LoopState, State

HOLD_S = {"media": 1.0, "navigation": 0.8, "safety": 1.0}  # bridges the pauses within a prompt or a chime
RANKS = {"media": 0, "navigation": 1, "safety": 2}
DUCK = {"navigation": 0.1, "safety": 0.03}  # amplitudes
UNDER_CALL = 0.1
LOSS_S = 0.3


class Ducking(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._model, self._state, self._media = state.ducking, model, state, model.layout.media
        seats = [np.isin(model.layout.seat_names, media.seats) for media in self._media]
        self._seats = np.array(seats, bool).reshape(-1, model.seats)  # media, seat
        self._ranks = np.array([RANKS[media.role] for media in self._media], int)
        self._holds_s = [HOLD_S[media.role] for media in self._media]
        self._driver = np.array([seat.driver for seat in model.layout.seats])
        self._cleared, self._loss_db = np.zeros(2 * model.seats, bool), np.zeros(2 * model.seats)
        self._decided_for: object = None
        self._playing: list[bool] = []

    def process(self) -> None:
        state = self._state
        if self._media:
            pairs = zip(state.media.silent_s.tolist(), self._holds_s, strict=False)
            self._playing = [silent_s < hold_s for silent_s, hold_s in pairs]
        now = self._playing, state.policy.audience.call, state.warnings.pause
        if now != self._decided_for:
            self._decided_for, self.out.playing[:] = now, self._playing
            self._duck_media()
            self._clear_ears()
            self._duck_voices()

    def step(self) -> None:
        if self.out.cause:
            self._follow_the_road()
            self._find_uncovered_seats()

    def _hearing(self, role: str) -> np.ndarray:
        """The seats for which an input of this role is playing."""
        return self._seats[self.out.playing & (self._ranks == RANKS[role])].any(0)

    def _duck_media(self) -> None:
        gains, ranks = self.out.media_gains, self._ranks
        gains[:] = 1
        gains[ranks == 0] = np.where(self._state.policy.audience.call, UNDER_CALL, 1)
        for role, duck in DUCK.items():
            under = ranks < RANKS[role]
            gains[under] = np.minimum(gains[under], np.where(self._hearing(role), duck, 1))
        gains[self._model.is_reference] = 1  # the head unit's to duck

    def _clear_ears(self) -> None:
        out, warning, chimed = self.out, self._state.warnings.pause, self._hearing("safety")
        seats, out.cause = chimed | self._driver & bool(warning), warning
        if chimed.any() and not warning:
            out.cause = Reason("ducked_for_safety", {"seat": self._model.layout.seat_names[chimed.argmax()]})
        out.uncovered[:] = seats | out.uncovered & seats.any()
        self._cleared[:] = seats.repeat(2)
        out.masker_shares[:] = ~self._cleared
        self._loss_db *= seats.any()
        self._follow_the_road()

    def _duck_voices(self) -> None:
        """Every relay stops for a warning, since its spill would fall on ears that have no masker."""
        out, prompted = self.out, self._hearing("navigation")
        out.relay_gains[:] = 0 if out.cause else np.where(prompted, DUCK["navigation"], 1)
        out.far_end_ducked = bool(out.cause or (prompted & self._state.policy.audience.call).any())

    def _follow_the_road(self) -> None:
        """While the loudspeakers' order or level is in doubt, any of them could reach those ears."""
        loop = self._state.loop
        share = margins.BESIDE_A_WARNING * (loop.in_order and loop.state < LoopState.SUSPECT)
        self.out.most_density[:] = np.where(self._cleared[:, None], share * self._state.road.density, np.inf)

    def _find_uncovered_seats(self) -> None:
        """The SII estimate takes seconds to show a loss. A seat stays marked until the warning is over."""
        withheld, cover = self._state.noise.withheld_density, self._state.exposure.cover_density
        loss_db = 10 * np.log10(1 + withheld / (cover + 1e-30)) @ IMPORTANCE
        self._loss_db += self._model.timing.step_s / LOSS_S * (loss_db - self._loss_db)
        self.out.uncovered |= (self._loss_db > margins.COVER_LOST_DB).reshape(-1, 2).any(1)
