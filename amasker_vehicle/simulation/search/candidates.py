"""Changes to a layout that might mend one link. Nothing here knows whether they do."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from ...layout import ports
from ...layout.drafts import Add, Drop, Edit, Parts, Set, Tables
from ...layout.explain import in_words
from ...layout.model import Layout, Limits, Seat, Transducer
from ...layout.separation import Separation
from ..study.links import Pair
from .places import Mount, usual_places

_NEAR_MICROPHONE_M = 0.45
_RELAY_STEP_DB, _RELAY_RANGE_DB = 6, (-12, 6)
_FITTINGS: list[tuple[Parts, Mount, int, str]] = [  # so many of that kind for each seat
    ("loudspeakers", "headrest", 1, "a headrest loudspeaker"),
    ("loudspeakers", "headrest", 2, "a pair of headrest loudspeakers"),
    ("loudspeakers", "door", 1, "a door loudspeaker"),
    ("microphones", "roof", 1, "a roof microphone"),
    ("microphones", "roof", 2, "a pair of roof microphones"),
    ("microphones", "roof", 3, "three roof microphones"),
]


@dataclass(frozen=True)
class Change:
    title: str
    kind: str  # changes of one kind differ only in their seats or their amount
    edits: tuple[Edit, ...]

    @property
    def parts(self) -> int:
        """To be fitted or moved."""
        return sum(isinstance(e, Add) or (isinstance(e, Set) and e.key == "position") for e in self.edits)

    @property
    def refits(self) -> bool:
        """It adds, moves or drops a part."""
        return self.parts > 0 or any(isinstance(edit, Drop) for edit in self.edits)


def candidates(layout: Layout, pair: Pair, keep_parts: bool = False) -> list[Change]:
    """With `keep_parts`, no part is moved or dropped, and no microphone is added."""
    changes = [*_settings(layout, pair)]
    for seats in _groups(layout, pair):
        changes += _additions(layout, seats, keep_parts)
        if not keep_parts:
            changes += [*_moves(layout, seats), *_removals(layout, seats)]
    return [*{repr(change.edits): change for change in reversed(changes) if change.edits}.values()][::-1]


def _groups(layout: Layout, pair: Pair) -> Iterator[list[Seat]]:
    talker, listener = layout.seats[pair.talker], layout.seats[pair.listener]
    for seat in (listener, talker):
        yield [seat]
        yield [each for each in layout.seats if each.zone == seat.zone]
    yield [each for each in layout.seats if each.zone != talker.zone]
    yield [*layout.seats]


def _additions(layout: Layout, seats: Sequence[Seat], keep_parts: bool) -> Iterator[Change]:
    for table, mount, wanted, words in _FITTINGS:
        if keep_parts and table == "microphones":
            continue
        places = []
        for seat in seats:
            fitted = [part for part in _own(layout, table, seat) if _mount(table, part, seat) == mount]
            free = usual_places(seat, layout.seats, mount)[: max(wanted, 2)]
            if fitted:
                free.sort(key=lambda place: -min(math.dist(place["position"], p.position) for p in fitted))
            places += free[: max(wanted - len(fitted), 0)]
        title = f"Give {_who(layout, [place['seat'] for place in places])} {words}"
        yield Change(title, f"add {mount}", _wired(layout, table, places))


def _wired(layout: Layout, table: Parts, places: list[Tables]) -> tuple[Edit, ...]:
    """On the first free channels, of a larger card if need be."""
    key, on_card = (
        ("capture_channels", ports.inputs) if table == "microphones" else ("playback_channels", ports.uplinks)
    )
    taken = {channel for part in getattr(layout, table) for channel in part.channels}
    taken |= {channel for port in on_card(layout).values() if not port.pcm for channel in port.channels}
    channels = (channel for channel in count() if channel not in taken)
    added = [Add(table, {"channel": next(channels), **place}) for place in places]
    needed = max((edit.part["channel"] + 1 for edit in added), default=0)
    return *([Set("audio", key, needed)] if needed > getattr(layout.audio, key) else []), *added


def _moves(layout: Layout, seats: Sequence[Seat]) -> Iterator[Change]:
    """Parts that are far from their seat go to the usual places near it, and keep their channels."""
    moves: list[tuple[Parts, Mount]] = [("microphones", "roof"), ("loudspeakers", "headrest")]
    for table, mount in moves:
        edits, names = [], []
        for seat in seats:
            own = _own(layout, table, seat)
            plain = all(part.model_fields_set.isdisjoint(("aim", "band_hz", "tweeter")) for part in own)
            if plain and all(_mount(table, part, seat) != mount for part in own):
                for part, place in zip(own, usual_places(seat, layout.seats, mount), strict=False):
                    edits.append(
                        Set(table, "position", place["position"], getattr(layout, table).index(part))
                    )
                    names.append(seat.name)
        yield Change(f"Move the {table} of {_who(layout, names)} to the {mount}", f"move {table}", (*edits,))


def _removals(layout: Layout, seats: Sequence[Seat]) -> Iterator[Change]:
    far = [
        (layout.loudspeakers.index(part), seat.name)
        for seat in seats
        for part in _own(layout, "loudspeakers", seat)
        if _mount("loudspeakers", part, seat) == "door"
    ]
    edits = tuple(Drop("loudspeakers", index) for index, _ in sorted(far, reverse=True))
    title = f"Leave out the far loudspeakers of {_who(layout, [name for _, name in far])}"
    yield Change(title, "drop", edits)


def _settings(layout: Layout, pair: Pair) -> Iterator[Change]:
    talker, usual = layout.seats[pair.talker], Limits()
    partners = [i for i, seat in enumerate(layout.seats) if seat.zone == talker.zone and seat is not talker]
    for indexes in (partners, [pair.listener]) if pair.wish == "shared" else (partners,):
        seats = {index: layout.seats[index] for index in indexes}
        off = {index: seat.name for index, seat in seats.items() if not seat.relay}
        edits = tuple(Set("seats", "relay", True, index) for index in off)
        yield Change(f"Turn the relay on for {_who(layout, [*off.values()])}", "relay on", edits)
        low_db, high_db = _RELAY_RANGE_DB
        new_db = {
            i: min(max(s.relay_db - pair.worse * _RELAY_STEP_DB, low_db), high_db) for i, s in seats.items()
        }
        changed = {index: db for index, db in new_db.items() if db != seats[index].relay_db}
        way, who = "down" if pair.worse > 0 else "up", _who(layout, [seats[index].name for index in changed])
        edits = tuple(Set("seats", "relay_db", db, index) for index, db in changed.items())
        yield Change(f"Turn the relay {way} for {who}", "relay volume", edits)
    lowered = tuple(Set("limits", key, dba) for key, dba in usual if getattr(layout.limits, key) < dba)
    yield Change("Raise the level caps to the usual ones", "caps", lowered)
    if pair.wish == "hidden" and layout.privacy.level == "normal":
        yield Change("Mask to the confidential level", "level", (Set("privacy", "level", "confidential"),))


def other_methods(layout: Layout) -> list[Change]:
    """A forecast cannot tell these from what the layout has, so only a ride can."""
    if layout.separation.method == (method := Separation().method):
        return []
    return [
        Change(f"Separate the voices with the {method}", "method", (Set("separation", "method", method),))
    ]


def _own(layout: Layout, table: Parts, seat: Seat) -> list[Transducer]:
    return [part for part in getattr(layout, table) if part.seats == (seat.name,)]


def _mount(table: Parts, part: Transducer, seat: Seat) -> Mount | None:
    distance_m = math.dist(part.position, seat.head)
    if table == "microphones":
        return "roof" if distance_m < _NEAR_MICROPHONE_M else None
    return "headrest" if distance_m < ports.HEADREST_M else "door"


def _who(layout: Layout, names: Sequence[str]) -> str:
    seats = dict.fromkeys(names)
    return "every seat" if len(seats) == len(layout.seats) else in_words(seats or ["nobody"])
