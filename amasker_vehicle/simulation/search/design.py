"""The fewest parts that meet a scenario's aims. A forecast proposes them, and each whole ride corrects it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from ...errors import InputError
from ..script import Turn
from ..study.links import Pair
from ..study.outcomes import Outcome, excerpt_s, ride_turns, ride_whole, worst_first
from ..study.plan import Plan
from ..study.progress import progress_bar
from .brief import Brief, Place
from .forecast import Forecast, anchored
from .worth import PART_SII, shortfall

MOST_RIDES = 4
FURTHER_RIDES = 3  # of the further parts, those that promise most

_TRIED_PARTS, _TRIED_STEPS = 5, 2  # in one turn, where the forecast knows no way to an aim
_SPARE_SII = {"hidden": 0.02, "shared": 0.05}  # voices differ by as much, so a forecast must have it in hand
_NOTHING_SII = 0.002
_FAILING_PART_SII = PART_SII / 10  # parts are cheap while an aim is missed, or a hard link would be given up

Choice = frozenset[Place]
_Expected = Callable[[Choice], Outcome]
_Ridden = Callable[[Choice, Turn | None], Outcome]  # in that turn alone


@dataclass(frozen=True)
class Further:
    """What one more part would do for the link that it helps most."""

    place: Place
    pair: Pair
    forecast_gain: float
    ridden_gain: float | None  # in that link's worst turn


@dataclass(frozen=True)
class Design:
    chosen: Choice
    rides: dict[Choice, Outcome]  # in the order in which they were tried
    further: list[Further]

    @property
    def met(self) -> bool:
        return _meets(self.rides[self.chosen])


def least_choice(brief: Brief) -> Choice:
    """Each seat's nearest place of each kind, unless the card only has room for places that seats share."""

    def cover(sharing: bool) -> Iterator[Place]:
        for table in brief.channels:
            left, places = set(brief.seats), [place for place in brief.places if place.table == table]
            while left:
                useful = [place for place in places if left & set(place.part.seats)]
                if sharing:
                    useful.sort(
                        key=lambda p: (len(p.part.channels) / len(left & set(p.part.seats)), p.to_head_m)
                    )
                else:
                    useful.sort(key=lambda place: round(place.to_head_m, 2))
                yield useful[0]
                left -= set(useful[0].part.seats)

    for sharing in (False, True):
        if brief.fits(chosen := frozenset(cover(sharing))):
            return chosen
    needed = [sum(len(p.part.channels) for p in chosen if p.table == table) for table in brief.channels]
    inputs, outputs = map(len, brief.channels.values())
    raise InputError(
        f"{brief.draft.label}: a microphone and a loudspeaker for every seat take {needed[0]} capture and "
        f"{needed[1]} playback channels, and [audio] leaves {inputs} and {outputs}; give it more, or list "
        'places that seats share, with seat = ["one", "other"]'
    )


def design(brief: Brief, plan: Plan, further_rides: int = FURTHER_RIDES) -> Design:
    """`plan` is that of any layout of this brief."""
    roomy, model, seed = brief.with_every_channel(), Forecast(plan), plan.sources.seed
    forecast = cache(lambda chosen: model(roomy.layout(chosen)))
    if not forecast(least_choice(brief)):
        raise InputError("in this scenario no talker is hidden or has a partner, so there is no aim")
    rides: dict[Choice, Outcome] = {}
    expected = partial(_corrected, forecast, rides)
    riding_s = (MOST_RIDES - 1) * plan.seconds + (_TRIED_PARTS + further_rides) * excerpt_s(plan.turns[-1:])
    with progress_bar(riding_s, "choosing parts, and riding with them") as progress:

        @cache
        def ridden(parts: Choice, turn: Turn | None) -> Outcome:
            return ride_turns(plan.again(roomy.layout(parts), seed), [turn] if turn else [], progress)

        chosen = _proposal(brief, least_choice(brief), forecast)
        while chosen not in rides:
            rides[chosen] = ride_whole(plan.again(brief.layout(chosen), seed), progress)
            best = _best(rides)
            if len(rides) < MOST_RIDES and not _meets(expected(chosen := _proposal(brief, best, expected))):
                chosen = _tried(brief, best, rides[best], expected, ridden)
        return Design(best, rides, [*_further(roomy, best, rides[best], expected, ridden, further_rides)])


def _corrected(forecast: _Expected, rides: dict[Choice, Outcome], chosen: Choice) -> Outcome:
    """By the ride that is most like it, so that a choice which failed is not proposed again with a twist."""
    ridden = min(reversed(rides), key=lambda each: len(each ^ chosen))
    return anchored(rides[ridden], forecast(ridden), forecast(chosen))


def _best(rides: dict[Choice, Outcome]) -> Choice:
    if meeting := [each for each in rides if _meets(rides[each])]:
        return min(meeting, key=len)
    return min(rides, key=lambda each: _failing_cost(each, rides[each]))


def _failing_cost(chosen: Choice, outcome: Outcome) -> float:
    return shortfall(outcome) + _FAILING_PART_SII * len(chosen)


def _meets(outcome: Outcome) -> bool:
    return all(each.met for each in outcome.values())


def _proposal(brief: Brief, chosen: Choice, expected: _Expected) -> Choice:
    """If a link fails, parts are exchanged and added until all have some to spare. Needless ones then go."""

    def cost(choice: Choice) -> float:
        return shortfall(expected(choice)) + price * len(choice)

    def spare(choice: Choice) -> dict[Pair, float]:
        return {pair: min(-it.miss, _SPARE_SII[pair.wish]) for pair, it in expected(choice).items()}

    price = PART_SII
    if not _meets(expected(chosen)):
        while any(sii < _SPARE_SII[pair.wish] for pair, sii in spare(chosen).items()):
            price = PART_SII if _meets(expected(chosen)) else _FAILING_PART_SII
            better = min(filter(brief.fits, _neighbours(brief, chosen)), key=cost, default=chosen)
            if cost(better) > cost(chosen) - price / 10:
                break
            chosen = better
    kept = spare(chosen)

    def as_good(choice: Choice) -> bool:
        return all(sii > kept[pair] - _NOTHING_SII for pair, sii in spare(choice).items())

    while fewer := [*filter(as_good, _without_one(brief, chosen))]:
        chosen = min(fewer, key=cost)
    return chosen


def _tried(brief: Brief, start: Choice, measured: Outcome, expected: _Expected, ridden: _Ridden) -> Choice:
    """Parts for the weakest link's two seats, each ridden in its worst turn.

    The forecast knows nothing of where a talker looks, or of what separation makes of one more microphone.
    """

    def found(choice: Choice) -> Outcome:
        return anchored(measured, ridden(start, weakest.turn), ridden(choice, weakest.turn))

    weakest, chosen = worst_first(measured.values())[0], start
    seats = {brief.seats[weakest.pair.talker], brief.seats[weakest.pair.listener]}
    for _ in range(_TRIED_STEPS):
        by_part: dict[Place, Choice] = {}  # each added if the card has room, or else exchanged
        for choice in filter(brief.fits, _neighbours(brief, chosen)):
            (new,) = choice - chosen
            if seats & set(new.part.seats):
                by_part.setdefault(new, choice)
        promising = sorted(by_part.values(), key=lambda choice: shortfall(expected(choice)))[:_TRIED_PARTS]
        better = min([chosen, *promising], key=lambda choice: _failing_cost(choice, found(choice)))
        if better == chosen or found(better)[weakest.pair].met:
            return better
        chosen = better
    return chosen


def _neighbours(brief: Brief, chosen: Choice) -> Iterator[Choice]:
    """With one more part, or with one exchanged for another of its seat."""
    for new in (place for place in brief.places if place not in chosen):
        yield chosen | {new}
        for old in (place for place in brief.places if place in chosen and place.table == new.table):
            if set(old.part.seats) & set(new.part.seats):
                yield chosen - {old} | {new}


def _without_one(brief: Brief, chosen: Choice) -> Iterator[Choice]:
    return (chosen - {place} for place in brief.places if place in chosen and brief.fits(chosen - {place}))


def _further(
    roomy: Brief, chosen: Choice, now: Outcome, expected: _Expected, ridden: _Ridden, rides: int
) -> Iterator[Further]:
    more = {
        place: expected(chosen | {place})
        for place in roomy.places
        if place not in chosen and roomy.fits(chosen | {place})
    }
    for rank, place in enumerate(sorted(more, key=lambda place: shortfall(more[place]))):
        gain, pair = max((now[pair].miss - it.miss, pair) for pair, it in more[place].items())
        old, new = (
            ridden(parts, now[pair].turn).get(pair) if rank < rides else None
            for parts in (chosen, chosen | {place})
        )
        yield Further(place, pair, gain, old.miss - new.miss if old and new else None)
