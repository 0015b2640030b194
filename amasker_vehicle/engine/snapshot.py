"""What the audio thread publishes: copies of numbers and codes, from which any thread can make a report."""

from dataclasses import dataclass

import numpy as np

from ..layout.model import Layout
from .cabin_model import CabinModel
from .margins import AIM_SHARE
from .reasons import Reason
from .report import MediaReport, Report
from .state import LoopState, Shed, State

LATELY_S, SAME_TURN_S = 3.0, 1.0
LIMITING = 0.9  # an amplitude


@dataclass(slots=True)
class Snapshot:
    """The arrays are as in the state, and the snapshot's own."""

    layout: Layout
    obstacle: Reason | None  # to every seat's privacy
    relay_obstacle: str | None
    speaking: np.ndarray
    silent_s: np.ndarray
    shouting: np.ndarray
    found_by_voice: np.ndarray
    aim_sii: np.ndarray
    sii: np.ndarray
    capped: np.ndarray
    relay_routes: np.ndarray
    relaying: np.ndarray
    relay_limits: tuple[str | None, ...]
    limiter_gain: float
    erle_db: float | None
    in_order: bool
    learning: bool
    warning: Reason | None
    uncovered: np.ndarray
    media_playing: np.ndarray
    media_gains: np.ndarray
    media_problems: tuple[Reason | None, ...]
    exposure_pa2s: list[float]
    needlessly_loud: list[bool]

    @classmethod
    def of(cls, model: CabinModel, state: State) -> "Snapshot":
        talkers, relay, loop, ducking = state.talkers, state.relay_plan, state.loop, state.ducking
        obstacle = state.microphone_health.fault or loop.fault
        checking = "relay_checking" if loop.state >= LoopState.MEASURING else None
        busy = state.inputs.shed > Shed.NOTHING
        return cls(
            layout=model.layout, obstacle=obstacle if model.level_known else Reason("sensitivity_unknown"),
            relay_obstacle="relay_busy" if busy else "relay_fault" if loop.fault else checking,
            speaking=talkers.speaking.copy(), silent_s=talkers.silent_s.copy(),
            shouting=talkers.shouting.copy(), found_by_voice=state.policy.found_by_voice.copy(),
            aim_sii=state.policy.aim_sii.copy(), sii=state.exposure.sii.copy(),
            capped=state.exposure.capped.copy(), relay_routes=relay.routes.copy(),
            relaying=relay.open & (state.output.gain > 0 and not (checking or ducking.cause)),
            relay_limits=relay.limits, limiter_gain=float(state.output.limiter_gains[-1]),
            erle_db=state.aec.erle_db, in_order=loop.in_order, learning=state.media.learning,
            warning=ducking.cause, uncovered=ducking.uncovered.copy(), media_playing=ducking.playing.copy(),
            media_gains=ducking.media_gains.copy(), media_problems=state.media.problems,
            exposure_pa2s=state.dose.exposure_pa2s.tolist(),
            needlessly_loud=state.effort.needlessly_loud.tolist(),
        )  # fmt: skip

    @property
    def untroubled(self) -> bool:
        """No obstacle, and no voice over its level. It is far cheaper than a report that would say so."""
        missed = (self.aim_sii > 0) & (AIM_SHARE * self.sii >= self.aim_sii)
        return not (self.obstacle or self.warning or self.learning or self.shouting.any() or missed.any())

    def report(self) -> Report:
        seats, lately = len(self.shouting), (self.silent_s < LATELY_S).tolist()
        by_ear = self._with_mistaken_voices()
        better_ear = np.maximum(by_ear[:, ::2], by_ear[:, 1::2]).tolist()
        sii = tuple(tuple(index if index >= 0 else None for index in row) for row in better_ear)
        capped = self.capped[::2] | self.capped[1::2] | (self.limiter_gain < LIMITING)
        routes = self.relay_routes.tolist()
        limits = [
            (any(row) and self.relay_obstacle) or own
            for row, own in zip(routes, self.relay_limits, strict=True)
        ]
        own = [self._own_obstacle(seat) for seat in range(seats)]
        covered = tuple(np.flatnonzero(~self.uncovered).tolist()) if self.warning else ()
        return Report(
            speaking=tuple(self.speaking[:seats].tolist()),
            spoke_lately=tuple(lately[:seats]),
            found_by_voice=tuple(self.found_by_voice.tolist()),
            sii=sii[:seats],
            obstacles=tuple(self.obstacle or self._warning_for(seat) or own[seat] for seat in range(seats)),
            capped=tuple(capped.tolist()),
            still_masked={
                seat: covered for seat in range(seats) if covered and not (self.obstacle or own[seat])
            },
            relayed_to={
                talker: tuple(seat for seat in range(seats) if on and routes[talker][seat])
                for talker, on in enumerate(self.relaying.tolist())
            },
            relay_limits={talker: Reason(code) for talker, code in enumerate(limits) if code},
            limiter_db=float(-20 * np.log10(self.limiter_gain + 1e-6)),
            echo_removed_db=self.erle_db,
            media={media.name: self._media_report(index) for index, media in enumerate(self.layout.media)},
            far_end_sii=sii[seats] if len(sii) > seats and lately[seats] else None,
            uplink_problem=None if self.in_order else Reason("order_unchecked"),
            exposure_pa2s=tuple(self.exposure_pa2s),
            needlessly_loud=frozenset(seat for seat in range(seats) if self.needlessly_loud[seat]),
        )

    def _with_mistaken_voices(self) -> np.ndarray:
        """A talker who leans towards a partner can pass for them. What is left to their own seat is faint,
        and would seem well hidden. So a seat answers for each voice beside it that is hidden alike.
        """
        aims, silent_s = self.aim_sii, self.silent_s
        alike = (aims[:, None] == aims).all(-1) & aims.any(1)
        mistaken = alike & (silent_s[:, None] < LATELY_S) & (silent_s < silent_s[:, None] + SAME_TURN_S)
        return np.maximum(self.sii, np.where(mistaken[..., None] & (self.sii >= 0), self.sii, 0).max(1))

    def _own_obstacle(self, seat: int) -> Reason | None:
        if self.shouting[seat]:
            return Reason("shout")
        if self.learning and self.aim_sii[seat].any():
            return Reason("media_learning")
        return None

    def _warning_for(self, seat: int) -> Reason | None:
        """Only if the seat is hidden from somebody whose masker gives way."""
        return self.warning if self.warning and self.aim_sii[seat, ::2][self.uncovered].any() else None

    def _media_report(self, index: int) -> MediaReport:
        playing, problem = bool(self.media_playing[index]), self.media_problems[index]
        media = self.layout.media[index]
        if media.kind == "mixed" and not (media.pcm or self.in_order):
            problem = Reason("order_unchecked")
        gains = dict(zip(self.layout.seat_names, self.media_gains[index].tolist(), strict=True))
        ducked_at = tuple(name for name in media.seats if gains[name] < 1)
        return MediaReport(
            playing, ducked_at, problem if playing or problem != Reason("reference_unheard") else None
        )
