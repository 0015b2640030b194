"""Everything about a study that is settled, and checked, before the first ride."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from ...engine.controls import Controls
from ...errors import InputError
from ...layout.model import Layout
from ..cabin import Cabin
from ..measured import MeasuredCabin
from ..movement import Movement
from ..responses import Response, load_responses
from ..ride import Event
from ..scenario.casting import cast_turns, talkers_of
from ..scenario.driving import Driving, plan_driving
from ..scenario.model import Scenario
from ..scenario.noises import plan_noises
from ..scenario.people import plan_movement
from ..scenario.soundtrack import Soundtrack, plan_soundtrack
from ..scenario.steps import Steps
from ..scenario.surroundings import plan_conditions, plan_interior
from ..scenario.switching import plan_switches
from ..scenario.tables import LONGEST_RIDE_S
from ..script import Turn
from ..speech import CLIPS, find_voices
from ..user_files import blaming

_ENDING_S = 1.5
_LEAST_LEFT_S = 0.5


@dataclass(frozen=True)
class Sources:
    """What a study draws on, beside its layout and scenario."""

    speech: Path | None = None  # the shipped clips by default
    responses: Path | None = None
    seed: int = 0
    measure: bool = False  # calibrate with sweeps, not from the cabin's true paths
    settings: Sequence[str] = ()  # what --set changed in the layout, for the record


@dataclass(frozen=True)
class Plan:
    scenario: Scenario
    sources: Sources
    cabin: Cabin  # empty
    responses: Sequence[Response]
    seconds: float
    turns: list[Turn]
    driving: Driving
    switches: Steps[Controls]
    soundtrack: Soundtrack
    movement: Movement
    conditions: list[Event]
    noises: list[Event]

    @property
    def layout(self) -> Layout:
        return self.cabin.layout

    @property
    def events(self) -> list[Event]:
        return self.conditions + self.noises

    def again(self, layout: Layout, seed: int) -> "Plan":
        """The same scenario in another car. Any measured responses are read for that car."""
        return make_plan(layout, self.scenario, self.scenario.name or "", replace(self.sources, seed=seed))

    def excerpt(self, start_s: float, end_s: float) -> "Plan":
        """A part of the ride as a ride of its own. Whoever is talking at its start begins again."""
        turns = [turn for turn in self.turns if start_s + _LEAST_LEFT_S < turn.end_s and turn.start_s < end_s]
        moves = [replace(move, start_s=move.start_s - start_s) for move in self.movement.moves]
        return replace(
            self,
            seconds=end_s - start_s,
            turns=[_cut(turn, start_s, end_s) for turn in turns],
            driving=Driving(self.driving.speed_kph.since(start_s), self.driving.told.since(start_s)),
            switches=self.switches.since(start_s),
            soundtrack=self.soundtrack.since(round(start_s * self.layout.audio.rate)),
            movement=Movement(moves),
            conditions=[(time_s - start_s, change) for time_s, change in self.conditions],
            noises=[(time_s - start_s, noise) for time_s, noise in self.noises if time_s >= start_s],
        )


def _cut(turn: Turn, start_s: float, end_s: float) -> Turn:
    if start_s <= turn.start_s and turn.end_s <= end_s:
        return replace(turn, start_s=turn.start_s - start_s)
    from_s = max(turn.start_s, start_s)
    return replace(
        turn, start_s=from_s - start_s, longest_s=max(min(turn.end_s, end_s) - from_s, _LEAST_LEFT_S)
    )


def make_plan(layout: Layout, scenario: Scenario, label: str, sources: Sources) -> Plan:
    """Raises InputError now for anything that would spoil the rides. `label` names the scenario."""
    voices = find_voices(sources.speech or CLIPS)
    longest_s = scenario.seconds or min(max(t.until_s for t in scenario.talk) + _ENDING_S, LONGEST_RIDE_S)
    driving = plan_driving(layout, scenario, longest_s)
    with blaming(label):
        groups = talkers_of(layout, scenario)
        switches = plan_switches(layout, scenario, driving, set(chain(*groups)))
    turns = cast_turns(scenario.talk, groups, voices, driving.speed_kph, sources.seed)
    # Talk may end early, where its next recording did not fit; what is timed after that still happens.
    timed_s = [*scenario.starts_s().values()]
    seconds = scenario.seconds or min(max([turn.end_s for turn in turns] + timed_s) + _ENDING_S, longest_s)
    responses = load_responses(sources.responses, layout) if sources.responses else []
    with blaming(label):
        _check_times(scenario, seconds)
        if responses:
            _check_nothing_moves(scenario)
        interior = plan_interior(layout, scenario.cabin)
    seed = sources.seed
    cabin = MeasuredCabin(layout, responses, seed, interior) if responses else Cabin(layout, seed, interior)
    with blaming(label):
        soundtrack = plan_soundtrack(cabin, scenario, seconds)
        movement = plan_movement(cabin, scenario.postures, scenario.moves, turns, seconds)
        conditions = plan_conditions(interior, scenario.conditions, driving.told)
        noises = plan_noises(layout, scenario.noises, seed)
    return Plan(
        scenario, sources, cabin, responses, seconds, turns, driving, switches, soundtrack, movement,
        conditions, noises,
    )  # fmt: skip


def _check_nothing_moves(scenario: Scenario) -> None:
    given = {
        "postures": scenario.postures != "upright",
        "moves": scenario.moves,
        "partition_open": any(table.partition_open for table in scenario.conditions),
    }
    if key := next((key for key, value in given.items() if value), None):
        raise InputError(
            f"measured responses hold only as they were measured; leave out {key} or --responses"
        )


def _check_times(scenario: Scenario, seconds: float) -> None:
    for key, start_s in scenario.starts_s().items():
        if start_s > seconds - _LEAST_LEFT_S:
            raise InputError(
                f"{key} is {start_s:g}, but the ride ends at {seconds:g} s; "
                f"give a time at least {_LEAST_LEFT_S} s before that, or a longer ride with `seconds`"
            )
