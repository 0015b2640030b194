"""Why a link is weak, and what would help, from the simulated ears and the engine's own reports."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ...engine.audience import audience
from ...engine.reasons import Reason
from ...layout.advice import FAR_LOUDSPEAKER_M, FAR_MICROPHONE_M
from ...layout.explain import in_words
from ...layout.geometry import seat_rows
from ...layout.model import Limits, Seat, Transducer
from .links import Link
from .rides import Study

_OFTEN = 0.3  # of the time
_COSTLY_SII = 0.05
_SPILL_MATTERS_DB = -4.0  # of the relay, over the unaided voice


class Causes:
    """Each is a sentence or two about the link's worst stretch, the weightiest first."""

    def __init__(self, study: Study, link: Link) -> None:
        self._layout, self._link, self._stretch = study.plan.layout, link, link.worst()
        self._talker, self._listener = (self._layout.seats[seat] for seat in (link.talker, link.listener))
        span = self._stretch.on.judged_span
        self._moments = study.on.moments_in(span)
        levels_dba = study.on.levels_dba(link.talker, link.listener, [span])
        self._voice_dba, self._relay_dba, self._masker_dba, self._road_dba = levels_dba
        self._music = any(
            music.from_s < span[1] and span[0] < music.until_s for music in study.plan.scenario.music
        )

    def told(self) -> list[str]:
        if self._share(moment.controls.muted for moment in self._moments) > 0:
            return ["The service was muted, so it played nothing."]
        if self._link.wish == "hidden":
            return [*self._of_a_leak()] or [
                "No limit was in the way: the service has no microphone at that ear, and took the voice "
                'there for a little quieter than it was. `level = "confidential"` in [privacy] gives more '
                "margin, for a louder masker."
            ]
        return [*self._of_a_poor_connection(), *self._unheard()]

    def _of_a_leak(self) -> Iterator[str]:
        link, layout, talker, listener = self._link, self._layout, self._talker, self._listener
        obstacles = [moment.report.obstacles[link.talker] for moment in self._moments]
        if obstacle := _commonest(obstacles):
            share = self._share(map(bool, obstacles))
            yield f"For {share:.0%} of that time the service reported: {obstacle}."
            return
        for kind, parts in (("microphone", layout.microphones), ("loudspeaker", layout.loudspeakers)):
            if _own(talker, parts) == _own(listener, parts):
                yield f"The two seats share every {kind}. Give each a {kind} of its own."
        if self._share(moment.report.capped[link.listener] for moment in self._moments) > _OFTEN:
            key = "driver_dba" if listener.driver else "passenger_dba"
            cap_dba, usual_dba = getattr(layout.limits, key), getattr(Limits(), key)
            yield (
                f"The masker at {listener.name} was held at its level cap ({cap_dba:g} dBA), against a "
                f"voice that arrives at {self._voice_dba:.0f} dBA. "
                + (f"The usual cap is {usual_dba:g} dBA; see limits.{key}." if cap_dba < usual_dba else "")
                + ("Only a softer voice or more distance helps." if cap_dba >= usual_dba else "")
            )
            rows = seat_rows(layout)
            if rows[link.talker] == rows[link.listener]:
                yield "Neighbours in one row are the hardest to keep apart; zones by row work better."
        if self._relay_dba > self._voice_dba + _SPILL_MATTERS_DB:
            yield (
                f"The relay to a partner spills over to {listener.name}, at {self._relay_dba:.0f} dBA beside "
                f"the unaided voice's {self._voice_dba:.0f}. A lower relay_db at the partner's seat, or "
                "loudspeakers nearer to the partner's ears, would spill less."
            )
        yield from self._unheard()
        yield from self._far_loudspeakers([listener])
        if self._stretch.span[0] > self._stretch.turn.start_s:
            yield "A switch changed in mid-sentence, and the masker takes a moment to follow."

    def _of_a_poor_connection(self) -> Iterator[str]:
        link, talker, listener = self._link, self._talker, self._listener
        controls = self._moments[-1].controls
        if self._stretch.off.judged_sii - self._stretch.on.judged_sii > _COSTLY_SII:
            yield (
                f"Masking reaches {listener.name} at {self._masker_dba:.0f} dBA, against a voice of "
                f"{self._voice_dba:.0f} dBA. With privacy off, the SII is {self._stretch.off.judged_sii:.2f}."
            )
            invited = audience(self._layout, controls).invited[link.talker]
            yield from self._far_loudspeakers(
                [seat for seat, inside in zip(self._layout.seats, invited, strict=True) if not inside]
            )
        elif self._music and self._masker_dba > self._road_dba:
            yield f"The music is at {self._masker_dba:.0f} dBA, and the voice at {self._voice_dba:.0f} dBA."
        else:
            yield f"The road is at {self._road_dba:.0f} dBA, and the voice at {self._voice_dba:.0f} dBA."
        if not controls.seats[link.listener].relay:
            yield f"{listener.name} has the relay switched off; `relay = true` would lift the voice."
        elif set(_own(talker, self._layout.loudspeakers)) >= set(_own(listener, self._layout.loudspeakers)):
            yield f"No relay can help, as the seats share their loudspeakers. Give {listener.name} its own."
        elif limit := _commonest(moment.report.relay_limits.get(link.talker) for moment in self._moments):
            yield f"The service reported: {limit}."
            if "microphone" in limit:
                yield f"A microphone nearer to the mouth of {talker.name} would give a cleaner relay."
            yield from self._far_loudspeakers([listener])
        elif self._relay_dba > self._voice_dba + _SPILL_MATTERS_DB:
            yield (
                f"The relay adds the voice at {self._relay_dba:.0f} dBA, with some of the noise at the "
                f"talker's microphones. Microphones nearer to the mouth of {talker.name} would clean it, and "
                f"a higher relay_db at {listener.name} would lift it."
            )
        else:
            yield f"Little is relayed to {listener.name}; a higher relay_db at that seat asks for more."

    def _unheard(self) -> Iterator[str]:
        noticed = self._share(moment.report.speaking[self._link.talker] for moment in self._moments)
        distance_m = _nearest_m(self._talker, self._layout.microphones)
        if noticed < 1 - _OFTEN:
            yield f"The service noticed {self._talker.name} speaking for only {noticed:.0%} of that time."
        if distance_m > FAR_MICROPHONE_M:
            yield (
                f"The nearest microphone of {self._talker.name} is {distance_m:.2f} m away. Mount one in "
                "the roof, about 0.3 m ahead of the head."
            )

    def _far_loudspeakers(self, seats: Sequence[Seat]) -> Iterator[str]:
        parts = self._layout.loudspeakers
        if far := [seat.name for seat in seats if _nearest_m(seat, parts) > FAR_LOUDSPEAKER_M]:
            yield (
                f"Fit headrest loudspeakers at {in_words(far)}: sound meant for there now comes from over "
                f"{FAR_LOUDSPEAKER_M} m away, and fills the cabin."
            )

    def _share(self, holds: Iterable[bool]) -> float:
        return sum(holds) / max(len(self._moments), 1)


def _own(seat: Seat, parts: Sequence[Transducer]) -> list[Transducer]:
    return [part for part in parts if seat.name in part.seats]


def _nearest_m(seat: Seat, parts: Sequence[Transducer]) -> float:
    return min(math.dist(seat.head, part.position) for part in _own(seat, parts))


def _commonest(reasons: Iterable[Reason | None]) -> str | None:
    counts = Counter(reason.text for reason in reasons if reason)
    return max(counts, key=counts.__getitem__, default=None)
