"""The scenarios that need no file."""

from ...errors import InputError
from ...layout.model import Layout, Seat
from .model import USUAL_KPH, Scenario, Speed, Switch, Talk

_LEAD_S = 1.5
_TURN_S, _PAUSE_S = 4.0, 0.5
_HIGHWAY_KPH, _SPEEDING_UP_S = 110.0, 4.0
_DEMO_TURN_S, _DEMO_UNTIL_S = 5.0, 17.0


def usual_scenario(layout: Layout) -> Scenario:
    """Everybody says something in private, first in town and then on the highway."""
    names = [seat.name for seat in _occupied(layout)]
    slot_s = _TURN_S + _PAUSE_S
    town_ends_s = _LEAD_S + slot_s * len(names)
    highway_s = town_ends_s + _SPEEDING_UP_S
    talk = tuple(
        Talk(seats=(name,), from_s=start_s + slot_s * index, until_s=start_s + slot_s * index + _TURN_S)
        for start_s in (_LEAD_S, highway_s + 1)
        for index, name in enumerate(names)
    )
    speed = (Speed(at_s=town_ends_s, kph=USUAL_KPH), Speed(at_s=highway_s, kph=_HIGHWAY_KPH))
    return Scenario(version=1, name="Everybody talks, in town and on the highway", speed=speed, talk=talk)


def demo_scenario(layout: Layout, speed_kph: float) -> Scenario:
    """One zone talks in private."""
    zone = private_zone(layout)
    talk = Talk(seats=(zone,), from_s=_LEAD_S, until_s=_DEMO_UNTIL_S, turn_s=_DEMO_TURN_S)
    switches = (Switch(seats=layout.seat_names, private=False), Switch(seats=(zone,), private=True))
    return Scenario(version=1, name="Demo", speed_kph=speed_kph, talk=(talk,), switches=switches)


def private_zone(layout: Layout) -> str:
    """That of a seat which the layout makes private, or else of the rearmost passenger."""
    occupied = _occupied(layout)
    if len({seat.zone for seat in occupied}) < 2:
        raise InputError(
            f"{layout.name}: nobody is outside the conversation, so there is nothing to show; "
            "the demo needs occupied seats in at least two zones"
        )
    return min(occupied, key=lambda seat: (not seat.private, seat.driver, seat.head[0])).zone


def _occupied(layout: Layout) -> list[Seat]:
    return [seat for seat in layout.seats if seat.occupied or seat.driver]
