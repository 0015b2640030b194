"""Gathers what the engine's stages have measured into a Report."""

from dataclasses import dataclass

import numpy as np

from .cabin import Cabin
from .listening import Listening
from .loop import Loop
from .media.lines import Lines
from .media.media import Media
from .microphones import Microphones
from .output import Output
from .planning import Planning
from .status import Report

LATELY_S = 3.0


@dataclass(frozen=True)
class Reporter:
    cabin: Cabin
    microphones: Microphones
    loop: Loop
    listening: Listening
    planning: Planning
    output: Output
    media: Media | None
    lines: Lines

    def report(self, yielding: str | None, *, busy: bool) -> Report:
        seats, planning, count = self.listening.seats, self.planning, len(self.cabin.seat_means)
        media = self.media
        shared = yielding or self.microphones.fault or self.loop.fault
        if not self.cabin.level_known:
            shared = "the microphones' sensitivity is unknown; calibrate with a sound level meter"
        shout = "this voice is too loud to hide, so it is let through"
        better_ear = planning.exposure.sii.reshape(count, count, 2).max(-1).tolist()
        limiter_gain = self.output.limiter.gain
        relayed_to = (
            planning.relay.relayed[:, None]
            & planning.relay.plan.gains.any(2)
            & (self.output.gain > 0 and not self.loop.checking)
        )
        return Report(
            speaking=tuple(seats.speaking.tolist()),
            spoke_lately=tuple((seats.silent_s < LATELY_S).tolist()),
            found_by_voice=tuple(seats.found.tolist()),
            sii=tuple(tuple(sii if sii >= 0 else None for sii in row) for row in better_ear),
            obstacles=tuple(
                shared or (shout if loud else None) or (media.obstacle(aims) if media else None)
                for loud, aims in zip(planning.shouts.shouting, planning.now.aim_sii, strict=True)
            ),
            capped=tuple(
                any(ears) or limiter_gain < 0.9 for ears in planning.capped.reshape(count, 2).tolist()
            ),
            relayed_to=dict(enumerate(tuple(np.flatnonzero(row).tolist()) for row in relayed_to)),
            relay_limits=self._relay_limits(busy),
            limiter_db=float(-20 * np.log10(limiter_gain + 1e-6)),
            echo_removed_db=self.loop.echo.removed_db,
            media=media.reports() if media else {},
            far_end_sii=self.lines.far_end.sii(LATELY_S) if self.lines.far_end else None,
        )

    def _relay_limits(self, busy: bool) -> dict[int, str]:
        relay = self.planning.relay
        shared = "the relay is off, because the computer is too busy" if busy else None
        if self.loop.fault:
            shared = shared or f"the relay is off, because {self.loop.fault}"
        if self.loop.checking:
            shared = shared or "the relay is paused while the loudspeakers are checked"
        if relay.howl.back_off_db > 3:
            shared = shared or "the relay is turned down to prevent feedback"
        limits = [
            shared or own if gains.any() else own
            for own, gains in zip(relay.plan.limits, relay.plan.gains, strict=True)
        ]
        return {talker: limit for talker, limit in enumerate(limits) if limit}
